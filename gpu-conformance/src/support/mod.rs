//! What the checks share: devices, simple kernels, gates and assertions about errors.

mod expect;
mod gate;
mod kernels;
mod rig;
mod task;

pub use expect::error_of;
pub use gate::Gate;
pub use kernels::{Arithmetic, Blend, Mode, Particle, basic, variables};
pub use rig::{Rig, has_graphs};
pub use task::{Task, block_on};

pub const KIB: usize = 1 << 10;
pub const MIB: usize = 1 << 20;

/// The numbers from `first` on.
pub fn counting(first: u32, len: usize) -> Vec<u32> {
    (first..).take(len).collect()
}

/// Bytes that differ from seed to seed. Their period is prime, so a misplaced piece shows.
pub fn noise(seed: u64, len: usize) -> Vec<u8> {
    const PERIOD: usize = 4099;
    let mut period = vec![0; PERIOD];
    fastrand::Rng::with_seed(seed).fill(&mut period);
    let mut bytes = period.repeat(len.div_ceil(PERIOD));
    bytes.truncate(len);
    bytes
}

/// As `assert_eq!`, but prints only the first difference.
#[track_caller]
pub fn assert_same<T: PartialEq + std::fmt::Debug>(found: &[T], expected: &[T]) {
    assert_eq!(found.len(), expected.len(), "the lengths differ");
    if found != expected {
        for (index, (item, wanted)) in found.iter().zip(expected).enumerate() {
            assert_eq!(item, wanted, "at index {index} of {}", found.len());
        }
    }
}
