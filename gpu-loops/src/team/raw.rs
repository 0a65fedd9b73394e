//! Shuffles and barriers inside a team's phase, with no checks.
//!
//! A team that uses one of these has a thread for each lane on every device, so on the CPU it runs on
//! fibers, and far more slowly. They exist only on a device, and panic on the host.

use gpu_translate::describe::probe::never;
use gpu_translate::describe::{Header, Value};

use crate::device;

const RAW: Header = Header::new("loops/raw.h", include_str!("../kernels/raw.h"));

/// Whether a kernel's source uses this module.
pub(crate) fn is_used_by(text: &str) -> bool {
    text.contains(RAW.text)
}

/// The lanes in a warp, which is 32 or 64. A warp is that many lanes in row-major order.
///
/// # Safety
/// It is called only in a phase of a team, which is the closure of a call such as `team.each`.
#[device]
#[unsafe(cpp = "raw::warp_size")]
#[unsafe(header = RAW)]
pub unsafe fn warp_size() -> usize {
    never()
}

/// The `value` of the lane with this number within the warp.
///
/// # Safety
/// Every lane of a whole warp makes this same call in one phase, and `lane` is less than the warp's
/// size. Otherwise the kernel may hang or read garbage.
#[device]
#[unsafe(cpp = "raw::shuffle")]
#[unsafe(header = RAW)]
#[allow(unused_variables)]
pub unsafe fn shuffle<T: Value>(value: T, lane: usize) -> T {
    never()
}

/// Waits for all the lanes of the team, and orders their accesses to memory.
///
/// # Safety
/// Every lane of the team makes this same call in one phase. Otherwise the kernel may hang.
#[device]
#[unsafe(cpp = "raw::barrier")]
#[unsafe(header = RAW)]
pub unsafe fn barrier() {
    never()
}
