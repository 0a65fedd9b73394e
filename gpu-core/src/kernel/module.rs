//! Modules: kernel source or a binary, loaded on one device.

use std::collections::HashMap;
use std::fmt;
use std::marker::PhantomData;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use gpu_source::Source;

use super::binaries::{LoadedBinary, ModuleBinaries};
use super::log::Log;
use super::{Function, Kernel, Symbol, SymbolValue};
use crate::backend::{CompileOptions, KernelHandle, Status};
use crate::compile::{AxisUse, Image, Program, bare_name};
use crate::context::DeviceCall;
use crate::error::Site;
use crate::lock::Lock;
use crate::stream::StreamCore;
use crate::{Device, ErrorKind, GpuBackend, Result, TemplateArg};

/// Compiled C++ kernels and their global variables, loaded on one device.
///
/// Use it for source that is known only when the program runs. It finds each [`Kernel`] by name,
/// and checks the arguments' types at the launch. For source that is known when you build,
/// [`kernels!`](crate::kernels) has Rust's compiler check them.
///
/// ```
/// use anygpu::prelude::*;
///
/// let device = anygpu::open()?;
/// let stream = device.stream();
/// let source = "__global__ void add(int* x, int amount) { x[threadIdx.x] += amount; }";
/// let add = Module::compile(&device, source)?.kernel("add")?;
///
/// let mut x = stream.upload(&[1, 2, 3])?;
/// // SAFETY: there are three threads, and each touches its own item of `x`.
/// unsafe { add.launch(stream, Launch::new(1, 3), (&mut x, 10))? };
/// assert_eq!(stream.download(&x)?, [11, 12, 13]);
/// # Ok::<(), anygpu::Error>(())
/// ```
///
/// A clone is a handle on the same module, but each new load of a source has variables of its own.
/// A module is unloaded once its last handle has dropped and its work is finished.
pub struct Module<B> {
    loaded: Arc<Loaded>,
    backend: PhantomData<fn() -> B>,
}

struct Loaded {
    /// None for a binary, which has only the kernels that it came with.
    program: Option<Program>,
    /// The first binary's contents, without its bytes.
    image: Image,
    /// The place of each of its kernels, by either name.
    listed: HashMap<String, usize>,
    log: Log,
    /// By the bare name of each kernel. It is empty outside the checking modes.
    axis_uses: HashMap<String, AxisUse>,
    first: LoadedBinary,
    binaries: Arc<ModuleBinaries>,
    functions: Lock<HashMap<String, Arc<Function>>>,
    /// The same functions again. Two names of one kernel must share its opt-in to shared memory.
    by_handle: Lock<HashMap<KernelHandle, Arc<Function>>>,
    /// The same instances again, to be found without spelling out their names.
    instances: Lock<Vec<Instance>>,
}

struct Instance {
    template: String,
    arguments: Vec<TemplateArg>,
    function: Arc<Function>,
}

impl<B: GpuBackend> Module<B> {
    /// Compiles CUDA C++ for `device`, or takes it from the cache. None of it runs before a launch.
    ///
    /// # Errors
    /// `Compile`, with the compiler's messages in the source's own lines, or if there is no compiler;
    /// `InvalidArgument` if the compiler already finds a kernel's arguments too large.
    #[track_caller]
    pub fn compile(device: &Device<B>, source: impl Into<Source>) -> Result<Self> {
        Self::compile_with(device, source, &CompileOptions::default())
    }

    /// As [`compile`](Self::compile), with defines and compiler options.
    ///
    /// # Errors
    /// As for [`compile`](Self::compile).
    #[track_caller]
    pub fn compile_with(
        device: &Device<B>,
        source: impl Into<Source>,
        options: &CompileOptions,
    ) -> Result<Self> {
        let (stream, site) = (device.stream().core(), Site::caller("Module::compile"));
        // SAFETY: there is no bundle.
        unsafe { Loaded::compile(stream, site, source.into(), options, None) }.map(Self::new)
    }

