//! A device with kernels that fault on request, and a note of the launch that was asked to.

use std::panic::Location;
use std::sync::OnceLock;

use anygpu::prelude::*;
use anygpu::{Error, Result, Source};

use crate::child;

pub const FILE: &str = "faults.cu";
const TEXT: &str = include_str!("faults.cu");
const CULPRIT: &str = "the culprit is ";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Bug {
    IllegalAddress,
    MisalignedAddress,
    Trap,
    Assert,
    GpuAssert,
}

/// The kernels' `offset` and `stop`.
fn arguments(bug: Option<Bug>) -> (usize, i32) {
    match bug {
        None => (0, 0),
        Some(Bug::IllegalAddress) => (1 << 44, 0),
        Some(Bug::MisalignedAddress) => (1, 0),
        Some(Bug::Trap) => (0, 1),
        Some(Bug::Assert) => (0, 2),
        Some(Bug::GpuAssert) => (0, 3),
    }
}

/// The line of the kernels' source that holds `code`.
pub fn line_of(code: &str) -> (&'static str, u32) {
    (FILE, (1..).zip(TEXT.lines()).find(|(_, line)| line.contains(code)).unwrap().0)
}

pub fn module<B: GpuBackend>(device: &Device<B>, options: &CompileOptions) -> Module<B> {
    Module::compile_with(device, Source::named(FILE, 1, TEXT), options).unwrap()
}

/// A grid and a block that differ for each `number`, so that a report shows which launch it means.
pub fn numbered(number: u32) -> (u32, u32) {
    (1 + number / 32, 1 + number % 32)
}

/// Runs `body` in a child. Where the runtime aborts on a fault, the child's last words must name
/// the culprit instead.
pub fn isolated<B: GpuBackend>(variables: &[(&str, &str)], body: impl FnOnce(Rig<B>)) {
    let Some(ending) = child::run(variables, || body(Rig::new())) else { return };
    if ending.died_of(libc::SIGABRT) && device_info::<B>(0).unwrap().aborts_on_fault {
        assert_last_words_name_the_culprit(&ending);
    } else {
        ending.assert_passed();
    }
}

pub fn assert_last_words_name_the_culprit(ending: &child::Ending) {
    let (_, rest) = ending.stdout.split_once(CULPRIT).expect("the bug was launched");
    let launch = format!("launched at {} (", rest.lines().next().unwrap());
    assert!(ending.stderr.contains(&launch), "stderr lacks `{launch}`");
}

#[derive(Debug)]
struct Culprit {
    kernel: String,
    location: &'static Location<'static>,
    stream: usize,
    shape: (u32, u32),
}

pub struct Rig<B: GpuBackend> {
    pub device: Device<B>,
    pub module: Module<B>,
    pub step: Kernel<B>,
    culprit: OnceLock<Culprit>,
}

impl<B: GpuBackend> Rig<B> {
    pub fn new() -> Self {
        let device = Device::<B>::open(0).unwrap();
        let module = module(&device, &CompileOptions::new());
        let step = module.kernel("step").unwrap();
        Self { device, module, step, culprit: OnceLock::new() }
    }

    /// The commonest fault that the device survives to report. Outside strict mode, a stray address
    /// on the CPU is a crash.
    pub fn usual_bug(&self) -> Bug {
        if self.device.info().backend == "host" { Bug::Trap } else { Bug::IllegalAddress }
    }

    pub fn lane(&self, stream: &Stream<B>) -> Lane<'_, B> {
        let bytes = stream.zeros(64).unwrap().with_label("counter");
        Lane { rig: self, stream: stream.clone(), bytes }
    }

    /// Notes that the caller's launch is the one to blame.
    #[track_caller]
    pub fn expect(&self, kernel: &Kernel<B>, stream: &Stream<B>, shape: (u32, u32)) {
        let (kernel, location) = (kernel.name().to_owned(), Location::caller());
        println!("{CULPRIT}{location}");
        let culprit =
            self.culprit.get_or_init(|| Culprit { kernel, location, stream: stream.id(), shape });
        assert_eq!(culprit.location, location, "a test has one culprit");
    }

    /// Prints `error`, checks that the culprit is among its suspects, and gives its fault.
    #[track_caller]
    pub fn assert_suspected<'a>(&self, error: &'a Error) -> &'a Fault {
        eprintln!("{error}");
        assert_eq!(error.kind(), ErrorKind::KernelFault);
        assert!(error.is_fatal());
        let fault = error.fault().expect("a fault has an account");
        let culprit = self.culprit.get().expect("the bug was launched");
        let Culprit { kernel, location, stream, shape: (grid, block) } = culprit;
        let suspect = fault
            .suspects()
            .iter()
            .find(|suspect| (suspect.launched_at(), suspect.stream()) == (*location, *stream));
        let suspect = suspect.unwrap_or_else(|| panic!("{culprit:?} is not suspected"));
        assert_eq!(suspect.kernel(), kernel);
        assert_eq!(suspect.grid_and_block(), Some(([*grid, 1, 1], [*block, 1, 1])));
        assert!(error.to_string().contains(&format!("launched at {location} (stream {stream}")));
        assert!(!fault.is_certain() || fault.suspects().len() == 1);
        fault
    }

    /// As [`assert_suspected`](Self::assert_suspected), and nothing else is.
    #[track_caller]
    pub fn assert_blamed<'a>(&self, error: &'a Error) -> &'a Fault {
        let fault = self.assert_suspected(error);
        assert!(fault.is_certain());
        assert!(error.to_string().starts_with(&format!("kernel `{}` faulted: ", fault.kernel())));
        fault
    }
}

/// A stream, and the memory that its launches count in.
pub struct Lane<'a, B: GpuBackend> {
    rig: &'a Rig<B>,
    pub stream: Stream<B>,
    pub bytes: Buffer<u8, B>,
}

impl<B: GpuBackend> Lane<'_, B> {
    /// Launches `step` from the caller's line, in the shape of `number`.
    #[track_caller]
    pub fn step(&self, number: u32, bug: Option<Bug>) -> Result<()> {
        self.launch(&self.rig.step, &self.stream, numbered(number), bug)
    }

    #[track_caller]
    pub fn launch(
        &self,
        kernel: &Kernel<B>,
        stream: &Stream<B>,
        (grid, block): (u32, u32),
        bug: Option<Bug>,
    ) -> Result<()> {
        if bug.is_some() {
            self.rig.expect(kernel, stream, (grid, block));
        }
        let (offset, stop) = arguments(bug);
        // SAFETY: the kernel touches the first word of the buffer, or faults as the test asks.
        unsafe {
            kernel.launch(stream, Launch::new(grid, block), (self.bytes.alias(), offset, stop))
        }
    }

    /// The error of `queueing`, or else that of the wait after it.
    #[track_caller]
    pub fn fault_of(&self, queueing: impl FnOnce() -> Result<()>) -> Error {
        match queueing() {
            Ok(()) => self.stream.synchronize().unwrap_err(),
            Err(error) => error,
        }
    }
}
