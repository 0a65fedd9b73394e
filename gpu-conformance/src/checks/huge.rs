//! Lengths past 2^32. The device needs 5 GiB free, and the host as much again.

use gpu_core::{GpuBackend, Launch, Result};

use crate::support::{MIB, Rig, basic};

const BOUNDARY: usize = 1 << 32;
const LEN: usize = BOUNDARY + MIB;

pub fn fills_launches_and_copies_reach_past_32_bits<B: GpuBackend>(rig: &Rig<B>) -> Result<()> {
    let device = rig.device()?;
    let (stream, kernels) = (device.stream(), basic::load(&device)?);
    let mut bytes = stream.zeros::<u8>(LEN)?;
    stream.fill(&mut bytes, 1)?;
    // SAFETY: the kernel stays within `LEN`.
    unsafe { kernels.stamp_bytes(stream, Launch::strided(LEN), &mut bytes, LEN)? };
    let around = BOUNDARY - 2..BOUNDARY + 2;
    assert_eq!(stream.download(&bytes.slice(around.clone())?)?, [255, 0, 101, 102]);
    assert_eq!(stream.download(&bytes.slice(LEN - 1..)?)?, [100]);
    stream.copy_within(&mut bytes, BOUNDARY..BOUNDARY + 2, 0)?;
    assert_eq!(stream.download(&bytes.slice(..3)?)?, [101, 102, 3]);

    let mut all = stream.download(&bytes)?;
    assert_eq!((&all[around], all[LEN - 1]), (&[255, 0, 101, 102][..], 100));
    all[LEN - 2] = 7;
    stream.write(&mut bytes, &all)?;
    assert_eq!(stream.download(&bytes.slice(LEN - 2..)?)?, [7, 100]);
    Ok(())
}
