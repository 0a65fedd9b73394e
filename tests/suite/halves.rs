//! The `half` crate's floats, through typed and run-time launches.

use anygpu::float16::{bf16, f16};
use anygpu::prelude::*;
use anygpu::vector::{Bfloat162, Half2};

use crate::process::in_child;

anygpu::kernels!(mod narrow, file = "tests/suite/halves.cu");

#[derive(Clone, Copy, DeviceCopy)]
#[repr(C)]
struct Line {
    slope: f16,
    offset: bf16,
}

pub fn halves_are_items_arguments_and_symbols<B: GpuBackend>() {
    in_child(&[], || {
        let device = Device::<B>::open(0)?;
        let (stream, narrow, one) = (device.stream(), narrow::load(&device)?, Launch::new(1, 1));
        let (half, brain) = (f16::from_f32, bf16::from_f32);
        let mut halves = stream.upload(&[1.5, -2.0].map(half))?;
        let mut brains = stream.zeros::<bf16>(2)?;
        let mut pairs = stream.zeros::<Bfloat162>(1)?;
        stream.write_symbol(&narrow.bias()?, &half(0.25))?;
        let line = Line { slope: half(2.0), offset: brain(1.0) };
        // SAFETY: each kernel has a thread for each item.
        unsafe {
            narrow.apply(stream, Launch::new(1, 2), line, &halves, &mut brains)?;
            narrow.scale::<f16>(stream, Launch::new(1, 2), half(3.0), &mut halves)?;
            narrow.scale::<bf16>(stream, one, brain(2.0), &mut brains)?;
            narrow.swap(stream, one, Half2::new(half(1.0), half(-0.5)), &mut pairs)?;

            let swapped = narrow.apply_kernel()?.launch(stream, one, (line, &brains, &mut halves));
            let message = swapped.unwrap_err().to_string();
            assert!(message.contains("points to `bf16` in Rust and to `half` in C++"), "{message}");
        }
        assert_eq!(stream.download(&halves)?, [4.5, -6.0].map(half));
        assert_eq!(stream.download(&brains)?, [8.5, -2.75].map(brain));
        assert_eq!(stream.download(&pairs)?, [Bfloat162::new(brain(-0.5), brain(1.0))]);
        Ok(())
    });
}
