//! Selection and partition.

use anygpu::Result;
use anygpu::algo::{self, Code, Flag};
use anygpu::prelude::*;
use anygpu::vector::Float4;

use crate::data::{offset_for, random};
use crate::rig::Rig;

/// The chosen items and then the others, and how many were chosen.
fn partitioned<T: Copy>(x: &[T], chosen: impl Fn(usize) -> bool) -> (Vec<T>, usize) {
    let (front, back): (Vec<_>, Vec<_>) = (0..x.len()).partition(|&at| chosen(at));
    (front.iter().chain(&back).map(|&at| x[at]).collect(), front.len())
}

pub fn selections_by_flag<B: GpuBackend>(rig: &Rig<B>) -> Result<()> {
    fn check<T: Pod, F: Flag + Pod + From<u8>, B: GpuBackend>(rig: &Rig<B>) -> Result<()> {
        let stream = &rig.stream;
        let threads = rig.tuning.select.threads;
        let per_thread = rig.tuning.selected_per_thread(size_of::<T>(), size_of::<F>());
        let lengths = rig.lengths(threads, threads * per_thread);
        for (len, keep_below) in lengths.into_iter().zip([128, 255, 128, 0, 8].into_iter().cycle())
        {
            let x = random::<T>(len);
            let flag = |byte: u8| if byte / 2 * 2 < keep_below { byte | 1 } else { 0 };
            let flags: Vec<_> = random(len + 1)[1..].iter().copied().map(flag).collect();
            let (expected, count) = partitioned(&x, |at| flags[at] != 0);
            let flags = rig.place(&flags.into_iter().map(F::from).collect::<Vec<_>>(), len % 2)?;
            let (x, mut out) = (rig.place(&x, offset_for(len))?, rig.room(len, len % 3)?);
            assert_eq!(algo::select(stream, &mut out.view_mut(), &x.view(), &flags.view())?, count);
            out.assert_holds(&expected[..count], "select");
            assert_eq!(
                algo::partition(stream, &mut out.view_mut(), &x.view(), &flags.view())?,
                count
            );
            out.assert_holds(&expected, "partition");
        }
        Ok(())
    }
    check::<u32, u8, B>(rig)?;
    check::<f64, i32, B>(rig)?;
    check::<Float4, u8, B>(rig)?;
    check::<[u8; 3], u32, B>(rig)?;
    check::<[f64; 9], u8, B>(rig)
}

pub fn selections_by_predicate<B: GpuBackend>(rig: &Rig<B>) -> Result<()> {
    let stream = &rig.stream;
    let predicate = Code::new("x < limit || i % 7 == 0").value("limit", u32::MAX / 3);
    let mut lengths = rig.lengths_of::<u32>(rig.tuning.select);
    lengths.push(rig.many_groups(rig.tuning.select));
    for len in lengths {
        let x = random::<u32>(len);
        let (expected, count) = partitioned(&x, |at| x[at] < u32::MAX / 3 || at % 7 == 0);
        let (x, mut out) = (rig.place(&x, offset_for(len))?, rig.room(len, len % 3)?);
        let mut result = rig.room(1, 0)?;
        // SAFETY: the predicate only computes.
        unsafe {
            assert_eq!(algo::select_if(stream, &mut out.view_mut(), &x.view(), &predicate)?, count);
            out.assert_holds(&expected[..count], "select_if");
            algo::partition_if_into(
                stream,
                &mut result.view_mut(),
                &mut out.view_mut(),
                &x.view(),
                &predicate,
            )?;
        }
        out.assert_holds(&expected, "partition_if_into");
        result.assert_holds(&[count as u64], "its count");
    }
    Ok(())
}
