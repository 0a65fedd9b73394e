//! Integers of 8 and 16 bits, half floats, and flags. The CPU takes one type for each kernel, as each
//! costs a compilation, and a GPU takes them all.

use anygpu::Result;
use anygpu::algo::{self, Flag, Narrow, Order};
use anygpu::float16::{bf16, f16};
use anygpu::prelude::*;

use crate::data::{Arithmetic, Ordered, offset_for, random};
use crate::reduce::{check_extremes, check_sums};
use crate::rig::Rig;
use crate::sort::{check_pairs, check_sorted};

fn check_widening<T: Narrow + Arithmetic, B: GpuBackend>(rig: &Rig<B>) -> Result<()>
where
    T::Wide: Arithmetic + From<T>,
{
    for len in rig.lengths_of::<T>(rig.tuning.reduce) {
        let x = T::exact(len);
        let sum = x.iter().map(|&item| T::Wide::from(item)).reduce(T::Wide::plus);
        let found = algo::widening_sum(&rig.stream, &rig.place(&x, offset_for(len))?.view())?;
        assert_eq!(found, sum.unwrap_or(bytemuck::Zeroable::zeroed()), "{len}");
    }
    Ok(())
}

pub fn narrow_integers<B: GpuBackend>(rig: &Rig<B>) -> Result<()> {
    check_sums::<i16, B>(rig)?;
    check_widening::<i8, B>(rig)?;
    for len in rig.lengths_of::<i8>(rig.tuning.scan) {
        let x = random::<i8>(len);
        let running = |sum: &mut i8, item: &i8| Some(std::mem::replace(sum, sum.plus(*item)));
        let (placed, mut out) = (rig.place(&x, offset_for(len))?, rig.room(len, len % 2)?);
        algo::exclusive_sum(&rig.stream, &mut out.view_mut(), &placed.view())?;
        out.assert_holds(&Vec::from_iter(x.iter().scan(0, running)), "exclusive_sum");
    }
    if rig.is_gpu() {
        check_sums::<u8, B>(rig)?;
        check_extremes::<i8, B>(rig)?;
        check_extremes::<u16, B>(rig)?;
        check_widening::<u16, B>(rig)?;
        check_widening::<i32, B>(rig)?;
        check_widening::<f32, B>(rig)?;
    }
    Ok(())
}

pub fn half_floats_add_up_in_f32<B: GpuBackend>(rig: &Rig<B>) -> Result<()> {
    // A running total in `f16` stops at 2,048, and one in `bf16` at 256.
    let (stream, len) = (&rig.stream, 70_001);
    let (ones, counted) = (stream.upload(&vec![f16::ONE; len])?, |at| f16::from_f32(at as f32));
    assert_eq!(algo::widening_sum(stream, &ones)?, len as f32);
    let mut out = rig.room(len, 1)?;
    algo::exclusive_sum(stream, &mut out.view_mut(), &ones)?;
    out.assert_holds(&Vec::from_iter((0..len).map(counted)), "exclusive_sum");

    let brains = Vec::from_iter(f32::exact(len).into_iter().map(bf16::from_f32));
    let squares: f32 = brains.iter().map(|item| item.to_f32().powi(2)).sum();
    let x = stream.upload(&brains)?;
    assert_eq!(algo::dot(stream, &x, &x)?, bf16::from_f32(squares));

    let (offsets, mut out) = (stream.upload(&[0u32, 0, 5001, 60_000])?, rig.room(3, 0)?);
    algo::segmented_sum(stream, &mut out.view_mut(), &ones, &offsets)?;
    out.assert_holds(&[0, 5001, 54_999].map(counted), "segmented_sum");
    let x = stream.upload(&[f32::NAN, -2.0, 1.5, -2.0].map(f16::from_f32))?;
    assert_eq!(algo::argmin(stream, &x)?, 1);

    if rig.is_gpu() {
        assert_eq!(algo::max(stream, &x)?, f16::from_f32(1.5));
        assert!(algo::max_or_nan(stream, &x)?.is_nan());
        assert_eq!(algo::sum(stream, &ones.slice(..5001)?)?, counted(5001));
        let mut out = rig.room(len, 1)?;
        algo::iota(stream, &mut out.view_mut(), f16::ONE)?;
        out.assert_holds(&Vec::from_iter((1..=len).map(counted)), "iota");
    }
    Ok(())
}

pub fn narrow_keys_sort<B: GpuBackend>(rig: &Rig<B>) -> Result<()> {
    check_sorted::<f16, B>(rig)?;
    check_sorted::<bf16, B>(rig)?;
    check_sorted::<i16, B>(rig)?;
    let keys = i8::awkward(if rig.is_gpu() { 1 << 23 } else { 5000 });
    check_pairs::<i8, u16, B>(rig, &keys, &Order::descending(), |a, b| b.cmp(a))?;
    if rig.is_gpu() {
        check_sorted::<u8, B>(rig)?;
    }
    Ok(())
}

pub fn any_all_and_count<B: GpuBackend>(rig: &Rig<B>) -> Result<()> {
    fn check<F: Flag + Pod + PartialEq, B: GpuBackend>(rig: &Rig<B>, set: F) -> Result<()> {
        let (stream, clear) = (&rig.stream, F::zeroed());
        for len in rig.lengths_of::<F>(rig.tuning.reduce) {
            let all_but_last =
                |most, last| Vec::from_iter((1..=len).map(|at| if at < len { most } else { last }));
            let mixed = random::<i8>(len).into_iter().map(|it| if it < 0 { set } else { clear });
            let inputs = [(clear, clear), (clear, set), (set, clear), (set, set)];
            let inputs = inputs.map(|(most, last)| all_but_last(most, last));
            for flags in inputs.into_iter().chain([mixed.collect()]) {
                let count = flags.iter().filter(|flag| **flag != clear).count();
                let placed = rig.place(&flags, offset_for(len))?;
                assert_eq!(algo::count(stream, &placed.view())?, count, "{len}");
                assert_eq!(algo::all(stream, &placed.view())?, count == len, "{len}");
                let mut result = rig.room(1, 1)?;
                algo::any_into(stream, &mut result.view_mut(), &placed.view())?;
                result.assert_holds(&[u32::from(count > 0)], "any_into");
            }
        }
        Ok(())
    }
    check(rig, i8::MIN)?;
    if rig.is_gpu() {
        check(rig, i32::MIN)?;
    }
    Ok(())
}
