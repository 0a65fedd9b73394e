//! A loaded module. Opening a library runs its constructors, so that waits for the first launch;
//! until then each variable lives in a stand-in, whose address also names it ever after.

mod image;

use std::collections::HashMap;
use std::io::Write;
use std::ops::Range;
use std::os::fd::IntoRawFd;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, OnceLock, Weak};

use gpu_core::backend::{DevicePtr, Outcome, Status};
use gpu_core::{ErrorKind, host_memory};

use self::image::VariableImage;
pub(crate) use self::image::{KernelEntry, SharedObject, variable_at};
use crate::memory::registry::{self, Content, Region};
use crate::run::resident::{self, GridWait};
use crate::strict::WatchedModule;
use crate::sync::lock;
use crate::target::Target;
use crate::{processor, system};

pub(crate) struct Module {
    pub(crate) file: Box<[u8]>,
    /// Its kernels have moved to `kernels`.
    pub(crate) image: SharedObject,
    pub(crate) kernels: Vec<Kernel>,
    /// The place of each kernel in `kernels`, and of each variable in the image.
    kernel_numbers: HashMap<String, usize>,
    variable_numbers: HashMap<String, usize>,
    /// One for each variable. The lock also keeps copies away while the library opens.
    stand_ins: Mutex<Vec<StandIn>>,
    library: OnceLock<Library>,
    /// Whether it was compiled with strict mode's hooks.
    pub(crate) is_watched: bool,
    pub(crate) watched: WatchedModule,
}

pub(crate) struct Kernel {
    pub(crate) image: KernelEntry,
    pub(crate) module: Weak<Module>,
    pub(crate) number: usize,
}

struct StandIn {
    bytes: Vec<u8>,
    /// What was written before the library opened.
    written: Option<Range<usize>>,
}

struct Library {
    _open: libloading::Library,
    base: usize,
}

fn invalid(message: String) -> Status {
    Status::new(ErrorKind::InvalidArgument, message)
}

impl Module {
    pub(crate) fn load(file: &[u8], target: Target) -> Outcome<Arc<Self>> {
        let Some(mut image) = SharedObject::read(file) else {
            return Err(invalid(format!("the binary was not compiled by anygpu for {target}")));
        };
        let Some(built_for) = Target::parse(&image.target).ok().filter(|it| target.takes(*it))
        else {
            return Err(invalid(format!("the binary is for {}, not for {target}", image.target)));
        };
        let lacking = processor::lacking(&image.needs);
        if !lacking.is_empty() {
            let message = format!(
                "the kernels were compiled for a processor with {}, which this one lacks",
                lacking.join(", ")
            );
            return Err(Status::new(ErrorKind::Unsupported, message));
        }
        let sizes = image.variables.iter().map(|variable| variable.size);
        let bytes = sizes.fold(0, usize::saturating_add);
        if bytes > system::total_memory() {
            let message = format!("out of memory: the module's variables take {bytes} bytes");
            return Err(Status::new(ErrorKind::OutOfMemory, message));
        }
        let first_values = image.variables.iter().map(|variable| {
            let mut bytes = host_memory::zeros(variable.size.max(1))?;
            bytes[..variable.initial.len()].copy_from_slice(&file[variable.initial.clone()]);
            Ok(bytes)
        });
        let first_values = first_values.collect::<Outcome<Vec<_>>>()?;
        let file = host_memory::copy_of(file)?;
        Ok(Arc::new_cyclic(|module: &Weak<Self>| {
            let variables = image.variables.iter().zip(first_values);
            let stand_ins = variables.enumerate().map(|(index, (variable, bytes))| {
                let start = bytes.as_ptr().addr();
                let content = Content::Variable(module.clone(), index);
                let size = variable.size;
                registry::insert(Region { start, size, margin: 0, content, shadow: None });
                StandIn { bytes, written: None }
            });
            let stand_ins = Mutex::new(stand_ins.collect());
            let kernel_numbers = image.kernels.iter().map(|it| it.name.clone()).zip(0..).collect();
            let variable_numbers =
                image.variables.iter().map(|it| it.name.clone()).zip(0..).collect();
            let kernels = image.kernels.drain(..).enumerate().map(|(number, image)| Kernel {
                image,
                module: module.clone(),
                number,
            });
            let kernels = kernels.collect();
            Self {
                file: file.into(),
                image,
                kernels,
                kernel_numbers,
                variable_numbers,
                stand_ins,
                library: OnceLock::new(),
                is_watched: built_for.strict,
                watched: WatchedModule::default(),
            }
        }))
    }

    pub(crate) fn kernel(&self, name: &str) -> Outcome<&Kernel> {
        let found = self.kernel_numbers.get(name).map(|&number| &self.kernels[number]);
        found.ok_or_else(|| invalid(format!("the module has no kernel `{name}`")))
    }

    /// The address of a variable's stand-in, and its size.
    pub(crate) fn variable(&self, name: &str) -> Outcome<(DevicePtr, usize)> {
        let Some(&index) = self.variable_numbers.get(name) else {
            return Err(invalid(format!("the module has no variable `{name}`")));
        };
        Ok((lock(&self.stand_ins)[index].bytes.as_ptr().into(), self.image.variables[index].size))
    }

