//! The kernels under strict mode's checks, and under the vendors' compilers with no GPU.

use anygpu::Result;
use anygpu::algo::tuning::Tuning;
use anygpu::prelude::*;

use crate::rig::{Rig, SMALL_TILES};

/// Strict mode faults on a missing barrier, and on any access outside a buffer.
#[test]
fn the_kernels_pass_strict_mode() -> Result<()> {
    let device = Device::new(Host::builder().strict(true).open(0)?)?;
    crate::streams::graphs_replay(&Rig::new(&device, SMALL_TILES)?)
}

#[test]
fn the_tiles_of_a_gpu_are_right_on_the_cpu() -> Result<()> {
    crate::streams::graphs_replay(&Rig::new(&crate::rig::host(32), Tuning::NVIDIA)?)
}

fn compile_every_kernel(targets: &[&str]) -> Result<()> {
    let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/gpu-algo/src/kernels");
    let paths = std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    for path in paths.filter(|path| path.extension().is_some_and(|extension| extension == "cu")) {
        for target in targets {
            let checked = anygpu::check(anygpu::Source::from_file(&path).unwrap(), target)?;
            assert_eq!(
                (checked.kernels().len(), checked.warnings()),
                (1, ""),
                "{path:?} for {target}"
            );
        }
    }
    Ok(())
}

#[test]
#[ignore = "needs NVRTC"]
fn nvrtc_compiles_every_kernel() -> Result<()> {
    compile_every_kernel(&["sm_75", "sm_90"])
}

#[test]
#[ignore = "needs hipRTC"]
fn hiprtc_compiles_every_kernel() -> Result<()> {
    compile_every_kernel(&["gfx942", "gfx1100"])
}
