//! What the Rust side and a compiled library share. Each type mirrors its namesake in `launch.h`.

use std::ffi::c_void;
use std::sync::OnceLock;
use std::sync::atomic::AtomicBool;
use std::time::{Duration, Instant};

/// Why a kernel abandons its launch.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u32)]
#[expect(dead_code, reason = "the C++ side makes the values")]
pub(crate) enum Finding {
    Trap,
    NoStacks,
    BarriersDiffer,
    LanesMissing,
    IndexOutOfBounds,
}

/// What a thread lends to a library to run a range of blocks.
#[repr(C)]
pub(crate) struct Worker {
    pub(crate) grid: [u32; 3],
    pub(crate) block: [u32; 3],
    pub(crate) first_block: u64,
    pub(crate) end_block: u64,
    pub(crate) run_threads: usize,
    pub(crate) arguments: *const u8,
    pub(crate) dynamic_shared: usize,
    pub(crate) scratch: usize,
    pub(crate) lead_stack: usize,
    pub(crate) device_is_dead: *const AtomicBool,
    pub(crate) seed: u64,
    pub(crate) switch_stack: unsafe extern "C" fn(*mut *mut c_void, *mut c_void),
    pub(crate) start_stack:
        unsafe extern "C" fn(*mut *mut c_void, *mut c_void, unsafe extern "C" fn()),
    pub(crate) fiber_stacks: unsafe extern "C" fn(*mut Worker) -> *const usize,
    pub(crate) report: unsafe extern "C" fn(*mut Worker, Finding, usize, u64),
    pub(crate) rest: extern "C" fn(u32),
    pub(crate) nanoseconds: extern "C" fn() -> u64,
    pub(crate) block_index: [u32; 3],
    pub(crate) thread_index: [u32; 3],
    pub(crate) home: *mut c_void,
}

/// The type of `anygpu_enter`.
pub(crate) type Entry = unsafe extern "C" fn(*mut Worker);

/// Lets other threads run. A sleep shorter than the system's timers can give is only a yield.
pub(super) extern "C" fn rest(nanoseconds: u32) {
    const SHORTEST_SLEEP: Duration = Duration::from_micros(50);
    /// CUDA's limit for `__nanosleep`.
    const LONGEST_SLEEP: Duration = Duration::from_millis(1);
    match Duration::from_nanos(nanoseconds.into()) {
        short if short < SHORTEST_SLEEP => std::thread::yield_now(),
        long => std::thread::sleep(long.min(LONGEST_SLEEP)),
    }
}

pub(super) extern "C" fn nanoseconds() -> u64 {
    static START: OnceLock<Instant> = OnceLock::new();
    START.get_or_init(Instant::now).elapsed().as_nanos() as u64
}
