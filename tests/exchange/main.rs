//! Data to and from `ndarray`, NumPy's files and DLPack. One suite runs on every kind of device.

mod arrays;
mod files;
mod numpy;
mod tensors;

use anygpu::prelude::*;
use anygpu::{Error, Result};

/// A module for each device, with a test for each case.
macro_rules! suite {
    ($($module:ident: $($case:ident),*;)*) => {
        suite!(@on cpu Host [] $($($module $case)*)*);
        suite!(@on cuda Cuda [ignore = "needs an NVIDIA GPU"] $($($module $case)*)*);
        suite!(@on hip Hip [ignore = "needs an AMD GPU"] $($($module $case)*)*);
    };
    (@on $device:ident $backend:ident $ignore:tt $($module:ident $case:ident)*) => {
        mod $device {
            $(suite!(@case $backend $ignore $module $case);)*
        }
    };
    (@case $backend:ident [$($ignore:meta)?] $module:ident $case:ident) => {
        #[test]
        $(#[$ignore])?
        fn $case() -> anyhow::Result<()> {
            crate::$module::$case(&anygpu::Device::<anygpu::$backend>::open(0)?.new_stream()?)
        }
    };
}

suite! {
    arrays: any_layout_goes_up, any_part_comes_down;
    files: files_come_back;
    tensors: tensors_come_back, tensors_are_ordered, foreign_tensors_are_checked;
}

/// A device of its own, whose memory no other test uses.
fn own_host() -> Result<Device<Host>> {
    Device::new(Host::builder().strict(false).open(0)?)
}

/// Asserts that a call on this line failed, with `cause` in its message.
#[track_caller]
fn fails<T>(result: Result<T>, kind: ErrorKind, cause: &str) -> Error {
    let (error, here) = (result.map(drop).unwrap_err(), std::panic::Location::caller());
    assert_eq!(error.kind(), kind, "{error}");
    assert!(error.message().contains(cause), "{error}");
    assert_eq!((error.location().file(), error.location().line()), (here.file(), here.line()));
    error
}
