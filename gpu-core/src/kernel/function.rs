//! One launchable kernel, its resources, and the shape that a launch of it gets.

use std::collections::HashSet;
use std::fmt;
use std::marker::PhantomData;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, LazyLock, OnceLock};

use super::binaries::{LoadedBinary, ModuleBinaries, Replica};
use super::cooperative::Residency;
use super::shape::{self, Fit, LaunchShape, Request};
use super::{Arg, KernelArgs, Launch};
use crate::backend::{CachePreference, KernelAttributes, KernelHandle};
use crate::compile::{AxisUse, KernelImage};
use crate::context::DeviceCall;
use crate::error::Site;
use crate::lock::Lock;
use crate::order::{EntryPoint, MOST_ARGUMENTS, Signature};
use crate::state::LoadedKernel;
use crate::{GpuBackend, Result, Stream};

/// Amounts of dynamic shared memory whose best block size a kernel remembers.
const MOST_FITS: usize = 16;

/// A kernel of a [`Module`](crate::Module), whose arguments are checked at run time. It keeps its
/// module loaded, and a clone is the same kernel.
pub struct Kernel<B> {
    pub(crate) function: Arc<Function>,
    backend: PhantomData<fn() -> B>,
}

pub(crate) struct Function {
    pub entry: Arc<EntryPoint>,
    attributes: KernelAttributes,
    /// A launch with this many arguments takes the slow way. It is 0 in a checking mode, which so
    /// costs other launches no test of its own.
    pub(super) unchecked_below: usize,
    /// It claims nothing outside the checking modes.
    pub(super) axis_use: AxisUse,
    /// The dynamic shared memory that needs no further opt-in. It only rises, under `fits`.
    shared_allowed: AtomicUsize,
    plain_fit: OnceLock<Fit>,
    fits: Lock<Vec<(usize, Fit)>>,
    pub(super) residency: Residency,
    pub(super) binaries: Arc<ModuleBinaries>,
}

impl Function {
    /// `binary` is one of `binaries`'s binaries.
    pub(super) fn find(
        site: Site,
        binaries: &Arc<ModuleBinaries>,
        binary: &LoadedBinary,
        image: &KernelImage,
        replicas: Vec<Replica>,
        axis_use: AxisUse,
    ) -> Result<Arc<Self>> {
        let call = binaries.at(site);
        // SAFETY: `binaries` keeps the module loaded.
        let (handle, mut attributes) = unsafe {
            let handle = call.module_kernel(binary.handle, &image.lowered)?;
            (handle, call.kernel_attributes(handle)?)
        };
        attributes.syncs_grid |= binary.syncing_kernels.contains(&image.lowered);
        let shared_allowed =
            call.context.info.default_shared_memory.saturating_sub(attributes.static_shared_bytes);
        let (name, instrumented) = (intern(&image.name), image.instrumented);
        let signature = image.params.as_ref().map(|params| Signature::new(params, instrumented));
        let loans = binaries.loans(&replicas);
        let waits_first = binary.waiting_kernels.contains(&image.lowered);
        let kernel =
            LoadedKernel { name, handle, module: binary.handle, instrumented, waits_first };
        Ok(Arc::new(Self {
            entry: Arc::new(EntryPoint { kernel, has_run: false.into(), signature, loans }),
            attributes,
            unchecked_below: if call.context.settings.is_checking { 0 } else { MOST_ARGUMENTS + 1 },
            axis_use,
            shared_allowed: AtomicUsize::new(shared_allowed),
            plain_fit: OnceLock::new(),
            fits: Lock::default(),
            residency: Residency::default(),
            binaries: Arc::clone(binaries),
        }))
    }

    /// Checks `launch` against every limit, and opts in to its shared memory.
    #[inline(always)]
    pub(super) fn shape(&self, call: DeviceCall<'_>, launch: &Launch<'_>) -> Result<LaunchShape> {
        self.allow_shared(call, launch.shared_bytes)?;
        let shape = match launch.block {
            None => self.requested_shape(call, launch)?,
            Some(block) => self.shape_with_block(call, launch, block)?,
        };
        if self.is_cooperative(launch) {
            self.resident_shape(call, launch, shape)
        } else {
            Ok(shape)
        }
    }

    #[inline]
    pub(super) fn is_cooperative(&self, launch: &Launch<'_>) -> bool {
        launch.is_cooperative || self.attributes.syncs_grid
    }

    fn shape_with_block(
        &self,
        call: DeviceCall<'_>,
        launch: &Launch<'_>,
        block: [u32; 3],
    ) -> Result<LaunchShape> {
        let info = &call.context.info;
        let exact = |grid| shape::exact(grid, block, self.most_threads(call), info);
        exact([1; 3]).map_err(|reason| self.refusal(call, &reason))?;
        let shape = match launch.request {
            Request::Over(items) => shape::cover(items, block, info),
            Request::Strided(items) => {
                let best = self.fit(call, launch.shared_bytes)?;
                let resident = best.threads.saturating_mul(best.blocks_per_multiprocessor);
                let blocks_per_multiprocessor = resident / block.iter().product::<u32>();
                let fit = Fit { threads: block[0], blocks_per_multiprocessor };
                Ok(LaunchShape { block, ..shape::strided(items, fit, info) })
            }
            Request::Exact { grid, .. } => exact(grid),
        };
        shape.map_err(|reason| self.refusal(call, &reason))
    }

