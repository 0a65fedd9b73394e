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

/// Changes to `settings.h` that take each kernel down its other branches.
const OTHER_SETTINGS: [(&str, &str); 11] = [
    ("Item = unsigned", "Item = double"),
    ("Passed = unsigned", "Passed = void"),
    ("Operator = Sum", "Operator = Extreme<true>"),
    ("Key = unsigned", "Key = unsigned __int128"),
    ("Count = unsigned", "Count = unsigned long long"),
    ("terms = Terms::items", "terms = Terms::placed"),
    ("prefetch_bytes = 0", "prefetch_bytes = 1 << 20"),
    ("has_flags = true", "has_flags = false"),
    ("is_staged = true", "is_staged = false"),
    ("is_gather = true", "is_gather = false"),
    ("is_by_value = true", "is_by_value = false"),
];

/// Compiles each kernel as it stands for the first target, and with other settings for the second.
fn compile_every_kernel([first, second]: [&str; 2]) -> Result<()> {
    let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/gpu-algo/src/kernels");
    let paths = std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    for path in paths.filter(|path| path.extension().is_some_and(|extension| extension == "cu")) {
        let plain = anygpu::Source::from_file(&path).unwrap().text().to_owned();
        let other =
            OTHER_SETTINGS.iter().fold(plain.clone(), |text, (old, new)| text.replace(old, new));
        for (text, target) in [(plain, first), (other, second)] {
            let checked = anygpu::check(text, target)?;
            assert_eq!(checked.kernels().len(), 1, "{path:?} for {target}");
            assert!(checked.warnings().is_empty(), "{target}: {}", checked.warnings());
        }
    }
    Ok(())
}

#[test]
#[ignore = "needs NVRTC"]
fn nvrtc_compiles_every_kernel() -> Result<()> {
    compile_every_kernel(["sm_75", "sm_90"])
}

#[test]
#[ignore = "needs hipRTC"]
fn hiprtc_compiles_every_kernel() -> Result<()> {
    compile_every_kernel(["gfx1100", "gfx942"])
}
