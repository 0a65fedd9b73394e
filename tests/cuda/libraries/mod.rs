//! The libraries that kernels call: `cuda::std`, barriers and copies, CUB, cuRAND and `mma.h`.
//!
//! Each `.cu` file here has kernels that check themselves against sequential models. They compile
//! with NVIDIA's own headers too, and must then pass as well, and record the same values.

mod against_cuda;

use std::path::Path;

use anygpu::prelude::*;
use anygpu::{CompileOptions, Result, Source};

use crate::rig;

on_every_device! {
    quick: [the_standard_library, waits_and_copies],
    slow: [cub, random_numbers, matrices, hips_spellings],
}

const FOLDER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/cuda/libraries");
/// As in `check.h`.
const THREADS: usize = 128;
const RECORDS_PER_THREAD: usize = 512;
const SCRATCH_WORDS: usize = 8192;

const CUDA_FILES: [&str; 6] =
    ["standard.cu", "random.cu", "cub_scans.cu", "cub_tiles.cu", "waits.cu", "matrices.cu"];
const HIP_FILE: &str = "hip.cu";

/// What each kernel of a file recorded.
type Records = Vec<(String, Vec<u64>)>;

fn kernels_in(file: &str) -> Vec<String> {
    let text = std::fs::read_to_string(Path::new(FOLDER).join(file)).unwrap();
    let heads = text.split("__global__ void ").skip(1);
    heads.map(|head| head.split('(').next().unwrap().to_owned()).collect()
}

/// Runs all the kernels of a file, which must pass their own checks.
fn run<B: GpuBackend>(device: &Device<B>, file: &str, options: &CompileOptions) -> Result<Records> {
    let module = Module::compile_file(device, Some(Path::new(FOLDER)), file, options)?;
    let stream = device.stream();
    let mut records = Records::new();
    for name in kernels_in(file) {
        let mut words = stream.zeros::<u64>(2 + THREADS * RECORDS_PER_THREAD)?;
        let mut scratch = stream.zeros::<u32>(SCRATCH_WORDS)?;
        let (kernel, launch) = (module.kernel(&name)?, Launch::new(1, THREADS as u32));
        // SAFETY: each kernel stays within the sizes that `check.h` gives.
        unsafe { kernel.launch(stream, launch, (&mut words, &mut scratch))? };
        let words = stream.download(&words)?;
        assert_eq!(words[0], 0, "`{name}` failed at that line of {file}");
        assert_eq!(words[1], 1, "`{name}` of {file} checked nothing");
        records.push((name, words[2..].to_vec()));
    }
    assert!(!records.is_empty());
    Ok(records)
}

fn passes<B: GpuBackend>(device: &Device<B>, file: &str) -> Result<()> {
    run(device, file, &CompileOptions::new()).map(drop)
}

fn the_standard_library<B: GpuBackend>(device: &Device<B>) -> Result<()> {
    passes(device, "standard.cu")
}

fn random_numbers<B: GpuBackend>(device: &Device<B>) -> Result<()> {
    passes(device, "random.cu")
}

fn cub<B: GpuBackend>(device: &Device<B>) -> Result<()> {
    passes(device, "cub_scans.cu")?;
    passes(device, "cub_tiles.cu")
}

fn waits_and_copies<B: GpuBackend>(device: &Device<B>) -> Result<()> {
    passes(device, "waits.cu")
}

fn matrices<B: GpuBackend>(device: &Device<B>) -> Result<()> {
    passes(device, "matrices.cu")
}

fn hips_spellings<B: GpuBackend>(device: &Device<B>) -> Result<()> {
    passes(device, HIP_FILE)
}

#[test]
#[ignore = "slow"]
fn splitting_kernels_changes_no_result() -> Result<()> {
    let (device, file) = (rig::cpu(32)?, "split.cu");
    let whole = CompileOptions::new().define("ANYGPU_NO_SPLIT", 1);
    assert!(run(&device, file, &CompileOptions::new())? == run(&device, file, &whole)?);
    Ok(())
}

#[test]
#[ignore = "slow"]
fn strict_mode_finds_no_race_at_barriers_and_pipelines() -> Result<()> {
    passes(&Device::new(Host::builder().pedantic().open(0)?)?, "waits.cu")
}

fn every_file_compiles(target: &str) -> Result<()> {
    for file in CUDA_FILES.into_iter().chain([HIP_FILE]) {
        let source = Source::from_file(Path::new(FOLDER).join(file)).unwrap();
        let options = CompileOptions::new().as_cuda(file != HIP_FILE);
        assert_eq!(anygpu::check_with(source, target, &options, &[])?.warnings(), "", "{file}");
    }
    Ok(())
}

#[test]
#[ignore = "needs NVRTC: see .ci/vendors"]
fn every_library_compiles_for_nvidia() -> Result<()> {
    every_file_compiles("sm_90")
}

#[test]
#[ignore = "needs hipRTC: see .ci/vendors"]
fn every_library_compiles_for_amd() -> Result<()> {
    every_file_compiles("gfx942")
}
