//! Random work from several threads on several streams, with random delays, against a sequential
//! model.

use std::ops::Range;
use std::sync::Mutex;

use fastrand::Rng;
use gpu_core::backend::Call;
use gpu_core::{Buffer, Device, Faults, GpuBackend, Launch, Result, Stream, StreamPool};

use crate::support::{Arithmetic, Rig, assert_same, has_graphs};

const SLOTS: usize = 6;
const STEPS: usize = 400;
const LENGTHS: [usize; 4] = [1, 64, 700, 3000];

/// How each thread takes its steps.
#[derive(Clone, Copy)]
struct Plan {
    /// The choices repeat after so many steps, and the values do not.
    period: usize,
    /// Past the pool's four, a choice is a new stream.
    streams: usize,
    is_batched: bool,
}

const UNBATCHED: Plan = Plan { period: STEPS, streams: 5, is_batched: false };

/// A buffer, and what it would hold if each call were done when it returned.
struct Twin<B> {
    buffer: Buffer<u32, B>,
    model: Vec<u32>,
}

impl<B: GpuBackend> Twin<B> {
    fn new(stream: &Stream<B>, random: &mut Rng) -> Result<Self> {
        let len = LENGTHS[random.usize(..LENGTHS.len())];
        if random.bool() {
            return Ok(Self { buffer: stream.zeros(len)?, model: vec![0; len] });
        }
        let model = vec![random.u32(..); len];
        Ok(Self { buffer: stream.upload(&model)?, model })
    }

    fn place(&self, len: usize, random: &mut Rng) -> Range<usize> {
        let start = random.usize(..=self.model.len() - len);
        start..start + len
    }
}

struct World<B: GpuBackend> {
    device: Device<B>,
    streams: StreamPool<B>,
    kernels: Arithmetic<B>,
    /// Their locks put the calls on each buffer in the order that the model follows.
    twins: Vec<Mutex<Twin<B>>>,
    /// What delays spin on. It goes to them undeclared, so that they order nothing.
    idle: Buffer<u32, B>,
    plan: Plan,
}

impl<B: GpuBackend> World<B> {
    fn stream(&self, random: &mut Rng) -> Result<Stream<B>> {
        let stream = match self.streams.streams().get(random.usize(..self.plan.streams)) {
            Some(stream) => stream.clone(),
            None => self.device.new_stream()?,
        };
        if random.usize(..4) == 0 {
            let (state, rounds) = (self.idle.ptr(), random.u32(..20_000));
            // SAFETY: the kernel touches one item atomically, which outlives a wait for the device.
            unsafe { self.kernels.0.dawdle(&stream, Launch::new(1, 1), state, rounds)? };
        }
        Ok(stream)
    }

    fn step(&self, random: &mut Rng, value: u32) -> Result<()> {
        let stream = self.stream(random)?;
        let low = random.usize(..SLOTS - 1);
        let pair = [low, random.usize(low + 1..SLOTS)];
        let mut pair = pair.map(|slot| self.twins[slot].lock().expect("another thread failed"));
        random.shuffle(&mut pair);
        let [target, source] = pair.each_mut().map(|twin| &mut **twin);
        if random.usize(..8) == 0 {
            *target = Twin::new(&stream, random)?;
            return Ok(());
        }

        let len = random.usize(1..=target.model.len().min(source.model.len()));
        let (to, from) = (target.place(len, random), source.place(len, random));
        let (mut dst, src) =
            (target.buffer.slice_mut(to.clone())?, source.buffer.slice(from.clone())?);
        let (items, terms) = (&mut target.model[to], &source.model[from]);
        match random.usize(..12) {
            0 => {
                items.fill(value);
                stream.fill(&mut dst, value)
            }
            1 => {
                items.copy_from_slice(terms);
                stream.write(&mut dst, terms)
            }
            2 | 3 => {
                items.copy_from_slice(terms);
                stream.copy(&mut dst, &src)
            }
            4 => {
                items.copy_within(len / 3.., 0);
                stream.copy_within(&mut dst, len / 3.., 0)
            }
            5 | 6 => {
                items.iter_mut().for_each(|item| *item = item.wrapping_mul(3).wrapping_add(value));
                self.kernels.affine(&stream, &mut dst, 3, value)
            }
            7..=10 => {
                items
                    .iter_mut()
                    .zip(terms)
                    .for_each(|(item, term)| *item = item.wrapping_add(*term));
                self.kernels.accumulate(&stream, &mut dst, &src)
            }
            _ => stream.download(&src).map(|found| assert_same(&found, terms)),
        }
    }

    /// Takes one thread's steps, inside a batch on each of `batched`.
    fn work(&self, seed: u64, batched: &[Stream<B>]) -> Result<()> {
        if let [first, rest @ ..] = batched {
            return first.batch(|_| self.work(seed, rest));
        }
        let mut values = Rng::with_seed(!seed);
        (0..STEPS / self.plan.period).try_for_each(|_| {
            let mut random = Rng::with_seed(seed);
            (0..self.plan.period).try_for_each(|_| self.step(&mut random, values.u32(..)))
        })
    }
}

/// Gives the calls that the back end got.
fn run<B: GpuBackend>(rig: &Rig<B>, seeds: &[u64], plan: Plan) -> Result<Faults> {
    let (device, faults) = rig.faulty()?;
    let (stream, mut random) = (device.stream(), Rng::with_seed(0));
    let twins = (0..SLOTS).map(|_| Twin::new(stream, &mut random).map(Mutex::new));
    let world = World {
        twins: twins.collect::<Result<_>>()?,
        idle: stream.zeros(1)?,
        streams: device.stream_pool(4)?,
        kernels: Arithmetic::load(&device)?,
        device,
        plan,
    };
    world.device.synchronize()?;
    let batched = if plan.is_batched { world.streams.streams() } else { &[] };
    let work = |seed| world.work(seed, batched);
    let worked = std::thread::scope(|scope| {
        let threads: Vec<_> = seeds.iter().map(|&seed| scope.spawn(move || work(seed))).collect();
        threads.into_iter().try_for_each(|thread| thread.join().expect("a thread panicked"))
    });
    world.device.synchronize().and(worked)?;
    for twin in &world.twins {
        let twin = twin.lock().expect("no thread failed");
        assert_same(&world.device.stream().download(&twin.buffer)?, &twin.model);
    }
    drop(world);
    assert_eq!(faults.outstanding(), 0);
    Ok(faults)
}

pub fn one_thread_matches_the_sequential_model<B: GpuBackend>(rig: &Rig<B>) -> Result<()> {
    (1..=3).try_for_each(|seed| run(rig, &[seed], UNBATCHED).map(drop))
}

pub fn four_threads_match_the_sequential_model<B: GpuBackend>(rig: &Rig<B>) -> Result<()> {
    run(rig, &[11, 12, 13, 14], UNBATCHED).map(drop)
}

pub fn batches_match_the_sequential_model<B: GpuBackend>(rig: &Rig<B>) -> Result<()> {
    let plan = |period, streams| Plan { period, streams, is_batched: true };
    run(rig, &[21], plan(STEPS, 5))?;
    run(rig, &[22, 23, 24, 25], plan(10, 2))?;
    let mut graphs = 0;
    for (seed, streams) in [(26, 1), (27, 1), (28, 1), (29, 2)] {
        graphs += run(rig, &[seed], plan(8, streams))?.calls_of(Call::GraphLaunch);
    }
    let (device, faults) = rig.faulty()?;
    assert_eq!(graphs > 0, has_graphs(&device, &faults)?);
    Ok(())
}
