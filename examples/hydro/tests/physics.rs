//! The device functions, called on the host as any others are.

use anygpu::loops::{Field, Run, RunMut};

use super::deck;
use crate::clock::{Clock, Limits};
use crate::gas::{Cell, Gas, flux_between, limited_slope, predict};
use crate::mesh::HALO;
use crate::mesh::{X, Y};
use crate::stages::{LONGEST_RUN, advance_in_stages};
use crate::sweep::{advance_in_registers, advance_run, mirror_image};

const BREEZE: Gas = Gas { density: 1.4, u: 0.5, v: -0.25, pressure: 1.0 };

#[track_caller]
fn assert_close(found: Cell, wanted: Cell) {
    let errors = (found - wanted).quantities();
    assert!(errors.iter().all(|error| error.abs() < 1e-13), "found {found:?}, wanted {wanted:?}");
}

#[test]
fn a_slope_makes_no_new_extremum() {
    assert_eq!(limited_slope(1.0, 2.0, 4.0), 1.5);
    assert_eq!(limited_slope(9.0, 1.0, 0.5), -1.0);
    assert_eq!(limited_slope(1.0, 2.0, 1.5), 0.0);
}

#[test]
fn uniform_gas_has_the_exact_flux_at_any_speed() {
    for u in [-3.0, -0.5, 0.0, 0.5, 3.0] {
        let gas = Gas { u, ..BREEZE };
        let push = Cell { momentum_x: gas.pressure, energy: gas.pressure * u, ..Cell::EMPTY };
        assert_close(flux_between(gas, gas), gas.conserved() * u + push);
    }
}

#[test]
fn nothing_but_momentum_passes_a_wall() {
    let flux = flux_between(BREEZE, Gas { u: -BREEZE.u, ..BREEZE });
    assert_eq!([flux.density, flux.momentum_y, flux.energy], [0.0; 3]);
    assert!(flux.momentum_x > BREEZE.pressure);
}

#[test]
fn the_prediction_falls_back_to_first_order_near_a_vacuum() {
    let parting = |u| Gas { u, ..BREEZE };
    let faces = |ratio| predict(parting(-8.0), parting(0.0), parting(8.0), ratio);
    assert_eq!((faces(0.0).0.u, faces(0.0).1.u), (-4.0, 4.0));
    assert_eq!(faces(0.5), (parting(0.0), parting(0.0)));
}

#[test]
fn the_fastest_wave_sets_the_crossing_rate() {
    assert_eq!(BREEZE.crossing_rate([10.0, 4.0]), 15.0);
    assert_eq!(BREEZE.crossing_rate([4.0, 10.0]), 12.5);
    assert_eq!(Gas { pressure: f64::NAN, ..BREEZE }.crossing_rate([1.0; 2]), f64::INFINITY);
}

#[test]
fn the_ways_of_a_cpu_and_a_gpu_give_the_same_bits() {
    let mut random = fastrand::Rng::with_seed(1);
    for len in 1..=LONGEST_RUN {
        // Shocks, supersonic flow both ways, and near vacuums.
        let mut cell = || {
            let velocity = [random.f64(), random.f64()].map(|share| 6.0 * share - 3.0);
            Cell::new(random.f64().powi(3) + 1e-6, random.f64() + 1e-6, velocity)
        };
        let before = Vec::from_iter((0..len + 2 * HALO).map(|_| cell()));
        let (mut staged, mut streamed) = (vec![Cell::EMPTY; len], vec![Cell::EMPTY; len]);
        let (run, energy) = (Run::new(&before), |cell: Cell| cell.energy);
        let most = advance_in_stages::<Y>(run, RunMut::new(&mut staged), 0.1, energy);
        assert_eq!(most, advance_in_registers::<Y>(run, RunMut::new(&mut streamed), 0.1, energy));
        assert_eq!(staged, streamed);
    }
}

#[test]
fn a_run_carries_a_ramp_of_density_along_its_axis() {
    let ramp = |place: f64| Gas { density: 2.0 + 0.1 * place, ..BREEZE }.conserved();
    let before = [-2.0, -1.0, 0.0, 1.0, 2.0, 3.0].map(ramp);
    let (mut along_x, mut along_y) = ([Cell::EMPTY; 2], [Cell::EMPTY; 2]);
    let density = |cell: Cell| cell.density;
    let most = advance_run::<X>(Run::new(&before), RunMut::new(&mut along_x), 0.4, density);
    advance_run::<Y>(Run::new(&before), RunMut::new(&mut along_y), 0.4, density);
    for place in 0..2 {
        assert_close(along_x[place], ramp(place as f64 - 0.4 * BREEZE.u));
        assert_close(along_y[place], ramp(place as f64 - 0.4 * BREEZE.v));
    }
    assert_eq!(most, along_x[1].density);
}

#[test]
fn walls_mirror_the_gas_and_each_others_images() {
    let row = [Cell::new(1.0, 1.0, [2.0, 3.0]), Cell::new(4.0, 1.0, [5.0, 6.0])];
    let inside = Field::new(&row, [1, 2]);
    assert_eq!(mirror_image::<X>(inside, [0, -2]), Cell::new(4.0, 1.0, [-5.0, 6.0]));
    assert_eq!(mirror_image::<X>(inside, [0, 3]), Cell::new(1.0, 1.0, [-2.0, 3.0]));
    assert_eq!(mirror_image::<Y>(inside, [1, 0]), Cell::new(1.0, 1.0, [2.0, -3.0]));
    assert_eq!(mirror_image::<Y>(inside, [-2, 1]), row[1]);
}

#[test]
fn the_clock_stops_at_the_end_time() {
    let limits = Limits::of(&deck(
        "state 1 density=1 energy=1 \n x_cells=1 y_cells=1 xmax=1 ymax=1 end_time=0.75",
    ));
    let mut clock = Clock::default();
    let ticks = [(); 4].map(|()| {
        clock.tick(limits, 1.6);
        (clock.steps, clock.time, clock.dt)
    });
    assert_eq!(ticks, [(0, 0.0, 0.5), (1, 0.5, 0.25), (2, 0.75, 0.0), (2, 0.75, 0.0)]);
}
