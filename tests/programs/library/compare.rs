//! Runs each function on the same inputs on the host and on a device.

use std::panic;
use std::process::{self, ExitCode};
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::time::Duration;

use anygpu::Result;
use anygpu::prelude::*;
use fastrand::Rng;

const INPUTS: usize = 48;
/// In place of a function's number, it leaves an input out.
const NO_FUNCTION: u32 = u32::MAX;
/// A function takes well under a millisecond, so one that takes this long will never end.
const LONGEST_RUN: Duration = Duration::from_secs(10);

macro_rules! input {
    ($($integer:ident)*; $($float:ident)*) => {
        /// Some numbers of each type.
        #[device]
        #[derive(Clone, Copy, Debug, DeviceCopy)]
        #[device_copy(pod)]
        #[repr(C)]
        pub struct Input {
            $(pub $integer: [$integer; 4],)*
            $(pub $float: [$float; 4],)*
        }

        impl Input {
            /// A number is an edge of its type, or any bits, in `wildness` of eight cases.
            fn new(random: &mut Rng, wildness: u32) -> Self {
                Self {
                    $($integer: [(); 4].map(|()| match random.u32(..8) < wildness {
                        true if random.bool() => random.u64(..) as $integer >> random.u32(..8),
                        true => [$integer::MIN, $integer::MAX, !0, 0][random.usize(..4)],
                        false => random.u8(..12) as $integer,
                    }),)*
                    $($float: [(); 4].map(|()| match random.u32(..8) < wildness {
                        true if random.bool() => $float::from_bits(random.u64(..) as _) * 1.0,
                        true => [$float::NAN, $float::INFINITY, -0.0, 0.0, -2.5][random.usize(..5)],
                        false => random.i16(-300..900) as $float / [2.0, 70.0][random.usize(..2)],
                    }),)*
                }
            }
        }
    };
}

input!(i8 u8 i16 u16 i32 u32 i64 u64 isize usize; f32 f64);

/// The functions of one kernel.
pub struct Group {
    pub listings: &'static [&'static str],
    pub native: fn(u32, &Input) -> u64,
    pub launch: fn(&Stream<Auto>, &mut Cases) -> Result<()>,
}

/// Each input, the number of the function that is given it, and the hash that results.
pub struct Cases {
    pub inputs: Buffer<Input, Auto>,
    pub numbers: Buffer<u32, Auto>,
    pub hashes: Buffer<u64, Auto>,
}

/// Makes a [`Group`] of functions, each with its number and its text.
#[macro_export]
macro_rules! group {
    ($name:ident, [$(($number:tt, $function:ident $(::<$real:ty, $len:tt>)?, $listing:tt),)*]) => {{
        #[device]
        fn $name(number: u32, input: &Input) -> u64 {
            let mut trace = Trace(1);
            let result = match number {
                $($number => $function $(::<$real, $len>)? (input, &mut trace),)*
                _ => None,
            };
            trace.put(result);
            trace.0
        }

        Group {
            listings: &[$($listing),*],
            native: $name,
            launch: |stream, cases| stream.for_each(
                (&mut cases.hashes, &cases.numbers, &cases.inputs),
                kernel!(|(hash, number, input)| *hash = $name(number, &input)),
            ),
        }
    }};
}

impl Group {
    fn on_device(
        &self,
        stream: &Stream<Auto>,
        inputs: &[Input],
        numbers: &[u32],
    ) -> Result<Vec<u64>> {
        let mut cases = Cases {
            inputs: stream.upload(inputs)?,
            numbers: stream.upload(numbers)?,
            hashes: stream.upload(&[0; INPUTS])?,
        };
        (self.launch)(stream, &mut cases)?;
        stream.download(&cases.hashes)
    }
}

/// Prints each function that differs, and then the counts.
pub fn compare(groups: &[Group]) -> ExitCode {
    match differences(groups) {
        Ok(0) => return ExitCode::SUCCESS,
        Ok(_) => {}
        Err(error) => println!("{error}"),
    }
    ExitCode::FAILURE
}

/// Takes each function's listing as it starts, and ends the process if one of them hangs.
fn watchdog() -> Sender<&'static str> {
    let (sender, started) = mpsc::channel();
    std::thread::spawn(move || {
        let mut running = "";
        loop {
            match started.recv_timeout(LONGEST_RUN) {
                Ok(listing) => running = listing,
                Err(RecvTimeoutError::Disconnected) => return,
                Err(RecvTimeoutError::Timeout) => break,
            }
        }
        println!("{running}has not ended after {LONGEST_RUN:?}");
        process::abort();
    });
    sender
}

fn differences(groups: &[Group]) -> Result<usize> {
    panic::set_hook(Box::new(|_| {}));
    let device = anygpu::open()?;
    let stream = device.stream();
    let mut random = Rng::with_seed(1);
    let inputs: Vec<_> = (0..INPUTS as u32).map(|it| Input::new(&mut random, it % 8)).collect();

    // The kernels compile side by side, and then run one function at a time, to say whose a fault is.
    std::thread::scope(|scope| {
        let compile = |group: &Group| group.on_device(stream, &inputs, &[NO_FUNCTION; INPUTS]);
        let threads: Vec<_> = groups.iter().map(|it| scope.spawn(move || compile(it))).collect();
        threads.into_iter().zip(groups).try_for_each(|(thread, group)| {
            let compiled = thread.join().expect("a first launch does not panic");
            compiled.map(drop).inspect_err(|_| println!("{}", group.listings.concat()))
        })
    })?;

    let (mut functions, mut runs, mut differences) = (0, 0, 0);
    let watchdog = watchdog();
    for group in groups {
        for (number, listing) in (0..).zip(group.listings) {
            watchdog.send(listing).expect("the watchdog outlives its sender");
            let native = |input| panic::catch_unwind(|| (group.native)(number, input)).ok();
            let expected: Vec<_> = inputs.iter().map(native).collect();
            let numbers: Vec<_> =
                expected.iter().map(|it| it.map_or(NO_FUNCTION, |_| number)).collect();
            let hashes = group
                .on_device(stream, &inputs, &numbers)
                .inspect_err(|_| println!("{listing}"))?;
            let differs = |&index: &usize| expected[index].is_some_and(|it| it != hashes[index]);
            if let Some(index) = (0..INPUTS).find(differs) {
                println!("{listing}differs from native Rust for {:?}\n", inputs[index]);
                differences += 1;
            }
            let compared = expected.iter().flatten().count();
            functions += usize::from(compared > 0);
            runs += compared;
        }
    }
    let name = &device.info().name;
    println!("{functions} functions compared in {runs} runs on {name}: {differences} differ");
    Ok(differences)
}
