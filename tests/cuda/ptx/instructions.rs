//! Every translated instruction against the real one.

use anygpu::prelude::*;
use anygpu::{CompileOptions, Module, Result};

use super::cases::{CASES_PER_KERNEL, Case, cases, inputs, source};

const BLOCK: (u32, u32, u32) = (16, 4, 2);
const BLOCK_THREADS: usize = 128;

/// The threads whose results `recorded.txt` has a digest of.
const RECORDED_THREADS: usize = 2048;

/// The relative and the absolute error of an approximate instruction, on 32 bits and on 16.
const TOLERANCE: f64 = 2e-5;
const NARROW_TOLERANCE: f64 = 1e-2;

/// Gives a function that runs one case on `threads`.
fn runner<B: GpuBackend>(
    device: &Device<B>,
    threads: usize,
) -> Result<impl FnMut(usize) -> Result<Vec<u64>>> {
    let module = Module::compile_with(device, source(), &CompileOptions::new().as_cuda(true))?;
    let stream = device.stream();
    let inputs = stream.upload(&inputs(threads))?;
    let (mut memory, mut results) = (stream.zeros::<[u64; 4]>(threads)?, stream.zeros(threads)?);
    Ok(move |case: usize| {
        let kernel = module.kernel(&format!("cases_{}", case / CASES_PER_KERNEL))?;
        let launch = Launch::new((threads / BLOCK_THREADS) as u32, BLOCK);
        let chosen = (case % CASES_PER_KERNEL) as i32;
        // SAFETY: each thread touches its own item of each buffer.
        unsafe { kernel.launch(stream, launch, (chosen, &inputs, &mut memory, &mut results))? };
        stream.download(&results)
    })
}

fn agree(case: &Case, left: u64, right: u64) -> bool {
    let real = |bits: u64| match case.operands[0] {
        'f' => f64::from(f32::from_bits(bits as u32)),
        _ => f64::from_bits(bits),
    };
    let tolerance = if case.ptx.contains("f16") { NARROW_TOLERANCE } else { TOLERANCE };
    let is_close = || (real(left) - real(right)).abs() <= tolerance * (1.0 + real(left).abs());
    left == right || (case.is_approximate && is_close())
}

/// A line for each row of exact cases: a digest of their results, and the row.
fn digests(mut run: impl FnMut(usize) -> Result<Vec<u64>>) -> Result<Vec<String>> {
    let exact: Vec<_> = cases().into_iter().enumerate().filter(|it| !it.1.is_approximate).collect();
    let mut lines = Vec::new();
    for row in exact.chunk_by(|first, second| first.1.row == second.1.row) {
        let mut digest = 0_u64;
        for (case, _) in row {
            let mix = |digest: u64, result: &u64| {
                (digest.rotate_left(23) ^ result).wrapping_mul(0x0100_0000_01b3)
            };
            digest = run(*case)?[..RECORDED_THREADS].iter().fold(digest, mix);
        }
        lines.push(format!("{digest:016x} {:.60}", row[0].1.row).trim_end().to_owned());
    }
    Ok(lines)
}

fn assert_recorded(lines: &[String]) {
    let recorded: Vec<_> =
        include_str!("recorded.txt").lines().filter(|it| !it.starts_with('#')).collect();
    let new: Vec<_> =
        lines.iter().map(String::as_str).filter(|it| !recorded.contains(it)).collect();
    assert!(new.is_empty(), "`recorded.txt` lacks these:\n{}", new.join("\n"));
}

#[test]
#[ignore = "slow"]
fn the_cpu_gives_the_results_that_were_recorded_on_a_gpu() -> Result<()> {
    assert_recorded(&digests(runner(&crate::rig::cpu(32)?, RECORDED_THREADS)?)?);
    Ok(())
}

fn agrees_with_the_cpu<B: GpuBackend>(device: &Device<B>) -> Result<()> {
    const THREADS: usize = 1 << 16;
    let cpu = crate::rig::cpu(32)?;
    let (mut on_device, mut on_cpu) = (runner(device, THREADS)?, runner(&cpu, THREADS)?);
    let (inputs, mut differences) = (inputs(THREADS), Vec::new());
    for (number, case) in cases().iter().enumerate() {
        let (found, expected) = (on_device(number)?, on_cpu(number)?);
        let threads = if found == expected { 0..0 } else { 0..THREADS };
        let wrong: Vec<_> = threads.filter(|&at| !agree(case, found[at], expected[at])).collect();
        differences.extend(wrong.iter().take(3).map(|&at| {
            let (count, found, expected) = (wrong.len(), found[at], expected[at]);
            let given = inputs[at].map(|columns| columns[..3].to_vec());
            format!("{} ({count} wrong): {found:x}, but {expected:x} on the CPU, in thread {at} with {given:x?}", case.ptx)
        }));
    }
    assert!(differences.is_empty(), "{}", differences.join("\n"));
    Ok(())
}

mod cuda {
    use super::*;

    #[test]
    #[ignore = "needs an NVIDIA GPU"]
    fn every_instruction_agrees_with_the_cpu() -> Result<()> {
        agrees_with_the_cpu(&crate::rig::cuda()?)
    }

    #[test]
    #[ignore = "needs an NVIDIA GPU"]
    fn the_recorded_results_are_the_gpus() -> Result<()> {
        assert_recorded(&digests(runner(&crate::rig::cuda()?, RECORDED_THREADS)?)?);
        Ok(())
    }
}

mod hip {
    use super::*;

    #[test]
    #[ignore = "needs an AMD GPU"]
    fn every_instruction_agrees_with_the_cpu() -> Result<()> {
        agrees_with_the_cpu(&crate::rig::hip()?)
    }
}
