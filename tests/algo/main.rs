//! The primitives against `std`, on seeded data. One suite runs on every kind of device.

mod data;
mod reduce;
mod rig;

/// A module for each device, with a test for each case.
macro_rules! suite {
    ($($module:ident: $($case:ident),*;)*) => {
        suite!(@on cpu [] $($($module $case)*)*);
        suite!(@on warp32 [] $($($module $case)*)*);
        suite!(@on warp64 [] $($($module $case)*)*);
        suite!(@on cuda [ignore = "needs an NVIDIA GPU"] $($($module $case)*)*);
        suite!(@on hip [ignore = "needs an AMD GPU"] $($($module $case)*)*);
    };
    (@on $device:ident $ignore:tt $($module:ident $case:ident)*) => {
        mod $device {
            $(suite!(@case $device $ignore $module $case);)*
        }
    };
    (@case $device:ident [$($ignore:meta)?] $module:ident $case:ident) => {
        #[test]
        $(#[$ignore])?
        fn $case() -> anygpu::Result<()> {
            crate::$module::$case(&crate::rig::$device()?)
        }
    };
}

suite! {
    reduce: sums_and_dots, extremes_and_their_places, float_sums_repeat_their_bits,
        reductions_with_code;
}