    /// Refuses a transfer that leaves the variable, or that writes to read-only pages.
    pub(crate) fn check_access(
        &self,
        index: usize,
        start: DevicePtr,
        bytes: usize,
        writes: bool,
    ) -> Outcome<()> {
        let VariableImage { name, size, writable, .. } = &self.image.variables[index];
        let offset = start.address() - lock(&self.stand_ins)[index].bytes.as_ptr().addr();
        if bytes > size - offset {
            return Err(invalid(format!("{bytes} bytes at offset {offset} overrun `{name}`")));
        }
        if writes && !writable {
            return Err(invalid(format!("`{name}` is const, and cannot be written")));
        }
        Ok(())
    }

    /// Calls `access` with where the byte at `start` of a stand-in really is. It may write the
    /// `written` bytes from there.
    pub(crate) fn with_variable(
        &self,
        index: usize,
        start: DevicePtr,
        written: usize,
        access: impl FnOnce(DevicePtr),
    ) {
        let stand_in = &mut lock(&self.stand_ins)[index];
        let offset = start.address() - stand_in.bytes.as_ptr().addr();
        if let Some(library) = self.library.get() {
            let address = library.base + self.image.variables[index].address + offset;
            return access(DevicePtr::from_address(address));
        }
        if written != 0 {
            let old = stand_in.written.take().unwrap_or(offset..offset);
            stand_in.written = Some(old.start.min(offset)..old.end.max(offset + written));
        }
        access(stand_in.bytes[offset..].as_mut_ptr().into());
    }

    /// Opens the library if this is its first launch, and gives its base address.
    ///
    /// # Safety
    /// Running the library's code is sound.
    pub(crate) unsafe fn open(&self) -> Outcome<usize> {
        if let Some(library) = self.library.get() {
            return Ok(library.base);
        }
        let stand_ins = lock(&self.stand_ins);
        if let Some(library) = self.library.get() {
            return Ok(library.base);
        }
        // SAFETY: the caller vouches for the constructors.
        let library = unsafe { self.open_copy() }.map_err(|cause| {
            // The loader has the same words for a lack of memory as for a folder that bars programs.
            let sizes = self.image.variables.iter().map(|variable| variable.size);
            if let Err(shortage) = host_memory::zeros(sizes.sum::<usize>() + self.file.len()) {
                return shortage;
            }
            let folder = std::env::temp_dir();
            let message = format!(
                "cannot open the compiled kernels from {} (TMPDIR names another folder): {cause}",
                folder.display()
            );
            Status::new(ErrorKind::Io, message)
        })?;
        for (variable, stand_in) in self.image.variables.iter().zip(stand_ins.iter()) {
            let Some(written) = stand_in.written.clone() else { continue };
            let dst = DevicePtr::from_address(library.base + variable.address + written.start);
            let src = &stand_in.bytes[written];
            // SAFETY: the range is inside a writable variable, which no kernel uses yet.
            unsafe { dst.as_raw::<u8>().copy_from_nonoverlapping(src.as_ptr(), src.len()) };
        }
        Ok(self.library.get_or_init(|| library).base)
    }

    /// The loader shares one copy among all who open one name, so each load gets a new name.
    unsafe fn open_copy(&self) -> Result<Library, String> {
        static LOADS: AtomicU64 = AtomicU64::new(0);
        let prefix = format!("anygpu-{}-", LOADS.fetch_add(1, Ordering::Relaxed));
        let copy = tempfile::Builder::new().prefix(&prefix).suffix(".so").tempfile();
        let mut copy = copy.map_err(|error| error.to_string())?;
        copy.write_all(&self.file).map_err(|error| error.to_string())?;
        let mut path = copy.path().to_owned();
        if crate::compile::is_for_gdb().unwrap_or(false) {
            // A debugger that attaches later reads the file by this name, which lasts as long as the
            // process and leaves nothing behind. It is never closed, so no other load gets the name.
            let kept = copy.reopen().map_err(|error| error.to_string())?.into_raw_fd();
            path = format!("/proc/{}/fd/{kept}", std::process::id()).into();
        }
        let explain = |error: libloading::Error| match std::error::Error::source(&error) {
            Some(cause) => cause.to_string(),
            None => error.to_string(),
        };
        // SAFETY: the caller vouches for the constructors, and the entry is only an address. The
        // other function has that type in `grid_barrier.h`.
        unsafe {
            let open = libloading::Library::new(path).map_err(explain)?;
            let entry = *open.get::<*const u8>("anygpu_enter").map_err(explain)?;
            if let Ok(lend) = open.get::<unsafe extern "C" fn(GridWait)>("anygpu_lend_grid_wait") {
                lend(resident::wait_for_grid);
            }
            Ok(Library { _open: open, base: entry.expose_provenance() - self.image.entry })
        }
    }
}

impl Drop for Module {
    fn drop(&mut self) {
        for stand_in in lock(&self.stand_ins).iter() {
            registry::remove(stand_in.bytes.as_ptr().addr());
        }
    }
}
