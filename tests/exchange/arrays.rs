//! Grids against `ndarray`'s own indexing.

use anygpu::ndarray::{download, upload};
use anygpu::prelude::*;
use anyhow::Result;
use ndarray::{Array, Array4, Axis, Slice as Steps, arr1, s};

use crate::fails;

fn counting(shape: [usize; 4]) -> Result<Array4<u32>> {
    Ok(Array::from_iter(0..shape.iter().product::<usize>() as u32).into_shape_with_order(shape)?)
}

pub fn any_layout_goes_up<B: GpuBackend>(stream: &Stream<B>) -> Result<()> {
    let (whole, mut rng) = (counting([5, 7, 13, 21])?, fastrand::Rng::with_seed(5));
    for round in 0..30 {
        let mut axes = [0, 1, 2, 3];
        rng.shuffle(&mut axes);
        let mut view = whole.view().permuted_axes(axes);
        for axis in (0..round % 5).map(Axis) {
            let step = [1, -1, 2, -3][rng.usize(..4)];
            view.slice_axis_inplace(axis, Steps::new(rng.isize(0..6), None, step));
        }
        let grid = upload(stream, &view)?;
        assert_eq!(grid.shape(), view.shape());
        assert!(stream.download(&grid)?.iter().eq(&view));
        assert_eq!(download(stream, &grid)?, view);
    }
    let row = arr1(&[1.0, 2.0]);
    let grid = upload(stream, &row.broadcast((2, 2)).unwrap())?;
    assert_eq!(stream.download(&grid)?, [1.0, 2.0, 1.0, 2.0]);
    assert_eq!(download(stream, &grid.into_buffer())?, arr1(&[1.0, 2.0, 1.0, 2.0]));

    let vast = row.broadcast((1 << 56, 2)).unwrap();
    let error = fails(upload(stream, &vast), ErrorKind::OutOfMemory, "on the host");
    assert_eq!(error.call(), "ndarray::upload");
    Ok(())
}

pub fn any_part_comes_down<B: GpuBackend>(stream: &Stream<B>) -> Result<()> {
    let (whole, mut rng) = (counting([3, 4, 5, 6])?, fastrand::Rng::with_seed(6));
    let grid = upload(stream, &whole)?;
    for _ in 0..100 {
        let ranges = grid.shape().map(|extent| match rng.usize(..2 * extent) {
            start if start < extent => start..rng.usize(start..=extent),
            _ => 0..extent,
        });
        let [a, b, c, d] = ranges.clone();
        assert_eq!(download(stream, grid.view().slice(ranges)?)?, whole.slice(s![a, b, c, d]));
    }
    let (plane, solid) = (whole.to_shape((18, 20))?, whole.to_shape((4, 9, 10))?);
    assert_eq!(download(stream, grid.grid([18, 20])?.interior(2))?, plane.slice(s![2..16, 2..18]));
    assert_eq!(
        download(stream, grid.grid([4, 9, 10])?.interior(1))?,
        solid.slice(s![1..3, 1..8, 1..9])
    );
    assert_eq!(download(stream, grid.grid([360])?.interior(179))?, arr1(&[179, 180]));
    Ok(())
}