    #[inline(always)]
    fn requested_shape(&self, call: DeviceCall<'_>, launch: &Launch<'_>) -> Result<LaunchShape> {
        let info = &call.context.info;
        let shape = match launch.request {
            Request::Over(items) => {
                shape::over(items, self.fit(call, launch.shared_bytes)?.threads, info)
            }
            Request::Strided(items) => {
                Ok(shape::strided(items, self.fit(call, launch.shared_bytes)?, info))
            }
            Request::Exact { grid, block } => {
                shape::exact(grid, block, self.most_threads(call), info)
            }
        };
        shape.map_err(|reason| self.refusal(call, &reason))
    }

    /// Checks one block against every limit, and opts in to its shared memory.
    fn check_block(&self, call: DeviceCall<'_>, threads: u32, shared_bytes: usize) -> Result<()> {
        self.allow_shared(call, shared_bytes)?;
        self.requested_shape(call, &Launch::new(1, threads)).map(drop)
    }

    #[cold]
    pub(super) fn refusal(&self, call: DeviceCall<'_>, reason: &str) -> crate::Error {
        call.invalid(format!("cannot launch kernel `{}`: {reason}", self.entry.kernel.name))
    }

    fn most_threads(&self, call: DeviceCall<'_>) -> u32 {
        self.attributes.max_threads_per_block.min(call.context.info.max_threads_per_block)
    }

    #[inline]
    fn allow_shared(&self, call: DeviceCall<'_>, bytes: usize) -> Result<()> {
        if bytes <= self.shared_allowed.load(Ordering::Acquire) {
            Ok(())
        } else {
            self.opt_in(call, bytes)
        }
    }

    #[cold]
    fn opt_in(&self, call: DeviceCall<'_>, bytes: usize) -> Result<()> {
        let (fixed, limit) =
            (self.attributes.static_shared_bytes, call.context.info.max_shared_memory);
        if bytes.saturating_add(fixed) > limit {
            let reason = format!(
                "too much shared memory: asked for {bytes} bytes beside {fixed} static ones, and the limit is {limit}"
            );
            return Err(self.refusal(call, &reason));
        }
        let _one_at_a_time = self.fits.lock();
        if bytes > self.shared_allowed.load(Ordering::Acquire) {
            // SAFETY: `binaries` keeps the kernel loaded.
            unsafe { call.kernel_allow_shared(self.entry.kernel.handle, bytes)? };
            self.shared_allowed.store(bytes, Ordering::Release);
        }
        Ok(())
    }

    #[inline]
    fn fit(&self, call: DeviceCall<'_>, shared_bytes: usize) -> Result<Fit> {
        match self.plain_fit.get() {
            Some(fit) if shared_bytes == 0 => Ok(*fit),
            _ => self.find_fit(call, shared_bytes),
        }
    }

    fn find_fit(&self, call: DeviceCall<'_>, shared_bytes: usize) -> Result<Fit> {
        let mut fits = self.fits.lock();
        if let Some((_, fit)) = fits.iter().find(|(bytes, _)| *bytes == shared_bytes) {
            return Ok(*fit);
        }
        // SAFETY: `binaries` keeps the kernel loaded.
        let occupancy = |threads| unsafe {
            call.kernel_occupancy(self.entry.kernel.handle, threads, shared_bytes)
        };
        let fit = Fit::best(self.most_threads(call), occupancy)?;
        if shared_bytes == 0 {
            return Ok(*self.plain_fit.get_or_init(|| fit));
        }
        fits.truncate(MOST_FITS - 1);
        fits.insert(0, (shared_bytes, fit));
        Ok(fit)
    }
}

impl<B> Kernel<B> {
    pub(super) fn new(function: Arc<Function>) -> Self {
        Self { function, backend: PhantomData }
    }
}

impl<B: GpuBackend> Kernel<B> {
    /// Its C++ name, with any template arguments.
    pub fn name(&self) -> &str {
        self.function.entry.kernel.name
    }

    /// Its registers, its static shared memory and its largest block.
    pub fn attributes(&self) -> KernelAttributes {
        self.function.attributes
    }

    /// The back end's own kernel, which is valid for as long as this or its module lives. One that
    /// anygpu compiled may have a hidden first parameter, so foreign code only asks about it.
    pub fn raw_handle(&self) -> KernelHandle {
        self.function.entry.kernel.handle
    }

