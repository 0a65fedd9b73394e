//! Scans and selections.

use anygpu::__device::{Tuning, tune};
use anygpu::Result;
use anygpu::loops::{Closure, ClosureCode, Colour, Max, Sum, combine};
use anygpu::prelude::*;

use crate::rig::assert_error;

/// They lie about the edges of a warp's part, of a tile, and of a group of tiles on some device.
const LENGTHS: [usize; 9] = [0, 1, 191, 768, 769, 8960, 9217, 49_153, 120_001];

fn running<T: Copy>(terms: impl Iterator<Item = T>, first: T, combine: fn(T, T) -> T) -> Vec<T> {
    let totals = terms.scan(first, |total, term| {
        *total = combine(*total, term);
        Some(*total)
    });
    std::iter::once(first).chain(totals).collect()
}

/// Gives its item and then changes it, so that a second run at any point would show.
fn bump<'a>() -> Closure<&'a mut u32, u32, impl ClosureCode> {
    kernel!(|x: &mut u32| std::mem::replace(x, *x + 1))
}

pub fn running_totals<B: GpuBackend>(stream: &Stream<B>) -> Result<()> {
    for len in LENGTHS {
        let values: Vec<_> = (0..len as u32).map(|index| index * 7 % 1001).collect();
        let expected = running(values.iter().copied(), 0, |a, b| a + b);
        let (mut x, mut sums) = (stream.upload(&values)?, stream.zeros::<u32>(len)?);
        stream.exclusive_scan(&mut sums, &mut x, Sum, bump())?;
        assert!(stream.download(&sums)? == expected[..len], "{len}");
        assert!(stream.download(&x)?.iter().zip(&values).all(|(now, was)| *now == was + 1));

        let mut x = stream.upload(&values)?;
        stream.inclusive_scan(&mut sums, &mut x, Sum, bump())?;
        assert!(stream.download(&sums)? == expected[1..], "{len}");
    }
    Ok(())
}

/// Joins two runs of points, and panics unless the second follows the first.
#[device]
fn join(a: [u32; 2], b: [u32; 2]) -> [u32; 2] {
    if a[0] == a[1] {
        return b;
    }
    if b[0] == b[1] {
        return a;
    }
    assert!(a[1] == b[0]);
    [a[0], b[1]]
}

pub fn scans_join_only_neighbours<B: GpuBackend>(stream: &Stream<B>) -> Result<()> {
    const LEN: usize = 130_001;
    let (mut runs, mut peaks) = (stream.zeros::<[u32; 2]>(LEN)?, stream.zeros::<i16>(LEN)?);
    let reducers = (combine([0; 2], kernel!(|(a, b)| join(a, b))), Max);
    let terms = kernel!(|i: usize| ([i as u32, i as u32 + 1], (i % 7 * i / 50) as i16));
    stream.inclusive_scan((&mut runs, &mut peaks), 0..LEN, reducers, terms)?;
    assert!(stream.download(&runs)?.into_iter().eq((1..=LEN as u32).map(|end| [0, end])));
    let expected = running((0..LEN).map(|i| (i % 7 * i / 50) as i16), i16::MIN, i16::max);
    assert!(stream.download(&peaks)? == expected[1..]);
    Ok(())
}

pub fn the_largest_items_are_scanned<B: GpuBackend>(stream: &Stream<B>) -> Result<()> {
    let mut sums = stream.zeros::<[u64; 16]>(1000)?;
    stream.inclusive_scan(&mut sums, 0..1000, [Sum; 16], kernel!(|i| [i as u64; 16]))?;
    assert!(stream.download(&sums)?.into_iter().eq((0..1000).map(|i| [i * (i + 1) / 2; 16])));
    Ok(())
}

pub fn float_scans_stay_accurate<B: GpuBackend>(stream: &Stream<B>) -> Result<()> {
    let mut sums = stream.zeros::<f32>(700_000)?;
    let mut scan = || {
        let points = 0..sums.len();
        stream.inclusive_scan(&mut sums, points, Sum, kernel!(|_| 0.1f32))?;
        stream.download(&sums)
    };
    let first = scan()?;
    for (sum, count) in first.iter().zip(1..) {
        let error = f64::from(*sum) / (f64::from(0.1f32) * f64::from(count)) - 1.0;
        assert!(error.abs() < 8.0 * f64::from(f32::EPSILON), "{sum} for {count}");
    }
    assert!(scan()? == first);
    Ok(())
}

