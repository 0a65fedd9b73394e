//! From what the user asked for to a grid and a block within every limit. Pure functions.

use crate::backend::DeviceInfo;
use crate::error::Extent;

pub(super) const AXES: [char; 3] = ['x', 'y', 'z'];

/// Block sizes, best first where they fill a multiprocessor equally.
const CANDIDATES: [u32; 6] = [256, 128, 512, 64, 1024, 32];

/// Resident grids in a strided launch. With only one, the slowest multiprocessor sets the time.
const WAVES: u64 = 32;

#[derive(Clone, Copy, Debug)]
pub(super) enum Request {
    Over([usize; 3]),
    Strided(usize),
    Exact { grid: [u32; 3], block: [u32; 3] },
}

/// The grid and the block that a launch runs with.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct LaunchShape {
    /// Blocks on each axis. With a 0, the launch does nothing.
    pub grid: [u32; 3],
    /// Threads of a block on each axis.
    pub block: [u32; 3],
}

/// The block size that keeps the most threads resident.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Fit {
    pub threads: u32,
    pub blocks_per_multiprocessor: u32,
}

impl Fit {
    /// Asks `occupancy` for the resident blocks of each size up to `most_threads`.
    pub fn best<E>(
        most_threads: u32,
        mut occupancy: impl FnMut(u32) -> Result<u32, E>,
    ) -> Result<Self, E> {
        let mut best =
            Self { threads: most_threads.clamp(1, CANDIDATES[0]), blocks_per_multiprocessor: 0 };
        let resident =
            |fit: Self| u64::from(fit.threads) * u64::from(fit.blocks_per_multiprocessor);
        for threads in
            CANDIDATES.into_iter().filter(|threads| *threads <= most_threads).chain([best.threads])
        {
            let fit = Self { threads, blocks_per_multiprocessor: occupancy(threads)? };
            if resident(fit) > resident(best) {
                best = fit;
            }
        }
        Ok(best)
    }
}

/// A thread for every item.
#[inline]
pub(super) fn over(
    items: [usize; 3],
    threads: u32,
    info: &DeviceInfo,
) -> Result<LaunchShape, String> {
    if let [count, 1, 1] = items
        && let Ok(count) = u32::try_from(count)
        && let blocks = count.div_ceil(threads)
        && blocks <= most_blocks(0, threads, info)
    {
        return Ok(LaunchShape { grid: [blocks, 1, 1], block: [threads, 1, 1] });
    }
    over_any_range(items, threads, info)
}

#[inline(never)]
fn over_any_range(
    items: [usize; 3],
    threads: u32,
    info: &DeviceInfo,
) -> Result<LaunchShape, String> {
    let block = if items[1..] == [1, 1] { [threads, 1, 1] } else { tile(items, threads, info) };
    cover(items, block, info)
}

/// Enough of these blocks, which have threads, for every item.
pub(super) fn cover(
    items: [usize; 3],
    block: [u32; 3],
    info: &DeviceInfo,
) -> Result<LaunchShape, String> {
    let mut grid = [0; 3];
    if items.contains(&0) {
        return Ok(LaunchShape { grid, block });
    }
    for axis in 0..3 {
        let limit = most_blocks(axis, block[axis], info);
        let blocks = if items[axis] == 1 { 1 } else { items[axis].div_ceil(block[axis] as usize) };
        grid[axis] = u32::try_from(blocks).ok().filter(|blocks| *blocks <= limit).ok_or_else(|| {
            format!(
                "too many threads on the {} axis: asked for {}, and the limit is {}; loop in the kernel, with `Launch::strided`",
                AXES[axis],
                items[axis],
                u64::from(limit) * u64::from(block[axis])
            )
        })?;
    }
    Ok(LaunchShape { grid, block })
}

/// A block of at most `threads` for a 2-D or 3-D range: tall and deep enough for the grid's limits,
/// a warp wide so that rows coalesce, and no larger on any axis than the range needs.
fn tile(items: [usize; 3], threads: u32, info: &DeviceInfo) -> [u32; 3] {
    let mut block = [1u32; 3];
    let mut widen = |axis: usize, wanted: usize| {
        while (block[axis] as usize) < wanted.min(items[axis])
            && 2 * block[axis] <= info.max_block[axis]
            && 2 * block.iter().product::<u32>() <= threads
        {
            block[axis] *= 2;
        }
    };
    for axis in [2, 1] {
        widen(axis, items[axis].div_ceil(info.max_grid[axis].max(1) as usize));
    }
    // The CPU runs a row as one loop, so it wants rows as long as they come.
    widen(0, if info.is_cpu { usize::MAX } else { info.warp_size as usize });
    for axis in [1, 2, 0] {
        widen(axis, usize::MAX);
    }
    block
}

