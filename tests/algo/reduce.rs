//! Reductions.

use anygpu::Result;
use anygpu::algo::{self, Code, Operator};
use anygpu::prelude::*;
use anygpu::vector::Int3;

use crate::data::{Arithmetic, each_number, offset_for, random, rounding};
use crate::rig::Rig;

/// The usual lengths, and one at which every block has several tiles.
fn lengths<T, B: GpuBackend>(rig: &Rig<B>) -> Vec<usize> {
    let mut lengths = rig.lengths_of::<T>(rig.tuning.reduce);
    lengths.push(if rig.is_gpu() { 9_000_001 } else { 70_001 });
    lengths
}

pub fn check_sums<T: Arithmetic, B: GpuBackend>(rig: &Rig<B>) -> Result<()> {
    for len in lengths::<T, B>(rig) {
        let (x, y) = (T::exact(len), &T::exact(len + 1)[1..]);
        let (placed_x, placed_y) = (rig.place(&x, offset_for(len))?, rig.place(y, len % 2)?);
        let sum = x.iter().copied().fold(T::zeroed(), T::plus);
        let dot = x.iter().zip(y).map(|(x, y)| x.times(*y)).fold(T::zeroed(), T::plus);
        assert_eq!(algo::sum(&rig.stream, &placed_x.view())?, sum, "{len}");
        assert_eq!(algo::dot(&rig.stream, &placed_x.view(), &placed_y.view())?, dot, "{len}");
        let mut result = rig.room(1, 1)?;
        algo::sum_into(&rig.stream, &mut result.view_mut(), &placed_x.view())?;
        result.assert_holds(&[sum], "sum_into");
    }
    Ok(())
}

pub fn sums_and_dots<B: GpuBackend>(rig: &Rig<B>) -> Result<()> {
    each_number!(check_sums(rig));
    Ok(())
}

pub fn check_extremes<T: Arithmetic, B: GpuBackend>(rig: &Rig<B>) -> Result<()> {
    let stream = &rig.stream;
    let inputs = lengths::<T, B>(rig).into_iter().skip(1).flat_map(|len| {
        // For floats, the third special value is a NaN.
        [random(len), T::awkward(len), vec![T::SPECIAL[2]; len]]
    });
    for x in inputs {
        // `std` leaves it open whether a signalling NaN is skipped.
        let quiet = |item: &T| if item.partial_cmp(item).is_some() { *item } else { T::SPECIAL[2] };
        let least = x.iter().map(quiet).reduce(T::least).unwrap();
        let greatest = x.iter().map(quiet).reduce(T::greatest).unwrap();
        let place = |wanted| x.iter().position(|item| *item == wanted);
        let placed = rig.place(&x, offset_for(x.len()))?;
        let case = (std::any::type_name::<T>(), x.len());
        assert_eq!(place(algo::min(stream, &placed.view())?), place(least), "{case:?}");
        assert_eq!(place(algo::max(stream, &placed.view())?), place(greatest), "{case:?}");
        assert_eq!(algo::argmin(stream, &placed.view())?, place(least).unwrap_or(0), "{case:?}");
        let mut result = rig.room(1, 1)?;
        algo::argmax_into(stream, &mut result.view_mut(), &placed.view())?;
        result.assert_holds(&[place(greatest).unwrap_or(0) as u64], "argmax_into");
    }
    Ok(())
}

pub fn extremes_and_their_places<B: GpuBackend>(rig: &Rig<B>) -> Result<()> {
    each_number!(check_extremes(rig));
    Ok(())
}

pub fn extremes_that_keep_nans<B: GpuBackend>(rig: &Rig<B>) -> Result<()> {
    let (stream, len) = (&rig.stream, *lengths::<f32, B>(rig).last().unwrap());
    let mut items = vec![-2.0f32; len];
    (items[5], items[len / 3]) = (-3.0, -1.0);
    let x = stream.upload(&items)?;
    assert_eq!([algo::min_or_nan(stream, &x)?, algo::max_or_nan(stream, &x)?], [-3.0, -1.0]);
    assert_eq!([algo::argmin_or_nan(stream, &x)?, algo::argmax_or_nan(stream, &x)?], [5, len / 3]);

    for first_nan in [len - 1, len / 2, 0] {
        items[first_nan] = f32::NAN;
        let x = stream.upload(&items)?;
        assert!(algo::min_or_nan(stream, &x)?.is_nan() && algo::max_or_nan(stream, &x)?.is_nan());
        assert_eq!(algo::argmin_or_nan(stream, &x)?, first_nan);
        assert_eq!(algo::argmax_or_nan(stream, &x)?, first_nan);
    }

    // The identity is an infinity too, and must not take the place of an item.
    let lowest = stream.upload(&[f32::NEG_INFINITY; 3])?;
    assert_eq!(algo::argmax_or_nan(stream, &lowest)?, 0);
    assert_eq!(algo::max_or_nan(stream, &stream.upload(&[-7i64, -5])?)?, -5);

    let x = stream.upload(&[1.0, f64::NAN, 2.0, 3.0, 4.0])?;
    let (offsets, mut out) = (stream.upload(&[0u32, 3, 3, 5])?, stream.zeros(3)?);
    let shown = |out: &Slice<f64, B>| stream.download(out).map(|items| format!("{items:?}"));
    algo::segmented_min_or_nan(stream, &mut out, &x, &offsets)?;
    assert_eq!(shown(&out)?, "[NaN, inf, 3.0]");
    algo::segmented_max_or_nan(stream, &mut out, &x, &offsets)?;
    assert_eq!(shown(&out)?, "[NaN, -inf, 4.0]");
    // SAFETY: the operator is built in.
    unsafe { algo::inclusive_scan(stream, &mut out, &x.slice(..3)?, &Operator::max_or_nan())? };
    assert_eq!(shown(&out)?, "[1.0, NaN, NaN]");
    Ok(())
}