    /// As [`compile_with`](Self::compile_with), for a file and its local includes. A relative
    /// `path` starts at `folder`, or with none at the folder of the executable. So do the relative
    /// ones among the options' [`include_folders`](field@CompileOptions::include_folders).
    ///
    /// # Errors
    /// `Io` if the file cannot be read; otherwise as for [`compile`](Self::compile).
    #[track_caller]
    pub fn compile_file(
        device: &Device<B>,
        folder: Option<&Path>,
        path: impl AsRef<Path>,
        options: &CompileOptions,
    ) -> Result<Self> {
        let call = device.call("Module::compile_file");
        call.usable()?;
        let include_folders = options.include_folders.iter().map(|it| resolve(call, folder, it));
        let include_folders = include_folders.collect::<Result<Vec<_>>>()?;
        let source =
            Source::from_file_with(resolve(call, folder, path.as_ref())?, &include_folders);
        let source = source.map_err(|error| io_error(call, error.to_string()))?;
        // SAFETY: there is no bundle.
        unsafe { Loaded::compile(device.stream().core(), call.site, source, options, None) }
            .map(Self::new)
    }

    /// As [`compile_with`](Self::compile_with), but takes each binary that it can from `bundle`,
    /// which `anygpu check --emit` wrote, and so needs no compiler for those.
    ///
    /// # Safety
    /// The bundle's binaries are run as they are, so they must be what a compiler made of this
    /// source. Use only a bundle that you trust: its checksum shows damage, but not forgery.
    ///
    /// # Errors
    /// As for [`compile`](Self::compile), which it falls back to if the bundle is stale or damaged.
    #[track_caller]
    pub unsafe fn compile_bundled(
        device: &Device<B>,
        source: impl Into<Source>,
        options: &CompileOptions,
        bundle: &[u8],
    ) -> Result<Self> {
        let (stream, site) = (device.stream().core(), Site::caller("Module::compile_bundled"));
        // SAFETY: passed on to the caller.
        unsafe { Loaded::compile(stream, site, source.into(), options, Some(bundle)) }
            .map(Self::new)
    }

    /// Loads PTX, a cubin, a fatbin or an AMD code object. A register cap in `options` applies to
    /// PTX. Launches are checked against as much of each signature as the binary tells.
    ///
    /// # Safety
    /// `binary` is a compiler's unchanged output. Drivers do not promise to survive a malformed
    /// binary.
    ///
    /// # Errors
    /// `InvalidArgument` or `Compile` if it is no binary for this device.
    #[track_caller]
    pub unsafe fn from_binary(
        device: &Device<B>,
        binary: &[u8],
        options: &CompileOptions,
    ) -> Result<Self> {
        let (stream, site) = (device.stream().core(), Site::caller("Module::from_binary"));
        // SAFETY: passed on to the caller.
        unsafe { Loaded::from_binary(stream, site, binary, options) }.map(Self::new)
    }

    /// As [`from_binary`](Self::from_binary), for a file that is found as by
    /// [`compile_file`](Self::compile_file).
    ///
    /// # Safety
    /// The file holds a compiler's unchanged output. Drivers do not promise to survive a malformed
    /// binary.
    ///
    /// # Errors
    /// `Io` if the file cannot be read; otherwise as for [`from_binary`](Self::from_binary).
    #[track_caller]
    pub unsafe fn from_binary_file(
        device: &Device<B>,
        folder: Option<&Path>,
        path: impl AsRef<Path>,
        options: &CompileOptions,
    ) -> Result<Self> {
        let call = device.call("Module::from_binary_file");
        call.usable()?;
        let path = resolve(call, folder, path.as_ref())?;
        let binary = std::fs::read(&path).map_err(|error| {
            let is_short = error.kind() == std::io::ErrorKind::OutOfMemory;
            let kind = if is_short { ErrorKind::OutOfMemory } else { ErrorKind::Io };
            call.error(Status::new(kind, format!("cannot read {}: {error}", path.display())))
        })?;
        // SAFETY: passed on to the caller.
        let loaded =
            unsafe { Loaded::from_binary(device.stream().core(), call.site, &binary, options) };
        loaded.map(Self::new).map_err(|error| error.note(format!("the file is {}", path.display())))
    }

    fn new(loaded: Arc<Loaded>) -> Self {
        Self { loaded, backend: PhantomData }
    }

