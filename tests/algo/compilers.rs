//! The kernels under strict mode's checks, and under the vendors' compilers with no GPU.

use std::path::PathBuf;

use anygpu::algo::{self, tuning::Tuning};
use anygpu::prelude::*;
use anygpu::{Result, Source};

use crate::data::Ordered;
use crate::rig::{Rig, SMALL_TILES};

const KERNELS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/gpu-algo/src/kernels");
const CHAIN: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/gpu-loops/src/kernels/chain");

/// The name and the text of each kernel and header, with those that `gpu-loops` shares.
fn files() -> Vec<(PathBuf, String)> {
    let entries =
        [KERNELS, CHAIN].into_iter().flat_map(|folder| std::fs::read_dir(folder).unwrap());
    let read = |entry: std::fs::DirEntry| {
        (entry.file_name().into(), std::fs::read_to_string(entry.path()).unwrap())
    };
    entries.map(|entry| read(entry.unwrap())).collect()
}

fn source(name: impl Into<PathBuf>) -> Source {
    let files = files();
    let files: Vec<_> = files.iter().map(|(name, text)| (name.clone(), text.as_str())).collect();
    Source::from_embedded(&files, &name.into()).unwrap()
}

/// Strict mode faults on a missing barrier, and on any access outside a buffer.
#[test]
#[ignore = "takes 8 seconds"]
fn the_kernels_pass_strict_mode() -> Result<()> {
    let device = Device::new(Host::builder().pedantic().open(0)?)?;
    let rig = &Rig::new(&device, SMALL_TILES)?;
    crate::streams::graphs_replay(rig)?;
    crate::streams::cells_are_binned_in_batches_and_graphs(rig)
}

/// Each array is a whole buffer, so strict mode sees a read of even one byte past either end.
#[test]
#[ignore = "takes 5 seconds"]
fn no_kernel_leaves_its_arrays_at_the_edge_of_a_tile() -> Result<()> {
    let device = Device::new(Host::builder().warp_size(64).pedantic().open(0)?)?;
    let stream = &Rig::new(&device, SMALL_TILES)?.stream;
    for len in [2, 63, 511, 513, 1025] {
        let mut keys = stream.upload(&f32::awkward(len))?;
        let (mut order, mut sums) = (stream.zeros::<u32>(len)?, stream.zeros(len)?);
        algo::iota(stream, &mut order, 0)?;
        algo::sort_by_key(stream, &mut keys, &mut order)?;
        assert!(stream.download(&keys)?.is_sorted_by(|a, b| a.total_cmp(b).is_le()));

        let total = (len * (len - 1) / 2) as u32;
        assert_eq!(algo::sum(stream, &order)?, total);
        algo::inclusive_sum(stream, &mut sums, &order)?;
        assert_eq!(stream.download(&sums)?.pop(), Some(total));
        assert_eq!(algo::partition(stream, &mut sums, &order, &order)?, len - 1);

        let past_the_end = stream.upload(&[0, len as u32 + 1, u32::MAX])?;
        let refusal = algo::segmented_sum(stream, &mut stream.zeros(2)?, &order, &past_the_end);
        assert_eq!(refusal.unwrap_err().kind(), ErrorKind::InvalidArgument);
        let refusal = algo::scatter(stream, &mut sums, &past_the_end, &past_the_end);
        assert_eq!(refusal.unwrap_err().kind(), ErrorKind::InvalidArgument);
    }
    Ok(())
}

#[test]
fn the_tiles_of_a_gpu_are_right_on_the_cpu() -> Result<()> {
    crate::streams::graphs_replay(&Rig::new(&crate::rig::host(32), Tuning::NVIDIA)?)
}

#[test]
fn the_tiles_of_a_card_with_little_shared_memory_are_right_on_the_cpu() -> Result<()> {
    let mut info = DeviceInfo::default();
    (info.backend, info.max_shared_memory) = ("cuda", 64 << 10);
    let tuning = Tuning::of(&info);
    assert_ne!(tuning, Tuning::NVIDIA);
    crate::streams::graphs_replay(&Rig::new(&crate::rig::host(32), tuning)?)
}

