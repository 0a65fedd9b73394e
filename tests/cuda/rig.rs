//! The devices.
#![allow(dead_code)]

use anygpu::Result;
use anygpu::prelude::*;

pub fn cpu(warp_size: u32) -> Result<Device<Host>> {
    Device::new(Host::builder().warp_size(warp_size).open(0)?)
}

pub fn cuda() -> Result<Device<Cuda>> {
    Device::open(0)
}

pub fn hip() -> Result<Device<Hip>> {
    Device::open(0)
}