    /// The kernel with this C++ name, such as `saxpy` or `flow::step<float, 2>`. An instance of a
    /// template, or a kernel that the scan of the source missed, is compiled on its first use.
    ///
    /// # Errors
    /// `InvalidArgument`, with the kernels that there are, if there is none; `Compile`.
    #[track_caller]
    pub fn kernel(&self, name: &str) -> Result<Kernel<B>> {
        self.loaded.function(Site::caller("kernel"), name).map(Kernel::new)
    }

    /// The instance of a kernel template for these arguments. Once compiled, it is found without
    /// allocating.
    ///
    /// # Errors
    /// As for [`kernel`](Self::kernel).
    #[track_caller]
    pub fn instance(&self, template: &str, arguments: &[TemplateArg]) -> Result<Kernel<B>> {
        self.loaded.instance(Site::caller("instance"), template, arguments).map(Kernel::new)
    }

    /// The `__constant__` or `__device__` variable with this C++ name.
    ///
    /// # Errors
    /// `InvalidArgument` if there is none, or its type is not `T`.
    #[track_caller]
    pub fn symbol<T: SymbolValue + ?Sized>(&self, name: &str) -> Result<Symbol<T, B>> {
        Symbol::find(Site::caller("symbol"), &self.loaded.binaries, name)
    }

    /// The compiler's warnings for the module and for the instances compiled so far. They also tell
    /// of each check that the source could not be given, and why.
    pub fn log(&self) -> &str {
        self.loaded.log.text()
    }
}

impl Loaded {
    /// # Safety
    /// As for `Module::compile_bundled`.
    unsafe fn compile(
        stream: &StreamCore,
        site: Site,
        source: Source,
        options: &CompileOptions,
        bundle: Option<&[u8]>,
    ) -> Result<Arc<Self>> {
        let call = stream.at(site);
        call.usable()?;
        let checks = call.context.settings.checks;
        let program = Program::for_device(source.clone(), options.clone(), bundle, checks)
            .map_err(|status| call.error(status))?;
        let mut image = build(call, &program, None)?;
        call.context.sources.add(&source);
        program.warn_of_32_lanes(call.context.info.warp_size, &mut image);
        // SAFETY: the binary is this device's compiler's, or the caller vouches for it.
        unsafe { Self::load(stream, site, Some(program), image, &CompileOptions::default()) }
    }

    /// # Safety
    /// As for `Module::from_binary`.
    unsafe fn from_binary(
        stream: &StreamCore,
        site: Site,
        binary: &[u8],
        options: &CompileOptions,
    ) -> Result<Arc<Self>> {
        let call = stream.at(site);
        call.usable()?;
        let image = Image::from_binary(binary).map_err(|status| call.error(status))?;
        // SAFETY: passed on to the caller.
        unsafe { Self::load(stream, site, None, image, options) }
    }

    /// # Safety
    /// As for `GpuBackend::module_load`.
    unsafe fn load(
        stream: &StreamCore,
        site: Site,
        program: Option<Program>,
        mut image: Image,
        options: &CompileOptions,
    ) -> Result<Arc<Self>> {
        // SAFETY: passed on to the caller.
        let (binaries, first) = unsafe { ModuleBinaries::load(stream, site, &image, options)? };
        image.binary = Vec::new();
        let log = Log::new(image.log.clone());
        // Of two kernels with one name, the first is found.
        let kernels = image.kernels.iter().enumerate().rev();
        let names =
            kernels.flat_map(|(place, it)| [(it.name.clone(), place), (it.lowered.clone(), place)]);
        let listed = names.collect();
        let checked = program.as_ref().filter(|_| stream.home.context.settings.is_checking);
        let axis_uses = checked.map(Program::axis_uses).unwrap_or_default();
        let (functions, by_handle, instances) = Default::default();
        Ok(Arc::new(Self {
            program,
            image,
            listed,
            log,
            axis_uses,
            first,
            binaries,
            functions,
            by_handle,
            instances,
        }))
    }

    fn function(&self, site: Site, name: &str) -> Result<Arc<Function>> {
        self.binaries.at(site).usable()?;
        if let Some(function) = self.functions.lock().get(name) {
            return Ok(Arc::clone(function));
        }
        // No lock is held, so that launches go on while another kernel compiles.
        let function = self.load_function(site, name)?;
        let function = Arc::clone(
            self.by_handle.lock().entry(function.entry.kernel.handle).or_insert(function),
        );
        Ok(Arc::clone(self.functions.lock().entry(name.to_owned()).or_insert(function)))
    }

