//! Everyday kernels on the CPU, in safe Rust and in CUDA, beside OpenMP and an OpenCL runtime.
//!
//! Usage: `[OPENCL_LIBRARY=libOpenCL.so] cargo bench --bench everyday [-- KERNEL...]`

mod opencl;
#[path = "../support/product.rs"]
mod product;
mod rust;
#[path = "../support/mod.rs"]
mod support;
mod works;

use std::cell::RefCell;
use std::time::{Duration, Instant};

use anygpu::prelude::*;
use bytemuck::cast_slice;
use libloading::Library;
use opencl::OpenCl;
use rust::Inputs;
use support::{Figure, Result, build_peer, interleave, time, wanted};
use works::Work;

const ROUNDS: usize = 9;
/// About how long one side runs in a round.
const TURN: Duration = Duration::from_millis(40);
/// Idle workers spin for a while, so a side starts only after the other's have gone to sleep.
const REST: Duration = Duration::from_millis(30);

type OpenMp = unsafe extern "C" fn(*mut f32, *const f32, *const f32, *const u32, i32);

struct Bench<'a> {
    stream: &'a Stream<Host>,
    module: Module<Host>,
    openmp: &'static Library,
    opencl: Option<OpenCl>,
}

fn main() -> Result {
    let flags = "-O3 -march=native -fno-math-errno -fno-trapping-math -fopenmp -shared -fPIC";
    let flags = Vec::from_iter(flags.split(' '));
    let folder = build_peer("g++", &flags, "openmp.cpp", include_str!("openmp.cpp"))?;
    // SAFETY: the library is the one just built, and it stays loaded for OpenMP's threads.
    let openmp = Box::leak(Box::new(unsafe { Library::new(folder.path().join("peer.out"))? }));
    let device = Device::<Host>::open(0)?;
    let source = anygpu::Source::named("kernels.cu", 1, include_str!("kernels.cu"));
    let module = Module::compile(&device, source)?;
    let bench = Bench { stream: device.stream(), module, openmp, opencl: OpenCl::open()? };

    println!("{device}, {} threads\n", device.info().multiprocessors);
    println!(
        "| Work | OpenMP | Rust | CUDA | OpenCL | Rust over OpenMP | CUDA over OpenMP | CUDA over \
         OpenCL |\n|---|---|---|---|---|---|---|---|"
    );
    for work in works::ALL.iter().filter(|work| wanted(work.name)) {
        let [openmp, rust, cuda, opencl] = bench.measure(work)?;
        let over = |ours: Figure, peer: Figure| format!("{:.2}", ours.seconds / peer.seconds);
        let [opencl, over_opencl] = match bench.opencl {
            Some(_) => [opencl.to_string(), over(cuda, opencl)],
            None => ["-", "-"].map(str::to_owned),
        };
        let ratios = [over(rust, openmp), over(cuda, openmp), over_opencl].join(" | ");
        println!("| {} | {openmp} | {rust} | {cuda} | {opencl} | {ratios} |", work.title);
    }
    Ok(())
}

/// A side that makes as many calls in a round as fill a turn.
fn side(
    mut run: impl FnMut() -> Result,
    finish: impl Fn() -> Result,
) -> impl FnMut() -> Result<f64> {
    let mut calls = 2;
    move || {
        std::thread::sleep(REST);
        let start = Instant::now();
        while start.elapsed() < TURN / 8 {
            run().and_then(|()| finish())?;
        }
        let seconds = time(calls, &mut run, &finish)?;
        calls = ((TURN.as_secs_f64() / seconds) as usize).clamp(1, 10_000);
        Ok(seconds)
    }
}

impl Bench<'_> {
    /// Checks that the four sides agree, and then times them on the same arrays.
    fn measure(&self, work: &Work) -> Result<[Figure; 4]> {
        let (stream, n) = (self.stream, work.n as i32);
        let (a, b, keys) = (work.inputs)(work.n);
        let zeros = vec![0f32; work.outputs];
        let arrays = [cast_slice(&zeros), cast_slice(&a), cast_slice(&b), cast_slice(&keys)];
        let opencl = match &self.opencl {
            Some(opencl) => Some((opencl, opencl.prepare(work.name, arrays, n)?)),
            None => None,
        };
        let (a, b, keys) = (stream.upload(&a)?, stream.upload(&b)?, stream.upload(&keys)?);
        let (inputs, out) =
            (Inputs { a, b, keys, n: work.n }, RefCell::new(stream.upload(&zeros)?));
        let Inputs { a, b, keys, .. } = &inputs;
        let kernel = self.module.kernel(work.name)?;
        // SAFETY: that is the type of each of the library's functions.
        let peer: OpenMp = unsafe { *self.openmp.get(work.name.as_bytes())? };
        let (to, [from_a, from_b]) = (out.borrow().device_ptr(), [a, b].map(|it| it.device_ptr()));

        // Each side stays within the arrays, which are ordinary memory, and none runs with another.
        let openmp = || -> Result {
            // SAFETY: see above.
            unsafe {
                peer(to.as_raw(), from_a.as_raw(), from_b.as_raw(), keys.device_ptr().as_raw(), n)
            };
            Ok(())
        };
        let rust = || -> Result { Ok((work.rust)(stream, &mut out.borrow_mut(), &inputs)?) };
        let cuda = || -> Result {
            let launch = Launch::new(work.grid(), work.block);
            // SAFETY: see above.
            Ok(unsafe { kernel.launch(stream, launch, (&mut *out.borrow_mut(), a, b, keys, n)) }?)
        };
        let run_opencl = || match &opencl {
            // SAFETY: see above.
            Some((opencl, kernel)) => unsafe { opencl.launch(kernel, work.grid(), work.block) },
            None => Ok(()),
        };

        let result_of = |run: &dyn Fn() -> Result| -> Result<Vec<f32>> {
            stream.fill(&mut out.borrow_mut(), 0.0)?;
            stream.synchronize()?;
            run()?;
            Ok(stream.download(&out.borrow())?)
        };
        let expected = result_of(&openmp)?;
        work.compare("Rust", &result_of(&rust)?, &expected)?;
        work.compare("CUDA", &result_of(&cuda)?, &expected)?;
        if let Some((opencl, kernel)) = &opencl {
            run_opencl()?;
            work.compare("OpenCL", &opencl.read(kernel, work.outputs)?, &expected)?;
        }

        let finish = || Ok(stream.synchronize()?);
        let finish_opencl = || self.opencl.as_ref().map_or(Ok(()), OpenCl::finish);
        interleave(
            ROUNDS,
            [
                &mut side(openmp, || Ok(())),
                &mut side(rust, finish),
                &mut side(cuda, finish),
                &mut side(run_opencl, finish_opencl),
            ],
        )
    }
}
