//! The choice of a launch's block and of the items for each thread.

use gpu_core::{Device, DeviceInfo, GpuBackend};

use super::Program;
use super::geometry::share;
use super::library::Library;

/// A chain's tile waits in shared memory, of which every GPU gives a block 48 KiB.
const CHAIN_TILE_BYTES: usize = 36 << 10;
/// A grid has fewer than 2^32 threads, so each needs several items to get well past 2^32 points.
const LEAST_CHAIN_ITEMS: usize = 3;
/// Short tiles spread even a few heavy points over the CPU's cores.
const HEAVY_SERIAL_CHAIN_ITEMS: usize = 128;

/// The kinds of loop, which differ in their best shapes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Family {
    /// `for_each` over one axis.
    Line,
    /// `for_each` over several.
    Box,
    Reduction,
    /// A team of so many lanes.
    Team(u32),
    /// A scan or a selection, whose tiles hold items of this many bytes.
    Chain {
        item_size: usize,
    },
}

/// The constants that a kernel is compiled with.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Variant {
    /// With one thread, a block is a plain loop over its tile.
    pub threads: u32,
    /// The points that one thread visits.
    pub items: u32,
    /// How many blocks the compiler must fit on a multiprocessor, or 0 to leave that to it.
    pub blocks: u32,
}

impl Variant {
    /// The same in at most 96 registers, for a heavy closure. That is where an NVIDIA GPU has room
    /// for a fifth block.
    pub fn squeezed(self, program: &Program) -> Option<Self> {
        let is_plain_loop =
            matches!(program.family, Family::Line | Family::Box | Family::Reduction);
        let applies = is_plain_loop && !program.is_light && self.threads == 128 && self.blocks == 0;
        applies.then_some(Self { blocks: 5, ..self })
    }
}

/// A device's preferences. The figures for GPUs come from `benches/loops` on an H100 and an H200.
#[derive(Clone, Debug)]
#[allow(missing_docs, reason = "it is not public API")]
pub struct Tuning {
    pub is_serial: bool,
    pub light_threads: u32,
    /// Fewer, as a heavy closure's registers leave room for few blocks.
    pub heavy_threads: u32,
    pub reduction_threads: u32,
    pub line_items: u32,
    pub box_items: u32,
    pub reduction_items: u32,
    /// About how many bytes of a scan's or a selection's tile each thread takes. It is at most 144.
    pub chain_bytes: usize,
    /// The most threads of a block along the last axis, where there are others.
    pub row_threads: u32,
    /// The most tiles that one block of a reduction adds up, while there are not too many blocks.
    /// It is also the most groups of items that one thread of a random fill makes.
    pub rounds: u32,
    /// So many threads keep the device busy.
    pub filling_threads: usize,
}

impl Tuning {
    /// The usual tuning of a device.
    pub fn of(info: &DeviceInfo) -> Self {
        let threads_each = if info.is_cpu { 4 } else { info.max_threads_per_multiprocessor.max(1) };
        Self {
            is_serial: info.is_cpu,
            light_threads: 256,
            heavy_threads: 128,
            reduction_threads: 512,
            line_items: 4,
            box_items: 8,
            reduction_items: 8,
            chain_bytes: 144,
            row_threads: 128,
            rounds: 16,
            filling_threads: (info.multiprocessors.max(1) * threads_each) as usize,
        }
    }

    /// The tuning of some CPU or some GPU. Devices of one kind differ in the sizes at which they
    /// choose each variant, but never in the variants, so one recording serves them all.
    pub(super) fn usual(is_cpu: bool) -> Self {
        let mut info = DeviceInfo::default();
        (info.is_cpu, info.multiprocessors, info.max_threads_per_multiprocessor) =
            (is_cpu, 1, 2048);
        Self::of(&info)
    }

