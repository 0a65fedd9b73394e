//! The two libraries on one GPU, and the rules of a race between them.

use anygpu::loops::Sum;
use anygpu::prelude::*;
use anygpu::{Borrowed, DevicePtr};

use crate::peer::{Memory, Peer};
use crate::support::{Figure, Result, interleave, queued, row, time};

const ROUNDS: usize = 11;
const LAUNCHES: usize = 5;

pub struct Bench {
    pub device: Device<Cuda>,
    pub peer: Peer,
}

/// An array that CubeCL allocates and anygpu borrows, so that both sides read the very same items.
pub struct Input<T: Real> {
    // It comes first, so that the borrow ends before the memory is freed.
    pub ours: Borrowed<T, Cuda>,
    pub theirs: Memory,
}

/// One way to do the work in CubeCL: its name, and what queues it once.
pub type Way<'a> = (String, Box<dyn Fn() -> Result + 'a>);

impl Bench {
    pub fn open() -> Result<Self> {
        Ok(Self { device: Device::open(0)?, peer: Peer::open() })
    }

    /// Lends CubeCL's memory to anygpu, once CubeCL's work so far is done.
    ///
    /// # Safety
    /// The memory holds items of `T`. It outlives the borrow and anygpu's work on it, and meanwhile
    /// neither side writes what the other uses.
    unsafe fn borrow<T: Real>(&self, memory: &Memory) -> Result<Borrowed<T, Cuda>> {
        let address = DevicePtr::from_address(self.peer.address(memory)?);
        self.peer.finish()?;
        // SAFETY: passed on to the caller.
        Ok(unsafe { self.device.stream().borrow_memory(address, memory.len)? })
    }

    /// `len` whole numbers from `-most` to `most`, with which the work here is exact in any order.
    pub fn noise<T: Real>(&self, len: usize, most: u64, seed: u64) -> Result<Input<T>> {
        let (stream, theirs) = (self.device.stream(), self.peer.allocate::<T>(len));
        // SAFETY: CubeCL has no work on it before the wait below.
        let mut values = unsafe { self.borrow::<T>(&theirs)? };
        stream.for_each(
            (&mut *values, 0..len),
            kernel!(|(value, index)| {
                let bits = (index as u64 ^ seed).wrapping_mul(0x9e37_79b9_7f4a_7c15);
                let draw = (bits.wrapping_mul(bits >> 29 | 1) >> 40) % (2 * most + 1);
                *value = T::from_f64(draw as f64 - most as f64);
            }),
        )?;
        drop(values);
        stream.synchronize()?;
        // SAFETY: both sides only read an input, and a race waits for its work.
        Ok(Input { ours: unsafe { self.borrow(&theirs)? }, theirs })
    }

    /// Prints a row for each of `kinds`, in which `ours` takes turns with the fastest of its ways.
    /// Every way must leave in `output` exactly what `ours` leaves in the array that it is given.
    pub fn race<T: Real>(
        &self,
        work: &str,
        output: &Memory,
        ours: impl Fn(&mut Slice<T, Cuda>) -> anygpu::Result<()>,
        kinds: Vec<Vec<Way<'_>>>,
    ) -> Result {
        let stream = self.device.stream();
        let mut expected = stream.zeros::<T>(output.len)?;
        ours(&mut expected)?;
        for ways in kinds {
            let mut trials = Vec::new();
            for way in ways {
                trials.push((self.trial(&way, output, &expected)?, way));
            }
            let fastest = trials.into_iter().min_by(|a, b| a.0.total_cmp(&b.0));
            let (_, (name, theirs)) = fastest.ok_or("there is no way to try")?;
            let [our_figure, their_figure] = interleave(
                ROUNDS,
                [
                    &mut queued(
                        LAUNCHES,
                        || Ok(ours(&mut expected)?),
                        || Ok(stream.synchronize()?),
                    ),
                    &mut queued(LAUNCHES, theirs, || self.peer.finish()),
                ],
            )?;
            row(work, our_figure, &name, their_figure);
        }
        Ok(())
    }

    /// Checks the way's result, and returns its seconds.
    fn trial<T: Real>(
        &self,
        (name, theirs): &Way<'_>,
        output: &Memory,
        expected: &Slice<T, Cuda>,
    ) -> Result<f64> {
        let stream = self.device.stream();
        // SAFETY: CubeCL has no work on it before the wait below.
        stream.fill(&mut *unsafe { self.borrow::<T>(output)? }, T::from_f64(0.0))?;
        stream.synchronize()?;
        theirs()?;
        // SAFETY: CubeCL has no more work on it before the reduction has returned.
        let found = unsafe { self.borrow::<T>(output)? };
        let differences =
            stream.reduce((&*found, expected), Sum, kernel!(|(a, b)| (a != b) as u64))?;
        drop(found);
        if differences > 0 {
            return Err(format!("{name}: {differences} items differ from anygpu's").into());
        }
        let rounds = (0..3).map(|_| time(LAUNCHES, theirs, || self.peer.finish()));
        let figure = Figure::of(rounds.collect::<Result<_>>()?);
        eprintln!("  {name}: {figure}");
        Ok(figure.seconds)
    }
}
