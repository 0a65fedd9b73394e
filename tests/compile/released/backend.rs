//! A back end outside this workspace, with only the methods that the first release required. It
//! does all its work at once, on the calling thread. It must never need an edit.

use std::collections::BTreeMap;
use std::io::Write;
use std::sync::{Arc, Mutex};
use std::time::Instant;

use anygpu::ErrorKind;
use anygpu::backend::*;
use libloading::Library;

use super::compiler::{MOST_THREADS, OutsideCompiler, TARGET};

const TOTAL_MEMORY: usize = 1 << 30;
/// What a block may have of each kind of shared memory.
const SHARED_BYTES: usize = 48 << 10;

/// The list is not by topic, so that a check of a later release runs here too.
#[test]
#[ignore = "takes 20 seconds"]
fn it_passes_every_check_that_needs_no_two_streams_at_once() {
    for check in gpu_conformance::checks::<Outside>() {
        if !check.is_heavy() && !check.name().starts_with("gated_") {
            println!("{}", check.name());
            check.run(Outside::open).unwrap();
        }
    }
}

/// The size and the kind of each allocation, by its address.
#[derive(Debug, Default)]
pub struct Outside(Mutex<BTreeMap<usize, (usize, MemoryType)>>);

/// What the compiler exports for a kernel.
#[repr(C)]
struct Entry {
    run: unsafe extern "C" fn(&[[u32; 3]; 2], *const *const u8),
    most_threads: u32,
}

/// The file stays, since the loader tells libraries apart by their files.
type Loaded = (Library, tempfile::NamedTempFile);

impl Outside {
    fn allocate(&self, bytes: usize, kind: MemoryType) -> Outcome<DevicePtr> {
        if bytes > TOTAL_MEMORY {
            return Err(ErrorKind::OutOfMemory.into());
        }
        // SAFETY: the size is a multiple of the alignment.
        let start = unsafe { libc::aligned_alloc(256, bytes.next_multiple_of(256)) };
        self.0.lock().unwrap().insert(start.addr(), (bytes, kind));
        Ok(start.into())
    }
}

/// # Safety
/// The module is loaded.
unsafe fn find<T>(module: ModuleHandle, name: &str) -> Outcome<*mut T> {
    // SAFETY: the caller vouches for the module, and any symbol is an address.
    let found = unsafe { (*module.as_raw::<Loaded>()).0.get::<*mut T>(name) };
    found.map(|address| *address).map_err(|_| ErrorKind::InvalidArgument.into())
}

// SAFETY: all work is finished when its call returns, and `aligned_alloc` gives the memory.
unsafe impl GpuBackend for Outside {
    fn init() -> Outcome<()> {
        Ok(())
    }

    fn count() -> Outcome<usize> {
        Ok(1)
    }

    fn describe(_: usize) -> Outcome<DeviceInfo> {
        let mut info = DeviceInfo::default();
        (info.name, info.architecture) = (TARGET.to_owned(), TARGET.to_owned());
        (info.backend, info.driver_version, info.is_cpu) = (TARGET, "1".to_owned(), true);
        (info.multiprocessors, info.cores, info.warp_size) = (1, 1, 32);
        info.max_threads_per_block = MOST_THREADS;
        info.max_threads_per_multiprocessor = MOST_THREADS;
        (info.max_block, info.max_grid) = ([MOST_THREADS, MOST_THREADS, 64], [65_535; 3]);
        (info.default_shared_memory, info.max_shared_memory) = (SHARED_BYTES, 2 * SHARED_BYTES);
        (info.max_argument_bytes, info.constant_memory) = (4096, 64 << 10);
        info.total_memory = TOTAL_MEMORY;
        Ok(info)
    }

    fn open(ordinal: usize) -> Outcome<Self> {
        (ordinal == 0).then(Self::default).ok_or(ErrorKind::NoDevice.into())
    }

    fn info(&self) -> Outcome<DeviceInfo> {
        Self::describe(0)
    }

    fn malloc(&self, bytes: usize) -> Outcome<DevicePtr> {
        self.allocate(bytes, MemoryType::Device)
    }

    fn malloc_host(&self, bytes: usize) -> Outcome<DevicePtr> {
        self.allocate(bytes, MemoryType::Host)
    }

    unsafe fn free(&self, ptr: DevicePtr) -> Outcome<()> {
        self.0.lock().unwrap().remove(&ptr.address());
        // SAFETY: it came from `aligned_alloc`.
        unsafe { libc::free(ptr.as_raw()) };
        Ok(())
    }

    unsafe fn memcpy(
        &self,
        dst: DevicePtr,
        src: DevicePtr,
        bytes: usize,
        _: MemcpyKind,
    ) -> Outcome<()> {
        // SAFETY: the caller vouches for the ranges.
        unsafe { dst.as_raw::<u8>().copy_from(src.as_raw(), bytes) };
        Ok(())
    }

    unsafe fn memset(&self, dst: DevicePtr, value: u8, bytes: usize) -> Outcome<()> {
        // SAFETY: the caller vouches for the range.
        unsafe { dst.as_raw::<u8>().write_bytes(value, bytes) };
        Ok(())
    }

    fn sync(&self) -> Outcome<()> {
        Ok(())
    }

    fn poll_fault(&self) -> Outcome<()> {
        Ok(())
    }

    fn memory_type(&self, ptr: DevicePtr) -> Outcome<MemoryType> {
        Ok(match self.0.lock().unwrap().range(..=ptr.address()).next_back() {
            Some((start, &(bytes, kind))) if ptr.address() < start + bytes => kind,
            _ => MemoryType::Unregistered,
        })
    }

