//! The kernels in CubeCL's language.

use cubecl::prelude::*;

#[cube(launch, launch_unchecked)]
pub fn saxpy(a: f32, x: &Array<f32>, y: &mut Array<f32>) {
    if ABSOLUTE_POS < y.len() {
        y[ABSOLUTE_POS] += a * x[ABSOLUTE_POS];
    }
}

#[cube(launch, launch_unchecked)]
pub fn triad<N: Size>(
    a: &mut Array<Vector<f64, N>>,
    b: &Array<Vector<f64, N>>,
    c: &Array<Vector<f64, N>>,
    scale: f64,
) {
    if ABSOLUTE_POS < a.len() {
        a[ABSOLUTE_POS] = b[ABSOLUTE_POS] + Vector::new(scale) * c[ABSOLUTE_POS];
    }
}

/// The 7-point stencil within a block of `side`³ cells. A unit takes `N` cells of a row, and the
/// same cells in `depth` planes. With 1 for both, this is the plain kernel of one cell a unit.
#[cube(launch, launch_unchecked)]
pub fn stencil<F: Float, N: Size>(
    next: &mut Array<Vector<F, N>>,
    u: &Array<Vector<F, N>>,
    #[comptime] side: usize,
    #[comptime] width: usize,
    #[comptime] depth: usize,
) {
    let row = comptime!(side / width);
    let plane = comptime!(side * side / width);
    let x = ABSOLUTE_POS_X as usize;
    let y = ABSOLUTE_POS_Y as usize;
    if x < row && y > 0 && y < side - 1 {
        #[unroll]
        for step in 0..depth {
            let z = ABSOLUTE_POS_Z as usize * depth + step + 1;
            if z < side - 1 {
                let at = z * plane + y * row + x;
                let centre = u[at];
                let around = u[at - row] + u[at + row] + u[at - plane] + u[at + plane];
                let mut sum = around - Vector::new(F::new(6.0)) * centre;
                let before = u[at - 1];
                let after = u[at + 1];
                if comptime!(width == 1) {
                    if x > 0 && x < row - 1 {
                        next[at] = sum + before + after;
                    }
                } else {
                    let last = comptime!(width - 1);
                    #[unroll]
                    for lane in 0..last {
                        sum[lane] += centre[comptime!(lane + 1)];
                        sum[comptime!(lane + 1)] += centre[lane];
                    }
                    // A vector is stored whole, so the border is given the zero that it holds.
                    sum[0] = select(x > 0, sum[0] + before[last], F::new(0.0));
                    sum[last] = select(x < row - 1, sum[last] + after[0], F::new(0.0));
                    next[at] = sum;
                }
            }
        }
    }
}

#[cube(launch_unchecked)]
pub fn clear(total: &mut Array<f32>) {
    total[0] = 0.0;
}
