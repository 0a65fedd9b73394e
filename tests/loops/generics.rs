//! Generics, traits and operators. The grids' own types are device code from another crate.

use anygpu::Result;
use anygpu::loops::{Number, Sum};
use anygpu::prelude::*;

use crate::rig::agree;

mod algebra {
    use std::ops::{Add, AddAssign, Index, IndexMut, Mul, Neg};

    use anygpu::prelude::*;

    #[device]
    #[derive(Clone, Copy, Debug, PartialEq)]
    pub struct Vector<T, const N: usize>(pub [T; N]);

    #[device]
    impl<T: Copy + Add<Output = T>, const N: usize> Add for Vector<T, N> {
        type Output = Self;

        fn add(self, other: Self) -> Self::Output {
            Self(std::array::from_fn(|axis| self.0[axis] + other.0[axis]))
        }
    }

    #[device]
    impl<T: Real, const N: usize> AddAssign<&Self> for Vector<T, N> {
        fn add_assign(&mut self, other: &Self) {
            *self = *self + *other;
        }
    }

    #[device]
    impl<const N: usize> Mul<Vector<f32, N>> for f32 {
        type Output = Vector<f32, N>;

        fn mul(self, vector: Vector<f32, N>) -> Vector<f32, N> {
            Vector(vector.0.map(|part| self * part))
        }
    }

    #[device]
    impl<T: Real, const N: usize> Neg for &Vector<T, N> {
        type Output = Vector<T, N>;

        fn neg(self) -> Vector<T, N> {
            Vector(self.0.map(|part| -part))
        }
    }

    #[device]
    impl<T, const N: usize> Index<isize> for Vector<T, N> {
        type Output = T;

        fn index(&self, axis: isize) -> &T {
            &self.0[wrapped::<N>(axis)]
        }
    }

    /// It differs from `index` on purpose, so that a mix-up shows.
    #[device]
    impl<T, const N: usize> IndexMut<isize> for Vector<T, N> {
        fn index_mut(&mut self, axis: isize) -> &mut Self::Output {
            &mut self.0[wrapped::<N>(axis + 1)]
        }
    }

    #[device]
    impl<T: Copy, const N: usize> From<T> for Vector<T, N> {
        fn from(part: T) -> Self {
            Self([part; N])
        }
    }

    #[device]
    fn wrapped<const N: usize>(axis: isize) -> usize {
        axis.rem_euclid(N as isize) as usize
    }

    #[device]
    pub fn norm<T: Real, const N: usize>(vector: &Vector<T, N>) -> T {
        vector.0.iter().map(|part| *part * *part).sum::<T>().sqrt()
    }
}

use algebra::{Vector, norm as length};

#[device]
trait Gas: Copy {
    const GAMMA: f64;
    type Count: Number;

    fn count(&self) -> Self::Count;

    fn pressure<T: Real>(&self, energy: T) -> T;

    fn sound<T: Real>(&self, energy: T) -> T {
        (T::from_f64(Self::GAMMA) * self.pressure(energy)).sqrt()
    }
}

#[device]
#[derive(Clone, Copy)]
struct Air;

#[device]
#[derive(Clone, Copy)]
struct Stiff(f64);

#[device]
impl Gas for Air {
    const GAMMA: f64 = 1.4;
    type Count = u8;

    fn count(&self) -> u8 {
        2
    }

    fn pressure<T: Real>(&self, energy: T) -> T {
        T::from_f64(Self::GAMMA - 1.0) * energy
    }
}

#[device]
impl Gas for Stiff {
    const GAMMA: f64 = 4.4;
    type Count = f32;

    fn count(&self) -> f32 {
        0.5
    }

    fn pressure<T: Real>(&self, energy: T) -> T {
        energy + T::from_f64(self.0)
    }

    fn sound<T: Real>(&self, energy: T) -> T {
        -self.pressure(energy)
    }
}

#[device]
fn doubled_count<G: Gas>(gas: &G) -> G::Count {
    gas.count() + <G as Gas>::count(gas)
}

#[device]
trait Bump {
    fn bump(&mut self);
}

#[device]
impl Bump for f32 {
    fn bump(&mut self) {
        *self += 0.5;
    }
}

#[device]
fn mixed(a: u64, b: u64) -> [u64; 5] {
    let (x, y) = ((a % 100) as f32, (b % 100) as f32);
    let mut vector = 2.0 * Vector([x, y, 1.0]) + Vector::from(y);
    vector += &-&Vector([1.0, 2.0, 3.0]);
    vector[a as isize % 7] = vector[-1];
    vector[b as isize % 7].bump();
    let whole: Vector<u64, 2> = (a % 9).into();
    [
        length(&vector).to_bits() as u64,
        (whole + whole).0[1],
        Air.sound(x).to_bits() as u64,
        Stiff(0.25).sound(f64::from(y)).to_bits(),
        doubled_count(&Air) as u64 + doubled_count(&Stiff(0.0)) as u64,
    ]
}

pub fn traits_and_operators<B: GpuBackend>(stream: &Stream<B>) -> Result<()> {
    agree!(stream, mixed)
}

/// Another crate's float methods, as `num_traits::Float` has them. `Real` must not clash with it.
trait OtherFloat: Sized {
    fn sqrt(self) -> Self;
}

impl OtherFloat for f32 {
    fn sqrt(self) -> Self {
        f32::sqrt(self)
    }
}

impl OtherFloat for f64 {
    fn sqrt(self) -> Self {
        f64::sqrt(self)
    }
}

fn norm<T: Real + OtherFloat, B: GpuBackend>(stream: &Stream<B>, values: [f64; 2]) -> Result<T> {
    let (values, scale) = (stream.upload(&values.map(T::from_f64))?, T::from_f64(0.5));
    let square = kernel!(|value: T| (scale * value.abs()).powi(2).mul_add(T::ONE, T::ZERO));
    Ok(stream.reduce(&values, Sum, square)?.sqrt())
}

pub fn one_kernel_for_both_precisions<B: GpuBackend>(stream: &Stream<B>) -> Result<()> {
    assert_eq!(norm::<f32, B>(stream, [6.0, -8.0])?, 5.0);
    assert_eq!(norm::<f64, B>(stream, [-10.0, 24.0])?, 13.0);
    Ok(())
}

#[test]
fn generic_host_code_has_the_methods_of_floats() {
    use anygpu::loops::Float;

    fn diagonal<T: Real>() -> [T; 2] {
        [T::ZERO, T::ONE.hypot(T::ONE)]
    }
    assert_eq!(diagonal::<f32>(), [0.0, std::f32::consts::SQRT_2]);
    assert_eq!(diagonal::<f64>(), [0.0, std::f64::consts::SQRT_2]);
}
