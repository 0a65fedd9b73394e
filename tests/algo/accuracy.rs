//! Floating-point sums keep to the documented bound: no item is rounded over `log2(n) + 64` times.

use anygpu::Result;
use anygpu::algo::tuning::{Tile, Tuning};
use anygpu::algo::{self, Code, Operator};
use anygpu::prelude::*;

use crate::rig::{self, Rig, SMALL_TILES};

fn most_roundings(len: usize) -> f64 {
    (len as f64).log2() + 64.0
}

/// A length at which a loop, a running total of tiles or one of blocks would break the bound.
fn long<B: GpuBackend>(rig: &Rig<B>) -> usize {
    match rig.tuning.reduce.threads {
        _ if rig.is_gpu() => (1 << 27) + 77,
        1 => (1 << 22) + 77,
        _ => (1 << 20) + 77,
    }
}

/// Over zeros, it counts the additions on the longest path from any item to the result.
fn depth() -> Operator<'static, f32> {
    Operator::new(-1.0, "a < 0 ? b : b < 0 ? a : fmaxf(a, b) + 1")
}

#[track_caller]
fn assert_is_a_tree(depth: f32, len: usize) {
    let possible = (len as f64).log2()..=most_roundings(len);
    assert!(possible.contains(&depth.into()), "{len} items were combined {depth} deep");
}

/// Asserts that `found` is close enough to the sum of `len` times `item`.
#[track_caller]
fn assert_is_close(found: f32, len: usize, item: f32) {
    let exact = len as f64 * f64::from(item);
    let bound = most_roundings(len) * f64::from(f32::EPSILON / 2.0) * exact;
    assert!((f64::from(found) - exact).abs() <= bound, "{len} times {item} gave {found}");
}

pub fn reductions_are_trees<B: GpuBackend>(rig: &Rig<B>) -> Result<()> {
    let (stream, zeros) = (&rig.stream, rig.stream.zeros(long(rig))?);
    for len in [15, 1023, 16_383, zeros.len()] {
        // SAFETY: the operator and the term only compute.
        unsafe {
            assert_is_a_tree(algo::reduce(stream, &zeros.slice(..len)?, &depth())?, len);
            assert_is_a_tree(algo::map_reduce(stream, len, &Code::new("0"), &depth())?, len);
        }
    }
    Ok(())
}

pub fn segments_are_trees<B: GpuBackend>(rig: &Rig<B>) -> Result<()> {
    const LEN: u32 = 100_000;
    let (stream, zeros) = (&rig.stream, rig.stream.zeros(2 * LEN as usize + 100)?);
    // Empty segments lower the average length, so the long ones go to a block, a warp or a few lanes.
    for segments in [3, 1000, 20_000] {
        let mut offsets = vec![2 * LEN + 100; segments + 1];
        offsets[..3].copy_from_slice(&[0, LEN, LEN + 100]);
        let (offsets, mut out) = (stream.upload(&offsets)?, stream.zeros(segments)?);
        // SAFETY: the operator only computes.
        unsafe { algo::segmented_reduce(stream, &mut out, &zeros, &offsets, &depth())? };
        for (depth, len) in stream.download(&out)?.into_iter().zip([LEN, 100, LEN]) {
            assert_is_a_tree(depth, len as usize);
        }
    }
    Ok(())
}

fn check_scan_depths<B: GpuBackend>(stream: &Stream<B>, len: usize) -> Result<()> {
    let (zeros, mut depths) = (stream.zeros(len)?, stream.zeros(len)?);
    // SAFETY: the operator only computes.
    unsafe { algo::inclusive_scan(stream, &mut depths, &zeros, &depth())? };
    assert_is_a_tree(algo::max(stream, &depths)?, len);
    Ok(())
}

pub fn scans_are_trees<B: GpuBackend>(rig: &Rig<B>) -> Result<()> {
    let on_fibers = rig.tuning == SMALL_TILES;
    check_scan_depths(&rig.stream, if on_fibers { 100_000 } else { long(rig) })
}

/// Blocks of one warp let fibers get through a hundred groups of tiles.
#[test]
fn a_gpus_scan_is_a_tree_of_groups_in_order() -> Result<()> {
    let rig = Rig::new(&rig::host(32), Tuning { scan: Tile::new(32, 1), ..SMALL_TILES })?;
    check_scan_depths(&rig.stream, 100 * 32 * 32 * 4)?;
    crate::scan::check_order(&rig, 43 * 32 * 32 + 5)
}

/// These tiles give a thread the longest runs, and strict mode checks that the trees' warps agree.
#[test]
#[ignore = "takes 4 seconds"]
fn nvidias_tiles_keep_to_the_bound_in_strict_mode() -> Result<()> {
    let device = Device::new(Host::builder().pedantic().open(0)?)?;
    let rig = Rig::new(&device, Tuning { reduce_blocks: 1, ..Tuning::NVIDIA })?;
    reductions_are_trees(&rig)?;
    segments_are_trees(&rig)?;
    check_scan_depths(&rig.stream, 600_000)
}

pub fn long_float_sums<B: GpuBackend>(rig: &Rig<B>) -> Result<()> {
    let (stream, len) = (&rig.stream, long(rig));
    let (mut tenths, mut ones) = (stream.zeros(len)?, stream.zeros(len)?);
    stream.fill(&mut tenths, 0.1)?;
    stream.fill(&mut ones, 1.0)?;
    assert_is_close(algo::sum(stream, &tenths)?, len, 0.1);
    assert_is_close(algo::dot(stream, &tenths, &ones)?, len, 0.1);

    // Whole numbers add up exactly, so a tree that lost or repeated an item would show.
    let exact_len = len.min(1 << 24) - 1;
    assert_eq!(algo::sum(stream, &ones.slice(..exact_len)?)?, exact_len as f32);

    let (whole, mut sum) = (stream.upload(&[0, len as u64])?, stream.zeros(1)?);
    let mut sums = [0.0; 2];
    for found in &mut sums {
        algo::segmented_sum(stream, &mut sum, &tenths, &whole)?;
        *found = stream.download(&sum)?[0];
    }
    assert_is_close(sums[0], len, 0.1);
    assert_eq!(sums[0].to_bits(), sums[1].to_bits());
    Ok(())
}

#[test]
fn more_ones_than_an_f32_can_count_one_by_one() -> Result<()> {
    const LEN: usize = 1 << 25;
    let stream = &rig::cpu()?.stream;
    let (mut ones, mut sums) = (stream.zeros::<f32>(LEN)?, stream.zeros(LEN)?);
    stream.fill(&mut ones, 1.0)?;
    assert_eq!(algo::sum(stream, &ones)?, LEN as f32);
    let whole = stream.upload(&[0, LEN as u32])?;
    algo::segmented_sum(stream, &mut sums.slice_mut(..1)?, &ones, &whole)?;
    assert_eq!(stream.download(&sums.slice(..1)?)?, [LEN as f32]);

    algo::inclusive_sum(stream, &mut sums, &ones)?;
    let nearest: Vec<_> = (LEN - 9999..=LEN).map(|count| count as f32).collect();
    assert_eq!(stream.download(&sums.slice(LEN - nearest.len()..)?)?, nearest);
    Ok(())
}
