//! Inline PTX on the targets that cannot assemble it.

mod cases;
mod instructions;
mod refusals;

use anygpu::Result;
use anygpu::prelude::*;

anygpu::kernels!(mod forms, file = "tests/cuda/ptx/forms.cu", as_cuda = true);

on_every_device! {
    quick: [the_forms_that_people_write_work],
    slow: [],
}

const THREADS: usize = 96;

fn the_forms_that_people_write_work<B: GpuBackend>(device: &Device<B>) -> Result<()> {
    let (stream, forms) = (device.stream(), forms::load(device)?);
    let block = || Launch::new(2, (THREADS as u32 / 2, 1));

    let mut random = fastrand::Rng::with_seed(5);
    // Limbs of all ones pass a carry on.
    let mut limb = || u128::from(if random.bool() { u32::MAX } else { random.u32(..) });
    let mut number = || (0..4).fold(0, |number, _| number << 32 | limb());
    let pairs: Vec<[u128; 2]> = (0..THREADS).map(|_| [number(), number()]).collect();
    let limbs = |number: u128| [0, 32, 64, 96].map(|shift| (number >> shift) as u32);
    let inputs: Vec<_> = pairs.iter().flatten().flat_map(|number| limbs(*number)).collect();
    let (inputs, mut results) = (stream.upload(&inputs)?, stream.zeros::<u32>(12 * THREADS)?);
    // SAFETY: each thread reads 8 words and writes 12.
    unsafe { forms.carries(stream, block(), &inputs, &mut results)? };
    let expected =
        pairs.iter().map(|&[a, b]| [a.wrapping_add(b), a.wrapping_sub(b), a.wrapping_add(b)]);
    assert_eq!(stream.download(&results)?, expected.flatten().flat_map(limbs).collect::<Vec<_>>());

    let mut seen = stream.zeros::<[u32; 8]>(THREADS)?;
    // SAFETY: each thread writes its own row.
    unsafe { forms.spellings(stream, Launch::new(1, THREADS as u32), &inputs, &mut seen)? };
    let words = stream.download(&inputs)?;
    for (thread, seen) in (0_u32..).zip(stream.download(&seen)?) {
        let (lane, word) = (thread % 32, words[thread as usize]);
        let sum_to_lane = lane * (lane + 1) / 2;
        assert_eq!(seen, [lane, thread, word, word >> 4 & 0xff, sum_to_lane, 7, thread + 9, 1]);
    }

    let mut passed = stream.zeros::<u32>(8)?;
    // SAFETY: the kernel reads four words, writes eight, and uses two of dynamic shared memory.
    unsafe { forms.windows(stream, Launch::new(1, 1).shared_bytes(8), &inputs, &mut passed)? };
    let expected = [words[0], words[1] & 0xffff, 0, 0, words[2], words[3], 0, 14];
    assert_eq!(stream.download(&passed)?, expected);

    let mut flag = stream.zeros::<u32>(2)?;
    // SAFETY: the kernel touches two words.
    unsafe { forms.handshake(stream, Launch::new(1, 64), &mut flag)? };
    assert_eq!(stream.download(&flag)?, [41, 42]);
    Ok(())
}
