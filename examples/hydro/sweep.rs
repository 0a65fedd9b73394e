//! What one thread does in a sweep: it fills a ghost cell behind a wall, or advances a run of cells.
//!
//! The axis is a constant, so each has kernels of its own, and turning the gas costs nothing.

use anygpu::loops::{Field, Run, RunMut, on_cpu};
use anygpu::prelude::*;

use crate::gas::{Cell, flux_between, larger, predict};
use crate::mesh::{HALO, X, grid_axis};
use crate::stages::advance_in_stages;

/// Swaps the momenta for a sweep along y, so that the physics only ever sees x.
#[device]
pub fn facing<const AXIS: usize>(cell: Cell) -> Cell {
    if AXIS == X {
        cell
    } else {
        Cell { momentum_x: cell.momentum_y, momentum_y: cell.momentum_x, ..cell }
    }
}

/// The mirror image that stands at `index`, which lies behind a wall at an end of `AXIS`.
#[device]
pub fn mirror_image<const AXIS: usize>(inside: Field<'_, Cell, 2>, mut index: [isize; 2]) -> Cell {
    let along = grid_axis(AXIS);
    let cells = inside.shape()[along] as isize;
    let mut sign = 1.0;
    // On a mesh one cell thick, the second layer is an image of the other wall's first.
    while index[along] < 0 || index[along] >= cells {
        let wall = if index[along] < 0 { 0 } else { cells };
        index[along] = 2 * wall - 1 - index[along];
        sign = -sign;
    }
    let cell = facing::<AXIS>(inside[index.map(|place| place as usize)]);
    facing::<AXIS>(Cell { momentum_x: sign * cell.momentum_x, ..cell })
}

/// Advances a run along `AXIS` by one step, and gives the most that `measure` finds in a new cell.
/// `ratio` is dt / dx. Both ways do the same arithmetic, and so give the same bits.
#[device]
pub fn advance_run<const AXIS: usize>(
    before: Run<'_, Cell, HALO>,
    after: RunMut<'_, Cell>,
    ratio: f64,
    measure: impl Fn(Cell) -> f64,
) -> f64 {
    if on_cpu() {
        advance_in_stages::<AXIS>(before, after, ratio, measure)
    } else {
        advance_in_registers::<AXIS>(before, after, ratio, measure)
    }
}

/// A GPU's way through a run. The last few cells stay in registers, so each face is solved once and
/// no memory is shared.
#[device]
pub fn advance_in_registers<const AXIS: usize>(
    before: Run<'_, Cell, HALO>,
    mut after: RunMut<'_, Cell>,
    ratio: f64,
    measure: impl Fn(Cell) -> f64,
) -> f64 {
    // Knowing this, the compiler drops some checks of the places.
    assert!(before.len() == after.len());
    let load = |place: isize| facing::<AXIS>(before[place]);
    let last = before.places().end + 1;

    // The first face needs the predictions on both its sides.
    let [far, near] = [load(-2).primitive(), load(-1).primitive()];
    let [mut here, mut ahead] = [load(0).primitive(), load(1).primitive()];
    let mut fetched = load(2);
    let (_, outside) = predict(far, near, here, ratio);
    let (low, mut left) = predict(near, here, ahead, ratio);
    let mut inflow = flux_between(outside, low);

    let mut most = 0.0;
    // Each round finds the flux out of one cell, for which it predicts the next.
    for place in after.places() {
        let behind = here;
        (here, ahead) = (ahead, fetched.primitive());
        // It is a round early, so that the load travels during the arithmetic. A branch in place
        // of `min` would make a GPU wait for it here.
        fetched = load(last.min(place + 3));

        let (right, high) = predict(behind, here, ahead, ratio);
        let outflow = flux_between(left, right);
        let cell = facing::<AXIS>(load(place) + (inflow - outflow) * ratio);
        after[place] = cell;
        most = larger(most, measure(cell));
        (left, inflow) = (high, outflow);
    }
    most
}
