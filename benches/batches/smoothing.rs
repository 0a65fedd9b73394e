//! Steps that smooth a ring of numbers. Each figure is the time of one step.

use anygpu::prelude::*;

use crate::Bench;
use crate::support::{Figure, Result, interleave, row, time};

const STEPS_IN_A_GRAPH: usize = 32;
const THIRD: f32 = 1.0 / 3.0;

anygpu::kernels!(mod ring, source = r#"
    __global__ void smooth(float* to, const float* from, unsigned n, float gain) {
        const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
        if (i < n) to[i] = gain * (from[i ? i - 1 : n - 1] + from[i] + from[i + 1 < n ? i + 1 : 0]);
    }"#);

struct Ring {
    now: Buffer<f32, Cuda>,
    next: Buffer<f32, Cuda>,
}

impl Ring {
    fn new(stream: &Stream<Cuda>, len: usize) -> Result<Self> {
        let mut random = fastrand::Rng::with_seed(1);
        let items: Vec<_> = (0..len).map(|_| random.f32()).collect();
        let ring = Self { now: stream.upload(&items)?, next: stream.zeros(len)? };
        stream.synchronize()?;
        Ok(ring)
    }

    /// A step counts as a launch from its caller's line.
    #[track_caller]
    fn step(&mut self, stream: &Stream<Cuda>, gain: f32) -> anygpu::Result<()> {
        let shape = [self.now.len()];
        stream.for_each(
            (self.next.grid_mut(shape)?, self.now.grid(shape)?.wrapping_windows::<1>()),
            kernel!(|(next, u)| *next = gain * (u[[-1]] + u[[0]] + u[[1]])),
        )?;
        std::mem::swap(&mut self.now, &mut self.next);
        Ok(())
    }

    /// The arguments of the peer's functions.
    fn words(&self, steps: usize) -> [usize; 4] {
        [self.now.device_ptr().address(), self.next.device_ptr().address(), self.now.len(), steps]
    }
}

/// Times two ways to take an even number of `steps`, each on a ring of its own.
fn compare(
    bench: &Bench,
    rings: &mut [Ring; 2],
    steps: usize,
    [ours, theirs]: [&mut dyn FnMut(&mut Ring) -> Result; 2],
) -> Result<[Figure; 2]> {
    let (stream, [our_ring, their_ring]) = (&bench.stream, rings);
    let each = |way: &mut dyn FnMut(&mut Ring) -> Result, ring: &mut Ring| {
        Ok(time(1, || way(ring), || Ok(stream.synchronize()?))? / steps as f64)
    };
    interleave(15, [&mut || each(ours, our_ring), &mut || each(theirs, their_ring)])
}

fn rings(bench: &Bench, bits: u32) -> Result<[Ring; 2]> {
    Ok([Ring::new(&bench.stream, 1 << bits)?, Ring::new(&bench.stream, 1 << bits)?])
}

fn require_equal(bench: &Bench, [ours, theirs]: &[Ring; 2]) -> Result {
    let are_equal = bench.stream.download(&ours.now)? == bench.stream.download(&theirs.now)?;
    if are_equal { Ok(()) } else { Err("the results differ".into()) }
}

/// Fewer steps for a larger ring.
fn steps_for(bits: u32) -> usize {
    STEPS_IN_A_GRAPH * (100 >> bits.saturating_sub(20)).max(1)
}

/// Builds the peer's graph on `ring`, and gives the way that replays it.
fn raw_graph<'a>(
    bench: &'a Bench,
    ring: &Ring,
    steps: usize,
) -> Result<impl FnMut(&mut Ring) -> Result + use<'a>> {
    // SAFETY: only the peer uses that ring, which outlives the replays.
    unsafe {
        bench.peer("prepare_smoothing", ring.words(STEPS_IN_A_GRAPH))?;
        Ok(move |_: &mut Ring| bench.peer("replay", [steps / STEPS_IN_A_GRAPH]))
    }
}