pub fn selections_keep_their_order<B: GpuBackend>(stream: &Stream<B>) -> Result<()> {
    let all_some_and_none = [1, 3, 1000, usize::MAX].into_iter().cycle();
    for (len, divisor) in LENGTHS.into_iter().rev().chain([9217, 0]).zip(all_some_and_none.skip(1))
    {
        let mut visits = stream.zeros::<u8>(len)?;
        let (mut points, mut halves) = (stream.zeros::<u32>(len + 1)?, stream.zeros(len + 1)?);
        let count = stream.select(
            (&mut points, &mut halves),
            (&mut visits, 1..len + 1),
            kernel!(|(visits, i)| {
                *visits += 1;
                (i % divisor == 0).then_some((i as u32, i as f32 / 2.0))
            }),
        )?;
        assert_eq!(count, len / divisor);
        let mut expected: Vec<_> = (1..=count).map(|place| (place * divisor) as u32).collect();
        expected.resize(len + 1, 0);
        assert!(stream.download(&points)? == expected, "{len} by {divisor}");
        assert!(stream.download(&halves)?.into_iter().eq(expected.iter().map(|i| *i as f32 / 2.0)));
        assert!(stream.download(&visits)?.iter().all(|visits| *visits == 1));
    }
    Ok(())
}

/// It does enough work for a loop to give it short tiles.
#[device]
fn scramble(seed: usize) -> u32 {
    let round = |bits: u32| (bits ^ bits >> 15).wrapping_mul(0x2c1b_3c6d).rotate_left(7);
    let twice = |bits: u32| round(round(bits).swap_bytes()).reverse_bits();
    let state = twice(twice(seed as u32).wrapping_add(1)).wrapping_sub(seed.count_ones());
    let other =
        twice(state.rotate_right(3)).wrapping_mul(state | 1).wrapping_add(state.leading_zeros());
    (round(other) ^ round(state).swap_bytes()).min(other.saturating_add(state.trailing_zeros()))
}

pub fn heavy_closures<B: GpuBackend>(stream: &Stream<B>) -> Result<()> {
    let mut out = stream.zeros::<u32>(3000)?;
    let odd = kernel!(|i| (scramble(i) % 2 == 1).then_some(scramble(i + 1)));
    let count = stream.select(&mut out, 0..3000, odd)?;
    let expected = (0..3000).filter(|i| scramble(*i) % 2 == 1).map(|i| scramble(i + 1));
    assert!(stream.download(&out)?[..count].iter().copied().eq(expected));
    Ok(())
}

pub fn short_outputs_are_refused<B: GpuBackend>(stream: &Stream<B>) -> Result<()> {
    let (mut out, mut count) = (stream.zeros::<usize>(9000)?, stream.zeros::<usize>(2)?);
    let (odd, invalid) =
        (kernel!(|i: usize| (i % 2 == 1).then_some(i)), ErrorKind::InvalidArgument);
    let overflow = stream.select(out.slice_mut(..5001)?, 0..20_000, odd);
    assert_error(
        overflow,
        invalid,
        "chose 10000 values, and `out` has room for only the first 5001",
    );
    let expected = (0..9000).map(|place| if place < 5001 { 2 * place + 1 } else { 0 });
    assert!(stream.download(&out)?.into_iter().eq(expected));
    assert_eq!(stream.select(out.slice_mut(..5001)?, 0..10_002, odd)?, 5001);
    assert_error(stream.select(out.slice_mut(..)?, 0..1 << 60, odd), invalid, "too many points");

    let short = stream.select_into(count.slice_mut(..1)?, &mut out, 0..9001, odd);
    assert_error(short, invalid, "is 9000, and must be at least 9001");
    assert_error(stream.select_into(&mut count, &mut out, 0..9, odd), invalid, "one item long");
    for len in [8999, 9001] {
        let scan = stream.exclusive_scan(&mut out, 0..len, Sum, kernel!(|i| i));
        assert_error(scan, invalid, &format!("is 9000, and must be {len}"));
    }
    let pairs = stream.select((&mut out, &mut count), 0..2, kernel!(|i| Some((i, i))));
    assert_error(pairs, invalid, "must be equal");
    let black = count.grid_mut([2])?.colour(Colour::Black);
    assert_error(stream.select(&mut out, black, kernel!(|_| Some(1))), invalid, "one colour");
    Ok(())
}

