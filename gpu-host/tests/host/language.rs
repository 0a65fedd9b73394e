//! CUDA's device language, in warps of both widths.

use gpu_host::HostBuilder;

use crate::rig::{Rig, Shape, compile, kernels_in, plain};

fn all_pass(builder: &HostBuilder, source: &str) {
    let kernels = kernels_in(source);
    let compiled = compile(builder, source, &kernels, &[]).unwrap_or_else(|log| panic!("{log}"));
    assert_eq!(compiled.log, "");
    let rig = Rig::new(builder, &compiled);
    for name in kernels {
        for (grid, block) in [([24, 1, 1], [128, 1, 1]), ([2, 3, 2], [8, 4, 4])] {
            rig.passes(name, Shape { grid, block, shared_bytes: 512 });
        }
    }
}

#[test]
fn in_warps_of_32() {
    all_pass(&plain(), include_str!("kernels/language.cu"));
}

#[test]
fn in_warps_of_64() {
    all_pass(&plain().warp_size(64), include_str!("kernels/language.cu"));
}
