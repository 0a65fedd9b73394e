//! The library that nvcc makes of `peers/math.cu`.

use anygpu::DevicePtr;
use libloading::Library;

use crate::support::{self, Result};

/// Each function returns 0 or a library's status.
pub struct Peer {
    pub product: unsafe extern "C" fn(i32, *const DevicePtr, i32, i32, i32) -> i32,
    pub make_plan: unsafe extern "C" fn(i32, i32, *const i32, i32) -> i32,
    pub transform: unsafe extern "C" fn(i32, DevicePtr, DevicePtr, i32) -> i32,
    pub scale: unsafe extern "C" fn(i32, DevicePtr, i64, f64) -> i32,
    pub finish: extern "C" fn() -> i32,
    _library: Library,
}

impl Peer {
    pub fn load() -> Result<Self> {
        let library =
            support::cuda_library("MATH_PEER", "math.cu", include_str!("../peers/math.cu"))?;
        // SAFETY: the fields have the functions' types, and the library lives as long as they do.
        unsafe {
            Ok(Self {
                product: *library.get("product")?,
                make_plan: *library.get("make_plan")?,
                transform: *library.get("transform")?,
                scale: *library.get("scale")?,
                finish: *library.get("finish")?,
                _library: library,
            })
        }
    }
}

pub fn check(status: i32) -> Result {
    if status == 0 { Ok(()) } else { Err(format!("the peer failed with status {status}").into()) }
}
