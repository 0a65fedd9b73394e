//! The physics of an ideal gas along one axis, which is called x here: MUSCL-Hancock reconstruction
//! and the HLLC flux. All of it runs on the host as well as on a device.

use std::ops::{Add, Mul, Sub};

use anygpu::prelude::*;

pub const ADIABATIC_INDEX: f64 = 1.4;

/// The conserved quantities in a unit of volume, or their flux.
#[device]
#[derive(Clone, Copy, Debug, Default, PartialEq, DeviceCopy)]
#[device_copy(pod)]
// The alignment lets a GPU load two fields at once.
#[repr(C, align(16))]
pub struct Cell {
    pub density: f64,
    pub momentum_x: f64,
    pub momentum_y: f64,
    pub energy: f64,
}

/// The primitive quantities, or their slope.
#[device]
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Gas {
    pub density: f64,
    pub u: f64,
    pub v: f64,
    pub pressure: f64,
}

/// Makes a struct of numbers a vector, which can be added, subtracted and scaled.
macro_rules! vector {
    ($name:ident: $($field:ident),*) => {
        #[device]
        impl Add for $name {
            type Output = Self;

            fn add(self, other: Self) -> Self {
                Self { $($field: self.$field + other.$field),* }
            }
        }

        #[device]
        impl Sub for $name {
            type Output = Self;

            fn sub(self, other: Self) -> Self {
                Self { $($field: self.$field - other.$field),* }
            }
        }

        #[device]
        impl Mul<f64> for $name {
            type Output = Self;

            fn mul(self, factor: f64) -> Self {
                Self { $($field: self.$field * factor),* }
            }
        }
    };
}

vector!(Cell: density, momentum_x, momentum_y, energy);
vector!(Gas: density, u, v, pressure);

#[device]
impl Cell {
    pub const EMPTY: Self = Self { density: 0.0, momentum_x: 0.0, momentum_y: 0.0, energy: 0.0 };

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

    pub fn primitive(self) -> Gas {
        let volume = 1.0 / self.density;
        let (u, v) = (self.momentum_x * volume, self.momentum_y * volume);
        let kinetic = 0.5 * (self.momentum_x * u + self.momentum_y * v);
        let pressure = (ADIABATIC_INDEX - 1.0) * (self.energy - kinetic);
        Gas { density: self.density, u, v, pressure }
    }
}

#[device]
impl Gas {
    pub fn conserved(self) -> Cell {
        let Self { density, u, v, pressure } = self;
        let kinetic = 0.5 * density * (u * u + v * v);
        let energy = pressure * (1.0 / (ADIABATIC_INDEX - 1.0)) + kinetic;
        Cell { density, momentum_x: density * u, momentum_y: density * v, energy }
    }

    pub fn is_physical(self) -> bool {
        self.density > 0.0 && self.pressure > 0.0
    }

    pub fn sound_speed(self) -> f64 {
        (ADIABATIC_INDEX * self.pressure / self.density).sqrt()
    }

    /// The cells that its fastest wave crosses in a unit of time, given the cells in a unit of
    /// length. It is infinite if the gas has broken down.
    pub fn crossing_rate(self, [per_dx, per_dy]: [f64; 2]) -> f64 {
        if !self.is_physical() {
            return f64::INFINITY;
        }
        let sound = self.sound_speed();
        larger((self.u.abs() + sound) * per_dx, (self.v.abs() + sound) * per_dy)
    }
}

/// Unlike `f64::min`, it spends nothing on NaNs.
#[device]
pub fn smaller(a: f64, b: f64) -> f64 {
    if a < b { a } else { b }
}

#[device]
pub fn larger(a: f64, b: f64) -> f64 {
    if a > b { a } else { b }
}

/// `a / b`, where `a` is 0 all over a gas at rest. A GPU divides in software, with a slow path for
/// such extremes, which a reciprocal does not take.
#[device]
fn quotient(a: f64, b: f64) -> f64 {
    a * (1.0 / b)
}

/// The monotonised central slope: the centred difference, cut back so that it makes no new extremum.
#[device]
pub fn limited_slope(behind: f64, here: f64, ahead: f64) -> f64 {
    let (back, forth) = (here - behind, ahead - here);
    let centred = 0.5 * (back + forth);
    let size = smaller(centred.abs(), 2.0 * smaller(back.abs(), forth.abs()));
    if back * forth > 0.0 { size.copysign(centred) } else { 0.0 }
}

/// The gas at the low and the high face of the cell `here`, half a step on. `ratio` is dt / dx.
#[device]
pub fn predict(behind: Gas, here: Gas, ahead: Gas, ratio: f64) -> (Gas, Gas) {
    let slope = Gas {
        density: limited_slope(behind.density, here.density, ahead.density),
        u: limited_slope(behind.u, here.u, ahead.u),
        v: limited_slope(behind.v, here.v, ahead.v),
        pressure: limited_slope(behind.pressure, here.pressure, ahead.pressure),
    };
    let decline = Gas {
        density: here.u * slope.density + here.density * slope.u,
        u: here.u * slope.u + quotient(slope.pressure, here.density),
        v: here.u * slope.v,
        pressure: here.u * slope.pressure + ADIABATIC_INDEX * here.pressure * slope.u,
    };
    let centre = here - decline * (0.5 * ratio);
    let (low, high) = (centre - slope * 0.5, centre + slope * 0.5);
    // Near a vacuum, first order keeps density and pressure positive.
    if low.is_physical() && high.is_physical() { (low, high) } else { (here, here) }
}

/// The HLLC flux through a face. Between mirror images, no mass or energy passes at all.
#[device]
pub fn flux_between(left: Gas, right: Gas) -> Cell {
    let (sound_left, sound_right) = (left.sound_speed(), right.sound_speed());
    let wave_left = smaller(left.u - sound_left, right.u - sound_right);
    let wave_right = larger(left.u + sound_left, right.u + sound_right);
    let swept_left = left.density * (wave_left - left.u);
    let swept_right = right.density * (wave_right - right.u);
    let contact = quotient(
        right.pressure - left.pressure + (swept_left * left.u - swept_right * right.u),
        swept_left - swept_right,
    );

    // The face lies on one side of the contact, and sees only that side's gas and wave.
    let is_left = contact >= 0.0;
    let (gas, wave, swept) =
        if is_left { (left, wave_left, swept_left) } else { (right, wave_right, swept_right) };
    let cell = gas.conserved();
    // g++ would not use vectors for a choice between two comparisons.
    let downwind = if is_left { wave } else { -wave };
    let is_supersonic = downwind >= 0.0;
    if is_supersonic {
        let push = Cell { momentum_x: gas.pressure, energy: gas.pressure * gas.u, ..Cell::EMPTY };
        return cell * gas.u + push;
    }
    let pressure = gas.pressure + swept * (contact - gas.u);
    let share = quotient(contact, wave - contact);
    let mass = share * swept;
    let work = pressure * contact - gas.pressure * gas.u;
    Cell {
        density: mass,
        momentum_x: mass * contact + pressure,
        momentum_y: mass * gas.v,
        energy: share * ((wave - gas.u) * cell.energy + work) + pressure * contact,
    }
}
