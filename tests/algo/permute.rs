//! Gather, scatter and iota.

use anygpu::Result;
use anygpu::algo::{self, Index};
use anygpu::prelude::*;
use anygpu::vector::Float4;

use crate::data::{Arithmetic, each_number, offset_for, random};
use crate::rig::Rig;

pub fn gathers_and_scatters<B: GpuBackend>(rig: &Rig<B>) -> Result<()> {
    fn check<T: Pod, I: Index + From<u32>, B: GpuBackend>(rig: &Rig<B>) -> Result<()> {
        for len in rig.lengths(256, 1024) {
            let mut order: Vec<_> = (0..len as u32).collect();
            fastrand::Rng::with_seed(6).shuffle(&mut order);
            let x = random::<T>(len);
            let expected: Vec<_> = order.iter().map(|&index| x[index as usize]).collect();
            let indices = rig.place(&order.into_iter().map(I::from).collect::<Vec<_>>(), 1)?;
            let (placed, mut out) = (rig.place(&x, offset_for(len))?, rig.room(len, 1)?);
            algo::gather(&rig.stream, &mut out.view_mut(), &placed.view(), &indices.view())?;
            out.assert_holds(&expected, "gather");
            let mut back = rig.room(len, 0)?;
            algo::scatter(&rig.stream, &mut back.view_mut(), &out.view(), &indices.view())?;
            back.assert_holds(&x, "scatter");
        }
        Ok(())
    }
    check::<Float4, u32, B>(rig)?;
    check::<[u32; 3], u64, B>(rig)?;

    let stream = &rig.stream;
    let (x, mut out) = (stream.upload(&[7u32, 8, 9])?, rig.room(2, 0)?);
    algo::scatter(stream, &mut out.view_mut(), &x, &stream.upload(&[0u64; 3])?)?;
    assert!(matches!(stream.download(&out.view())?[0], 7..=9));
    let error =
        algo::scatter(stream, &mut out.view_mut(), &x, &stream.upload(&[0u64, 2, 1])?).unwrap_err();
    assert_eq!(error.message(), "`indices[1]` is 2, which is out of bounds for a length of 2");
    out.assert_holds(&[7, 9], "the items with good indices");
    Ok(())
}

pub fn counting_up<B: GpuBackend>(rig: &Rig<B>) -> Result<()> {
    fn check<T: Arithmetic, B: GpuBackend>(rig: &Rig<B>) -> Result<()> {
        let first = T::exact(1)[0];
        for len in rig.lengths(256, 1024) {
            let expected = std::iter::successors(Some(first), |last| Some(last.plus(T::ONE)));
            let mut out = rig.room(len, offset_for(len))?;
            algo::iota(&rig.stream, &mut out.view_mut(), first)?;
            out.assert_holds(&expected.take(len).collect::<Vec<_>>(), "iota");
        }
        Ok(())
    }
    each_number!(check(rig));
    let mut out = rig.room(2, 0)?;
    algo::iota(&rig.stream, &mut out.view_mut(), i32::MAX)?;
    out.assert_holds(&[i32::MAX, i32::MIN], "past the largest integer");
    Ok(())
}
