//! Which processor a library is compiled for, and that its arithmetic does not depend on that.

use gpu_core::backend::{CompileOptions, CompileRequest};
use gpu_core::{ErrorKind, GpuBackend};

use crate::rig::{Rig, compile, compile_with, line, plain};

#[test]
#[cfg(target_arch = "x86_64")]
fn only_a_devices_kernels_use_this_processor_unasked() {
    let compiler = gpu_host::compiler();
    let uses_sse4 = |is_from_device, flag| {
        let text = compiler.prelude("host") + "#ifdef __SSE4_2__\n#error extended\n#endif";
        let options = CompileOptions::new().flag("host", flag);
        let mut request = CompileRequest::new(&text, "host", &options);
        request.target_is_from_device = is_from_device;
        compiler.compile(&request).is_err_and(|failure| failure.message().contains("extended"))
    };
    assert_eq!(uses_sse4(true, "-w"), is_x86_feature_detected!("sse4.2"));
    assert!(!uses_sse4(true, "-march=x86-64"));
    assert!(!uses_sse4(false, "-w"));
    assert!(uses_sse4(false, "-march=haswell"));
}

#[test]
#[cfg(target_arch = "x86_64")]
fn a_library_for_a_greater_processor_is_refused() {
    // No processor has both.
    let options = CompileOptions::new().flag("host", "-mtbm").flag("host", "-mavx512f");
    let compiled = compile_with(&plain(), "", [&[], &[]], &options).unwrap();
    // SAFETY: this back end's compiler wrote the binary.
    let loaded = unsafe { plain().open(0).unwrap().module_load(&compiled.binary, &options) };
    let refusal = loaded.unwrap_err();
    assert_eq!(refusal.kind(), ErrorKind::Unsupported);
    let lacking = if is_x86_feature_detected!("tbm") { "avx512f" } else { "tbm" };
    assert!(refusal.message().contains(lacking), "{refusal}");
}

#[test]
fn complex_products_are_not_fused() {
    let source = "__global__ void square(double* __restrict__ out, const double* in, size_t n) {
        for (size_t at = 0; at < n; at += 2) {
            out[at] = in[at] * in[n + at] - in[at + 1] * in[n + at + 1];
            out[at + 1] = in[at] * in[n + at + 1] + in[at + 1] * in[n + at];
        }
    }";
    let rig = Rig::new(&plain(), &compile(&plain(), source, &["square"], &[]).unwrap());
    let mut random = fastrand::Rng::with_seed(1);
    let input: Vec<f64> = (0..512).map(|_| random.f64()).collect();
    let (output, uploaded) = (rig.upload(&[0.0; 256]), rig.upload(&input));
    rig.run("square", line(1, 1), &[output.address(), uploaded.address(), 256]).unwrap();
    let pairs = input[..256].chunks(2).zip(input[256..].chunks(2));
    let expected = pairs.flat_map(|(a, b)| [a[0] * b[0] - a[1] * b[1], a[0] * b[1] + a[1] * b[0]]);
    assert_eq!(rig.download::<f64>(output, 256), expected.collect::<Vec<_>>());
}

/// Compares `expf` and `rsqrtf` in a vector loop with the C library, on one float in each `stride`.
fn compare_with_the_library(stride: usize) {
    const COUNT: usize = 1 << 16;
    let source = "__global__ void both(float* exps, float* roots, const float* x) {
        int at = blockIdx.x * blockDim.x + threadIdx.x;
        exps[at] = expf(x[at]);
        roots[at] = rsqrtf(x[at]);
    }";
    let rig = Rig::new(&plain(), &compile(&plain(), source, &["both"], &[]).unwrap());
    let arrays = [(); 3].map(|()| rig.upload(&vec![0f32; COUNT]));
    let special = [0.0, -0.0, 1.0, f32::INFINITY, f32::NEG_INFINITY, f32::MAX, 1e-45, -103.9, 88.7];
    let mut floats = special.into_iter().chain((0..=u32::MAX).step_by(stride).map(f32::from_bits));
    while let inputs @ [_, ..] = &Vec::from_iter(floats.by_ref().take(COUNT))[..] {
        // SAFETY: the array has room, and no kernel is running.
        unsafe { arrays[2].as_raw::<f32>().copy_from(inputs.as_ptr(), inputs.len()) };
        rig.run("both", line(256, 256), &arrays.map(|array| array.address())).unwrap();
        let [exps, roots] = [0, 1].map(|number| rig.download::<f32>(arrays[number], COUNT));
        let is_same = |a: f32, b: f32| a.to_bits() == b.to_bits() || (a.is_nan() && b.is_nan());
        for (at, &x) in inputs.iter().enumerate() {
            assert!(is_same(exps[at], x.exp()), "expf({x:e})");
            assert!(is_same(roots[at], (1.0 / f64::from(x).sqrt()) as f32), "rsqrtf({x:e})");
        }
    }
}

/// `FLOAT_STRIDE=1` tries every float.
#[test]
fn vector_math_has_the_librarys_bits() {
    compare_with_the_library(std::env::var("FLOAT_STRIDE").map_or(4099, |it| it.parse().unwrap()));
}