    /// Every answer that [`variant`](Self::variant) can give for `program`.
    pub(super) fn variants(&self, program: &Program) -> Vec<Variant> {
        let mut variants = [0, self.filling_threads, usize::MAX]
            .map(|points| self.variant(program, [points]))
            .to_vec();
        variants.dedup();
        variants.extend(variants[0].squeezed(program));
        variants
    }

    /// The variant for a loop of this shape. A reduction has three, and other loops at most two.
    #[inline]
    pub(crate) fn variant<const N: usize>(&self, program: &Program, shape: [usize; N]) -> Variant {
        let (threads, items) = match program.family {
            Family::Team(lanes) if !self.is_serial || program.needs_lanes => (lanes, 1),
            Family::Team(_) => (1, 1),
            Family::Chain { item_size } => return self.chain_variant(item_size, program.is_light),
            _ if self.is_serial => (1, 1),
            _ if !program.is_light => (self.heavy_threads, 1),
            Family::Line => (self.light_threads, self.line_items),
            Family::Box => (self.light_threads, self.box_items),
            Family::Reduction => return self.reduction_variant(shape),
        };
        let is_large = has_threads(shape, items, self.filling_threads);
        // Asking for only four blocks lets a stencil have the registers to load far ahead.
        let blocks = if is_large && items > 1 && program.family == Family::Box { 4 } else { 0 };
        Variant { threads, items: if is_large { items } else { 1 }, blocks }
    }

    /// Blocks take turns to count themselves, so a light reduction has few of them even if that
    /// leaves much of the device empty.
    #[inline]
    fn reduction_variant<const N: usize>(&self, shape: [usize; N]) -> Variant {
        let (threads, items) = (self.reduction_threads, self.reduction_items);
        let few = self.light_threads;
        let sizes = [
            (threads, items, self.filling_threads / 2),
            (few, self.line_items, self.filling_threads / 8),
        ];
        let fitting = sizes.into_iter().find(|&(_, items, least)| has_threads(shape, items, least));
        let (threads, items, _) = fitting.unwrap_or((few, 1, 0));
        Variant { threads, items, blocks: 0 }
    }

    /// Each tile of a chain waits for those before it, so tiles are long even in a short loop.
    #[inline]
    fn chain_variant(&self, item_size: usize, is_light: bool) -> Variant {
        let size = item_size.max(size_of::<u32>());
        if self.is_serial {
            let items = if is_light { CHAIN_TILE_BYTES / size } else { HEAVY_SERIAL_CHAIN_ITEMS };
            return Variant { threads: 1, items: items as u32, blocks: 0 };
        }
        let (threads, share) = match is_light {
            true => (self.light_threads, self.chain_bytes / size),
            false => (self.heavy_threads, 0),
        };
        // An odd share keeps threads off each other's banks of shared memory.
        let items = (share.max(LEAST_CHAIN_ITEMS) - 1) | 1;
        let fitting = 1 << (CHAIN_TILE_BYTES / (items * size)).ilog2();
        Variant { threads: threads.min(fitting), items: items as u32, blocks: 0 }
    }
}

/// Whether a loop of this shape has work for `threads` threads, with so many `items` each.
#[inline]
fn has_threads<const N: usize>(shape: [usize; N], items: u32, threads: usize) -> bool {
    shape.into_iter().fold(1, usize::saturating_mul) >> items.ilog2() >= threads
        && (0..N).all(|axis| shape[axis] >= share::<N>(items, axis) as usize)
}

/// Sets a device's tuning, for benchmarks, and for tests that run a GPU's kernels on the CPU. It
/// says whether that came before the device's first loop, and so took effect.
///
/// # Panics
/// If a count of threads is not a power of two, as two threads would then get one point.
pub fn tune<B: GpuBackend>(device: &Device<B>, tuning: Tuning) -> bool {
    let threads = [tuning.light_threads, tuning.heavy_threads, tuning.reduction_threads];
    assert!(threads.into_iter().all(u32::is_power_of_two), "{threads:?} are not powers of two");
    Library::of(device).is_ok_and(|library| library.tuning.set(tuning).is_ok())
}
