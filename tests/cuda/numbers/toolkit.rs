//! Ours against NVIDIA's own headers, whose folders `ANYGPU_TEST_TOOLKIT_HEADERS` lists.

use std::collections::HashMap;

use anygpu::Result;
use anygpu::prelude::*;
use rayon::prelude::*;

use super::table::{self, ARGUMENTS, Row};
use super::values::{self, COUNT};

/// The rows of one compilation. More would only keep fewer cores busy.
const ROWS_AT_ONCE: usize = 48;

pub fn folders() -> Vec<String> {
    let usual = "/usr/local/cuda/include:/usr/local/cuda/include/cccl";
    let folders = std::env::var("ANYGPU_TEST_TOOLKIT_HEADERS").unwrap_or(usual.to_owned());
    let folders = Vec::from_iter(folders.split(':').map(str::to_owned));
    // Without them, ours would be compared with themselves.
    for header in ["cuda_fp16.h", "cuda/std/complex"] {
        let has_it = |folder: &String| std::path::Path::new(folder).join(header).is_file();
        assert!(folders.iter().any(has_it), "none of {folders:?} has NVIDIA's {header}");
    }
    folders
}

pub fn options() -> CompileOptions {
    let flags = folders().into_iter().map(|folder| format!("-I{folder}"));
    flags.fold(CompileOptions::new(), |options, flag| options.flag("cuda", flag))
}

/// The results of each of `rows`.
fn evaluate<B: GpuBackend>(
    device: &Device<B>,
    options: CompileOptions,
    rows: &[Row],
    inputs: &[&Vec<u64>],
) -> Result<Vec<Vec<u64>>> {
    let module = Module::compile_with(device, table::one_kernel(rows), &options)?;
    let (kernel, stream) = (module.kernel("evaluate")?, device.stream());
    let mut results = Vec::new();
    for (row, inputs) in (0i32..).zip(inputs) {
        let (inputs, mut outputs) = (stream.upload(inputs)?, stream.zeros::<u64>(COUNT)?);
        let launch = Launch::new(COUNT as u32 / 128, 128);
        // SAFETY: each thread reads the words of one call, and writes one.
        unsafe { kernel.launch(stream, launch, (row, &inputs, &mut outputs))? };
        results.push(stream.download(&outputs)?);
    }
    Ok(results)
}

/// Describes any difference, and says whether it is more than `allowed`.
fn compare(
    row: &Row,
    inputs: &[u64],
    expected: &[u64],
    found: &[u64],
    allowed: f64,
) -> Option<(String, bool)> {
    if expected == found {
        return None;
    }
    let distance =
        |call: usize| row.result.distance(expected[call], found[call], row.allowed.is_absolute);
    let unequal = (0..COUNT).filter(|&call| expected[call] != found[call]);
    let mut differences =
        Vec::from_iter(unequal.map(|call| (distance(call), call)).filter(|it| it.0 > 0.0));
    differences.sort_by(|left, right| right.0.total_cmp(&left.0));
    let worst = differences.first()?.0;
    let mut text = format!("{row}: {} differ, by up to {worst:.1}", differences.len());
    for &(_, call) in differences.iter().take(if worst > allowed { 6 } else { 0 }) {
        let arguments = &inputs[call * ARGUMENTS.len()..][..row.arguments.len()];
        text += &format!("; {arguments:x?} gives {:x}, not {:x}", found[call], expected[call]);
    }
    Some((text, worst > allowed))
}

/// With `--nocapture`, it also prints the differences that are allowed.
fn compare_every_row(gpu: &Device<Cuda>) -> Result<()> {
    let (cpu, rows) = (crate::rig::cpu(32)?, table::rows());
    let signatures: std::collections::HashSet<_> = rows.iter().map(|row| &row.arguments).collect();
    let inputs: HashMap<_, _> =
        signatures.into_par_iter().map(|kinds| (kinds, values::inputs(kinds))).collect();
    let count_faults = |rows: &[Row]| -> Result<usize> {
        let inputs = Vec::from_iter(rows.iter().map(|row| &inputs[&row.arguments]));
        let expected = evaluate(gpu, options(), rows, &inputs)?;
        let on_gpu = evaluate(gpu, CompileOptions::new(), rows, &inputs)?;
        let on_cpu = evaluate(&cpu, CompileOptions::new(), rows, &inputs)?;
        let mut faults = 0;
        for (at, row) in rows.iter().enumerate() {
            let sides =
                [("GPU", &on_gpu, row.allowed.on_gpu), ("CPU", &on_cpu, row.allowed.on_cpu)];
            for (side, found, allowed) in sides {
                if let Some((text, is_fault)) =
                    compare(row, inputs[at], &expected[at], &found[at], allowed)
                {
                    println!("{} {side} {text}", if is_fault { "WRONG" } else { "allowed" });
                    faults += usize::from(is_fault);
                }
            }
        }
        Ok(faults)
    };
    let outcomes: Vec<_> = rows.par_chunks(ROWS_AT_ONCE).map(count_faults).collect();
    println!("compared {} rows at {COUNT} values each", rows.len());
    assert_eq!(outcomes.into_iter().sum::<Result<usize>>()?, 0, "rows differ from NVIDIA's");
    Ok(())
}

mod cuda {
    #[test]
    #[ignore = "needs an NVIDIA GPU and the toolkit's headers"]
    fn every_intrinsic_gives_nvidias_results() -> anygpu::Result<()> {
        super::compare_every_row(&crate::rig::cuda()?)
    }
}