    fn load_function(&self, site: Site, name: &str) -> Result<Arc<Function>> {
        let call = self.binaries.at(site);
        let axis_use = self.axis_uses.get(bare_name(name)).cloned().unwrap_or_default();
        if let Some(kernel) = self.listed.get(name).map(|&place| &self.image.kernels[place]) {
            return Function::find(site, &self.binaries, &self.first, kernel, Vec::new(), axis_use);
        }
        let Some(program) = &self.program else { return self.unlisted_function(call, name) };
        let image = build(call, program, Some(name))?;
        self.log.add(&image.log);
        let kernel = image.kernels.first().ok_or_else(|| self.unknown_kernel(call, name))?;
        // SAFETY: the binary is this device's compiler's, or from the bundle that was vouched for.
        let (binary, replicas) =
            unsafe { self.binaries.load_instance(site, &image, &CompileOptions::default())? };
        Function::find(site, &self.binaries, &binary, kernel, replicas, axis_use)
    }

    /// A compressed binary lists nothing, so only its driver knows its kernels.
    fn unlisted_function(&self, call: DeviceCall<'_>, name: &str) -> Result<Arc<Function>> {
        if !self.image.kernels.is_empty() {
            return Err(self.unknown_kernel(call, name));
        }
        let kernel = crate::compile::KernelImage {
            name: name.to_owned(),
            lowered: name.to_owned(),
            instrumented: false,
            params: None,
            usage: Default::default(),
        };
        Function::find(
            call.site,
            &self.binaries,
            &self.first,
            &kernel,
            Vec::new(),
            AxisUse::default(),
        )
    }

    fn unknown_kernel(&self, call: DeviceCall<'_>, name: &str) -> crate::Error {
        let names: Vec<_> =
            self.image.kernels.iter().map(|kernel| format!("`{}`", kernel.name)).collect();
        call.invalid(format!("the binary has no kernel `{name}`; it has {}", names.join(", ")))
    }

    fn instance(
        &self,
        site: Site,
        template: &str,
        arguments: &[TemplateArg],
    ) -> Result<Arc<Function>> {
        self.binaries.at(site).usable()?;
        let wanted = |known: &&Instance| known.arguments == arguments && known.template == template;
        if let Some(known) = self.instances.lock().iter().find(wanted) {
            return Ok(Arc::clone(&known.function));
        }
        let spelled: Vec<String> = arguments.iter().map(ToString::to_string).collect();
        let function = self.function(site, &format!("{template}<{}>", spelled.join(", ")))?;
        let (template, arguments) = (template.to_owned(), arguments.to_vec());
        self.instances.lock().push(Instance {
            template,
            arguments,
            function: Arc::clone(&function),
        });
        Ok(function)
    }
}

fn build(call: DeviceCall<'_>, program: &Program, kernel: Option<&str>) -> Result<Image> {
    let (compiler, target) = (call.backend().compiler(), &call.context.info.architecture);
    program.build(&*compiler, target, true, kernel).map_err(|status| call.error(status))
}

fn resolve(call: DeviceCall<'_>, folder: Option<&Path>, path: &Path) -> Result<PathBuf> {
    match folder {
        Some(folder) => Ok(folder.join(path)),
        None if path.is_absolute() => Ok(path.to_owned()),
        None => match std::env::current_exe() {
            Ok(executable) => Ok(executable.with_file_name(path)),
            Err(error) => Err(io_error(call, format!("cannot find the executable: {error}"))),
        },
    }
}

fn io_error(call: DeviceCall<'_>, message: String) -> crate::Error {
    call.error(Status::new(ErrorKind::Io, message))
}

impl<B> Clone for Module<B> {
    fn clone(&self) -> Self {
        Self { loaded: Arc::clone(&self.loaded), backend: PhantomData }
    }
}

impl<B> fmt::Debug for Module<B> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let names: Vec<_> = self.loaded.image.kernels.iter().map(|kernel| &kernel.name).collect();
        f.debug_tuple("Module").field(&names).finish()
    }
}
