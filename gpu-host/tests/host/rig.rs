//! A device with one stream and one module, and shorthands for launching its kernels.

use std::sync::OnceLock;

use gpu_core::GpuBackend;
use gpu_core::backend::{
    CompileOptions, CompileRequest, Compiled, DevicePtr, KernelHandle, LaunchRequest, ModuleHandle,
    Outcome, Priority, StreamHandle,
};
use gpu_host::{Host, HostBuilder};

/// The tag of every launch.
pub const TAG: u64 = 41;

/// Settings that do not depend on the environment.
pub fn plain() -> HostBuilder {
    Host::builder().warp_size(32).strict(false)
}

/// Compiles `source`, as `test.cu`, for the device that `builder` opens.
pub fn compile(
    builder: &HostBuilder,
    source: &str,
    kernels: &[&str],
    symbols: &[&str],
) -> Outcome<Compiled> {
    compile_with(builder, source, [kernels, symbols], &CompileOptions::new())
}

pub fn compile_with(
    builder: &HostBuilder,
    source: &str,
    [kernels, symbols]: [&[&str]; 2],
    options: &CompileOptions,
) -> Outcome<Compiled> {
    let target = builder.open(0).unwrap().info()?.architecture;
    let compiler = gpu_host::compiler();
    let check = include_str!("../../../gpu-conformance/kernels/language/check.h");
    let text = format!("{}{check}#line 1 \"test.cu\"\n{source}", compiler.prelude(&target));
    let owned = |names: &[&str]| names.iter().map(|&name| name.to_owned()).collect::<Vec<_>>();
    let (kernels, symbols) = (owned(kernels), owned(symbols));
    let mut request = CompileRequest::new(&text, &target, options);
    (request.kernels, request.symbols) = (&kernels, &symbols);
    request.target_is_from_device = true;
    compiler.compile(&request)
}

/// The names of the kernels that begin a line of `source` and are not templates.
pub fn kernels_in(source: &str) -> Vec<&str> {
    let declarations = source.lines().filter_map(|line| line.strip_prefix("__global__ void "));
    declarations.map(|rest| rest.split_once('(').unwrap().0).collect()
}

#[derive(Clone, Copy)]
pub struct Shape {
    pub grid: [u32; 3],
    pub block: [u32; 3],
    pub shared_bytes: u32,
}

pub fn line(blocks: u32, threads: u32) -> Shape {
    Shape { grid: [blocks, 1, 1], block: [threads, 1, 1], shared_bytes: 0 }
}

pub struct Rig {
    pub host: Host,
    pub stream: StreamHandle,
    pub module: ModuleHandle,
}

impl Rig {
    pub fn new(builder: &HostBuilder, compiled: &Compiled) -> Self {
        let host = builder.open(0).unwrap();
        let stream = host.stream_create(Priority::Normal).unwrap();
        // SAFETY: this back end's compiler wrote the binary.
        let module = unsafe { host.module_load(&compiled.binary, &CompileOptions::new()) }.unwrap();
        Self { host, stream, module }
    }

    pub fn kernel(&self, name: &str) -> KernelHandle {
        // SAFETY: the module is live.
        unsafe { self.host.module_kernel(self.module, name) }.unwrap()
    }

    /// Managed memory that holds `items`.
    pub fn upload<T: Copy>(&self, items: &[T]) -> DevicePtr {
        let memory = self.host.malloc_managed(size_of_val(items)).unwrap();
        // SAFETY: the allocation is new, and as large as the items.
        unsafe { memory.as_raw::<T>().copy_from(items.as_ptr(), items.len()) };
        memory
    }

    pub fn download<T: Copy>(&self, memory: DevicePtr, count: usize) -> Vec<T> {
        // SAFETY: each test names as many items as it uploaded, once its kernels are done.
        unsafe { std::slice::from_raw_parts(memory.as_raw::<T>(), count) }.to_vec()
    }

    /// Queues a kernel whose parameters are all 8 bytes wide.
    pub fn launch_on(
        &self,
        stream: StreamHandle,
        name: &str,
        shape: Shape,
        arguments: &[usize],
    ) -> Outcome<()> {
        let values: Vec<_> =
            arguments.iter().map(|value| std::ptr::from_ref(value).cast()).collect();
        let mut request = LaunchRequest::new(self.kernel(name), shape.grid, shape.block, &values);
        (request.shared_bytes, request.tag) = (shape.shared_bytes, TAG);
        // SAFETY: each test passes what its kernel declares.
        unsafe { self.host.launch(&request, stream) }
    }

    pub fn run(&self, name: &str, shape: Shape, arguments: &[usize]) -> Outcome<()> {
        self.launch_on(self.stream, name, shape, arguments)?;
        self.host.sync()
    }

    /// Runs a kernel that takes zeroed words and checks itself (see `check.h`).
    pub fn passes(&self, name: &str, shape: Shape) {
        let words = self.upload(&[0u32; 4096]);
        if let Err(fault) = self.run(name, shape, &[words.address()]) {
            panic!("{name} on {:?}: {fault} ({:?})", self.host, fault.detail());
        }
        let marks = self.download::<u32>(words, 1024);
        let failed_line = marks[1..].iter().position(|&mark| mark != 0);
        assert_eq!(failed_line, None, "{name} on {:?} failed the check on that line", self.host);
        assert_ne!(marks[0], 0, "{name} checked nothing");
    }
}

/// A new device that has loaded `runtime.cu`.
pub fn runtime() -> Rig {
    Rig::new(&plain(), runtime_binary())
}

pub fn runtime_binary() -> &'static Compiled {
    static COMPILED: OnceLock<Compiled> = OnceLock::new();
    COMPILED.get_or_init(|| {
        let source = include_str!("kernels/runtime.cu");
        let kernels = [kernels_in(source), vec!["flow::bounded<double, 64>"]].concat();
        let compiled = compile(&plain(), source, &kernels, &["table", "state::counter", "fixed"]);
        compiled.unwrap_or_else(|log| panic!("{log}"))
    })
}
