//! Whole `.cu` files, with their host code and its headers.

use std::path::Path;

use anygpu::prelude::*;
use anygpu::{ErrorKind, Result, Source};

const PROJECT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/cuda/files/project");

on_every_device! {
    quick: [a_whole_program_runs_its_kernels],
    slow: [
        a_template_takes_a_type_that_only_the_host_names,
        a_missing_header_matters_only_if_a_kernel_needs_it,
        a_kernel_that_calls_host_code_does_not_get_another_overload,
        a_file_may_be_saved_in_any_way,
    ],
}

fn options() -> CompileOptions {
    CompileOptions::new().include_folder("include").define("ORDER", 4)
}

/// What a kernel makes of five ones.
fn results<B: GpuBackend>(
    device: &Device<B>,
    kernel: &Kernel<B>,
    threads: u32,
) -> Result<Vec<f32>> {
    let stream = device.stream();
    let mut out = stream.upload(&[1.0f32; 5])?;
    // SAFETY: each of these kernels touches at most five numbers.
    unsafe { kernel.launch(stream, Launch::new(1, threads), (&mut out,))? };
    stream.download(&out)
}

fn a_whole_program_runs_its_kernels<B: GpuBackend>(device: &Device<B>) -> Result<()> {
    let options = options().as_cuda(true);
    let module = Module::compile_file(device, Some(Path::new(PROJECT)), "solver.cu", &options)?;
    assert_eq!(results(device, &module.kernel("step")?, 1)?, [6.5, 4.0, 3.0, 4.0, 23.0]);
    assert_eq!(module.log(), "");
    module.symbol::<f32>("offset").map(drop)
}

fn a_template_takes_a_type_that_only_the_host_names<B: GpuBackend>(
    device: &Device<B>,
) -> Result<()> {
    let module = Module::compile_file(device, Some(Path::new(PROJECT)), "solver.cu", &options())?;
    assert_eq!(results(device, &module.kernel("apply<Halve>")?, 5)?, [0.5; 5]);
    Ok(())
}

fn a_missing_header_matters_only_if_a_kernel_needs_it<B: GpuBackend>(
    device: &Device<B>,
) -> Result<()> {
    let source = |value: &str| {
        let text = format!(
            "#include \"absent.h\"\nint main() {{\n    return absent();\n}}\n\
             __global__ void k(float* out) {{ *out = {value}; }}"
        );
        Source::named("whole.cu", 1, text)
    };
    let module = Module::compile(device, source("7"))?;
    assert!(module.log().contains("cannot find absent.h"), "{}", module.log());

    let error = Module::compile(device, source("absent()")).unwrap_err();
    let message = error.to_string();
    assert_eq!(error.kind(), ErrorKind::Compile);
    assert!(message.contains("were left out: absent.h"), "{message}");
    assert!(message.contains("whole.cu:5") || message.contains("whole.cu(5)"), "{message}");
    Ok(())
}

fn a_kernel_that_calls_host_code_does_not_get_another_overload<B: GpuBackend>(
    device: &Device<B>,
) -> Result<()> {
    let source = "#include <mpi.h>
        __device__ float pick(double) { return 1; }
        float pick(float) { return MPI_Wtime(); }
        __global__ void k(float* out) { *out = pick(1.0f); }";
    let outcome = Module::compile_with(device, source, &CompileOptions::new().as_cuda(true));
    match outcome {
        Err(error) => assert!(error.to_string().contains("pick"), "{error}"),
        // Clang never offers a kernel the host's overload, with or without its body.
        Ok(_) => assert!(device.info().architecture.starts_with("gfx")),
    }
    Ok(())
}

fn a_file_may_be_saved_in_any_way<B: GpuBackend>(device: &Device<B>) -> Result<()> {
    let folder = tempfile::tempdir().unwrap();
    let header = b"\xef\xbb\xbf#pragma once\r\n// Gr\xf6\xdfe\r\n#define SIZE \\\r\n    7\r\n";
    let main = b"\xef\xbb\xbf#include \"size.h\"\r\n__global__ void k(float* out);\r\n\
        int main() { /* caf\xe9 */\r\n    k<<<1, 1>>>(0); // \xe0 faire\r\n}\r\n\
        __global__ void k(float* out) { out[0] = SIZE; out[1] = __LINE__; }";
    std::fs::write(folder.path().join("size.h"), header).unwrap();
    std::fs::write(folder.path().join("main.cu"), main).unwrap();
    let module =
        Module::compile_file(device, Some(folder.path()), "main.cu", &CompileOptions::new())?;
    assert_eq!(results(device, &module.kernel("k")?, 1)?[..2], [7.0, 6.0]);
    Ok(())
}

#[test]
#[ignore = "needs NVRTC and hipRTC"]
fn a_whole_program_compiles_for_both_vendors() {
    let project = Path::new(PROJECT);
    let source =
        Source::from_file_with(project.join("solver.cu"), &[project.join("include")]).unwrap();
    for target in ["sm_90", "gfx942"] {
        for as_cuda in [false, true] {
            let checked = anygpu::check_with(&source, target, &options().as_cuda(as_cuda), &[]);
            assert_eq!(checked.unwrap().kernels().len(), 1, "{target}");
        }
    }
}
