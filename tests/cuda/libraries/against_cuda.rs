//! Our headers against NVIDIA's own, on a GPU. `ANYGPU_TEST_TOOLKIT_HEADERS` lists the folders of a
//! toolkit that has cuRAND, with colons between them.

use std::path::Path;
use std::time::{Duration, Instant};

use anygpu::prelude::*;
use anygpu::{CompileOptions, Result};

use super::{FOLDER, RECORDS_PER_THREAD, kernels_in, run};
use crate::rig;

/// The options for our headers, and for NVIDIA's.
fn both_options() -> [CompileOptions; 2] {
    let folders = std::env::var("ANYGPU_TEST_TOOLKIT_HEADERS").unwrap();
    let include = |options: CompileOptions, folder| options.flag("cuda", format!("-I{folder}"));
    let ours = CompileOptions::new().define("RECORDS_ALL", 1);
    let theirs = folders.split(':').fold(ours.clone(), include).define("NVIDIAS", 1);
    [ours, theirs]
}

/// The kernels must pass their own checks with either, and record the same bits.
fn agrees(file: &str) -> Result<()> {
    let device = rig::cuda()?;
    let [ours, theirs] = both_options().map(|options| run(&device, file, &options));
    for ((name, ours), (_, theirs)) in ours?.into_iter().zip(theirs?) {
        let unequal = (0..ours.len()).filter(|&at| ours[at] != theirs[at]).map(|at| {
            let (thread, record) = (at / RECORDS_PER_THREAD, at % RECORDS_PER_THREAD);
            format!("thread {thread}, record {record}: {:x} for {:x}", ours[at], theirs[at])
        });
        let first = Vec::from_iter(unequal.take(8));
        assert!(first.is_empty(), "`{name}` differs: {first:#?}");
    }
    Ok(())
}

macro_rules! for_files {
    ($($file:ident)*) => {$(
        #[test]
        #[ignore = "needs an NVIDIA GPU and CUDA's headers"]
        fn $file() -> Result<()> {
            agrees(concat!(stringify!($file), ".cu"))
        }
    )*};
}
for_files!(standard random cub_scans cub_tiles waits matrices);

/// Compares the output of whole grids, and prints the times for `docs/performance.md`.
#[test]
#[ignore = "needs an NVIDIA GPU and CUDA's headers"]
fn speed() -> Result<()> {
    const WORDS: usize = 1 << 24;
    const LAUNCHES: u32 = 10;
    // Without these bits, neither half of a word is an infinity or a NaN.
    const HIGH_EXPONENTS: u32 = 0x4400_4400;
    let (device, file) = (rig::cuda()?, "speed.cu");
    let stream = device.stream();
    let compile = |options| Module::compile_file(&device, Some(Path::new(FOLDER)), file, &options);
    let [ours, theirs] = both_options().map(compile);
    let modules = [ours?, theirs?];
    let mut random = fastrand::Rng::with_seed(1);
    let input = Vec::from_iter((0..WORDS).map(|_| random.u32(..) & !HIGH_EXPONENTS));
    let input = stream.upload(&input)?;

    for name in kernels_in(file) {
        let measure = |module: &Module<Cuda>| -> Result<(f64, Vec<u32>)> {
            let (kernel, mut output) = (module.kernel(&name)?, stream.zeros::<u32>(WORDS)?);
            let mut best = Duration::MAX;
            for _ in 0..10 {
                let start = Instant::now();
                for _ in 0..LAUNCHES {
                    let arguments = (&input, &mut output, 32);
                    // SAFETY: each kernel stays within the sizes that the file gives.
                    unsafe { kernel.launch(stream, Launch::new(2048, 256), arguments)? };
                }
                stream.synchronize()?;
                best = best.min(start.elapsed() / LAUNCHES);
            }
            Ok((best.as_secs_f64() * 1e6, stream.download(&output)?))
        };
        let (ours, theirs) = (measure(&modules[0])?, measure(&modules[1])?);
        println!("{name}: {:.0} µs, and {:.0} µs with NVIDIA's headers", ours.0, theirs.0);
        assert!(ours.1 == theirs.1, "`{name}` differs");
    }
    Ok(())
}
