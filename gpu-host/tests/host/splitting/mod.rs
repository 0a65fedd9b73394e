//! A kernel gives the same result split into loops as on fibers, and is split only if it does.

mod random;

use gpu_core::backend::CompileOptions;

use crate::rig::{Rig, Shape, compile, compile_with, kernels_in, line, plain};

/// Whole and broken warps, one to three axes, and a grid wider than the blocks that are joined.
const SHAPES: [([u32; 3], [u32; 3]); 4] = [
    ([3, 2, 1], [128, 1, 1]),
    ([70, 1, 1], [7, 5, 2]),
    ([2, 1, 1], [1024, 1, 1]),
    ([5, 3, 1], [1, 1, 1]),
];

/// Runs each kernel both ways, and gives the schedules of those that could be split.
fn compare(source: &str, warp_size: u32) -> Vec<String> {
    let (builder, names) = (plain().warp_size(warp_size), kernels_in(source));
    let common = include_str!("../../../../gpu-source/include/prelude/common.h");
    let text = format!("#line 1 \"<anygpu/common.h>\"\n{common}#line 1 \"test.cu\"\n{source}");
    let [split, unsplit] = ["-UANYGPU_NO_SPLIT", "-DANYGPU_NO_SPLIT"].map(|flag| {
        let options = CompileOptions::new().flag("host", flag);
        let compiled = compile_with(&builder, &text, [&names, &[]], &options);
        compiled.unwrap_or_else(|log| panic!("{log}"))
    });
    let rigs = [&split, &unsplit].map(|compiled| Rig::new(&builder, compiled));
    for (name, (grid, block)) in names.iter().flat_map(|name| SHAPES.map(|shape| (name, shape))) {
        let threads = grid.iter().chain(&block).product::<u32>() as usize;
        let [ours, theirs] = rigs.each_ref().map(|rig| {
            let out = rig.upload(&Vec::from_iter(0..threads as u32));
            let shape = Shape { grid, block, shared_bytes: 4096 };
            rig.run(name, shape, &[out.address(), 13]).unwrap();
            rig.download::<u32>(out, threads)
        });
        let text = source.split("__global__ void ").find(|it| it.starts_with(&format!("{name}(")));
        assert!(ours == theirs, "{block:?} in warps of {warp_size}: {}", text.unwrap());
    }
    let schedule = |binary, name| gpu_host::schedule(binary, name).unwrap();
    assert!(names.iter().all(|name| schedule(&unsplit.binary, name).contains("ANYGPU_NO_SPLIT")));
    names.iter().map(|name| schedule(&split.binary, name)).collect()
}

/// The comment before each kernel has the start of its schedule.
fn check_examples(warp_size: u32) {
    let source = include_str!("../kernels/splitting.cu");
    let expected = Vec::from_iter(source.lines().filter_map(|line| line.strip_prefix("//> ")));
    let schedules = compare(source, warp_size);
    assert_eq!(schedules.len(), expected.len());
    for ((name, schedule), expected) in kernels_in(source).iter().zip(schedules).zip(expected) {
        assert!(schedule.starts_with(expected), "{name} is `{schedule}`");
    }
}

#[test]
fn each_example_goes_its_way_and_gives_the_same() {
    check_examples(32);
}

#[test]
#[ignore = "slow"]
fn the_examples_do_so_in_wide_warps_too() {
    check_examples(64);
}

/// `SPLIT_SEED` and `SPLIT_COUNT` choose other kernels.
#[test]
#[ignore = "slow"]
fn random_kernels_give_the_same() {
    const BATCH: u64 = 20;
    let setting = |name, usual| std::env::var(name).map_or(usual, |text| text.parse().unwrap());
    let (first, count) = (setting("SPLIT_SEED", 0), setting("SPLIT_COUNT", 2 * BATCH));
    let mut schedules = Vec::new();
    for (start, warp_size) in
        (first..first + count).step_by(BATCH as usize).zip([32, 64].iter().cycle())
    {
        let kernels: String = (start..start + BATCH).map(random::kernel).collect();
        schedules.extend(compare(&format!("{}{kernels}", random::HELPERS), *warp_size));
    }
    let split = schedules.iter().filter(|schedule| *schedule == "split").count();
    println!("{split} of {} kernels were split", schedules.len());
    assert!(2 * split > schedules.len(), "{schedules:#?}");
    assert!(!schedules.iter().any(|schedule| schedule.contains("does not compile")));
}

#[test]
#[ignore = "slow"]
fn places_are_as_written_in_a_grid_of_more_than_2_to_the_31_threads() {
    let source = "template <class T> __device__ void mark(int* out, T place) {
        if (unsigned(place) - 2147483646 < 4) out[place & 3] = place < 0 ? -1 : 1;
    }
    __global__ void signed_(int* out) { int at = blockIdx.x * blockDim.x + threadIdx.x; mark(out, at); }
    __global__ void unsigned_(int* out) { mark(out, blockIdx.x * blockDim.x + threadIdx.x); }";
    let compiled = compile(&plain(), source, &["signed_", "unsigned_"], &[]).unwrap();
    let rig = Rig::new(&plain(), &compiled);
    for (name, expected) in [("signed_", [-1, -1, 1, 1]), ("unsigned_", [1; 4])] {
        assert_eq!(gpu_host::schedule(&compiled.binary, name).unwrap(), "split");
        let out = rig.upload(&[0i32; 4]);
        rig.run(name, line(2_147_490, 1000), &[out.address()]).unwrap();
        assert_eq!(rig.download::<i32>(out, 4), expected);
    }
}

#[test]
fn a_fault_in_joined_blocks_names_its_own_block_and_thread() {
    let source = "__global__ void stop() {
        int place = blockIdx.x * blockDim.x + threadIdx.x;
        if (place == 77) __trap();
    }";
    let rig = Rig::new(&plain(), &compile(&plain(), source, &["stop"], &[]).unwrap());
    let fault = rig.run("stop", line(5000, 10), &[]).unwrap_err();
    assert_eq!(fault.detail().unwrap().thread, Some(([7, 0, 0], [7, 0, 0])));
}

#[test]
fn a_kernel_that_polls_a_volatile_parameter_may_wait() {
    let source = "__global__ void chain(volatile int* flags) {
        while (blockIdx.x > 0 && flags[blockIdx.x - 1] == 0) {}
        flags[blockIdx.x] = 1;
    }";
    let compiled = compile(&plain(), source, &["chain"], &[]).unwrap();
    let schedule = gpu_host::schedule(&compiled.binary, "chain").unwrap();
    assert!(schedule.starts_with("fibers"), "{schedule}");
}