    /// Queues the kernel on `stream`. The arguments' types must be exactly the kernel's, and there
    /// may be up to 256.
    ///
    /// # Safety
    /// The kernel is C++, and Rust's compiler does not check it. You promise that:
    /// - it stays within the memory that its arguments and `launch` declare;
    /// - it writes only what is passed or declared as writable, and reads nothing uninitialised;
    /// - its threads have no data race;
    /// - whatever it writes without a `&mut` borrow is not borrowed as a host slice, by a call on
    ///   another thread, or by another library;
    /// - memory behind a pointer that is not declared stays alive until the kernel has finished,
    ///   and you order its other uses yourself.
    ///
    /// # Errors
    /// `InvalidArgument` for a wrong argument, memory of another device, or a launch past a limit.
    /// A fault in the kernel comes from a later call, and names this one.
    #[inline]
    #[track_caller]
    pub unsafe fn launch(
        &self,
        stream: &Stream<B>,
        launch: Launch<'_>,
        arguments: impl KernelArgs<B>,
    ) -> Result<()> {
        let site = Site::caller("launch");
        // SAFETY: passed on to the caller.
        arguments.with_args(|arguments| unsafe {
            self.function.launch(stream.core(), site, &launch, Arg::erase(arguments))
        })
    }

    /// As [`launch`](Self::launch), with a list of arguments that is longer than a tuple.
    ///
    /// # Safety
    /// The kernel is C++, and Rust's compiler does not check it. You promise that:
    /// - it stays within the memory that its arguments and `launch` declare;
    /// - it writes only what is passed or declared as writable, and reads nothing uninitialised;
    /// - its threads have no data race;
    /// - whatever it writes without a `&mut` borrow is not borrowed as a host slice, by a call on
    ///   another thread, or by another library;
    /// - memory behind a pointer that is not declared stays alive until the kernel has finished,
    ///   and you order its other uses yourself.
    ///
    /// # Errors
    /// As for [`launch`](Self::launch).
    #[inline]
    #[track_caller]
    pub unsafe fn launch_args(
        &self,
        stream: &Stream<B>,
        launch: Launch<'_>,
        arguments: &[Arg<'_, B>],
    ) -> Result<()> {
        // SAFETY: passed on to the caller.
        unsafe { self.launch(stream, launch, arguments) }
    }

    /// The grid and the block that `launch` would run with.
    ///
    /// # Errors
    /// `InvalidArgument` for a launch past a limit.
    #[track_caller]
    pub fn shape(&self, launch: Launch<'_>) -> Result<LaunchShape> {
        let call = self.function.binaries.at(Site::caller("shape"));
        call.usable()?;
        self.function.shape(call, &launch)
    }

    /// How many blocks of `block_threads`, with `shared_bytes` of dynamic shared memory each, are
    /// resident on one multiprocessor.
    ///
    /// # Errors
    /// `InvalidArgument` for a block past a limit.
    #[track_caller]
    pub fn occupancy(&self, block_threads: u32, shared_bytes: usize) -> Result<u32> {
        let call = self.function.binaries.at(Site::caller("occupancy"));
        self.function.check_block(call, block_threads, shared_bytes)?;
        // SAFETY: the function keeps its module loaded.
        unsafe {
            call.kernel_occupancy(self.function.entry.kernel.handle, block_threads, shared_bytes)
        }
    }

    /// The most blocks of `block_threads`, with `shared_bytes` of dynamic shared memory each, that
    /// a [cooperative](Launch::cooperative) launch may have.
    ///
    /// # Errors
    /// `InvalidArgument` for a block past a limit.
    #[track_caller]
    pub fn resident_blocks(&self, block_threads: u32, shared_bytes: usize) -> Result<u32> {
        let call = self.function.binaries.at(Site::caller("resident_blocks"));
        call.usable()?;
        self.function.check_block(call, block_threads, shared_bytes)?;
        self.function.resident_blocks(call, block_threads, shared_bytes)
    }

    /// Says how the kernel would like on-chip memory split. Some devices ignore it.
    ///
    /// # Errors
    /// Those of the driver.
    #[track_caller]
    pub fn set_cache_preference(&self, preference: CachePreference) -> Result<()> {
        let call = self.function.binaries.at(Site::caller("set_cache_preference"));
        // SAFETY: the function keeps its module loaded.
        unsafe { call.kernel_prefer(self.function.entry.kernel.handle, preference)? };
        self.function.residency.forget();
        Ok(())
    }
}

impl<B> Clone for Kernel<B> {
    fn clone(&self) -> Self {
        Self::new(Arc::clone(&self.function))
    }
}

impl<B> fmt::Debug for Kernel<B> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Kernel({})", self.function.entry.kernel.name)
    }
}

/// Keeps each distinct name for good, so that journals and traces copy a pointer and outlive modules.
fn intern(name: &str) -> &'static str {
    static NAMES: LazyLock<Lock<HashSet<&'static str>>> = LazyLock::new(Lock::default);
    let mut names = NAMES.lock();
    names.get(name).copied().unwrap_or_else(|| {
        let kept = String::leak(name.to_owned());
        names.insert(kept);
        kept
    })
}