#[allow(unsafe_code)]
pub fn chains_are_ordered_and_captured<B: GpuBackend>(stream: &Stream<B>) -> Result<()> {
    const LEN: usize = 20_000;
    let (slow, fast) = (stream.device().new_stream()?, stream.device().new_stream()?);
    let (mut x, mut sums) = (fast.zeros::<u32>(LEN)?, fast.zeros::<u32>(LEN)?);
    let (mut chosen, mut count) = (fast.zeros::<u32>(LEN)?, fast.zeros::<usize>(1)?);
    let large = kernel!(|sum: u32| (sum > 1000).then_some(sum));
    // The first round compiles, which would outlast the gate.
    for is_gated in [false, true] {
        let gate = is_gated.then(|| gpu_conformance::Gate::close(&slow)).transpose()?;
        slow.inclusive_scan(&mut sums, &mut x, Sum, bump())?;
        fast.select_into(&mut count, &mut chosen, &sums, large)?;
        gate.map_or(Ok(()), |gate| gate.open_ahead_of(&fast))?;
    }
    assert_eq!(slow.download(&count)?, [LEN - 1000]);

    let graph = fast.capture(|stream| {
        let waiting = stream.select(&mut chosen, &sums, large);
        assert_error(waiting, ErrorKind::InvalidArgument, "`select_into` can");
        stream.inclusive_scan(&mut sums, &mut x, Sum, bump())?;
        stream.select_into(&mut count, &mut chosen, &sums, large)
    })?;
    for term in 2..5 {
        // SAFETY: nothing borrows the graph's buffers.
        unsafe { graph.replay(&slow)? };
        let sums = (1..=LEN as u32).map(|terms| terms * term);
        let expected: Vec<_> = sums.filter(|sum| *sum > 1000).collect();
        assert_eq!(fast.download(&count)?, [expected.len()]);
        assert!(fast.download(&chosen)?.starts_with(&expected));
    }
    Ok(())
}

/// Strict mode faults on a missing barrier, and on any access outside a buffer.
#[test]
fn the_tiles_of_a_gpu_pass_strict_mode() -> Result<()> {
    let device = Device::new(Host::builder().warp_size(32).pedantic().open(0)?)?;
    assert!(tune(&device, Tuning { is_serial: false, ..Tuning::of(device.info()) }));
    running_totals(device.stream())?;
    selections_keep_their_order(device.stream())
}

/// The later tiles are waiting for the one that panics, and must give up with it.
#[test]
fn a_panic_ends_the_chain() -> Result<()> {
    for device in [Device::new(Host::builder().open(0)?)?, crate::rig::lanes()?] {
        let (stream, len) = (device.stream(), 40_000);
        let (table, mut sums) = (stream.zeros::<u32>(1)?, stream.zeros::<u32>(len)?);
        let slow_to_fail = kernel!(|i: usize| {
            let rounds = if i == 5 { 1 << 22 } else { 0 };
            table[(0..rounds).fold(0usize, |hash, round| hash.rotate_left(5) ^ round | 1)]
        });
        let scan = stream.inclusive_scan(&mut sums, 0..len, Sum, slow_to_fail);
        let error = scan.and_then(|()| stream.synchronize()).unwrap_err().to_string();
        assert!(error.contains("scans.rs") && error.contains("out of bounds"), "{error}");
    }
    Ok(())
}

/// The data is made and checked on the device. Its bytes wrap, so that it takes little memory.
fn lengths_past_32_bits<B: GpuBackend>(stream: &Stream<B>) -> Result<()> {
    const LEN: usize = (1 << 32) + 100_001;
    let mut bytes = stream.zeros::<u8>(LEN)?;
    let wrapping = combine(0u8, kernel!(|(a, b)| a.wrapping_add(b)));
    let term = kernel!(|i: usize| 1 + (i >> 32) as u8);
    stream.exclusive_scan(&mut bytes, 0..LEN, wrapping, term)?;
    let is_right = kernel!(|(sum, i): (u8, usize)| {
        usize::from(sum == (i + i.saturating_sub(1 << 32)) as u8)
    });
    assert_eq!(stream.reduce((&bytes, 0..LEN), Sum, is_right)?, LEN);

    let all_but_one = kernel!(|i: usize| (i != 7).then_some((i % 251) as u8));
    assert_eq!(stream.select(&mut bytes, 0..LEN, all_but_one)?, LEN - 1);
    let is_right = kernel!(|(byte, place): (u8, usize)| {
        usize::from(usize::from(byte) == (place + usize::from(place >= 7)) % 251)
    });
    assert_eq!(stream.reduce((bytes.slice(..LEN - 1)?, 0..LEN - 1), Sum, is_right)?, LEN - 1);
    Ok(())
}

#[test]
#[ignore = "needs 6 GB, and takes a minute"]
fn huge_cpu() -> Result<()> {
    lengths_past_32_bits(crate::rig::cpu()?.stream())
}

#[test]
#[ignore = "needs an NVIDIA GPU with 6 GB"]
fn huge_cuda() -> Result<()> {
    lengths_past_32_bits(crate::rig::cuda()?.stream())
}

#[test]
#[ignore = "needs an AMD GPU with 6 GB"]
fn huge_hip() -> Result<()> {
    lengths_past_32_bits(crate::rig::hip()?.stream())
}
