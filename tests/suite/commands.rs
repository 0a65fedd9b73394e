//! Arguments that hold the addresses of many buffers, and the call that only orders accesses.

use anygpu::backend::Call;
use anygpu::prelude::*;
use anygpu::{Access, Arg};
use gpu_conformance::Gate;

use crate::errors::assert_error;
use crate::process::in_child;

anygpu::kernels!(pub mod counting, file = "tests/suite/tally.cu");

pub const TERMS: usize = 16;

/// The twin of `Terms` in `tally.cu`: the addresses of the terms, and then that of the total.
pub type Terms = [usize; TERMS + 1];

/// Launches `add_up` with one argument that leads to all the buffers.
pub fn add_up<B: GpuBackend>(
    kernel: &Kernel<B>,
    stream: &Stream<B>,
    terms: &[Buffer<u32, B>],
    total: &mut Buffer<u32, B>,
) -> anygpu::Result<()> {
    let packed: Terms =
        std::array::from_fn(|index| terms.get(index).unwrap_or(total).device_ptr().address());
    let mut accesses = [Access::write(total); TERMS + 1];
    for (access, term) in accesses.iter_mut().zip(terms) {
        *access = Access::read(term);
    }
    // SAFETY: the kernel reads the first item of each term, and writes that of the total.
    unsafe {
        kernel.launch_args(
            stream,
            Launch::new(1, 1),
            &[Arg::packed(bytemuck::bytes_of(&packed), &accesses)],
        )
    }
}

pub fn a_packed_argument_is_ordered_and_captured<B: GpuBackend>() {
    in_child(&[], || {
        let device = Device::<B>::open(0)?;
        let (slow, fast) = (device.new_stream()?, device.new_stream()?);
        let kernel = counting::load(&device)?.add_up_kernel()?;
        let mut terms: Vec<_> = (0..TERMS).map(|_| slow.upload(&[1u32]).unwrap()).collect();
        let mut total = fast.zeros::<u32>(1)?;
        add_up(&kernel, &fast, &terms, &mut total)?;
        slow.fill(&mut terms[0], 2)?;
        device.synchronize()?;

        let gate = Gate::close(&slow)?;
        slow.fill(&mut terms[TERMS - 1], 10)?;
        add_up(&kernel, &fast, &terms, &mut total)?;
        gate.open_ahead_of(&fast)?;
        assert_eq!(slow.download(&total)?, [16 + 26]);

        let mut graph = fast.capture(|stream| add_up(&kernel, stream, &terms, &mut total))?;
        drop(terms);
        let _in_place_of_the_terms = [(); TERMS].map(|()| slow.zeros::<u32>(1).unwrap());
        // SAFETY: the graph keeps the terms, and nothing borrows the total.
        unsafe { graph.replay(&fast)? };
        assert_eq!(slow.download(&total)?, [16 + 26 + 26]);
        assert_error(graph.set_argument_at(0, "terms", 0), ErrorKind::InvalidArgument, "is memory");

        let (one, short) = (Launch::new(1, 1), [Arg::packed(&[0; 8 * TERMS], &[])]);
        let kind = ErrorKind::InvalidArgument;
        // SAFETY: the launch is refused.
        assert_error(unsafe { kernel.launch_args(&fast, one, &short) }, kind, "it has 128 bytes");
        Ok(())
    });
}

pub fn accesses_are_ordered_with_no_work<B: GpuBackend>() {
    in_child(&[], || {
        let device = Device::<Faulty<B>>::open(0)?;
        let (slow, fast) = (device.new_stream()?, device.new_stream()?);
        let (mut items, faults) = (slow.zeros::<u32>(1)?, device.backend().faults());
        let before = faults.calls();
        slow.order_accesses(&[Access::write(&mut items)])?;
        assert_eq!(faults.calls(), before);

        let gate = Gate::close(&slow)?;
        slow.order_accesses(&[Access::write(&mut items)])?;
        fast.order_accesses(&[Access::read(&items)])?;
        assert_eq!(faults.calls_of(Call::Bind), 0);
        gate.open_ahead_of(&fast)
    });
}