pub fn float_sums_repeat_their_bits<B: GpuBackend>(rig: &Rig<B>) -> Result<()> {
    let x = rounding(*lengths::<f32, B>(rig).last().unwrap());
    let exact: f64 = x.iter().copied().map(f64::from).sum();
    let scale: f64 = x.iter().map(|item| f64::from(item.abs())).sum();
    let first = algo::sum(&rig.stream, &rig.stream.upload(&x)?)?;
    assert!((f64::from(first) - exact).abs() < 1e-6 * scale, "{first} against {exact}");
    for offset in 0..8 {
        let again = algo::sum(&rig.stream, &rig.place(&x, offset)?.view())?;
        assert_eq!(again.to_bits(), first.to_bits(), "at offset {offset}");
    }
    Ok(())
}

pub fn reductions_with_code<B: GpuBackend>(rig: &Rig<B>) -> Result<()> {
    let corner =
        Operator::new(Int3::new(0, 0, 0), "make_int3(max(a.x, b.x), a.y ^ b.y, a.z | b.z)");
    for len in lengths::<Int3, B>(rig) {
        let points = random::<Int3>(len);
        let placed = rig.place(&points, offset_for(len))?;
        let view = placed.view();
        let expected = points
            .iter()
            .fold(Int3::default(), |a, b| Int3::new(a.x.max(b.x), a.y ^ b.y, a.z | b.z));
        // SAFETY: the operator only computes.
        assert_eq!(unsafe { algo::reduce(&rig.stream, &view, &corner)? }, expected, "{len}");

        let term = Code::new("above(points[i].x, floor) ? i : 0")
            .header("__device__ bool above(int a, int b) { return a > b; }")
            .reads("points", &view)
            .value("floor", 1000);
        let expected = (0..len).filter(|&at| points[at].x > 1000).sum::<usize>() as u64;
        // SAFETY: the term reads one point for each `i`.
        let found = unsafe { algo::map_reduce(&rig.stream, len, &term, &Operator::<u64>::sum())? };
        assert_eq!(found, expected, "{len}");
    }
    Ok(())
}

pub fn segments<B: GpuBackend>(rig: &Rig<B>) -> Result<()> {
    /// Offsets of 40 segments of up to `longest` items, some of them empty. They leave out 3 items.
    fn offsets(longest: u32) -> Vec<u32> {
        let lens = random::<u32>(40)
            .into_iter()
            .map(|bits| if bits % 7 == 0 { 0 } else { bits % longest });
        let ends = lens.scan(3, |end, len| {
            *end += len;
            Some(*end)
        });
        [3].into_iter().chain(ends).collect()
    }
    fn fold<T: Copy>(x: &[T], offsets: &[u32], start: T, step: fn(T, T) -> T) -> Vec<T> {
        let segments = offsets.windows(2).map(|ends| &x[ends[0] as usize..ends[1] as usize]);
        segments.map(|segment| segment.iter().copied().fold(start, step)).collect()
    }
    fn check<T: Arithmetic, B: GpuBackend>(rig: &Rig<B>) -> Result<()> {
        // These give teams of a lane, a few lanes, a warp and a block.
        for offsets in [2, 30, 400, 4000].map(offsets) {
            let x = T::exact(offsets[40] as usize + 2);
            let (placed, mut out) = (rig.place(&x, 1)?, rig.room(40, 1)?);
            algo::segmented_sum(
                &rig.stream,
                &mut out.view_mut(),
                &placed.view(),
                &rig.stream.upload(&offsets)?,
            )?;
            out.assert_holds(&fold(&x, &offsets, T::zeroed(), T::plus), "segmented_sum");
        }
        Ok(())
    }
    each_number!(check(rig));

    let (stream, offsets) = (&rig.stream, offsets(100));
    let wide = stream.upload(&offsets.iter().copied().map(u64::from).collect::<Vec<_>>())?;
    let x = random::<i64>(offsets[40] as usize);
    let (items, mut out) = (stream.upload(&x)?, rig.room(40, 0)?);
    algo::segmented_min(stream, &mut out.view_mut(), &items, &wide)?;
    out.assert_holds(&fold(&x, &offsets, i64::MAX, i64::min), "segmented_min");
    algo::segmented_max(stream, &mut out.view_mut(), &items, &wide)?;
    out.assert_holds(&fold(&x, &offsets, i64::MIN, i64::max), "segmented_max");
    // SAFETY: the operator only computes.
    unsafe {
        algo::segmented_reduce(
            stream,
            &mut out.view_mut(),
            &items,
            &wide,
            &Operator::new(0, "a ^ b"),
        )?
    };
    out.assert_holds(&fold(&x, &offsets, 0, |a, b| a ^ b), "segmented_reduce");
    Ok(())
}
