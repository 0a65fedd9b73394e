//! Runs a launch: packs its arguments, and spreads its blocks over the cores.

pub(crate) mod abi;
mod crash;
pub(crate) mod pool;
pub(crate) mod resident;
mod runner;
mod short;
mod switch;
mod thread_memory;

use std::ops::Range;
use std::sync::atomic::AtomicUsize;
use std::sync::{Arc, OnceLock};

use gpu_core::ErrorKind;
use gpu_core::backend::{LaunchRequest, Outcome, Status, StreamHandle};

use self::pool::Order;
use self::resident::GridBarrier;
pub(crate) use self::runner::BlockRunner;
use crate::context::Context;
use crate::cores;
use crate::module::{Kernel, Module};
use crate::strict::WatchedLaunch;

pub(crate) const MAX_THREADS: u32 = 1024;
pub(crate) const MAX_SHARED_BYTES: usize = 227 << 10;
/// Room for the scheduler's state. The C++ side asserts that it is enough.
pub(crate) const SCRATCH_BYTES: usize = 256 << 10;

/// More pieces than cores even out blocks of unequal cost.
const PIECES_PER_CORE: u64 = 16;

/// Storage aligned for any argument.
#[derive(Clone, Copy)]
#[repr(C, align(128))]
struct AlignedBytes([u8; 128]);

/// A queued kernel. Whoever makes one promises that running it is sound.
pub(crate) struct QueuedLaunch {
    pub(crate) module: Arc<Module>,
    /// The address of the open library.
    pub(crate) base: usize,
    /// The kernel's number in its module.
    kernel: usize,
    grid: [u32; 3],
    block: [u32; 3],
    shared_bytes: usize,
    arguments: Vec<AlignedBytes>,
    stream: StreamHandle,
    pub(crate) tag: u64,
    /// The threads that are running its blocks, and the first fault that one of them met.
    workers: AtomicUsize,
    fault: OnceLock<Status>,
    /// Only a cooperative launch has one.
    barrier: Option<Box<GridBarrier>>,
    /// Only a kernel with strict mode's hooks has one.
    pub(crate) watched: Option<Box<WatchedLaunch>>,
}

impl QueuedLaunch {
    /// # Safety
    /// As for [`GpuBackend::launch`](gpu_core::GpuBackend::launch).
    pub(crate) unsafe fn new(request: &LaunchRequest<'_>, stream: StreamHandle) -> Outcome<Self> {
        // SAFETY: a live kernel's handle points into its module.
        let kernel = unsafe { &*request.kernel.as_raw::<Kernel>() };
        let places = &kernel.image.arguments;
        let refuse = |message: String| Status::new(ErrorKind::InvalidArgument, message);
        let module = kernel.module.upgrade().ok_or_else(|| refuse("the module is gone".into()))?;
        let (wanted, given) = (places.len(), request.arguments.len());
        if wanted != given {
            return Err(refuse(format!("the kernel takes {wanted} arguments, not {given}")));
        }
        let shared_bytes = request.shared_bytes as usize;
        let threads = request.block.iter().try_fold(1, |all: u32, &axis| all.checked_mul(axis));
        if shared_bytes > MAX_SHARED_BYTES || !matches!(threads, Some(1..=MAX_THREADS)) {
            return Err(refuse("the block is beyond the device's limits".into()));
        }
        Ok(Self {
            // SAFETY: the caller vouches for the module's code.
            base: unsafe { module.open() }?,
            watched: module.is_watched.then(|| WatchedLaunch::new(request, stream, kernel).into()),
            module,
            kernel: kernel.number,
            shared_bytes,
            grid: request.grid,
            block: request.block,
            // SAFETY: each value has its parameter's type.
            arguments: unsafe { pack(places, request.arguments) },
            stream,
            tag: request.tag,
            workers: AtomicUsize::new(0),
            fault: OnceLock::new(),
            barrier: None,
        })
    }

    /// The same launch, with all its blocks resident.
    pub(crate) fn cooperative(self) -> Outcome<Self> {
        let (blocks, most) = (self.blocks(), resident::most_blocks(self.block.iter().product()));
        if blocks > most.into() {
            let message = format!("the cooperative launch has {blocks} blocks, and {most} fit");
            return Err(Status::new(ErrorKind::InvalidArgument, message));
        }
        Ok(Self { barrier: Some(Box::default()), ..self })
    }

    fn kernel(&self) -> &Kernel {
        &self.module.kernels[self.kernel]
    }

    fn blocks(&self) -> u64 {
        let [x, y, z] = self.grid;
        u64::from(x) * u64::from(y) * u64::from(z)
    }

    pub(crate) fn argument_bytes(&self) -> usize {
        size_of_val(&*self.arguments)
    }

    /// A block that has started runs to its end, so a later one may wait for it.
    pub(crate) fn run(&self, context: &Context) {
        let blocks = self.blocks();
        let piece = blocks.div_ceil(cores::count() as u64 * PIECES_PER_CORE);
        let order = if self.kernel().image.may_wait { Order::Rising } else { Order::Any };
        let share = |blocks| {
            pool::share(blocks, piece, order, |pieces| runner::work(self, context, pieces));
        };
        match &self.barrier {
            Some(barrier) => resident::run(self, barrier, context),
            // Blocks that wait for each other must not be left to one thread.
            None if order == Order::Rising => share(0..blocks),
            None => {
                let kernel = self.base + self.kernel().image.address;
                short::run(kernel, blocks, piece, |all| runner::work(self, context, all), share);
            }
        }
        if self.module.image.prints {
            // SAFETY: a null stream means every open one.
            unsafe { libc::fflush(std::ptr::null_mut()) };
        }
    }
}

/// Copies each value to its place, in whatever order the binary lists the places.
///
/// # Safety
/// Each value is as large as its place.
unsafe fn pack(places: &[Range<usize>], values: &[*const u8]) -> Vec<AlignedBytes> {
    let bytes = places.iter().map(|place| place.end).max().unwrap_or(0);
    let mut packed = vec![AlignedBytes([0; _]); bytes.div_ceil(size_of::<AlignedBytes>())];
    let start = packed.as_mut_ptr().cast::<u8>();
    for (place, value) in places.iter().zip(values) {
        // SAFETY: the caller's promise, and no place ends beyond `bytes`.
        unsafe { start.add(place.start).copy_from_nonoverlapping(*value, place.len()) };
    }
    packed
}

#[test]
fn arguments_have_room_though_the_last_is_not_the_furthest() {
    // SAFETY: each value is one byte.
    let packed = unsafe { pack(&[130..131, 0..1], &[&7, &9]) };
    assert_eq!((packed[1].0[2], packed[0].0[0]), (7, 9));
}
