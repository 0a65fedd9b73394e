//! `anygpu bench`: what this process's device does through anygpu.

use std::time::Instant;

use anygpu::prelude::*;
use gpu_core::units::Bytes;
use serde_json::json;

use crate::{Verdict, output};

anygpu::kernels!(mod kernels, file = "src/bench.cu");

/// Rounds of each measurement, after one to warm up.
const ROUNDS: usize = 7;
const GRAPH_KERNELS: usize = 100;

#[derive(Debug, clap::Args)]
pub struct Arguments {
    /// Mebibytes in each array [default: 512 on a GPU and 64 on the CPU, if there is room]
    #[arg(long, value_name = "MIB", value_parser = clap::value_parser!(u32).range(1..))]
    size: Option<u32>,
    /// Print one JSON document
    #[arg(long)]
    json: bool,
}

struct Measurement {
    name: &'static str,
    unit: &'static str,
    /// The least, the median and the most of the rounds.
    values: [f64; 3],
}

/// Takes measurements on one stream.
struct Meter<'a> {
    stream: &'a Stream<Auto>,
    results: Vec<Measurement>,
}

impl Meter<'_> {
    /// Times `count` calls of `work` and a wait, and turns the seconds of one into `unit`.
    fn measure(
        &mut self,
        (name, unit): (&'static str, &'static str),
        convert: impl Fn(f64) -> f64,
        count: u32,
        mut work: impl FnMut() -> anygpu::Result<()>,
    ) -> anygpu::Result<()> {
        let mut rounds = [0.0; ROUNDS + 1];
        for round in &mut rounds {
            let start = Instant::now();
            (0..count).try_for_each(|_| work())?;
            self.stream.synchronize()?;
            *round = convert(start.elapsed().as_secs_f64() / f64::from(count));
        }
        let rounds = &mut rounds[1..];
        rounds.sort_by(f64::total_cmp);
        let values = [rounds[0], rounds[ROUNDS / 2], rounds[ROUNDS - 1]];
        self.results.push(Measurement { name, unit, values });
        Ok(())
    }

    fn bandwidth(
        &mut self,
        name: &'static str,
        bytes: usize,
        work: impl FnMut() -> anygpu::Result<()>,
    ) -> anygpu::Result<()> {
        self.measure((name, "GB/s"), |seconds| bytes as f64 / seconds / 1e9, 2, work)
    }

    fn latency(
        &mut self,
        name: &'static str,
        count: u32,
        work: impl FnMut() -> anygpu::Result<()>,
    ) -> anygpu::Result<()> {
        self.measure((name, "us"), |seconds| seconds * 1e6, count, work)
    }
}

fn measure(device: &Device<Auto>, bytes: usize) -> anygpu::Result<Vec<Measurement>> {
    let (stream, kernels) = (device.stream(), kernels::load(device)?);
    let mut meter = Meter { stream, results: Vec::new() };
    let n = bytes / size_of::<f64>();
    let mut slice: Vec<f64> = (0..n).map(|index| index as f64).collect();
    let (a, mut b, mut c) =
        (stream.zeros::<f64>(n)?, stream.upload(&slice)?, stream.upload(&slice)?);
    let mut pinned = stream.pinned::<f64>(n)?;

    // SAFETY: the kernel touches the first `items` of each array, and they have `n`.
    let triad = |on: &Stream<Auto>, items| unsafe {
        kernels.triad(on, Launch::over(items), a.alias(), &b, &c, items)
    };
    meter.bandwidth("triad", 3 * bytes, || triad(stream, n))?;
    meter.latency("launch", 2000, || triad(stream, 1))?;
    meter
        .latency("launch_and_wait", 200, || triad(stream, 1).and_then(|()| stream.synchronize()))?;
    let graph = stream.capture(|on| (0..GRAPH_KERNELS).try_for_each(|_| triad(on, 1)))?;
    let per_kernel = |seconds| seconds * 1e6 / GRAPH_KERNELS as f64;
    // SAFETY: as above, and the host borrows none of that memory.
    meter.measure(("launch_in_graph", "us"), per_kernel, 20, || unsafe { graph.replay(stream) })?;
    meter.latency("allocate_and_drop", 10_000, || {
        // SAFETY: the memory is never read.
        unsafe { stream.uninit::<u8>(1 << 20) }.map(drop)
    })?;

    meter.bandwidth("copy_on_device", 2 * bytes, || stream.copy(&mut b, &c))?;
    meter.bandwidth("download_pinned", bytes, || stream.copy(&mut pinned, &c))?;
    meter.bandwidth("upload_pinned", bytes, || stream.copy(&mut c, &pinned))?;
    meter.bandwidth("download_slice", bytes, || stream.read(&c, &mut slice))?;
    meter.bandwidth("upload_slice", bytes, || stream.write(&mut c, &slice))?;
    Ok(meter.results)
}

pub fn run(arguments: &Arguments) -> Verdict {
    let device = anygpu::open()?;
    let free = device.memory_info()?.free;
    let usual = if device.info().is_cpu { 64 } else { 512 };
    let bytes = arguments.size.map_or(usual.min(free >> 23).max(1), |size| size as usize) << 20;
    if bytes > free / 4 {
        let (size, free) = (Bytes(bytes), Bytes(free));
        return Err(format!(
            "arrays of {size} do not fit the {free} that is free; pass a smaller --size"
        )
        .into());
    }
    let results = measure(&device, bytes)?;
    if arguments.json {
        let describe = |measurement: &Measurement| {
            let Measurement { name, unit, values: [least, median, most] } = measurement;
            json!({ "name": name, "unit": unit, "median": median, "least": least, "most": most })
        };
        output::json(&json!({
            "device": device.to_string(),
            "array_bytes": bytes,
            "measurements": results.iter().map(describe).collect::<Vec<_>>(),
        }))?;
    } else {
        output::line(format_args!("{device}, arrays of {}, {ROUNDS} rounds\n", Bytes(bytes)))?;
        let row = |Measurement { name, unit, values }: &Measurement| {
            let [least, median, most] = values.map(|value| format!("{value:.3}"));
            [name.replace('_', " "), median, (*unit).to_owned(), least, most]
        };
        output::table(
            ["work", "median", "unit", "least", "most"],
            &results.iter().map(row).collect::<Vec<_>>(),
        )?;
    }
    Ok(true)
}
