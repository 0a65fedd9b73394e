//! The work of `kernels.cu` in safe Rust. Each kernel also suits a GPU.

#![forbid(unsafe_code)]

use anygpu::Result;
use anygpu::loops::{Line, Sum, atomic, private, shared};
use anygpu::prelude::*;

use crate::product::tiled_product;

pub struct Inputs {
    pub a: Buffer<f32, Host>,
    pub b: Buffer<f32, Host>,
    pub keys: Buffer<u32, Host>,
    pub n: usize,
}

type Output = Buffer<f32, Host>;
pub type Work = fn(&Stream<Host>, &mut Output, &Inputs) -> Result<()>;

pub fn stencil_2d(stream: &Stream<Host>, out: &mut Output, inputs: &Inputs) -> Result<()> {
    let shape = [inputs.n; 2];
    stream.for_each(
        (out.grid_mut(shape)?.interior(1), inputs.a.grid(shape)?.windows::<1>()),
        kernel!(|(out, u)| *out = 0.25 * (u[[-1, 0]] + u[[1, 0]] + u[[0, -1]] + u[[0, 1]])),
    )
}

pub fn stencil_3d(stream: &Stream<Host>, out: &mut Output, inputs: &Inputs) -> Result<()> {
    let shape = [inputs.n; 3];
    stream.for_each(
        (out.grid_mut(shape)?.interior(1), inputs.a.grid(shape)?.windows::<1>()),
        kernel!(|(out, u)| {
            let plane = u[[0, 0, -1]] + u[[0, 0, 1]] + u[[0, -1, 0]] + u[[0, 1, 0]];
            *out = plane + u[[-1, 0, 0]] + u[[1, 0, 0]] - 6.0 * u[[0, 0, 0]];
        }),
    )
}

pub fn product(stream: &Stream<Host>, out: &mut Output, inputs: &Inputs) -> Result<()> {
    tiled_product(stream, out, [&inputs.a, &inputs.b], inputs.n)
}

pub fn forces(stream: &Stream<Host>, out: &mut Output, inputs: &Inputs) -> Result<()> {
    let n = inputs.n;
    let [xs, ys, zs, masses] = [0, 1, 2, 3].map(|part| inputs.a.slice(part * n..(part + 1) * n));
    let (xs, ys, zs, masses) = (xs?, ys?, zs?, masses?);
    let (mut ax, mut rest) = out.split_at_mut(n)?;
    let (mut ay, mut az) = rest.split_at_mut(n)?;
    let (tile, own) = (|| shared(0.0f32), || private(0.0f32));
    stream.for_each_team(
        Line::<256>,
        (&mut ax, &mut ay, &mut az, &xs, &ys, &zs),
        ((tile(), tile(), tile(), tile()), (own(), own(), own()), (own(), own(), own())),
        kernel!(|(team, points, ((tx, ty, tz, tm), (x, y, z), (ax, ay, az)))| {
            team.each((points.own(), x.own(), y.own(), z.own()), |_, (point, x, y, z)| {
                (*x, *y, *z) = (point.3, point.4, point.5);
            });
            for first in (0..n).step_by(256) {
                team.each((tx.own(), ty.own(), tz.own(), tm.own()), |[lane], (x, y, z, mass)| {
                    let at = first + lane;
                    (*x, *y, *z, *mass) = (xs[at], ys[at], zs[at], masses[at]);
                });
                let tiles = (tx.all(), ty.all(), tz.all(), tm.all());
                let parts = (tiles, (x.own(), y.own(), z.own()), (ax.own(), ay.own(), az.own()));
                team.each(parts, |_, ((tx, ty, tz, tm), (x, y, z), (ax, ay, az))| {
                    let mut sum = [*ax, *ay, *az];
                    for other in 0..256 {
                        let (dx, dy, dz) = (tx[other] - *x, ty[other] - *y, tz[other] - *z);
                        let inverse = 1.0 / (dx * dx + dy * dy + dz * dz + 0.01).sqrt();
                        let pull = tm[other] * inverse * inverse * inverse;
                        sum = [sum[0] + pull * dx, sum[1] + pull * dy, sum[2] + pull * dz];
                    }
                    (*ax, *ay, *az) = (sum[0], sum[1], sum[2]);
                });
            }
            team.each((points.own(), ax.own(), ay.own(), az.own()), |_, (point, ax, ay, az)| {
                (*point.0, *point.1, *point.2) = (*ax, *ay, *az);
            });
        }),
    )
}

pub fn sum(stream: &Stream<Host>, out: &mut Output, inputs: &Inputs) -> Result<()> {
    stream.reduce_into(&mut out.slice_mut(..1)?, &inputs.a, Sum, kernel!(|item| item))
}

pub fn histogram(stream: &Stream<Host>, out: &mut Output, inputs: &Inputs) -> Result<()> {
    let mut bins = out.cast_mut::<u32>()?;
    stream.for_each(
        (&inputs.keys, atomic(&mut bins)),
        kernel!(|(key, bins)| bins.add(key as usize % 256, 1)),
    )
}

pub fn sparse(stream: &Stream<Host>, out: &mut Output, inputs: &Inputs) -> Result<()> {
    let (Inputs { a, b, keys, .. }, n) = (inputs, inputs.n);
    let (starts, ends, columns) = (keys.slice(..n)?, keys.slice(1..=n)?, keys.slice(n + 1..)?);
    stream.for_each(
        (out, &starts, &ends),
        kernel!(|(out, start, end)| {
            let row = start as usize..end as usize;
            let entries = a[row.clone()].iter().zip(&columns[row]);
            *out = entries.fold(0.0, |sum, (value, &column)| sum + value * b[column as usize]);
        }),
    )
}

pub fn rates(stream: &Stream<Host>, out: &mut Output, inputs: &Inputs) -> Result<()> {
    stream.for_each(
        (out, &inputs.a, &inputs.b),
        kernel!(|(out, heat, factor)| {
            *out = if heat < 0.1 {
                0.0
            } else {
                let rate = factor * (-2.0 / heat).exp();
                if heat > 0.8 { rate * (1.8 - heat) } else { rate }
            };
        }),
    )
}

pub fn nudge(stream: &Stream<Host>, out: &mut Output, inputs: &Inputs) -> Result<()> {
    stream.for_each((out, &inputs.a), kernel!(|(out, a)| *out = a + 1.0))
}
