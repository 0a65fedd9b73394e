//! The CPU's way through a run: each stage of the scheme is a short loop of its own, with no branch
//! that it cannot turn into a choice, so the compiler uses vectors for it.

use anygpu::loops::{Run, RunMut};
use anygpu::prelude::*;

use crate::gas::{Cell, Gas, flux_between, larger, predict};
use crate::mesh::HALO;
use crate::sweep::facing;

/// The rounds of each stage. As a constant, it lets the compiler drop every check of an index.
const SLOTS: usize = 52;
/// The most cells in a run, which leaves slots for its halo.
pub const LONGEST_RUN: usize = SLOTS - 2 * HALO;

/// A stage looks up to two slots ahead, and whole vectors keep the columns aligned.
const COLUMN: usize = SLOTS + 4;

/// Four quantities for each slot, with each quantity's values side by side.
type Columns = [f64; 4 * COLUMN];

#[device]
fn cell_at(from: &Columns, slot: usize) -> Cell {
    let [density, momentum_x, momentum_y, energy] = quantities_at(from, slot);
    Cell { density, momentum_x, momentum_y, energy }
}

#[device]
fn gas_at(from: &Columns, slot: usize) -> Gas {
    let [density, u, v, pressure] = quantities_at(from, slot);
    Gas { density, u, v, pressure }
}

#[device]
fn quantities_at(from: &Columns, slot: usize) -> [f64; 4] {
    [from[slot], from[COLUMN + slot], from[2 * COLUMN + slot], from[3 * COLUMN + slot]]
}

#[device]
fn put(to: &mut Columns, slot: usize, [a, b, c, d]: [f64; 4]) {
    (to[slot], to[COLUMN + slot], to[2 * COLUMN + slot], to[3 * COLUMN + slot]) = (a, b, c, d);
}

#[device]
fn put_gas(to: &mut Columns, slot: usize, gas: Gas) {
    put(to, slot, [gas.density, gas.u, gas.v, gas.pressure]);
}

/// Does what [`advance_run`](crate::sweep::advance_run) says. The slots past the end of a short run
/// are computed too, and ignored.
#[device]
#[allow(clippy::needless_range_loop, reason = "a slot is an index into several arrays")]
pub fn advance_in_stages<const AXIS: usize>(
    before: Run<'_, Cell, HALO>,
    mut after: RunMut<'_, Cell>,
    ratio: f64,
    measure: impl Fn(Cell) -> f64,
) -> f64 {
    assert!(before.len() == after.len() && after.len() <= LONGEST_RUN);
    let mut cells = [0.0; 4 * COLUMN];
    let mut lows = [0.0; 4 * COLUMN];
    let mut highs = [0.0; 4 * COLUMN];
    let mut measures = [0.0; SLOTS];

    for slot in 0..before.len() + 2 * HALO {
        put(&mut cells, slot, facing::<AXIS>(before[slot as isize - HALO as isize]).quantities());
    }
    for slot in 0..SLOTS {
        put_gas(&mut lows, slot, cell_at(&cells, slot).primitive());
    }
    // From here on, a stage writes over the slot that it has just finished with. So its results lie
    // further down than those of the stage before.
    for slot in 0..SLOTS {
        let [behind, here, ahead] = [0, 1, 2].map(|step| gas_at(&lows, slot + step));
        let (low, high) = predict(behind, here, ahead, ratio);
        put_gas(&mut lows, slot, low);
        put_gas(&mut highs, slot, high);
    }
    for slot in 0..SLOTS {
        let flux = flux_between(gas_at(&highs, slot), gas_at(&lows, slot + 1));
        put(&mut highs, slot, flux.quantities());
    }
    for slot in 0..LONGEST_RUN {
        let change = (cell_at(&highs, slot) - cell_at(&highs, slot + 1)) * ratio;
        let cell = facing::<AXIS>(cell_at(&cells, slot + HALO) + change);
        put(&mut lows, slot, cell.quantities());
        measures[slot] = measure(cell);
    }

    let mut most = 0.0;
    for slot in 0..after.len() {
        after[slot as isize] = cell_at(&lows, slot);
        most = larger(most, measures[slot]);
    }
    most
}
