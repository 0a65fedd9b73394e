//! The cost of a launch: when it is warm, and the first time.

use std::path::Path;
use std::process::Command;

use anygpu::prelude::*;

use crate::bench::Bench;
use crate::peer::{Mode, Peer};
use crate::support::{Figure, Result, interleave, queued, row, time};

const CHILD: &str = "FIRST_LAUNCH_OF";
const ITEMS: usize = 256;
const LAUNCHES: usize = 10_000;
/// CubeCL keeps no compiled kernels unless a file in the working folder tells it to.
const CUBECL_SETTINGS: &str = "[compilation]\ncache = \"local\"\n";

fn saxpy(stream: &Stream<Cuda>, a: f32, x: &Slice<f32, Cuda>, y: &mut Slice<f32, Cuda>) -> Result {
    Ok(stream.for_each((y, x), kernel!(|(y, x)| *y += a * x))?)
}

pub fn warm(Bench { device, peer }: &Bench) -> Result {
    let stream = device.stream();
    let (x, mut y) = (stream.upload(&[1.0; ITEMS])?, stream.zeros(ITEMS)?);
    let [their_x, checked_y, unchecked_y] = [1.0, 0.0, 0.0].map(|item| peer.upload(&[item; ITEMS]));
    let theirs = |mode, y| {
        let x = &their_x;
        let work = move || {
            peer.saxpy(mode, 0.5, x, y);
            Ok(())
        };
        queued(LAUNCHES, work, || peer.finish())
    };
    let [ours, checked, unchecked] = interleave(
        21,
        [
            &mut queued(LAUNCHES, || saxpy(stream, 0.5, &x, &mut y), || Ok(stream.synchronize()?)),
            &mut theirs(Mode::Checked, &checked_y),
            &mut theirs(Mode::Unchecked, &unchecked_y),
        ],
    )?;
    let expected = stream.download(&y)?;
    if peer.download(&checked_y)? != expected || peer.download(&unchecked_y)? != expected {
        return Err("the launches' results differ".into());
    }
    row("A launch, 10,000 in a row", ours, "Checked", checked);
    row("A launch, 10,000 in a row", ours, "Unchecked", unchecked);
    Ok(())
}

/// Times the first launch in new processes, with empty caches and then with what that left.
pub fn first() -> Result {
    let mut rounds: [[Vec<f64>; 2]; 2] = Default::default();
    for _ in 0..5 {
        for (side, rounds) in ["anygpu", "cubecl"].into_iter().zip(&mut rounds) {
            let caches = tempfile::tempdir()?;
            std::fs::write(caches.path().join("cubecl.toml"), CUBECL_SETTINGS)?;
            for seconds in rounds {
                seconds.push(run_child(side, caches.path())?);
            }
        }
    }
    let [[our_cold, our_warm], [their_cold, their_warm]] =
        rounds.map(|rounds| rounds.map(Figure::of));
    row("The first launch, with cold caches", our_cold, "Checked", their_cold);
    row("The first launch, with warm caches", our_warm, "Checked", their_warm);
    Ok(())
}

fn run_child(side: &str, caches: &Path) -> Result<f64> {
    let output = Command::new(std::env::current_exe()?)
        .current_dir(caches)
        .env(CHILD, side)
        .env("ANYGPU_CACHE_DIR", caches.join("anygpu"))
        // CubeCL caches PTX, and relies on the driver's cache for the machine code.
        .env("CUDA_CACHE_PATH", caches.join("driver"))
        .env_remove("CUDA_CACHE_DISABLE")
        .output()?;
    let complaint = || String::from_utf8_lossy(&output.stderr).into_owned();
    Ok(str::from_utf8(&output.stdout)?.trim().parse().map_err(|_| complaint())?)
}

/// Whether this process is one of [`first`]'s, in which case it has done its part.
pub fn run_as_child() -> Result<bool> {
    let (seconds, y) = match std::env::var(CHILD).as_deref() {
        Ok("anygpu") => our_first_launch()?,
        Ok(_) => their_first_launch()?,
        Err(_) => return Ok(false),
    };
    if y != [0.5; ITEMS] {
        return Err("the first launch's result is wrong".into());
    }
    println!("{seconds}");
    Ok(true)
}

fn our_first_launch() -> Result<(f64, Vec<f32>)> {
    let device = Device::<Cuda>::open(0)?;
    let stream = device.stream();
    let (x, mut y) = (stream.upload(&[1.0; ITEMS])?, stream.upload(&[0.0; ITEMS])?);
    stream.synchronize()?;
    let seconds = time(1, || saxpy(stream, 0.5, &x, &mut y), || Ok(stream.synchronize()?))?;
    Ok((seconds, stream.download(&y)?))
}

fn their_first_launch() -> Result<(f64, Vec<f32>)> {
    let peer = Peer::open();
    let (x, y) = (peer.upload(&[1.0; ITEMS]), peer.upload(&[0.0; ITEMS]));
    peer.finish()?;
    let work = || {
        peer.saxpy(Mode::Checked, 0.5, &x, &y);
        Ok(())
    };
    Ok((time(1, work, || peer.finish())?, peer.download(&y)?))
}
