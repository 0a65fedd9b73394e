//! A device of its own, with a kernel that runs until the test lets it end.

use std::io::{BufRead, BufReader};
use std::os::fd::AsRawFd;
use std::os::unix::net::UnixStream;
use std::panic::Location;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU32, Ordering};
use std::time::{Duration, Instant};

use anygpu::prelude::*;
use anygpu::{Result, Suspect};

anygpu::kernels!(pub mod slow, file = "tests/debugging/hangs.cu");

const PATIENCE: Duration = Duration::from_secs(20);
/// What `stuck` writes to the first item when it ends.
pub const LATE_VALUE: u32 = 0xABCD;

/// The three words of pinned memory that `stuck` shares with the host. They are never freed.
#[derive(Clone, Copy)]
pub struct Flags(&'static [AtomicU32; 3]);

impl Flags {
    pub fn release(self) {
        self.0[0].store(1, Ordering::Release);
    }

    pub fn wait_for_start(self) {
        wait_until(|| self.0[1].load(Ordering::Acquire) == 1);
    }

    pub fn has_ended(self) -> bool {
        self.0[2].load(Ordering::Acquire) == 1
    }
}

pub fn wait_until(mut is_done: impl FnMut() -> bool) {
    let deadline = Instant::now() + PATIENCE;
    while !is_done() {
        assert!(Instant::now() < deadline, "what the test waits for has not happened");
        std::thread::sleep(Duration::from_millis(1));
    }
}

/// Calls `cause`, and gives what any thread then writes to stderr, up to a line with these `words`.
pub fn stderr_up_to(words: &str, cause: impl FnOnce()) -> String {
    let (reader, writer) = UnixStream::pair().unwrap();
    reader.set_read_timeout(Some(PATIENCE)).unwrap();
    let (mut reader, mut text) = (BufReader::new(reader), String::new());
    // SAFETY: the descriptors are open.
    unsafe {
        let stderr = libc::dup(libc::STDERR_FILENO);
        libc::dup2(writer.as_raw_fd(), libc::STDERR_FILENO);
        cause();
        while !text.contains(words) && reader.read_line(&mut text).is_ok() {}
        libc::dup2(stderr, libc::STDERR_FILENO);
    }
    eprint!("{text}");
    text
}

pub struct Stuck<B: GpuBackend> {
    pub device: Device<B>,
    pub stream: Stream<B>,
    pub kernels: slow::Kernels<B>,
    pub items: Buffer<u32, B>,
    pub flags: Flags,
    launch: OnceLock<(&'static Location<'static>, usize)>,
}

impl<B: GpuBackend> Stuck<B> {
    pub fn new() -> Result<Self> {
        let device = Device::new(B::open(0).unwrap())?;
        let (stream, kernels) = (device.stream().clone(), slow::load(&device)?);
        let flags = device.backend().malloc_host(size_of::<[u32; 3]>()).unwrap();
        // SAFETY: the memory is aligned, large enough, and leaked along with a device that hangs.
        let flags = Flags(unsafe {
            flags.as_raw::<[u32; 3]>().write([0; 3]);
            &*flags.as_raw()
        });
        let items = stream.zeros(2)?;
        kernels.stuck_kernel()?;
        let this = Self { device, stream, kernels, items, flags, launch: OnceLock::new() };
        this.nap(&this.stream, 0)?;
        this.stream.synchronize().map(|()| this)
    }

    /// Launches `stuck` from the caller's line.
    #[track_caller]
    pub fn hang(&self, stream: &Stream<B>) -> Result<()> {
        self.hang_on(stream, &self.items)
    }

    #[track_caller]
    pub fn hang_on(&self, stream: &Stream<B>, items: &Slice<u32, B>) -> Result<()> {
        let _ = self.launch.set((Location::caller(), stream.id()));
        let (flags, shape) = (DevicePtr::from(self.flags.0.as_ptr()), Launch::new(1, 1));
        // SAFETY: the kernel touches the flags and the first item.
        unsafe { self.kernels.stuck(stream, shape, flags, items.alias(), LATE_VALUE) }
    }

    /// Launches a kernel that takes some `ticks` of a nanosecond or less, and adds 1 to the second item.
    #[track_caller]
    pub fn nap(&self, stream: &Stream<B>, ticks: i64) -> Result<()> {
        // SAFETY: the kernel touches the second item.
        unsafe { self.kernels.nap(stream, Launch::new(1, 1), self.items.alias(), ticks, 1) }
    }

    /// `suspects` are the launch of `stuck`, and nothing else.
    #[track_caller]
    pub fn assert_named(&self, suspects: &[Suspect]) {
        let named = suspects.iter().map(|it| (it.kernel(), (it.launched_at(), it.stream())));
        assert_eq!(Vec::from_iter(named), [("stuck", *self.launch.get().unwrap())]);
    }
}
