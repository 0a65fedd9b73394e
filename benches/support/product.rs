//! The matrix product that is timed on a GPU and on the CPU.

#![forbid(unsafe_code)]

use anygpu::Result;
use anygpu::loops::{Tile, private, shared};
use anygpu::prelude::*;

/// Multiplies two matrices of `n` rows and columns, in tiles of 16 x 16.
pub fn tiled_product<B: GpuBackend>(
    stream: &Stream<B>,
    out: &mut Slice<f32, B>,
    [a, b]: [&Slice<f32, B>; 2],
    n: usize,
) -> Result<()> {
    let (a, b) = (a.grid([n, n])?, b.grid([n, n])?);
    stream.for_each_team(
        Tile::<16, 16>,
        out.grid_mut([n, n])?,
        (shared(0.0f32), shared(0.0f32), private(0.0f32)),
        kernel!(|(team, out, (tile_a, tile_b, sum))| {
            let [row, column] = team.origin();
            for step in (0..n).step_by(16) {
                team.each((tile_a.own(), tile_b.own()), |[i, j], (own_a, own_b)| {
                    *own_a = a.get_or([row + i, step + j], 0.0);
                    *own_b = b.get_or([step + i, column + j], 0.0);
                });
                team.each((sum.own(), tile_a.all(), tile_b.all()), |[i, j], (sum, a, b)| {
                    *sum = (0..16).fold(*sum, |sum, k| a[i][k].mul_add(b[k][j], sum));
                });
            }
            team.each((out.own(), sum.own()), |_, (out, sum)| *out = *sum);
        }),
    )
}
