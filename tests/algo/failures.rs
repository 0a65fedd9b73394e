//! A call that fails half way leaves its stream's scratch memory fit for the next.

use anygpu::algo::{self, Code};
use anygpu::backend::Call;
use anygpu::prelude::*;
use anygpu::{Faults, Result};

use crate::data::random;
use crate::rig::{self, Rig, SMALL_TILES};

fn faulty() -> Result<(Rig<Faulty<Host>>, Faults)> {
    let device = Device::new(Faulty::new(Host::builder().open(0)?))?;
    Ok((Rig::new(&device, SMALL_TILES)?, device.backend().faults()))
}

/// Runs a primitive for each kind of scratch memory, and checks its result.
fn use_all_scratch<B: GpuBackend>(stream: &Stream<B>) -> Result<()> {
    let mut items = random::<u32>(1100);
    let (mut keys, mut out) = (stream.upload(&items)?, stream.zeros(items.len())?);
    let total = items.iter().copied().fold(0, u32::wrapping_add);
    algo::sort(stream, &mut keys)?;
    items.sort_unstable();
    assert_eq!(stream.download(&keys)?, items);
    algo::inclusive_sum(stream, &mut out, &keys)?;
    assert_eq!(stream.download(&out)?.pop(), Some(total));
    assert_eq!(algo::sum(stream, &keys)?, total);
    Ok(())
}

#[test]
fn any_call_of_the_back_end_may_fail() -> Result<()> {
    let (rig, faults) = faulty()?;
    use_all_scratch(&rig.stream)?;
    for nth in 1.. {
        // A new stream has yet to make its scratch memory, which may fail too.
        let (stream, injected) = (rig.stream.device().new_stream()?, faults.injected());
        faults.fail_nth(nth, ErrorKind::Driver);
        let outcome = use_all_scratch(&stream);
        faults.heal();
        if faults.injected() == injected {
            assert!(nth > 10, "only {nth} calls were made");
            return outcome;
        }
        use_all_scratch(&stream)?;
    }
    Ok(())
}

#[test]
fn a_sort_that_cannot_load_a_kernel_moves_nothing() -> Result<()> {
    let (Rig { stream, .. }, faults) = &faulty()?;
    // This loads all that a sort of large values needs, but for its gather.
    algo::iota(stream, &mut stream.zeros(2)?, 0u32)?;
    algo::sort_by_key(stream, &mut stream.zeros::<u32>(2)?, &mut stream.zeros::<u32>(2)?)?;

    let (keys, values) = ([2u32, 1], [[2u32; 5], [1; 5]]);
    let mut placed = (stream.upload(&keys)?, stream.upload(&values)?);
    faults.fail_each(Call::ModuleLoad, ErrorKind::OutOfMemory);
    let error = algo::sort_by_key(stream, &mut placed.0, &mut placed.1).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::OutOfMemory);
    assert_eq!(stream.download(&placed.0)?, keys);
    assert_eq!(stream.download(&placed.1)?, values);
    Ok(())
}

#[test]
fn a_fault_in_one_tile_frees_the_tiles_that_wait_for_it() -> Result<()> {
    let device = rig::host(32);
    let stream = device.stream();
    let (x, mut out) = (stream.zeros::<u32>(100_000)?, stream.zeros(100_000)?);
    let predicate = Code::new("GPU_ASSERT(i != 5000), true");
    // SAFETY: the predicate touches no memory.
    let error = unsafe { algo::select_if(stream, &mut out, &x, &predicate) }.unwrap_err();
    assert_eq!(error.kind(), ErrorKind::KernelFault, "{error}");
    Ok(())
}
