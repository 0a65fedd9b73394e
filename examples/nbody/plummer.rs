//! A Plummer sphere in Hénon units: its mass is 1 and its energy -1/4.

use std::f64::consts::{PI, TAU};

use anygpu::vector::Double3;
use fastrand::Rng;

use crate::cluster::Body;

const SCALE_RADIUS: f64 = 3.0 * PI / 16.0;
/// The model reaches to infinity. This much of its mass lies within 39 scale radii.
const MASS_SAMPLED: f64 = 0.999;
/// More than the peak of the density of speeds below.
const DENSITY_CEILING: f64 = 0.1;

pub fn sphere(count: usize, seed: u64) -> Vec<Body> {
    let rng = &mut Rng::with_seed(seed);
    let body = |id| {
        let mass_within = MASS_SAMPLED * (1.0 - rng.f64());
        let radius = SCALE_RADIUS / (mass_within.powf(-2.0 / 3.0) - 1.0).sqrt();
        let escape_speed = (2.0 / radius.hypot(SCALE_RADIUS)).sqrt();
        let speed = escape_speed * share_of_escape_speed(rng);
        let (position, velocity) = (any_direction(rng, radius), any_direction(rng, speed));
        Body { mass: 1.0 / count as f64, position, velocity, id }
    };
    (0..count as u64).map(body).collect()
}

/// Draws q from the density q² (1 - q²)^3.5, by rejection.
fn share_of_escape_speed(rng: &mut Rng) -> f64 {
    loop {
        let q = rng.f64();
        if DENSITY_CEILING * rng.f64() < q * q * (1.0 - q * q).powf(3.5) {
            return q;
        }
    }
}

fn any_direction(rng: &mut Rng, length: f64) -> Double3 {
    let (z, (sine, cosine)) = (2.0 * rng.f64() - 1.0, (TAU * rng.f64()).sin_cos());
    let across = length * (1.0 - z * z).sqrt();
    Double3::new(across * cosine, across * sine, length * z)
}
