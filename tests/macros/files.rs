//! Where source comes from, and the lines that diagnostics give.

use anygpu::{CompileOptions, ErrorKind, Launch, Result};

use crate::device;

anygpu::kernels!(mod scaled, file = "tests/macros/kernels/scaled.cu", types = { REAL = f64 });

#[test]
fn a_file_brings_its_includes_and_takes_a_type_from_a_define() -> Result<()> {
    let device = device();
    let stream = device.stream();
    let options = CompileOptions::new().define("REAL", "double");
    let scaled = scaled::load_with(&device, &options)?;
    let mut values = stream.upload(&[1.0, 2.0])?;
    // SAFETY: the kernel stays within its span.
    unsafe { scaled.triple(stream, Launch::over(2), &mut values)? };
    assert_eq!(stream.download(&values)?, [3.0, 6.0]);
    Ok(())
}

#[test]
fn an_error_in_an_include_names_that_file() {
    let error = scaled::load(&device()).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Compile);
    assert!(error.to_string().contains("tests/macros/kernels/detail/factor.h:4"), "{error}");
}

#[test]
fn an_error_in_inline_source_names_the_rust_file_and_line() {
    let first = line!();
    anygpu::kernels!(mod broken, source = r#"
        __global__ void broken(int* out) {
            *out = undeclared;
        }"#);
    let (error, line) = (broken::load(&device()).unwrap_err(), line!());
    assert!(error.to_string().contains(&format!("{}:{}", file!(), first + 3)), "{error}");
    assert_eq!((error.location().file(), error.location().line()), (file!(), line));
}

#[test]
fn escapes_in_a_plain_string_do_not_move_its_lines() {
    let first = line!();
    anygpu::kernels!(mod escaped, source = "\
        __global__ void a() {}\n__global__ void b() {}
        __global__ void c() {}");
    let kernels = gpu_source::scan(escaped::source().text()).kernels;
    let lines: Vec<u32> = kernels.iter().map(|kernel| kernel.location.line - first).collect();
    assert_eq!(lines, [2, 2, 3]);
}

#[test]
fn what_is_no_bundle_falls_back_to_the_source() -> Result<()> {
    anygpu::kernels!(mod bundled, bundle = "tests/macros/kernels/scaled.cu", source = r#"
        #define REAL int
        #include "tests/macros/kernels/detail/factor.h"
        __device__ int three = 3;"#);
    let device = device();
    // SAFETY: the file is no bundle, so no binary is taken from it.
    let bundled = unsafe { bundled::load_bundled(&device)? };
    assert_eq!(device.stream().read_symbol(&bundled.three()?)?, 3);
    Ok(())
}
