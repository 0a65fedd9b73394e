//! Copies and waits between two devices.

use gpu_core::backend::Call;
use gpu_core::{Device, ErrorKind, GpuBackend, Launch, Result};

use crate::support::{Arithmetic, Rig, assert_same, counting, error_of};

const LEN: usize = 100_000;

pub fn copies_are_ordered_on_both_devices<B: GpuBackend>(rig: &Rig<B>) -> Result<()> {
    pass_back_and_forth(&rig.device()?, &rig.other_device()?)
}

pub fn copies_fall_back_to_the_host<B: GpuBackend>(rig: &Rig<B>) -> Result<()> {
    let ((near, near_faults), (far, far_faults)) = (rig.faulty()?, rig.other_faulty()?);
    near_faults.fail_each(Call::MemcpyPeerAsync, ErrorKind::Unsupported);
    far_faults.fail_each(Call::MemcpyPeerAsync, ErrorKind::Unsupported);
    pass_back_and_forth(&near, &far)?;
    assert!(near_faults.injected() > 0 && far_faults.injected() > 0);
    Ok(())
}

fn pass_back_and_forth<B: GpuBackend>(near: &Device<B>, far: &Device<B>) -> Result<()> {
    let (near_kernels, far_kernels) = (Arithmetic::load(near)?, Arithmetic::load(far)?);
    let (near_side, far_side) = (near.new_stream()?, far.new_stream()?);
    let (near, far) = (near.stream(), far.stream());
    let (mut here, mut there) = (near.upload(&counting(0, LEN))?, far.zeros::<u32>(LEN)?);
    for _ in 0..5 {
        near_kernels.affine(&near_side, &mut here, 1, 1)?;
        far.copy_from_peer(&mut there, near, &here)?;
        near_side.fill(&mut here, 0)?;
        far_kernels.affine(&far_side, &mut there, 1, 10)?;
        near.copy_from_peer(&mut here, far, &there)?;
    }
    let mut pinned = far.pinned::<u32>(LEN)?;
    far.copy_from_peer(&mut pinned, near, &here)?;
    assert_same(pinned.as_slice()?, &counting(55, LEN));
    Ok(())
}

pub fn kernels_reach_a_peer_or_it_is_unsupported<B: GpuBackend>(rig: &Rig<B>) -> Result<()> {
    let (near, far) = (rig.device()?, rig.other_device()?);
    if !near.can_access_peer(&far)? {
        error_of(near.enable_peer_access(&far)).is(ErrorKind::Unsupported);
        return Ok(());
    }
    near.enable_peer_access(&far)?;
    near.enable_peer_access(&far)?;
    let (stream, kernels) = (near.stream(), Arithmetic::load(&near)?);
    let (mut here, there) = (stream.zeros::<u32>(LEN)?, far.stream().upload(&counting(3, LEN))?);
    stream.wait(&far.stream().record()?)?;
    // SAFETY: the event orders `there`, which lives until the download has waited.
    unsafe { kernels.0.accumulate(stream, Launch::over(LEN), &mut here, there.ptr(), LEN)? };
    assert_same(&stream.download(&here)?, &counting(3, LEN));
    Ok(())
}
