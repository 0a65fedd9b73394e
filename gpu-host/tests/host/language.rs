//! What the CPU adds to the kernel language, in warps of both widths.

use gpu_core::Source;
use gpu_core::backend::CompileOptions;
use gpu_core::compile::Program;
use gpu_host::HostBuilder;

use crate::rig::{Rig, Shape, compile, kernels_in, line, plain};

fn all_pass(builder: &HostBuilder, source: &str) {
    let kernels = kernels_in(source);
    let compiled = compile(builder, source, &kernels, &[]).unwrap_or_else(|log| panic!("{log}"));
    assert!(compiled.log.is_empty(), "{}", compiled.log);
    let rig = Rig::new(builder, &compiled);
    for name in kernels {
        for (grid, block) in [([24, 1, 1], [128, 1, 1]), ([2, 3, 2], [8, 4, 4])] {
            rig.passes(name, Shape { grid, block, shared_bytes: 512 });
        }
    }
}

const LOCKSTEP: &str = include_str!("kernels/lockstep.cu");

/// The language of every target, and what only the CPU promises.
fn language() -> String {
    let common = Source::from_file("../gpu-conformance/kernels/language/all.cu").unwrap();
    [common.text(), "#line 1\n", include_str!("kernels/cpu_only.cu")].concat()
}

#[test]
fn in_warps_of_32() {
    all_pass(&plain(), &language());
}

#[test]
fn in_warps_of_64() {
    all_pass(&plain().warp_size(64), &language());
}

#[test]
fn warp_synchronous_code_runs_in_lockstep() {
    all_pass(&plain(), &[LOCKSTEP, &language()].concat());
    all_pass(&plain().warp_size(64), LOCKSTEP);
}

#[test]
fn volatile_shared_memory_outside_lockstep_is_a_fault() {
    let source = "__global__ void repoint(volatile int* flag) {
        __shared__ int tile[32];
        flag = tile;
        flag[RANK] = 1;
    }";
    let rig = Rig::new(&plain(), &compile(&plain(), source, &["repoint"], &[]).unwrap());
    let fault = rig.run("repoint", line(1, 32), &[0]).unwrap_err();
    assert!(fault.message().contains("parameter points to shared memory"), "{fault}");
}

#[test]
fn only_the_users_volatile_slows_a_module() {
    let is_watched = |qualifier: &str| {
        let source = format!(
            "namespace gpu {{ __global__ void __launch_bounds__(32) keep(Span<int> out) {{
                __shared__ {qualifier} int tile[32];
                tile[threadIdx.x] = 1;
                out[threadIdx.x] = tile[0];
            }} }}"
        );
        let options = CompileOptions::new().bounds_checks(true);
        let program = Program::new(source.into(), options, None).unwrap().with_cache(None);
        let image = program.build(&*gpu_host::compiler(), "host-w32", false, None).unwrap();
        assert!(image.kernels[0].instrumented);
        let hook = b"__tsan_volatile_write4";
        image.binary.windows(hook.len()).any(|bytes| bytes == hook)
    };
    assert!(is_watched("volatile"));
    assert!(!is_watched(""));
}

#[test]
fn strict_mode_raises_no_false_alarm() {
    all_pass(&plain().pedantic(), &language());
    all_pass(&plain().pedantic(), LOCKSTEP);
}
