//! Solves the 2-D compressible Euler equations in a box, on any device and any number of ranks.
//!
//! Usage: `cargo run --release --example hydro -- examples/hydro/bubbles.in`
//!
//! Start with `solver.rs`, which has the loops on the device. `docs/hydro.md` describes the deck and
//! the scheme.

#![forbid(unsafe_code)]

mod arguments;
mod clock;
mod deck;
mod gas;
mod mesh;
mod output;
mod report;
mod schedule;
mod solver;
mod stages;
mod sweep;
mod team;
// MPI starts only once a process, so `.ci/mpi` tests that build from outside.
#[cfg(all(test, feature = "host", not(feature = "mpi")))]
mod tests;

use std::process::ExitCode;
use std::time::{Duration, Instant};

use anygpu::Recorder;
use anygpu::prelude::*;
use arguments::{Arguments, USAGE};
use deck::{Deck, Remark};
use output::{picture, save, vtk};
use report::Report;
use schedule::{is_due, next_batch, share_done};
use solver::Solver;
use team::Job;

type Failure = Box<dyn std::error::Error>;

fn main() -> ExitCode {
    Job::run(|job| {
        let (arguments, report) = (Arguments::from_env()?, Report::new(job.is_leader()));
        if arguments.help {
            report.line(USAGE);
            return Ok(());
        }
        let locate = |remark: Remark| format!("{}, {remark}", arguments.deck_name());
        let deck = Deck::parse(&arguments.read_deck()?).map_err(locate)?;
        deck.warnings.iter().for_each(|warning| report.warning(locate(warning.clone())));
        check_device(&deck, device_get_count::<Auto>()?).map_err(locate)?;
        let device = job.open(deck.device)?;
        let needed = solver::memory_needed(device.info(), &deck, job.size());
        check_memory(&deck, needed, device.memory_info()?.free).map_err(locate)?;
        simulate(job, &device, &deck, arguments.output.as_deref(), &report)
    })
}

fn simulate<B: GpuBackend>(
    job: &Job,
    device: &Device<B>,
    deck: &Deck,
    output: Option<&str>,
    report: &Report,
) -> Result<(), Failure> {
    let [columns, rows] = deck.mesh.cells;
    report.line(format_args!("device    {device}\nranks     {}", job.size()));
    report.status("compiling kernels");
    let mut solver = Solver::new(job, device, deck, |cell| deck.initial(cell))?;
    let [along_x, along_y] = solver.run_length();
    report.line(format_args!("mesh      {columns} x {rows}, in runs of {along_x} and {along_y}"));

    let (mut clock, at_start) = (solver.advance(0)?, solver.totals()?);
    report.heading();
    report.summary(clock, at_start);
    let recorder = deck.profiler_on.then(Recorder::start);
    let mut stepping = Duration::ZERO;
    let mut steps = next_batch(deck, clock)?;
    while steps > 0 {
        let started = Instant::now();
        clock = solver.advance(steps)?;
        stepping += started.elapsed();
        steps = next_batch(deck, clock)?;
        if steps == 0 || is_due(deck.summary_frequency, clock) {
            report.summary(clock, solver.totals()?);
        }
        if let Some(name) = output.filter(|_| is_due(deck.visit_frequency, clock))
            && let Some(cells) = solver.gather()?
        {
            let path = format!("{name}.{:06}.vtk", clock.steps);
            save(&path, |file| vtk::write(file, &deck.mesh, &cells, clock.time))?;
        }
        report.progress(clock, share_done(deck, clock));
    }
    if let Some(recorder) = recorder {
        report.line(format_args!("\n{}", recorder.stop()?));
    }

    let at_end = solver.totals()?;
    let (mass, energy) = (at_end.mass / at_start.mass, at_end.energy() / at_start.energy());
    report.line(format_args!("\ndrift     mass {:.1e}, energy {:.1e}", mass - 1.0, energy - 1.0));
    let seconds = stepping.as_secs_f64();
    let rate = (columns * rows) as f64 * clock.steps as f64 / seconds.max(f64::MIN_POSITIVE);
    report.line(format_args!(
        "stepping  {seconds:.6} s, {:.1} million cell updates a second",
        rate / 1e6
    ));
    report.line(format_args!("checksum  {:x}", solver.checksum()?));

    if let Some(name) = output
        && let Some(cells) = solver.gather()?
    {
        save(&format!("{name}.png"), |file| picture::write(file, &deck.mesh, &cells))?;
        save(&format!("{name}.vtk"), |file| vtk::write(file, &deck.mesh, &cells, clock.time))?;
        report.line(format_args!("wrote     {name}.png and {name}.vtk"));
    }
    Ok(())
}

fn check_device(deck: &Deck, count: usize) -> Result<(), Remark> {
    match deck.device {
        Some(device) if device >= count => Err(deck
            .remark("device", format!("there is no device {device}: this process sees {count}"))),
        _ => Ok(()),
    }
}

fn check_memory(deck: &Deck, needed: f64, free: usize) -> Result<(), Remark> {
    if needed <= free as f64 {
        return Ok(());
    }
    let [columns, rows] = deck.mesh.cells;
    let [needed, free] = [needed, free as f64].map(|bytes| bytes / f64::from(1 << 30));
    let text = format!(
        "the mesh is too large: {columns} x {rows} cells need {needed:.1} GiB of memory, and \
         {free:.1} GiB are free"
    );
    Err(deck.remark(if rows > columns { "y_cells" } else { "x_cells" }, text))
}
