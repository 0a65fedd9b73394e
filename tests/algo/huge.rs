//! Lengths past 32 bits. The data is made and checked on the device.

use anygpu::Result;
use anygpu::algo::{self, Code, Operator};
use anygpu::prelude::*;

use crate::rig::Rig;

/// A module of these tests for one kind of GPU. They run as one, so that they fit its memory.
macro_rules! on {
    ($module:ident, $device:ident, $needs:literal) => {
        mod $module {
            #[test]
            #[ignore = $needs]
            fn lengths_past_32_bits() -> anygpu::Result<()> {
                let rig = crate::rig::$device()?;
                crate::huge::sum_scan_and_select(&rig)?;
                rig.stream.device().trim()?;
                crate::huge::sort(&rig)?;
                rig.stream.device().trim()?;
                crate::huge::bins_bounds_and_runs(&rig)
            }
        }
    };
}
pub(crate) use on;

/// How many `i` below `count` satisfy `condition`, an expression of the array `a`.
fn count_where<B: GpuBackend>(
    rig: &Rig<B>,
    a: &Slice<u32, B>,
    count: usize,
    condition: &str,
) -> Result<u64> {
    // SAFETY: the conditions of these tests stay within `a`.
    unsafe {
        algo::map_reduce(&rig.stream, count, &Code::new(condition).reads("a", a), &Operator::sum())
    }
}

pub fn sum_scan_and_select<B: GpuBackend>(rig: &Rig<B>) -> Result<()> {
    const LEN: usize = (1 << 32) + 1;
    let stream = &rig.stream;
    let (mut x, mut out) = (stream.zeros::<u32>(LEN)?, stream.zeros(LEN)?);
    // The items are 5, 6, .., 2^32 - 1, 0, .., 5.
    algo::iota(stream, &mut x, 5)?;
    assert_eq!(algo::sum(stream, &x)?, (1 << 31) + 5);
    assert_eq!(algo::argmin(stream, &x)?, LEN - 6);

    algo::exclusive_sum(stream, &mut out, &x)?;
    let is_right = "a[i] == unsigned(5 * i + i * (i - 1) / 2)";
    assert_eq!(count_where(rig, &out, LEN, is_right)?, LEN as u64);

    let all_but = Code::new("i != skipped").value("skipped", 9usize);
    // SAFETY: the predicate only computes.
    assert_eq!(unsafe { algo::partition_if(stream, &mut out, &x, &all_but)? }, LEN - 1);
    let is_right = "a[i] == unsigned(i == a.size() - 1 ? 14 : i + 5 + (i >= 9))";
    assert_eq!(count_where(rig, &out, LEN, is_right)?, LEN as u64);

    // SAFETY: as above.
    assert_eq!(unsafe { algo::select_if(stream, &mut out, &x, &Code::new("x % 2"))? }, LEN / 2 + 1);
    assert_eq!(
        count_where(rig, &out, LEN / 2 + 1, "a[i] == unsigned(2 * i + 5)")?,
        LEN as u64 / 2 + 1
    );
    Ok(())
}

pub fn bins_bounds_and_runs<B: GpuBackend>(rig: &Rig<B>) -> Result<()> {
    const LEN: usize = (1 << 32) + 9;
    let stream = &rig.stream;
    let (mut keys, mut counts) = (stream.zeros::<u8>(LEN)?, stream.zeros::<u64>(2)?);
    stream.fill(&mut keys.slice_mut(LEN - 4..)?, 1)?;
    algo::histogram(stream, &mut counts, &keys)?;
    assert_eq!(stream.download(&counts)?, [LEN as u64 - 4, 4]);
    let error = algo::histogram(stream, &mut stream.zeros::<u32>(2)?, &keys).unwrap_err();
    assert!(error.message().contains("use an output of `u64`"), "{error}");
    algo::upper_bound(stream, &mut counts, &keys, &stream.upload(&[0, 1])?)?;
    assert_eq!(stream.download(&counts)?, [LEN as u64 - 4, LEN as u64]);

    // The keys are 0, 1, .., 255, 0, .., 8.
    algo::iota(stream, &mut keys, 0)?;
    assert_eq!(algo::count(stream, &keys)?, LEN - LEN.div_ceil(256));
    let mut out = stream.zeros(LEN)?;
    assert_eq!(algo::unique(stream, &mut out, &keys)?, LEN);
    assert_eq!(stream.download(&out.slice(LEN - 2..)?)?, [7, 8]);
    Ok(())
}

pub fn sort<B: GpuBackend>(rig: &Rig<B>) -> Result<()> {
    const LEN: usize = (1 << 31) + 1;
    let mut keys = rig.stream.zeros::<u32>(LEN)?;
    // The factor shares none with the length, so this is a permutation.
    let shuffled = Code::new("i * 1000000007 % len").value("len", LEN);
    // SAFETY: the expression only computes.
    unsafe { algo::map(&rig.stream, &mut keys, LEN, &shuffled)? };
    assert!(count_where(rig, &keys, LEN, "a[i] == i")? < 100);
    algo::sort(&rig.stream, &mut keys)?;
    assert_eq!(count_where(rig, &keys, LEN, "a[i] == i")?, LEN as u64);
    Ok(())
}