/// Counts the fences of each thread of one block that come before the block's arrival.
const COUNT_FENCES: &str = r#"
    __shared__ unsigned* fences;
    __device__ void count_fence() { fences[threadIdx.x] += fences[blockDim.x] == 0; }
    #define __threadfence() count_fence()
    #define atomicInc(arrivals, limit) atomicAdd(arrivals, 1u)
    BLOCK_H
    __global__ void arrive(unsigned* counts) {
        if (threadIdx.x == 0) fences = counts;
        __syncthreads();
        algo::arrives_last(counts + blockDim.x);
    }
"#;

/// On AMD's GPUs, one thread's fence may not publish the stores of the block's other waves.
#[test]
fn every_thread_fences_before_its_block_arrives() -> Result<()> {
    let block = source("block.h");
    let (device, source) = (crate::rig::host(64), COUNT_FENCES.replace("BLOCK_H", block.text()));
    let kernel = Module::compile(&device, source)?.kernel("arrive")?;
    let mut counts = device.stream().zeros::<u32>(257)?;
    // SAFETY: there is a count for each thread, and one for the arrivals.
    unsafe { kernel.launch(device.stream(), Launch::new(1, 256), (&mut counts,))? };
    assert!(!device.stream().download(&counts)?.contains(&0));
    Ok(())
}

/// Changes to `settings.h` that take each kernel down its other branches.
const OTHER_SETTINGS: [(&str, &str); 15] = [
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
    ("has_values = true", "has_values = false"),
    ("has_edges = false", "has_edges = true"),
    ("tallies_all = true", "tallies_all = false"),
    ("Answer = Item", "Answer = uint64_t"),
    ("is_by_value = true", "is_by_value = false"),
];

/// Compiles each kernel as it stands for the first target, and with other settings for the second.
fn compile_every_kernel([first, second]: [&str; 2]) -> Result<()> {
    let paths = files().into_iter().map(|(name, _)| name);
    for path in paths.filter(|path| path.extension().is_some_and(|extension| extension == "cu")) {
        let plain = source(&path).text().to_owned();
        let other =
            OTHER_SETTINGS.iter().fold(plain.clone(), |text, (old, new)| text.replace(old, new));
        let rounding = plain.replace("Item = unsigned", "Item = float");
        let rounding = rounding.replace("Passed = unsigned", "Passed = float");
        let halves = (rounding.replace("Stored = Item", "Stored = __half"))
            .replace("has_edges = false", "has_edges = true")
            .replace("has_edge_table = false", "has_edge_table = true")
            .replace("Key = unsigned", "Key = unsigned char");
        let halves = format!("#include <cuda_fp16.h>\n{halves}");
        for (text, target) in [(plain, first), (other, second), (halves, second)] {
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

/// The grid of a reduction counts on four blocks of 512 threads for each multiprocessor.
#[test]
#[ignore = "needs NVRTC"]
fn nvrtc_fits_sums_of_doubles_in_32_registers() -> Result<()> {
    for (file, terms) in [("reduce", "items"), ("reduce", "products"), ("segmented", "items")] {
        let text = source(format!("{file}.cu"))
            .text()
            .replace("Item = unsigned", "Item = double")
            .replace("threads = 256", "threads = 512")
            .replace("terms = Terms::items", &format!("terms = Terms::{terms}"));
        let registers = anygpu::check(text, "sm_90")?.kernels()[0].usage.registers.unwrap();
        assert!(registers <= 32, "{file}.cu takes {registers} for {terms}");
    }
    Ok(())
}

#[test]
#[ignore = "needs hipRTC"]
fn hiprtc_compiles_every_kernel() -> Result<()> {
    compile_every_kernel(["gfx1100", "gfx942"])
}
