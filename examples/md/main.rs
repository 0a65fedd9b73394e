//! Molecular dynamics of a Lennard-Jones fluid, as `docs/md.md` describes.
#![forbid(unsafe_code)]

mod cells;
mod fluid;
#[cfg(test)]
mod tests;

use anygpu::prelude::*;
use anyhow::{Context, Result, bail, ensure};
use fluid::{CUTOFF, Fluid};

const USAGE: &str = "usage: md [size=10] [density=0.776] [temperature=0.85] [friction=1] \
                     [steps=10000] [seed=1] [out=pairs]";
/// The steps between two samples.
const STRIDE: usize = 20;
/// The run is averaged in so many blocks, whose scatter gives the error.
const BLOCKS: usize = 10;

struct Settings {
    size: usize,
    density: f64,
    temperature: f64,
    friction: f64,
    steps: usize,
    seed: u64,
    out: String,
}

impl Settings {
    fn parse(words: impl IntoIterator<Item = impl AsRef<str>>) -> Result<Self> {
        let (density, temperature, out) = (0.776, 0.85, "pairs".to_owned());
        let mut it =
            Self { size: 10, density, temperature, friction: 1.0, steps: 10_000, seed: 1, out };
        for word in words {
            it.set(word.as_ref()).with_context(|| format!("`{}`\n{USAGE}", word.as_ref()))?;
        }
        Ok(it)
    }

    fn set(&mut self, word: &str) -> Result<()> {
        match word.split_once('=').unwrap_or_default() {
            ("size", value) => self.size = value.parse::<u8>()?.into(),
            ("density", value) => self.density = value.parse()?,
            ("temperature", value) => self.temperature = value.parse()?,
            ("friction", value) => self.friction = value.parse()?,
            ("steps", value) => self.steps = value.parse()?,
            ("seed", value) => self.seed = value.parse()?,
            ("out", value) => self.out = value.to_owned(),
            _ => bail!("there is no such setting"),
        }
        let numbers = [self.density, self.temperature, self.friction];
        ensure!(numbers.iter().all(|it| it.is_finite() && *it >= 0.0), "it must be 0 or more");
        ensure!(self.density > 0.0 && self.steps > 0, "it must be more than 0");
        Ok(())
    }
}

/// Melts the crystal, runs, and writes the files. It gives the mean and the standard error of each
/// thing that is measured, and the conserved energy's largest change as a share of it.
fn run<B: GpuBackend>(stream: &Stream<B>, settings: &Settings) -> Result<([(f64, f64); 3], f64)> {
    let &Settings { size, density, temperature, friction, steps, seed, ref out } = settings;
    let (atoms, samples) = (4 * size.pow(3), steps.div_ceil(BLOCKS * STRIDE));
    let cube = cells::Cube::new((atoms as f64 / density).cbrt(), atoms)
        .context("the box is too small for the cutoff; raise `size`")?;
    let mut fluid = Fluid::new(stream, cube, size, temperature, seed)?;
    println!("{atoms} atoms on {}, after {} steps to settle", stream.device(), steps / 2);
    stream.batch(|_| (0..steps / 2).try_for_each(|_| fluid.step(2.0)))?;

    println!("    step  temperature     energy   pressure      total");
    let (start, mut drift, mut blocks) = (fluid.measure()?[3], 0.0f64, [[0.0; 4]; BLOCKS]);
    for (number, block) in (1..).zip(&mut blocks) {
        for _ in 0..samples {
            stream.batch(|_| (0..STRIDE).try_for_each(|_| fluid.step(friction)))?;
            let sample = fluid.measure()?;
            ensure!(sample[0] < 1e3 * (1.0 + temperature), "the fluid has blown up");
            drift = drift.max((sample[3] / start - 1.0).abs());
            *block = std::array::from_fn(|at| block[at] + sample[at] / samples as f64);
        }
        let ([heat, energy, pressure, total], step) = (*block, number * samples * STRIDE);
        println!("{step:8} {heat:12.4} {energy:10.4} {pressure:10.4} {total:10.5}");
    }

    let pairs = fluid.pair_distribution()?;
    anygpu::npy::save(stream, format!("{out}.npy"), &pairs)?;
    std::fs::write(format!("{out}.svg"), plot(&stream.download(&pairs)?))
        .context("writing the plot")?;
    let average = |at: usize| {
        let mean = blocks.iter().map(|block| block[at]).sum::<f64>() / BLOCKS as f64;
        let squares: f64 = blocks.iter().map(|block| (block[at] - mean).powi(2)).sum();
        (mean, (squares / (BLOCKS * (BLOCKS - 1)) as f64).sqrt())
    };
    Ok((std::array::from_fn(average), drift))
}

/// An SVG picture of rows of r and g(r).
fn plot(rows: &[f64]) -> String {
    let top = rows.chunks(2).map(|row| row[1]).fold(1.0, f64::max).ceil();
    let (x, y) = (|r: f64| 50.0 + 540.0 * r / CUTOFF, |g: f64| 360.0 - 340.0 * g / top);
    let points: String =
        rows.chunks(2).map(|row| format!("{:.1},{:.1} ", x(row[0]), y(row[1]))).collect();
    let label = |x: f64, y: f64, text: String| format!("<text x='{x}' y='{y}'>{text}</text>");
    let across = (0..=CUTOFF as u8).map(|r| label(x(r.into()), 380.0, r.to_string()));
    let up = [0.0, 1.0, top].map(|g| label(35.0, y(g) + 5.0, g.to_string()));
    let names = [label(320.0, 395.0, "r / σ".into()), label(22.0, 160.0, "g(r)".into())];
    let labels: String = across.chain(up).chain(names).collect();
    format!(
        "<svg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 610 400' font-family='sans-serif' \
         text-anchor='middle'><rect width='610' height='400' fill='white'/>{labels}\n\
         <path d='M50 20V360H590M50 {}H590' fill='none' stroke='grey'/>\n\
         <polyline points='{points}' fill='none' stroke='steelblue' stroke-width='2'/></svg>\n",
        y(1.0)
    )
}

fn main() -> Result<()> {
    let settings = Settings::parse(std::env::args().skip(1))?;
    let (averages, drift) = run(anygpu::open()?.stream(), &settings)?;
    for (name, (mean, error)) in ["temperature", "energy", "pressure"].iter().zip(averages) {
        println!("{name}: {mean:.4} ± {error:.4}");
    }
    if settings.friction == 0.0 {
        println!("the total energy changed by at most {drift:.1e} of itself");
    }
    println!("wrote {0}.npy and {0}.svg", settings.out);
    Ok(())
}
