//! Conjugate gradients for -∇²u = f in a box, with u = 0 on its walls.

use anygpu::loops::{Scalar, Sum, Window};
use anygpu::prelude::*;
use anygpu::{Result, Slice};

/// The seven-point stencil for -∇², without its factor of 1/h².
#[device]
fn laplacian<T: Real>(u: Window<'_, T, 3, 1>) -> T {
    let around = u[[0, 0, -1]] + u[[0, 0, 1]] + u[[0, -1, 0]] + u[[0, 1, 0]];
    T::from_f64(6.0) * u[[0, 0, 0]] - (around + u[[-1, 0, 0]] + u[[1, 0, 0]])
}

/// The names are the textbook's: `x` is the solution, `r` the residual and `p` the direction.
pub struct Solver<T, B> {
    shape: [usize; 3],
    pub x: Buffer<T, B>,
    r: Buffer<T, B>,
    p: Buffer<T, B>,
    ap: Buffer<T, B>,
    /// r·r, and the value of it at which to stop.
    pub rr: Scalar<T, B>,
    goal: Scalar<T, B>,
    alpha: Scalar<T, B>,
    beta: Scalar<T, B>,
    done: Scalar<bool, B>,
}

impl<T: Real, B: GpuBackend> Solver<T, B> {
    pub fn new(stream: &Stream<B>, shape: [usize; 3]) -> Result<Self> {
        let vector = || stream.zeros(shape.iter().product());
        let scalar = || Scalar::new(stream, T::from_f64(0.0));
        Ok(Self {
            shape,
            x: vector()?,
            r: vector()?,
            p: vector()?,
            ap: vector()?,
            rr: scalar()?,
            goal: scalar()?,
            alpha: scalar()?,
            beta: scalar()?,
            done: Scalar::new(stream, false)?,
        })
    }

    /// Solves for `b`, which is h²f, until the residual has shrunk by `tolerance`, and gives the
    /// number of iterations. Every scalar stays on the device, so the host need not wait.
    pub fn solve(
        &mut self,
        stream: &Stream<B>,
        b: &Slice<T, B>,
        tolerance: T,
        most_iterations: usize,
    ) -> Result<Scalar<usize, B>> {
        let zero = T::from_f64(0.0);
        stream.reduce_then(
            (&mut self.x, &mut self.r, &mut self.p, b),
            Sum,
            kernel!(|(x, r, p, b)| {
                (*x, *r, *p) = (zero, b, b);
                b * b
            }),
            (&mut self.rr, &mut self.goal, &mut self.done),
            kernel!(|(bb, (rr, goal, done))| {
                (*rr, *goal) = (bb, tolerance * tolerance * bb);
                *done = *rr <= *goal;
            }),
        )?;
        stream.repeat_until(&mut self.done, most_iterations, |stream, done| {
            stream.reduce_then(
                (self.ap.grid_mut(self.shape)?, self.p.grid(self.shape)?.padded_windows::<1>(zero)),
                Sum,
                kernel!(|(ap, p)| {
                    *ap = laplacian(p);
                    p[[0, 0, 0]] * *ap
                }),
                &mut self.alpha,
                kernel!(|(pap, alpha)| *alpha = self.rr / pap),
            )?;
            stream.reduce_then(
                (&mut self.r, &self.ap),
                Sum,
                kernel!(|(r, ap)| {
                    *r -= self.alpha * ap;
                    *r * *r
                }),
                (&mut self.rr, &mut self.beta, done),
                kernel!(|(next, (rr, beta, done))| {
                    *beta = next / *rr;
                    *rr = next;
                    *done = next <= self.goal;
                }),
            )?;
            stream.for_each(
                (&mut self.x, &mut self.p, &self.r),
                kernel!(|(x, p, r)| {
                    *x += self.alpha * *p;
                    *p = r + self.beta * *p;
                }),
            )
        })
    }
}
