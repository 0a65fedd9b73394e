//! The kernels, and the Rust twins of their types. anygpu checks that the layouts agree.

use anygpu::DeviceCopy;

anygpu::kernels!(pub mod euler, file = "examples/hydro/kernels/hydro.cu");

pub const ADIABATIC_INDEX: f64 = 1.4;
pub const HALO: usize = 2;
pub const BLOCK_THREADS: u32 = 128;

#[derive(Clone, Copy, Debug, PartialEq, DeviceCopy)]
#[repr(i32)]
pub enum Axis {
    X,
    Y,
}

/// The conserved quantities in a unit of volume.
#[derive(Clone, Copy, Debug, Default, PartialEq, DeviceCopy)]
#[device_copy(pod)]
#[repr(C, align(16))]
pub struct Cell {
    pub density: f64,
    pub momentum_x: f64,
    pub momentum_y: f64,
    pub energy: f64,
}

impl Cell {
    /// Gas with this internal `energy` in a unit of mass.
    pub fn new(density: f64, energy: f64, [u, v]: [f64; 2]) -> Self {
        let energy = density * (energy + 0.5 * (u * u + v * v));
        Self { density, momentum_x: density * u, momentum_y: density * v, energy }
    }

    pub fn velocity(&self) -> [f64; 2] {
        [self.momentum_x / self.density, self.momentum_y / self.density]
    }

    pub fn specific_internal_energy(&self) -> f64 {
        let [u, v] = self.velocity();
        self.energy / self.density - 0.5 * (u * u + v * v)
    }

    pub fn pressure(&self) -> f64 {
        (ADIABATIC_INDEX - 1.0) * self.density * self.specific_internal_energy()
    }

    pub fn quantities(&self) -> [f64; 4] {
        [self.density, self.momentum_x, self.momentum_y, self.energy]
    }
}

/// What the kernels read from constant memory.
#[derive(Clone, Copy, Debug, DeviceCopy)]
#[repr(C)]
pub struct Parameters {
    pub cell_size: [f64; 2],
    pub courant_number: f64,
    pub initial_timestep: f64,
    pub max_timestep: f64,
    pub timestep_rise: f64,
    pub end_time: f64,
    pub cells: [i32; 2],
    pub run_length: [i32; 2],
    pub low_wall: [bool; 2],
    pub high_wall: [bool; 2],
}

#[derive(Clone, Copy, Debug, Default, PartialEq, DeviceCopy)]
#[device_copy(pod)]
#[repr(C)]
pub struct Clock {
    pub time: f64,
    /// The length of the coming step: 0 at the end time, and after a breakdown.
    pub dt: f64,
    pub steps: u64,
}
