//! The transpose, of whole grids and of their parts.

use anygpu::prelude::*;
use anygpu::{Grid, Result, algo};

use crate::data::{offset_for, random};
use crate::rig::Rig;

pub fn transposes<B: GpuBackend>(rig: &Rig<B>) -> Result<()> {
    fn check<T: Pod, B: GpuBackend>(rig: &Rig<B>, drawn: usize) -> Result<()> {
        let mut rng = fastrand::Rng::with_seed(size_of::<T>() as u64);
        let fixed = [[0, 5], [5, 0], [1, 1], [64, 64], [65, 129], [1, 4099], [2100, 2], [3, 1500]];
        let drawn = (0..drawn).map(|_| [rng.usize(1..150), rng.usize(1..150)]);
        for [rows, columns] in fixed.into_iter().chain(drawn) {
            let (len, x) = (rows * columns, random::<T>(rows * columns));
            let (placed, mut out) = (rig.place(&x, offset_for(len))?, rig.room(len, 1)?);
            let (mut to, from) = (out.view_mut(), placed.view());
            algo::transpose(
                &rig.stream,
                to.grid_mut([columns, rows])?,
                from.grid([rows, columns])?,
            )?;
            let expected: Vec<_> = (0..len).map(|at| x[at % rows * columns + at / rows]).collect();
            out.assert_holds(&expected, &format!("{rows} by {columns}"));
        }
        Ok(())
    }
    check::<u32, B>(rig, 12)?;
    // This one is too large to stage.
    check::<[u64; 5], B>(rig, 1)?;
    if rig.is_gpu() {
        check::<u8, B>(rig, 50)?;
        check::<f64, B>(rig, 50)?;
        check::<[f32; 3], B>(rig, 50)?;
        check::<[f64; 4], B>(rig, 50)?;
    }

    let stream = &rig.stream;
    let x = Grid::upload(stream, [3, 4], &(0..12u32).collect::<Vec<_>>())?;
    let mut out = Grid::zeros(stream, [4, 3])?;
    let graph = stream.capture(|stream| {
        algo::transpose(stream, out.view_mut().slice([1..4, 0..2])?, x.view().slice([1..3, 0..3])?)
    })?;
    // SAFETY: the host borrows none of the graph's memory.
    unsafe { graph.replay(stream)? };
    assert_eq!(stream.download(&out)?, [0, 0, 0, 4, 8, 0, 5, 9, 0, 6, 10, 0]);

    let (line, error) = (line!(), algo::transpose(stream, &mut out, x.interior(1)).unwrap_err());
    assert_eq!(
        error.message(),
        "`x` has the shape [1, 2], so `out` must have [2, 1], and not [4, 3]"
    );
    assert_eq!((error.call(), error.location().line()), ("transpose", line));
    Ok(())
}
