//! What the Rust side and a compiled library share. Each type mirrors its namesake in `launch.h`.

use std::ffi::{c_char, c_void};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, AtomicU16};
use std::time::{Duration, Instant};

/// What a kernel has done wrong.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(u32)]
#[expect(dead_code, reason = "the C++ side makes the values")]
pub(crate) enum Finding {
    Trap,
    NoStacks,
    BarriersDiffer,
    /// The number has a bit for each lane that never came.
    LanesMissing,
    /// The number is the index, and the text the array's type.
    IndexOutOfBounds,
    /// The number is the alignment, and the text the type that needs it.
    Misaligned,
    DivisionByZero,
    ReadAfterWrite,
    WriteAfterRead,
    WriteAfterWrite,
    /// A volatile access to shared memory by a kernel that is not in lockstep.
    OutOfStep,
    /// A barrier or a warp operation that the splitting of a kernel did not see.
    WaitsWhenSplit,
    /// The last three are warnings, whose `other_thread` is the culprit itself. The number of a race
    /// is the other access's cell.
    GlobalReadRaces,
    GlobalWriteRaces,
    NeverWritten,
}

/// A finding, with zeros for whatever does not apply to it.
#[repr(C)]
pub(crate) struct Evidence {
    pub(crate) finding: Finding,
    /// A return address in the kernel.
    pub(crate) code: usize,
    pub(crate) address: usize,
    pub(crate) number: u64,
    pub(crate) text: *const c_char,
    /// The second party to a race or a barrier: where it was, and its rank in the block.
    pub(crate) other_code: usize,
    pub(crate) other_thread: u32,
}

#[derive(Clone, Copy, Debug, Default)]
#[repr(C)]
pub(crate) struct Range {
    pub(crate) start: usize,
    pub(crate) size: usize,
}

impl Range {
    pub(crate) fn holds(self, inner: Self) -> bool {
        let offset = inner.start.wrapping_sub(self.start);
        offset <= self.size && inner.size <= self.size - offset
    }
}

/// Memory that a kernel in strict mode may use without asking again.
#[derive(Default)]
#[repr(C)]
pub(crate) struct Permit {
    pub(crate) range: Range,
    /// For shared memory, the address of the record of accesses to its first byte; else 0.
    pub(crate) shadow: usize,
    pub(crate) writable: bool,
    pub(crate) records: Records,
    /// The library's notes on the instruction that last used the permit.
    pub(crate) quick_code: usize,
    pub(crate) cell_of_site: u64,
}

/// Where a range of global memory has its records (see `shadow.rs`).
#[derive(Default)]
#[repr(C)]
pub(crate) struct Records {
    /// Where the cells and the states of the address 0 would be, or 0 if there are none.
    pub(crate) cells: usize,
    pub(crate) states: usize,
    /// The number of the launch's first thread in these cells.
    pub(crate) first_thread: u32,
    /// Each thread with a lower number is of a launch that came before this one.
    pub(crate) first_unordered: u32,
    /// More such threads, which the library has asked about.
    pub(crate) ordered: Range,
}

/// How many of a block's phases may have been ordered before another block's accesses, by each
/// means. A phase lasts from one meeting of threads to the next.
#[derive(Default)]
#[repr(C)]
pub(crate) struct Signals {
    fenced: AtomicU16,
    /// By a store to a flag, which lets others overwrite what the block has read.
    signalled: AtomicU16,
    pub(crate) at_grid_barrier: [AtomicU16; 2],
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
    /// All the library's thread-local variables. Only an instrumented library is told.
    pub(crate) static_shared: Range,
    pub(crate) dynamic_shared: Range,
    pub(crate) scratch: usize,
    pub(crate) lead_stack: usize,
    pub(crate) device_is_dead: *const AtomicBool,
    pub(crate) random: u64,
    /// The clock of the records of shared memory, which are never cleared.
    pub(crate) time: u64,
    /// Whether the scratch space still holds another launch's state.
    pub(crate) is_new: bool,
    /// The next five are from the launch's record in strict mode (see `watched.rs`).
    pub(crate) threads_per_block: u32,
    pub(crate) threads: u32,
    pub(crate) site_origin: usize,
    pub(crate) signals: *const Signals,
    pub(crate) launch_has_fenced: *const AtomicBool,
    /// The block's phases before its last barrier, and the grid's barriers that it has passed.
    pub(crate) barrier_phases: u32,
    pub(crate) grid_barriers: u32,
    pub(crate) switch_stack: unsafe extern "C" fn(*mut *mut c_void, *mut c_void),
    pub(crate) start_stack:
        unsafe extern "C" fn(*mut *mut c_void, *mut c_void, unsafe extern "C" fn()),
    /// Gives the top of a stack for each thread of the block, or null.
    pub(crate) fiber_stacks: unsafe extern "C" fn(*mut Worker) -> *const usize,
    pub(crate) report: unsafe extern "C" fn(*mut Worker, &Evidence),
    /// Grants an access, or reports it and gives `false`.
    pub(crate) permit: unsafe extern "C" fn(*mut Worker, &Range, bool, usize, *mut Permit) -> bool,
    /// Reports a warning, and gives `false` if that has faulted the launch.
    pub(crate) warn: unsafe extern "C" fn(*mut Worker, &Evidence) -> bool,
    /// Whether the thread that a cell names is of a launch before this one.
    pub(crate) is_before: unsafe extern "C" fn(*mut Worker, usize, u32, *mut Range) -> bool,
    /// Whether the code between two return addresses computes with floats.
    pub(crate) computes: unsafe extern "C" fn(*mut Worker, usize, usize) -> bool,
    /// A kernel's own `malloc` and `free`, in strict mode.
    pub(crate) allocate: unsafe extern "C" fn(*mut Worker, usize) -> usize,
    pub(crate) release: unsafe extern "C" fn(*mut Worker, usize, usize) -> bool,
    pub(crate) rest: extern "C" fn(u32),
    pub(crate) nanoseconds: extern "C" fn() -> u64,
    /// The thread that is making a call that may report.
    pub(crate) block_index: [u32; 3],
    pub(crate) thread_index: [u32; 3],
    /// The suspended stack of the call of `anygpu_enter`.
    pub(crate) home: *mut c_void,
}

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