pub fn short_kernels(bench: &Bench) -> Result {
    for bits in [8, 16] {
        let (mut rings, steps) = (rings(bench, bits)?, steps_for(bits));
        let mut gains = [1.0, 1.001, 0.999, 1.002, 0.998].map(|it| it * THIRD).into_iter().cycle();
        let mut batched = |ring: &mut Ring| {
            let mut gains = gains.by_ref().take(steps);
            Ok(bench.stream.batch(|stream| gains.try_for_each(|gain| ring.step(stream, gain)))?)
        };
        let mut raw = raw_graph(bench, &rings[1], steps)?;
        let [ours, theirs] = compare(bench, &mut rings, steps, [&mut batched, &mut raw])?;
        let work = format!("A batch over 2^{bits} items, with a new scalar at each step");
        row(&work, ours, "a raw graph that never changes", theirs);
    }
    Ok(())
}

pub fn with_nothing_to_gain(bench: &Bench) -> Result {
    for (work, bits, lines) in [
        ("A batch in which nothing repeats", 8, 4),
        ("A batch of long kernels, over 2^24 items", 24, 1),
        ("The same over 2^28 items", 28, 1),
    ] {
        let (mut rings, steps, mut random) =
            (rings(bench, bits)?, steps_for(bits), fastrand::Rng::with_seed(2));
        let run = |stream: &Stream<Cuda>, ring: &mut Ring, random: &mut fastrand::Rng| {
            (0..steps).try_for_each(|_| match random.u32(..lines) {
                0 => ring.step(stream, THIRD),
                1 => ring.step(stream, THIRD),
                2 => ring.step(stream, THIRD),
                _ => ring.step(stream, THIRD),
            })
        };
        let mut other = random.fork();
        let mut batched =
            |ring: &mut Ring| Ok(bench.stream.batch(|stream| run(stream, ring, &mut random))?);
        let mut plain = |ring: &mut Ring| Ok(run(&bench.stream, ring, &mut other)?);
        let [ours, theirs] = compare(bench, &mut rings, steps, [&mut batched, &mut plain])?;
        row(work, ours, "the plain loop", theirs);
        require_equal(bench, &rings)?;
    }
    Ok(())
}

pub fn replays(bench: &Bench) -> Result {
    let kernels = ring::load(&bench.stream.device())?;
    for bits in [8, 12, 16, 18, 20, 22, 26] {
        let (mut rings, steps, len) = (rings(bench, bits)?, steps_for(bits), 1u32 << bits);
        let Ring { now, next } = &mut rings[0];
        let graph = bench.stream.capture(|stream| {
            (0..STEPS_IN_A_GRAPH).try_for_each(|_| {
                // SAFETY: both buffers have `len` items.
                unsafe {
                    kernels.smooth(
                        stream,
                        Launch::new(len / 256, 256),
                        &mut *next,
                        &*now,
                        len,
                        THIRD,
                    )?
                };
                std::mem::swap(now, next);
                anygpu::Result::<()>::Ok(())
            })
        })?;
        // SAFETY: nothing borrows the ring's memory.
        let replay = |_| unsafe { graph.replay(&bench.stream) };
        let mut replayed = |_: &mut Ring| Ok((0..steps / STEPS_IN_A_GRAPH).try_for_each(replay)?);
        let mut raw = raw_graph(bench, &rings[1], steps)?;
        let [ours, theirs] = compare(bench, &mut rings, steps, [&mut replayed, &mut raw])?;
        row(&format!("Replay of a captured graph, 2^{bits} items"), ours, "a raw graph", theirs);
        require_equal(bench, &rings)?;
    }
    Ok(())
}

pub fn large_ring(bench: &Bench) -> Result {
    for bits in [22, 26] {
        let (mut rings, steps) = (rings(bench, bits)?, steps_for(bits));
        let mut batched = |ring: &mut Ring| {
            Ok(bench
                .stream
                .batch(|stream| (0..steps).try_for_each(|_| ring.step(stream, THIRD)))?)
        };
        // SAFETY: only the peer uses that ring.
        let mut plain =
            |ring: &mut Ring| unsafe { bench.peer("launch_smoothing", ring.words(steps)) };
        let [ours, theirs] = compare(bench, &mut rings, steps, [&mut batched, &mut plain])?;
        row(
            &format!("Smoothing 2^{bits} items in a batch"),
            ours,
            "a loop of launches in CUDA",
            theirs,
        );
        require_equal(bench, &rings)?;
    }
    Ok(())
}
