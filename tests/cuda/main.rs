//! CUDA sources as people write them, on every kind of device.

/// A module for each device, with a test for each case. A case is a function of this module that is
/// generic over the back end, and takes the device. The CPU runs `quick` cases in every test run,
/// at one warp width; all else is ignored by default.
#[allow(unused_macros)]
macro_rules! on_every_device {
    (quick: [$($quick:ident),* $(,)?], slow: [$($slow:ident),* $(,)?] $(,)?) => {
        mod cpu {
            $(on_every_device!(@case $quick crate::rig::cpu(32));)*
            $(on_every_device!(@case $slow crate::rig::cpu(32), "slow");)*
        }
        on_every_device!(@all cpu64 crate::rig::cpu(64), "slow", $($quick)* $($slow)*);
        on_every_device!(@all cuda crate::rig::cuda(), "needs an NVIDIA GPU", $($quick)* $($slow)*);
        on_every_device!(@all hip crate::rig::hip(), "needs an AMD GPU", $($quick)* $($slow)*);
    };
    (@all $module:ident $device:expr, $why:literal, $($case:ident)*) => {
        mod $module {
            $(on_every_device!(@case $case $device, $why);)*
        }
    };
    (@case $case:ident $device:expr $(, $why:literal)?) => {
        #[test]
        $(#[ignore = $why])?
        fn $case() -> anygpu::Result<()> {
            super::$case(&$device?)
        }
    };
}

mod dialect;
mod files;
mod libraries;
mod numbers;
mod ptx;
mod resources;
mod rig;
