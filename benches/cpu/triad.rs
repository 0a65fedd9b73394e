//! The triad beside an OpenMP loop, on the same arrays.

use std::time::Duration;

use anygpu::prelude::*;

use crate::support::{Result, bandwidth_row, build_peer, interleave, table_header, time};

anygpu::kernels!(mod kernels, file = "examples/stream/stream.cu");

const ITEMS: usize = 1 << 26;
const SCALAR: f64 = 0.4;

type Triad = unsafe extern "C" fn(f64, *mut f64, *const f64, *const f64, usize);

pub fn run() -> Result {
    let flags = ["-O3", "-march=native", "-fopenmp", "-shared", "-fPIC"];
    let folder = build_peer("c++", &flags, "triad.cpp", include_str!("../peers/triad_openmp.cpp"))?;
    // SAFETY: the library is the one just built, and it stays loaded for OpenMP's threads.
    let peer: Triad = unsafe {
        let library =
            Box::leak(Box::new(libloading::Library::new(folder.path().join("peer.out"))?));
        *library.get(b"triad")?
    };

    let device = Device::<Host>::open(0)?;
    let (stream, kernels) = (device.stream(), kernels::load(&device)?);
    let (mut a, b, c) = (
        stream.zeros::<f64>(ITEMS)?,
        stream.upload(&vec![0.2; ITEMS])?,
        stream.upload(&vec![0.7; ITEMS])?,
    );
    let [pa, pb, pc] = [&a, &b, &c].map(|array| array.device_ptr().as_raw::<f64>());
    // Idle workers spin for a while, so each side starts only after the other's have gone to sleep.
    let rest = || stream.synchronize().map(|()| std::thread::sleep(Duration::from_millis(100)));
    // Both loops stay within the arrays, which are ordinary memory, and never run together.
    let mut ours = || {
        let all = Launch::over(ITEMS);
        // SAFETY: see above.
        let run = || Ok(unsafe { kernels.triad(stream, all, SCALAR, &mut a, &b, &c, ITEMS) }?);
        rest()?;
        time(5, run, || Ok(stream.synchronize()?))
    };
    let mut theirs = || {
        let run = || {
            // SAFETY: see above.
            unsafe { peer(SCALAR, pa, pb, pc, ITEMS) };
            Ok(())
        };
        rest()?;
        time(5, run, || Ok(()))
    };
    let [ours, theirs] = interleave(9, [&mut ours, &mut theirs])?;
    println!("{device}, {} threads\n", device.info().multiprocessors);
    table_header();
    bandwidth_row("Triad, 2^26 f64", 3 * ITEMS * size_of::<f64>(), ours, "an OpenMP loop", theirs);
    Ok(())
}
