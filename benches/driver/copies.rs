//! Copies of ordinary slices, of every size, beside the driver's copies of the same slices.

use std::cell::{RefCell, RefMut};

use cudarc::driver::result::{DriverError, memcpy_dtoh_async, memcpy_htod_async};
use rayon::prelude::*;

use crate::Bench;
use crate::raw::{RawStream, address};
use crate::support::{Result, bandwidth_row, blocking, interleave, time};

const LARGEST: usize = 512 << 20;
/// As many as anygpu uses.
const COPYING_THREADS: usize = 12;

pub fn run(bench: &Bench) -> Result {
    let (stream, raw_stream) = (bench.device.new_stream()?, RawStream::new()?);
    let mut rng = fastrand::Rng::with_seed(1);
    let mut source = vec![0; LARGEST];
    rng.fill(&mut source);
    let target = RefCell::new(vec![1; LARGEST]);
    let mut pinned = stream.pinned::<u8>(LARGEST)?;
    pinned.as_mut_slice()?.copy_from_slice(&source);
    let (mut ours, mut theirs) = (stream.zeros::<u8>(LARGEST)?, stream.upload(&source)?);
    // Each copy is timed until it is done, so that neither side gains by returning early.
    let done = |queued: anygpu::Result<()>| Ok(queued.and_then(|()| stream.synchronize())?);
    let raw_done = |queued: Result<(), DriverError>| raw_stream.synchronize().and(Ok(queued?));

    let [up, pinned_up] = {
        let mut write = blocking(1, || done(stream.write(&mut ours, &source)));
        interleave(7, [&mut write, &mut blocking(1, || done(stream.copy(&mut theirs, &pinned)))])?
    };
    let [down, pinned_down] = {
        let mut read = blocking(1, || Ok(stream.read(&ours, &mut target.borrow_mut())?));
        interleave(7, [&mut read, &mut blocking(1, || done(stream.copy(&mut pinned, &theirs)))])?
    };
    assert!(*target.borrow() == source, "the slice changed on its way up and down");
    let mut download = || {
        let mut kept = None;
        time(1, || Ok(stream.download(&ours).map(|items| kept = Some(items))?), || Ok(()))
    };
    let pool = rayon::ThreadPoolBuilder::new().num_threads(COPYING_THREADS).build()?;
    let within_the_host = || {
        let target = &mut target.borrow_mut()[..];
        let pieces = target.par_chunks_mut(4 << 20).zip(source.par_chunks(4 << 20));
        pool.install(|| pieces.for_each(|(to, from)| to.copy_from_slice(from)));
        Ok(())
    };
    let [fresh, on_the_host] = interleave(7, [&mut download, &mut blocking(1, within_the_host)])?;
    bandwidth_row("Upload of a 512 MiB slice", LARGEST, up, "pinned memory", pinned_up);
    bandwidth_row("Read into a 512 MiB slice", LARGEST, down, "pinned memory", pinned_down);
    bandwidth_row("Download into a new `Vec`", LARGEST, fresh, "pinned memory", pinned_down);
    bandwidth_row(
        "The same upload",
        LARGEST,
        up,
        "twelve threads that copy within the host",
        on_the_host,
    );

    println!(
        "\n| Bytes | `write` | Driver | Ratio | `read` | Driver | Ratio |\n|---|---|---|---|---|---|---|"
    );
    let mut ratios = Vec::new();
    for bytes in (3..=LARGEST.ilog2()).map(|power| 1usize << power) {
        let (count, rounds) =
            (((8 << 20) / bytes).clamp(1, 50), if bytes > 32 << 20 { 3 } else { 15 });
        let (source, device) = (&source[..bytes], address(&theirs));
        let write = || done(stream.write(&mut *ours.slice_mut(..bytes)?, source));
        // SAFETY: `theirs` is large enough, and the slice outlasts the wait.
        let raw = || raw_done(unsafe { memcpy_htod_async(device, source, raw_stream.0) });
        let [up, raw_up] =
            interleave(rounds, [&mut blocking(count, write), &mut blocking(count, raw)])?;

        let front = || RefMut::map(target.borrow_mut(), |all| &mut all[..bytes]);
        let read = || Ok(stream.read(&*ours.slice(..bytes)?, &mut front())?);
        // SAFETY: as above.
        let raw = || raw_done(unsafe { memcpy_dtoh_async(&mut front(), device, raw_stream.0) });
        let [down, raw_down] =
            interleave(rounds, [&mut blocking(count, read), &mut blocking(count, raw)])?;
        let (up_ratio, down_ratio) = (up.seconds / raw_up.seconds, down.seconds / raw_down.seconds);
        println!(
            "| {bytes} | {up} | {raw_up} | {up_ratio:.2} | {down} | {raw_down} | {down_ratio:.2} |"
        );
        ratios.push((bytes, [up_ratio, down_ratio]));
    }
    if let Some(path) = std::env::var_os("PLOT") {
        std::fs::write(path, crate::plot::copies(&bench.device.info().name, &ratios))?;
    }
    Ok(())
}