    fn memory_info(&self) -> Outcome<MemoryInfo> {
        Ok(MemoryInfo::new(TOTAL_MEMORY, TOTAL_MEMORY))
    }

    fn stream_create(&self, priority: Priority) -> Outcome<StreamHandle> {
        Ok(StreamHandle::from_raw(Box::into_raw(Box::new(priority))))
    }

    unsafe fn stream_destroy(&self, stream: StreamHandle) -> Outcome<()> {
        // SAFETY: it is the box of `stream_create`.
        drop(unsafe { Box::from_raw(stream.as_raw::<Priority>()) });
        Ok(())
    }

    unsafe fn stream_sync(&self, _: StreamHandle) -> Outcome<()> {
        Ok(())
    }

    unsafe fn stream_query(&self, _: StreamHandle) -> Outcome<bool> {
        Ok(true)
    }

    unsafe fn stream_wait_event(&self, _: StreamHandle, _: EventHandle) -> Outcome<()> {
        Ok(())
    }

    unsafe fn memcpy_async(
        &self,
        dst: DevicePtr,
        src: DevicePtr,
        bytes: usize,
        kind: MemcpyKind,
        _: StreamHandle,
    ) -> Outcome<()> {
        // SAFETY: passed on to the caller.
        unsafe { self.memcpy(dst, src, bytes, kind) }
    }

    unsafe fn memset_async(
        &self,
        dst: DevicePtr,
        value: u8,
        bytes: usize,
        _: StreamHandle,
    ) -> Outcome<()> {
        // SAFETY: passed on to the caller.
        unsafe { self.memset(dst, value, bytes) }
    }

    unsafe fn memset32_async(
        &self,
        dst: DevicePtr,
        value: u32,
        count: usize,
        _: StreamHandle,
    ) -> Outcome<()> {
        // SAFETY: the caller vouches for the range and its alignment.
        (0..count).for_each(|index| unsafe { dst.as_raw::<u32>().add(index).write(value) });
        Ok(())
    }

    fn event_create(&self, _: EventKind) -> Outcome<EventHandle> {
        Ok(EventHandle::from_raw(Box::into_raw(Box::new(Instant::now()))))
    }

    unsafe fn event_destroy(&self, event: EventHandle) -> Outcome<()> {
        // SAFETY: it is the box of `event_create`.
        drop(unsafe { Box::from_raw(event.as_raw::<Instant>()) });
        Ok(())
    }

    unsafe fn event_record(&self, event: EventHandle, _: StreamHandle) -> Outcome<()> {
        // SAFETY: the event is live, and no wait or query reads its time.
        unsafe { *event.as_raw() = Instant::now() };
        Ok(())
    }

    unsafe fn event_sync(&self, _: EventHandle) -> Outcome<()> {
        Ok(())
    }

    unsafe fn event_query(&self, _: EventHandle) -> Outcome<bool> {
        Ok(true)
    }

    unsafe fn event_elapsed(&self, start: EventHandle, end: EventHandle) -> Outcome<f64> {
        // SAFETY: both are live.
        let [start, end]: [Instant; 2] = unsafe { [*start.as_raw(), *end.as_raw()] };
        Ok((end - start).as_secs_f64() - (start - end).as_secs_f64())
    }

    fn compiler(&self) -> Arc<dyn Compiler> {
        Arc::new(OutsideCompiler)
    }

    unsafe fn module_load(&self, image: &[u8], _: &CompileOptions) -> Outcome<ModuleHandle> {
        let mut file = tempfile::NamedTempFile::new().unwrap();
        file.write_all(image).unwrap();
        // SAFETY: no source of the checks has a constructor of its own.
        let library = unsafe { Library::new(file.path()) };
        let loaded: Loaded = (library.map_err(|_| ErrorKind::InvalidArgument)?, file);
        Ok(ModuleHandle::from_raw(Box::into_raw(Box::new(loaded))))
    }

    unsafe fn module_unload(&self, module: ModuleHandle) -> Outcome<()> {
        // SAFETY: it is the box of `module_load`.
        drop(unsafe { Box::from_raw(module.as_raw::<Loaded>()) });
        Ok(())
    }

    unsafe fn module_kernel(&self, module: ModuleHandle, name: &str) -> Outcome<KernelHandle> {
        // SAFETY: passed on to the caller.
        unsafe { find::<Entry>(module, name).map(KernelHandle::from_raw) }
    }

    unsafe fn module_symbol(
        &self,
        module: ModuleHandle,
        name: &str,
    ) -> Outcome<(DevicePtr, usize)> {
        // SAFETY: the compiler exports an address and a size for each symbol.
        let [address, bytes] = unsafe { *find::<[usize; 2]>(module, name)? };
        Ok((DevicePtr::from_address(address), bytes))
    }

    unsafe fn kernel_attributes(&self, kernel: KernelHandle) -> Outcome<KernelAttributes> {
        let mut attributes = KernelAttributes::default();
        // SAFETY: the kernel is live.
        attributes.max_threads_per_block = unsafe { (*kernel.as_raw::<Entry>()).most_threads };
        // The compiler does not say, so each kernel is charged the most.
        attributes.static_shared_bytes = SHARED_BYTES;
        Ok(attributes)
    }

    unsafe fn kernel_occupancy(&self, _: KernelHandle, _: u32, _: usize) -> Outcome<u32> {
        Ok(1)
    }

    unsafe fn launch(&self, request: &LaunchRequest<'_>, _: StreamHandle) -> Outcome<()> {
        // SAFETY: the caller vouches for the kernel and its arguments.
        unsafe {
            let run = (*request.kernel.as_raw::<Entry>()).run;
            run(&[request.grid, request.block], request.arguments.as_ptr());
        }
        Ok(())
    }
}