/// Enough threads to fill the device, and no more than there are items.
#[inline]
pub(super) fn strided(items: usize, fit: Fit, info: &DeviceInfo) -> LaunchShape {
    let resident =
        u64::from(fit.blocks_per_multiprocessor.max(1)) * u64::from(info.multiprocessors.max(1));
    // On the CPU a stride thrashes the cache, so there each thread gets one item if it can.
    let enough = if info.is_cpu { u64::MAX } else { resident * WAVES };
    let blocks = (items.div_ceil(fit.threads as usize) as u64).min(enough);
    let blocks = blocks.min(most_blocks(0, fit.threads, info).into());
    LaunchShape { grid: [blocks as u32, 1, 1], block: [fit.threads, 1, 1] }
}

/// The user's own shape, if the device and a kernel that takes `most_threads` allow it.
#[inline(always)]
pub(super) fn exact(
    grid: [u32; 3],
    block: [u32; 3],
    most_threads: u32,
    info: &DeviceInfo,
) -> Result<LaunchShape, String> {
    let threads = block.iter().map(|axis| u128::from(*axis)).product::<u128>();
    if threads == 0 && !grid.contains(&0) {
        return Err(format!("a block of {} has no threads", Extent(block)));
    }
    if threads > most_threads.into() {
        let reason =
            if most_threads < info.max_threads_per_block { " for this kernel" } else { "" };
        return Err(format!(
            "too many threads in a block: asked for {threads}, and the limit is {most_threads}{reason}"
        ));
    }
    for axis in 0..3 {
        let (name, limit) = (AXES[axis], info.max_block[axis]);
        if block[axis] > limit {
            let asked = block[axis];
            return Err(format!(
                "too many threads on a block's {name} axis: asked for {asked}, and the limit is {limit}"
            ));
        }
        let limit = most_blocks(axis, block[axis], info);
        if grid[axis] > limit {
            let asked = grid[axis];
            return Err(format!(
                "too many blocks on the {name} axis: asked for {asked}, and the limit is {limit}"
            ));
        }
    }
    Ok(LaunchShape { grid, block })
}

#[inline]
fn most_blocks(axis: usize, threads: u32, info: &DeviceInfo) -> u32 {
    match info.max_threads_per_axis {
        Some(most) => (most / u64::from(threads.max(1))).min(info.max_grid[axis].into()) as u32,
        None => info.max_grid[axis],
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn gpu() -> DeviceInfo {
        DeviceInfo {
            warp_size: 32,
            multiprocessors: 10,
            max_threads_per_block: 1024,
            max_block: [1024, 1024, 64],
            max_grid: [i32::MAX as u32, 65535, 65535],
            ..DeviceInfo::default()
        }
    }

    #[test]
    fn every_item_gets_a_thread_within_the_limits() {
        let (mut rng, info) = (fastrand::Rng::with_seed(3), gpu());
        for _ in 0..2000 {
            let items = [30, 19, 18].map(|bits| 1 + (rng.usize(..1 << bits) >> rng.u32(..=bits)));
            let threads = [96, 128, 256, 1024][rng.usize(..4)];
            let LaunchShape { grid, block } = over(items, threads, &info).unwrap();
            assert_eq!(exact(grid, block, threads, &info), Ok(LaunchShape { grid, block }));
            for axis in 0..3 {
                let covered = grid[axis] as usize * block[axis] as usize;
                assert!((items[axis]..items[axis] + block[axis] as usize).contains(&covered));
            }
        }
    }

    #[test]
    fn blocks_follow_the_range() {
        let block = |items| over(items, 256, &gpu()).unwrap().block;
        assert_eq!(block([1000, 1000, 1]), [32, 8, 1]);
        assert_eq!(block([1000, 2, 1]), [128, 2, 1]);
        assert_eq!(block([3, 3, 1000]), [4, 4, 16]);
        assert_eq!(block([1000, 4_000_000, 1]), [4, 64, 1]);
    }

    #[test]
    fn a_limit_on_threads_per_axis_stops_over_but_not_strided() {
        let info =
            DeviceInfo { max_threads_per_axis: Some(u32::MAX.into()), is_cpu: true, ..gpu() };
        assert!(over([1 << 32, 1, 1], 256, &info).unwrap_err().contains("asked for 4294967296"));
        let fit = Fit { threads: 256, blocks_per_multiprocessor: 8 };
        assert_eq!(strided(1 << 33, fit, &info).grid, [(1 << 24) - 1, 1, 1]);
        assert_eq!(strided(1 << 33, fit, &gpu()).grid, [80 * WAVES as u32, 1, 1]);
    }

    #[test]
    fn the_fullest_multiprocessor_wins() {
        let best = |most, resident: u32| {
            Fit::best(most, |threads| Ok::<_, ()>((resident / threads).min(16))).unwrap().threads
        };
        assert_eq!(best(1024, 2048), 256);
        assert_eq!(best(640, 640), 128);
        assert_eq!(best(96, 2048), 96);
    }
}
