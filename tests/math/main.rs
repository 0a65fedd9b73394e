//! Products and Fourier transforms. One suite runs on every kind of device.

#[path = "../debugging/child.rs"]
#[allow(dead_code)]
mod child;
mod libraries;
mod model;
mod numpy;
mod products;
mod rig;
mod streams;
mod transforms;

/// A module for each device, with a test for each case.
macro_rules! suite {
    ($($module:ident: $($case:ident),*;)*) => {
        suite!(@on cpu Host [] $($($module $case)*)*);
        suite!(@on cuda Cuda [ignore = "needs an NVIDIA GPU, cuBLAS and cuFFT"] $($($module $case)*)*);
        suite!(@on hip Hip [ignore = "needs an AMD GPU, rocBLAS and rocFFT"] $($($module $case)*)*);
    };
    (@on $device:ident $backend:ident $ignore:tt $($module:ident $case:ident)*) => {
        mod $device {
            $(suite!(@case $backend $ignore $module $case);)*

            #[test]
            #[ignore = "needs the device, and NumPy: see .ci/vendors"]
            fn numpy_agrees() -> anygpu::Result<()> {
                crate::numpy::agrees(anygpu::Device::<anygpu::$backend>::open(0)?.stream())
            }
        }
    };
    (@case $backend:ident [$($ignore:meta)?] $module:ident $case:ident) => {
        #[test]
        $(#[$ignore])?
        fn $case() -> anygpu::Result<()> {
            let device = anygpu::Device::<anygpu::$backend>::open(0)?;
            crate::$module::$case(&device.new_stream()?)
        }
    };
}

suite! {
    products: products_match_the_model, zero_factors_drop_their_terms, singles_keep_all_their_bits,
        large_products_are_exact, bad_products_are_refused;
    transforms: transforms_match_the_model, ignored_parts_may_be_nan, large_transforms_are_right,
        halves_of_one_grid, bad_transforms_are_refused;
    streams: calls_are_ordered_among_streams, calls_work_in_a_batch, captures_are_refused,
        threads_share_a_device, devices_close_and_reset;
}
