//! The macros that users call.

/// Makes a closure that a loop can run on a device.
///
/// It has one parameter, which is the loop's item. It may read the variables around it: plain values
/// are copied at the launch, so a new value compiles nothing; a buffer is seen as a `&[T]`, and a
/// grid as a [`Field`](crate::Field). As in Rust's own closures, `self.mesh.spacing` captures that
/// field alone. A name that starts with a capital is taken for a constant.
///
/// ```
/// use anygpu::prelude::*;
///
/// let device = anygpu::open()?;
/// let stream = device.stream();
/// let prices = stream.upload(&[10, 25])?;
/// let orders = stream.upload(&[1usize, 0, 1])?;
/// let mut bills = stream.zeros::<i32>(3)?;
///
/// // The kernel captures the buffer `prices` and the value `postage`.
/// let postage = 3;
/// stream.for_each((&mut bills, &orders), kernel!(|(bill, order)| *bill = prices[order] + postage))?;
/// assert_eq!(stream.download(&bills)?, [28, 13, 28]);
/// # Ok::<(), anygpu::Error>(())
/// ```
#[macro_export]
macro_rules! kernel {
    ($($closure:tt)*) => {
        $crate::__device::expand_kernel!($crate, $($closure)*)
    };
}

/// Prints a line from device code, and is `println!` on the host.
///
/// It prints numbers, and arrays, tuples and structs of them, with a width, a precision, and `e` or
/// `?`. A device writes floats as C does, and its lines appear by the next wait for the stream.
///
/// ```
/// use anygpu::prelude::*;
///
/// let device = anygpu::open()?;
/// let stream = device.stream();
/// let flux = stream.upload(&[0.5f32, -0.25])?;
///
/// stream.for_each((&flux, 0..2), kernel!(|(flux, cell)| {
///     if flux < 0.0 {
///         anygpu::kernel_println!("cell {cell} has a flux of {flux:.2}");
///     }
/// }))?;
/// stream.synchronize()?; // Prints "cell 1 has a flux of -0.25".
/// # Ok::<(), anygpu::Error>(())
/// ```
#[macro_export]
macro_rules! kernel_println {
    ($($arguments:tt)*) => {
        ::std::println!($($arguments)*)
    };
}
