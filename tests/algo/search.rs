//! Lower and upper bounds.

use anygpu::Result;
use anygpu::algo::{self, Index};
use anygpu::float16::f16;
use anygpu::prelude::*;

use crate::data::{Ordered, offset_for, random};
use crate::rig::Rig;

pub fn bounds<B: GpuBackend>(rig: &Rig<B>) -> Result<()> {
    fn check<K: Ordered, I: Index + From<u32>, B: GpuBackend>(rig: &Rig<B>) -> Result<()> {
        let tile = rig.tuning.search;
        let lengths = rig.lengths(tile.threads, tile.threads * tile.per_thread);
        for (&len, &needle_count) in lengths.iter().zip(lengths.iter().rev()) {
            let mut sorted = K::awkward(len);
            let mut needles = K::awkward(needle_count);
            needles.iter_mut().step_by(2).zip(&sorted).for_each(|(needle, item)| *needle = *item);
            sorted.sort_by(K::order);
            let expected = |is_before: fn(std::cmp::Ordering) -> bool| {
                let place = |needle| sorted.partition_point(|item| is_before(item.order(needle)));
                Vec::from_iter(needles.iter().map(|needle| I::from(place(needle) as u32)))
            };
            let (x, sought) = (rig.place(&sorted, offset_for(len))?, rig.place(&needles, 1)?);
            let mut out = rig.room(needle_count, len % 2)?;
            algo::lower_bound(&rig.stream, &mut out.view_mut(), &x.view(), &sought.view())?;
            out.assert_holds(&expected(|order| order.is_lt()), "lower_bound");
            algo::upper_bound(&rig.stream, &mut out.view_mut(), &x.view(), &sought.view())?;
            out.assert_holds(&expected(|order| order.is_le()), "upper_bound");
        }
        Ok(())
    }
    check::<f32, u32, B>(rig)?;
    check::<i32, u32, B>(rig)?;
    check::<f16, u64, B>(rig)?;
    if rig.is_gpu() {
        check::<i128, u32, B>(rig)?;
    }

    let (unsorted, mut out) =
        (rig.stream.upload(&random::<u32>(777))?, rig.stream.zeros::<u32>(777)?);
    algo::upper_bound(&rig.stream, &mut out, &unsorted, &unsorted)?;
    assert!(rig.stream.download(&out)?.iter().all(|&place| place <= 777));
    Ok(())
}
