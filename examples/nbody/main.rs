//! Follows a cluster of stars under its own gravity, and prints how well its energy is kept.

mod cluster;
mod plummer;
mod table;
#[cfg(test)]
mod tests;

use std::ffi::OsString;
use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use anygpu::prelude::*;
use anyhow::{Context, Result, bail, ensure};

use cluster::Cluster;

const USAGE: &str = "\
Usage: nbody [FILE.csv] [OPTIONS]

The file has the columns mass,x,y,z,vx,vy,vz, in units where G = 1.

  --bodies N      With no file, the size of a Plummer sphere [1024]
  --seed N        The seed of that sphere [1]
  --steps N       How many steps to take [100]
  --dt TIME       The length of a step [0.01]
  --softening R   Gravity is that of sqrt(r^2 + R^2) [0 for a file, 0.05 for a sphere]
  --escape R      Unbound bodies this far from the origin are removed [50]
  --output FILE   Where to write the bodies at the end";

/// How often a run sorts its bodies, removes escapers and prints a line.
const REPORTS: usize = 10;
const SPHERE_SOFTENING: f64 = 0.05;

#[derive(Debug)]
struct Options {
    input: Option<PathBuf>,
    output: Option<PathBuf>,
    bodies: usize,
    seed: u64,
    steps: usize,
    dt: f64,
    softening: Option<f64>,
    escape_radius: f64,
}

fn number<T: std::str::FromStr>(
    name: &str,
    value: OsString,
    wanted: &str,
    fits: fn(&T) -> bool,
) -> Result<T> {
    let parsed = value.to_str().and_then(|text| text.parse().ok()).filter(fits);
    parsed.with_context(|| format!("{name} must be {wanted}, not {value:?}"))
}

impl Options {
    fn parse(arguments: impl IntoIterator<Item = OsString>) -> Result<Self> {
        let mut options = Self {
            input: None,
            output: None,
            bodies: 1024,
            seed: 1,
            steps: 100,
            dt: 0.01,
            softening: None,
            escape_radius: 50.0,
        };
        let positive = |name, value| {
            number(name, value, "a positive number", |value: &f64| {
                value.is_normal() && *value > 0.0
            })
        };
        let mut arguments = arguments.into_iter();
        while let Some(argument) = arguments.next() {
            let name = &*argument.to_string_lossy();
            let mut value = || arguments.next().with_context(|| format!("{name} needs a value"));
            match name {
                "--bodies" => {
                    let fits = |count: &usize| (1..=100_000_000).contains(count);
                    options.bodies = number(name, value()?, "from 1 to 100000000", fits)?;
                }
                "--seed" => options.seed = number(name, value()?, "a whole number", |_| true)?,
                "--steps" => options.steps = number(name, value()?, "a whole number", |_| true)?,
                "--dt" => options.dt = positive("--dt", value()?)?,
                "--escape" => options.escape_radius = positive("--escape", value()?)?,
                "--softening" => {
                    let fits = |length: &f64| length.is_finite() && *length >= 0.0;
                    options.softening = Some(number(name, value()?, "zero or more", fits)?);
                }
                "--output" => options.output = Some(value()?.into()),
                _ if name.starts_with('-') || options.input.is_some() => {
                    bail!("unexpected argument {name:?}\n\n{USAGE}")
                }
                _ => options.input = Some(PathBuf::from(&argument)),
            }
        }
        Ok(options)
    }

    fn cluster<B: GpuBackend>(&self, device: &Device<B>) -> Result<Cluster<B>> {
        let (bodies, softening) = match &self.input {
            Some(path) => {
                let bodies =
                    std::fs::read(path).map_err(Into::into).and_then(|bytes| table::read(&bytes));
                (bodies.with_context(|| path.display().to_string())?, 0.0)
            }
            None => (plummer::sphere(self.bodies, self.seed), SPHERE_SOFTENING),
        };
        Ok(Cluster::new(device, &bodies, self.softening.unwrap_or(softening))?)
    }
}

/// Runs all the steps, and returns the drift: the change in energy, as a share of the first. The
/// energy that escapers took with them still counts.
fn evolve<B: GpuBackend>(
    cluster: &mut Cluster<B>,
    options: &Options,
    log: &mut impl Write,
) -> Result<f64> {
    let (first, mut escaped, mut step) = (cluster.energy()?, 0.0, 0);
    writeln!(log, "{:>8} {:>12} {:>9} {:>16} {:>10}", "step", "time", "bodies", "energy", "drift")?;
    loop {
        let energy = cluster.energy()?;
        ensure!(
            energy.is_finite(),
            "the energy is not finite at step {step}: if two bodies meet, give a --softening"
        );
        let drift = (energy + escaped - first) / if first == 0.0 { 1.0 } else { first.abs() };
        let (time, count) = (step as f64 * options.dt, cluster.count());
        writeln!(log, "{step:>8} {time:>12.4} {count:>9} {energy:>16.9e} {drift:>10.2e}")?;
        if step == options.steps {
            return Ok(drift);
        }
        let stretch = options.steps.div_ceil(REPORTS).min(options.steps - step);
        (0..stretch).try_for_each(|_| cluster.step(options.dt))?;
        step += stretch;
        escaped += cluster.remove_escapers(options.escape_radius)?;
        cluster.sort()?;
    }
}

/// A log that outlives its reader, for a run that has a file to write.
struct Lasting<W>(W);

impl<W: Write> Write for Lasting<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        match self.0.write(bytes) {
            Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(bytes.len()),
            written => written,
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}

fn run(arguments: Vec<OsString>, mut log: impl Write) -> Result<()> {
    if arguments.iter().any(|argument| argument == "--help" || argument == "-h") {
        return Ok(writeln!(log, "{USAGE}")?);
    }
    let options = Options::parse(arguments)?;
    let mut log: &mut dyn Write =
        if options.output.is_some() { &mut Lasting(log) } else { &mut log };
    let device = anygpu::open()?;
    let mut cluster = options.cluster(&device)?;
    writeln!(log, "{} bodies on {}", cluster.count(), device.info().name)?;
    evolve(&mut cluster, &options, &mut log)?;
    if let Some(path) = &options.output {
        let written = std::fs::write(path, table::write(cluster.bodies()?));
        written.with_context(|| format!("cannot write {}", path.display()))?;
    }
    Ok(())
}

fn main() -> ExitCode {
    let Err(error) = run(std::env::args_os().skip(1).collect(), io::stdout()) else {
        return ExitCode::SUCCESS;
    };
    // A reader that has left, as `head` does, has all that it wanted.
    if error.downcast_ref().map(io::Error::kind) == Some(io::ErrorKind::BrokenPipe) {
        return ExitCode::SUCCESS;
    }
    let _ = writeln!(io::stderr(), "error: {error:#}");
    ExitCode::FAILURE
}
