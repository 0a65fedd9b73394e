//! `as_cuda`, and the warning for a source that needs it.

use std::path::Path;

use anygpu::prelude::*;
use anygpu::{CompileOptions, Result, Source};

use crate::rig;

on_every_device! {
    quick: [a_source_gets_cudas_world],
    slow: [],
}

const FOLDER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/cuda/dialect");

/// With 64 lanes, and without `as_cuda`, both warps get the first one's number.
const BROADCAST: &str = "__global__ void leaders(int* out) {
    out[threadIdx.x / 32] = __shfl_sync(0xffffffff, int(threadIdx.x), 0);
}";

fn passes<B: GpuBackend>(
    device: &Device<B>,
    file: &str,
    options: &CompileOptions,
    kernels: &[&str],
) -> Result<()> {
    let module = Module::compile_file(device, Some(Path::new(FOLDER)), file, options)?;
    assert!(!module.log().contains("as_cuda"), "{}", module.log());
    let stream = device.stream();
    for name in kernels {
        let mut failed = stream.zeros::<i32>(1)?;
        // SAFETY: the kernel writes one item.
        unsafe { module.kernel(name)?.launch(stream, Launch::new(1, 128), (&mut failed,))? };
        assert_eq!(stream.download(&failed)?, [0], "`{name}` failed at that line of {file}");
    }
    Ok(())
}

fn a_source_gets_cudas_world<B: GpuBackend>(device: &Device<B>) -> Result<()> {
    let options = CompileOptions::new().as_cuda(true);
    passes(device, "world.cu", &options, &["shuffles", "votes", "types"])
}

#[test]
fn each_half_of_an_amd_wave_is_a_warp() -> Result<()> {
    passes(&rig::cpu(64)?, "wave.cu", &CompileOptions::new(), &["halves"])
}

#[test]
fn a_bundle_serves_only_its_own_dialect_and_the_other_is_warned_of() -> Result<()> {
    let device = rig::cpu(64)?;
    let stream = device.stream();
    let as_cuda = CompileOptions::new().as_cuda(true);
    let checked = anygpu::check_with(BROADCAST, "host-w64", &as_cuda, &[])?;
    assert_eq!((checked.warnings(), checked.warning_of_32_lanes()), ("", None));
    let bundle = anygpu::Checked::bundle([&checked]);

    for (is_on, expected) in [(true, [0, 32]), (false, [0, 0])] {
        let options = as_cuda.clone().as_cuda(is_on);
        // SAFETY: the bundle was just made from this source.
        let module = unsafe { Module::compile_bundled(&device, BROADCAST, &options, &bundle)? };
        let mut out = stream.zeros::<i32>(2)?;
        // SAFETY: the kernel writes one item for every 32 threads.
        unsafe { module.kernel("leaders")?.launch(stream, Launch::new(1, 64), (&mut out,))? };
        assert_eq!(stream.download(&out)?, expected);
        let log = module.log();
        assert_eq!(log.starts_with("<source>:2: warning: ") && log.contains("`as_cuda`"), !is_on);
    }
    Ok(())
}

#[test]
#[ignore = "needs NVRTC and hipRTC"]
fn cudas_world_compiles_for_both_vendors_and_both_waves() -> Result<()> {
    let source = Source::from_file(Path::new(FOLDER).join("world.cu")).unwrap();
    let options = CompileOptions::new().as_cuda(true);
    for target in ["sm_90", "gfx942", "gfx1100"] {
        assert_eq!(anygpu::check_with(&source, target, &options, &[])?.kernels().len(), 3);
    }
    let older = options.define("__CUDA_ARCH__", 610);
    let checked =
        anygpu::check_with("static_assert(__CUDA_ARCH__ == 610);", "gfx942", &older, &[])?;
    assert_eq!(checked.warnings(), "");
    Ok(())
}
