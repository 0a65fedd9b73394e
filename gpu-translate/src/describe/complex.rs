//! The complex numbers of `num-complex` on a device.

use num_complex::Complex;

use super::RealOnDevice;

crate::plain_struct!(unsafe [T: RealOnDevice] Complex<T> as "Complex"; re: T, im: T);
