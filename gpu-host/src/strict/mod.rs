//! The Rust side of strict mode: which memory a kernel may touch, and the words for each finding.
//!
//! The checks themselves run in the kernel's library, at every access (see `include/strict`).

mod access;
mod arithmetic;
mod findings;
mod lines;
pub(crate) mod order;
mod shadow;
mod shuffle;
mod warnings;
mod watched;

use gpu_core::backend::DevicePtr;

pub(crate) use self::access::{allow, judge, poison_shared_memory};
pub(crate) use self::arithmetic::computes;
pub(crate) use self::findings::explain;
pub(crate) use self::lines::{BUILD_FOLDER, source_line};
pub(crate) use self::shadow::Shadow;
pub(crate) use self::shuffle::BlockShuffle;
pub(crate) use self::warnings::{is_news, with_last_writer};
pub(crate) use self::watched::{WatchedLaunch, WatchedModule, is_before, note_grid_barrier};

/// The size of the record of accesses to one byte of shared memory. The C++ side asserts it.
pub(crate) const SHADOW_BYTES: usize = 48;

/// What a kernel did wrong.
pub(crate) struct Verdict {
    pub(crate) message: String,
    pub(crate) allocation: Option<DevicePtr>,
    pub(crate) address: Option<DevicePtr>,
    /// The line of the other access of a race.
    pub(crate) other_source: Option<(String, u32)>,
}

impl Verdict {
    pub(crate) fn new(message: String) -> Self {
        Self { message, allocation: None, address: None, other_source: None }
    }
}

/// The place of a thread in a block, or of a block in a grid, from its rank.
pub(crate) fn coordinates(rank: u32, [width, height, depth]: [u32; 3]) -> [u32; 3] {
    [rank % width, rank / width % height, rank / width / height % depth]
}
