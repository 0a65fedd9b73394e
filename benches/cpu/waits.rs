//! A core's time for one thread's barrier or warp operation, split into loops and on fibers.

use anygpu::prelude::*;

use crate::support::{Result, interleave, time};

const BLOCK: u32 = 256;
const ROUNDS: i32 = 200;

pub fn run() -> Result {
    let device = Device::<Host>::open(0)?;
    let (stream, cores) = (device.stream(), device.info().multiprocessors);
    let source = anygpu::Source::named("waits.cu", 1, include_str!("waits.cu"));
    let split = Module::compile(&device, source.clone())?;
    let whole = CompileOptions::new().define("ANYGPU_NO_SPLIT", "1");
    let whole = Module::compile_with(&device, source, &whole)?;
    let threads = 64 * cores * BLOCK;

    println!("\n{device}, {cores} threads\n\n| Each thread's | Split | On fibers |\n|---|---|---|");
    for name in ["barrier", "shuffle", "reduction"] {
        let (mut ours, mut theirs) =
            (stream.zeros(threads as usize)?, stream.zeros(threads as usize)?);
        let side = |module: &Module<Host>, out: &mut Buffer<u32, Host>| {
            let (kernel, launch) = (module.kernel(name)?, Launch::new(threads / BLOCK, BLOCK));
            // SAFETY: each thread writes its own item.
            let run = || Ok(unsafe { kernel.launch(stream, launch, (&mut *out, ROUNDS)) }?);
            let seconds = time(2, run, || Ok(stream.synchronize()?))?;
            Ok(seconds * f64::from(cores) / f64::from(threads) / f64::from(ROUNDS))
        };
        let figures =
            interleave(9, [&mut || side(&split, &mut ours), &mut || side(&whole, &mut theirs)])?;
        assert!(stream.download(&ours)? == stream.download(&theirs)?);
        let [split, whole] = figures.map(|figure| figure.seconds * 1e9);
        println!("| {name} | {split:.2} ns | {whole:.1} ns |");
    }
    Ok(())
}
