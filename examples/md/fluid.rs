//! The fluid and its motion, in units of the potential's depth and diameter and of an atom's mass.

use std::f64::consts::PI;

use anygpu::loops::{Sum, atomic};
use anygpu::prelude::*;
use anygpu::random::Philox;
use anygpu::{Grid, Result};
use glam::DVec3;

use crate::cells::{self, Cube};

pub const CUTOFF: f64 = 3.0;
const TIME_STEP: f64 = 0.004;
const BINS: usize = 150;

#[device]
#[derive(Clone, Copy, DeviceCopy)]
#[device_copy(pod)]
#[repr(C)]
pub struct Atom {
    pub position: DVec3,
    velocity: DVec3,
    force: DVec3,
}

/// The energy of a pair at this squared distance, and its force times the distance.
#[device]
fn lennard_jones(square: f64) -> (f64, f64) {
    let sixth = square.powi(-3);
    (4.0 * sixth * (sixth - 1.0), 24.0 * sixth * (2.0 * sixth - 1.0))
}

pub struct Fluid<'a, B: GpuBackend> {
    stream: &'a Stream<B>,
    cube: Cube,
    atoms: Buffer<Atom, B>,
    temperature: f64,
    random: Philox,
    steps: usize,
    /// How many neighbours have been seen at each distance, in so many samples.
    pairs: Buffer<u64, B>,
    samples: usize,
}

impl<'a, B: GpuBackend> Fluid<'a, B> {
    /// A face-centred crystal of `4 * size³` atoms, with thermal velocities.
    pub fn new(
        stream: &'a Stream<B>,
        cube: Cube,
        size: usize,
        temperature: f64,
        seed: u64,
    ) -> Result<Self> {
        let (count, random) = (4 * size.pow(3), Philox::new(seed));
        let (mut atoms, pairs) = (stream.zeros::<Atom>(count)?, stream.zeros(BINS)?);
        stream.for_each(
            (&mut atoms, 0..count),
            kernel!(|(atom, index)| {
                let corner = [index / 4 % size, index / 4 / size % size, index / 4 / size / size];
                let face = DVec3::from(
                    [index & 1, index >> 1 & 1, (index ^ index >> 1) & 1].map(|it| it as f64),
                );
                let place = DVec3::from(corner.map(|it| it as f64)) + 0.5 * face;
                atom.position = place * (cube.edge / size as f64);
                atom.velocity = temperature.sqrt() * DVec3::from(random.normals(4 * index));
            }),
        )?;
        Ok(Self { stream, cube, atoms, temperature, random, steps: 0, pairs, samples: 0 })
    }

    /// One step of Langevin's equation, split as BAOAB. With no friction it is velocity Verlet.
    pub fn step(&mut self, friction: f64) -> Result<()> {
        self.steps += 1;
        let (cube, count, random) =
            (self.cube, self.atoms.len(), self.random.with_sequence(self.steps));
        let kept = (-friction * TIME_STEP).exp();
        let noise = (self.temperature * (1.0 - kept * kept)).sqrt();
        self.stream.for_each(
            (&mut self.atoms, 0..count),
            kernel!(|(atom, index)| {
                let kicked = atom.velocity + 0.5 * TIME_STEP * atom.force;
                atom.velocity = kept * kicked + noise * DVec3::from(random.normals(4 * index));
                let moved = atom.position + 0.5 * TIME_STEP * (kicked + atom.velocity);
                atom.position = moved - (moved / cube.edge).floor() * cube.edge;
            }),
        )?;
        let (sorted, starts) = cells::sort(self.stream, cube, &self.atoms)?;
        self.stream.for_each(
            (&mut self.atoms, 0..count),
            kernel!(|(atom, index)| {
                let (Atom { position, velocity, .. }, mut force) = (sorted[index], DVec3::ZERO);
                cube.neighbours(sorted, starts, index, |apart| {
                    let square = apart.length_squared();
                    force += apart * (lennard_jones(square).1 / square);
                });
                *atom = Atom { position, velocity: velocity + 0.5 * TIME_STEP * force, force };
            }),
        )
    }

    /// Gives the temperature, the potential energy of an atom, the pressure, and the energy of an
    /// atom that the motion conserves. It also adds to the pair distribution.
    pub fn measure(&mut self) -> Result<[f64; 4]> {
        let (cube, count, step) = (self.cube, self.atoms.len(), lennard_jones(CUTOFF * CUTOFF).0);
        let (sorted, starts) = cells::sort(self.stream, cube, &self.atoms)?;
        let sums = self.stream.reduce(
            (&sorted, 0..count, atomic(&mut self.pairs)),
            [Sum; 4],
            kernel!(|(atom, index, pairs)| {
                let mut sums = [atom.velocity.length_squared(), 0.0, 0.0, 0.0];
                cube.neighbours(sorted, starts, index, |apart| {
                    let (energy, virial) = lennard_jones(apart.length_squared());
                    sums = [sums[0], sums[1] + energy, sums[2] + virial, sums[3] + step];
                    pairs.add(((apart.length() / CUTOFF * BINS as f64) as usize).min(BINS - 1), 1);
                });
                sums
            }),
        )?;
        self.samples += 1;
        // Each pair was met twice. The tails stand for an even fluid beyond the cutoff.
        let [kinetic, energy, virial, steps] = sums.map(|sum| 0.5 * sum / count as f64);
        let (density, third, temperature) = (self.density(), CUTOFF.powi(-3), kinetic / 1.5);
        let energy_tail = 8.0 / 9.0 * PI * density * (third.powi(3) - 3.0 * third);
        let virial_tail = 16.0 / 3.0 * PI * density * (2.0 * third.powi(3) - 3.0 * third);
        let pressure = density * (temperature + (virial + virial_tail) / 3.0);
        Ok([temperature, energy + energy_tail, pressure, kinetic + energy - steps])
    }

    fn density(&self) -> f64 {
        self.atoms.len() as f64 / self.cube.edge.powi(3)
    }

    /// Rows of r and g(r), which is the density at that distance from an atom over the mean.
    pub fn pair_distribution(&self) -> Result<Grid<f64, 2, B>> {
        let (width, centres) = (CUTOFF / BINS as f64, (self.samples * self.atoms.len()) as f64);
        let mut rows = Vec::new();
        for (bin, pairs) in self.stream.download(&self.pairs)?.into_iter().enumerate() {
            let radius = (bin as f64 + 0.5) * width;
            let shell = 4.0 * PI * width * (radius * radius + width * width / 12.0);
            rows.extend([radius, pairs as f64 / (centres * shell * self.density())]);
        }
        Grid::upload(self.stream, [BINS, 2], &rows)
    }
}
