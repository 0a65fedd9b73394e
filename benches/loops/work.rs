//! The kernels. Each is timed beside its peer, and then their results are compared.

use std::any::type_name;

use anygpu::loops::{Max, Sum};
use anygpu::prelude::*;

use crate::peer::Peer;
use crate::product::tiled_product;
use crate::row;
use crate::support::{Figure, Result, interleave, queued};

pub struct Bench<'a> {
    pub stream: &'a Stream<Cuda>,
    pub peer: Peer,
    pub scale: usize,
}

/// An output and two inputs.
type Arrays<'a, T> = (&'a mut Slice<T, Cuda>, &'a Slice<T, Cuda>, &'a Slice<T, Cuda>);

impl Bench<'_> {
    /// Numbers from 0 to 1 that look random.
    fn noise<T: Real>(&self, len: usize, seed: u64) -> Result<Buffer<T, Cuda>> {
        let mut values = self.stream.zeros::<T>(len)?;
        self.stream.for_each(
            (&mut values, 0..len),
            kernel!(|(value, index)| {
                let bits = (index as u64 ^ seed).wrapping_mul(0x9e37_79b9_7f4a_7c15);
                *value =
                    T::from_f64((bits.wrapping_mul(bits >> 29 | 1) >> 40) as f64 / 16_777_216.0);
            }),
        )?;
        Ok(values)
    }

    /// Times `ours` and the peer's function `name`, whose results may differ by so much in a part.
    fn compare<T: Real>(
        &self,
        (name, size): (&str, usize),
        [output_len, x_len, y_len]: [usize; 3],
        tolerance: f64,
        ours: impl Fn(Arrays<'_, T>) -> anygpu::Result<()>,
    ) -> Result<[Figure; 2]> {
        let (stream, x, y) = (self.stream, self.noise(x_len, 1)?, self.noise(y_len, 2)?);
        let (mut output, expected) =
            (stream.zeros::<T>(output_len)?, stream.zeros::<T>(output_len)?);
        stream.synchronize()?;
        let addresses = [&expected, &x, &y].map(|array| array.device_ptr());
        // SAFETY: the arrays have the peer's sizes, and the two sides never run at once.
        let theirs = || unsafe { self.peer.queue(name, addresses, size) };
        let figures = interleave(
            11,
            [
                &mut queued(5, || Ok(ours((&mut output, &x, &y))?), || Ok(stream.synchronize()?)),
                &mut queued(5, theirs, || self.peer.finish()),
            ],
        )?;
        let (error, largest) = stream.reduce(
            (&output, &expected),
            (Max, Max),
            kernel!(|(a, b)| ((a - b).abs(), b.abs())),
        )?;
        match error.to_f64() < tolerance * largest.to_f64() {
            true => Ok(figures),
            false => Err(format!("{name} differs from its peer by {error}, in {largest}").into()),
        }
    }

    pub fn triad(&self) -> Result {
        // Four arrays of ten times the size would not fit.
        let (n, scale) = (self.scale.min(5) << 28, 0.5);
        let figures = self.compare::<f64>(("triad", n), [n; 3], 1e-15, |arrays| {
            self.stream.for_each(arrays, kernel!(|(a, b, c)| *a = b + scale * c))
        })?;
        row(&format!("Triad, {n} f64"), figures, "nvcc");
        Ok(())
    }

    pub fn stencil<T: Real>(&self) -> Result {
        let side = (512.0 * (self.scale as f64).cbrt()).round() as usize;
        let (shape, cells) = ([side + 2; 3], (side + 2).pow(3));
        let name = format!("stencil_{}", type_name::<T>());
        let figures =
            self.compare::<T>((&name, side + 2), [cells, cells, 0], 1e-6, |(next, now, _)| {
                self.stream.for_each(
                    (next.grid_mut(shape)?.interior(1), now.grid(shape)?.windows::<1>()),
                    kernel!(|(next, u)| {
                        let around = u[[0, 0, -1]] + u[[0, 0, 1]] + u[[0, -1, 0]] + u[[0, 1, 0]];
                        *next =
                            around + u[[-1, 0, 0]] + u[[1, 0, 0]] - T::from_f64(6.0) * u[[0, 0, 0]];
                    }),
                )
            })?;
        row(
            &format!("7-point stencil, {side}³ {}", type_name::<T>()),
            figures,
            "one cell a thread, no checks",
        );
        Ok(())
    }

    pub fn product(&self) -> Result {
        let n = (4096.0 * (self.scale as f64).cbrt()).round() as usize;
        let figures = self.compare::<f32>(("product", n), [n * n; 3], 1e-6, |(c, a, b)| {
            tiled_product(self.stream, c, [a, b], n)
        })?;
        row(&format!("Matrix product in 16 x 16 tiles, {n}² f32"), figures, "the same in CUDA");
        Ok(())
    }

    pub fn distance<T: Real>(&self) -> Result {
        let (n, name) = (self.scale << 28, format!("distance_{}", type_name::<T>()));
        let figures = self.compare::<T>((&name, n), [1, n, n], 1e-4, |(total, x, y)| {
            self.stream.reduce_into(total, (x, y), Sum, kernel!(|(x, y)| (x - y) * (x - y)))
        })?;
        row(&format!("Sum of squared differences, {n} {}", type_name::<T>()), figures, "CUB");
        Ok(())
    }

    pub fn running_sum(&self) -> Result {
        let n = self.scale.min(5) << 28;
        let figures =
            self.compare::<f64>(("running_sum", n), [n, n, 0], 1e-12, |(sums, x, _)| {
                self.stream.inclusive_scan(sums, x, Sum, kernel!(|x| x))
            })?;
        row(&format!("Running sum, {n} f64"), figures, "CUB");
        Ok(())
    }
}
