//! What the vendors' compilers show with no GPU.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use anygpu::prelude::*;
use anygpu::{Checked, Result};
use object::{Object, ObjectSection};
use rayon::prelude::*;

use super::table::{self, Row};
use super::{KNOWN, OWN_NAMES, SWITCHED_OFF, toolkit};

/// The sections of the table that NVRTC does not have built in.
const IN_HEADERS: [&str; 3] = ["narrow", "memory", "tiny"];

fn rows_in_headers() -> Vec<Row> {
    table::rows().into_iter().filter(|row| IN_HEADERS.contains(&row.section)).collect()
}

/// A kernel of the rows on one of the 16-bit floats.
fn kernel_for(format: &str) -> String {
    let mut rows = rows_in_headers();
    rows.retain(|row| row.section != "tiny" && row.to_string().contains(format));
    table::one_kernel(&rows)
}

#[test]
#[ignore = "needs hipRTC"]
fn everything_compiles_for_amd() -> Result<()> {
    let (plain, as_cuda) = (CompileOptions::new(), CompileOptions::new().as_cuda(true));
    let all = table::one_kernel(&table::rows());
    // Without `as_cuda` the halves are hipRTC's own, and all else is the same.
    let halves = kernel_for("half");
    let jobs = [(&*all, &as_cuda), (&halves, &plain), (KNOWN, &plain), (SWITCHED_OFF, &as_cuda)];
    jobs.into_par_iter().try_for_each(|(source, options)| {
        anygpu::check_with(source, "gfx942", options, &[]).map(drop)
    })
}

/// Each target takes other branches of the headers. The cost test covers `sm_90`.
#[test]
#[ignore = "needs NVRTC"]
fn everything_compiles_for_old_and_new_nvidia_gpus() -> Result<()> {
    let all = table::one_kernel(&rows_in_headers());
    let brains = kernel_for("bfloat16");
    let jobs = [(&*all, "sm_75"), (&brains, "sm_80"), (KNOWN, "sm_120")];
    jobs.into_par_iter().try_for_each(|(source, target)| {
        let checked = anygpu::check(source, target)?;
        assert!(!checked.warnings().contains("<anygpu/"), "{target}: {}", checked.warnings());
        Ok(())
    })
}

#[test]
#[ignore = "needs NVRTC and hipRTC"]
fn a_source_keeps_its_own_names_on_both_vendors() -> Result<()> {
    ["sm_90", "gfx942"].into_iter().try_for_each(|target| {
        assert_eq!(anygpu::check(OWN_NAMES, target)?.warnings(), "", "{target}");
        Ok(())
    })
}

/// The instructions of each kernel `row_N` for `sm_90`, less the padding.
fn instruction_counts(rows: &[Row], options: &CompileOptions) -> Result<BTreeMap<usize, usize>> {
    const INSTRUCTION_BYTES: usize = 16;
    const NO_OPERATION: [u8; 2] = [0x18, 0x79];
    let checked = anygpu::check_with(table::many_kernels(rows), "sm_90", options, &[])?;
    let bundle = Checked::bundle([&checked]);
    let start = bundle.windows(4).position(|bytes| bytes == b"\x7fELF").unwrap();
    let count = |section: object::Section<'_, '_>| {
        let row = section.name().ok()?.strip_prefix(".text.row_")?.parse().ok()?;
        let code = section.data().ok()?.chunks(INSTRUCTION_BYTES);
        Some((row, code.filter(|it| !it.starts_with(&NO_OPERATION)).count()))
    };
    Ok(object::File::parse(&bundle[start..]).unwrap().sections().filter_map(count).collect())
}

#[test]
#[ignore = "needs NVRTC and the toolkit's headers"]
fn ours_take_no_more_instructions_than_nvidias() -> Result<()> {
    // The powers of two have no instruction here, and neither header's code for them is tuned.
    let mut rows = rows_in_headers();
    rows.retain(|row| !row.to_string().contains("e8m0"));
    let count = |options| instruction_counts(&rows, &options);
    let (ours, theirs) = rayon::join(|| count(CompileOptions::new()), || count(toolkit::options()));
    let (ours, theirs) = (ours?, theirs?);
    assert_eq!((ours.len(), theirs.len()), (rows.len(), rows.len()));
    let longer = Vec::from_iter(ours.keys().filter(|row| ours[row] > theirs[row]));
    let [total, their_total] = [&ours, &theirs].map(|counts| counts.values().sum::<usize>());
    println!("{} rows, {} longer; {total} instructions to {their_total}", rows.len(), longer.len());
    for row in longer {
        // A pair that is only copied may take one move, and a cast between the formats one step.
        let is_copy = ["raw(a))", "+a", "a++", "a--", "__half(a)", "__nv_bfloat16(a)"]
            .iter()
            .any(|end| rows[*row].expression.ends_with(end));
        let (ours, theirs) = (ours[row], theirs[row]);
        assert!(is_copy && ours == theirs + 1, "{}: {ours} instructions, not {theirs}", rows[*row]);
    }
    Ok(())
}

#[test]
#[ignore = "needs the toolkit's headers"]
fn the_table_has_every_function_of_nvidias_headers() {
    const HEADERS: &str = "cuda_fp16.h cuda_bf16.h cuda_fp8.h sm_61_intrinsics.h \
        crt/device_functions.h crt/device_double_functions.h";
    const NOT_OF_NUMBERS: [&str; 7] = [
        "__syncthreads",
        "__threadfence",
        "__prof_trigger",
        "__pm",
        "__brkpt",
        "__attribute__",
        "__CUDA_",
    ];
    let is_in_word = |letter: char| letter.is_alphanumeric() || letter == '_';
    let rows = table::rows();
    let words = rows.iter().flat_map(|row| row.expression.split(|it| !is_in_word(it)));
    let words = BTreeSet::from_iter(words);
    let folder = toolkit::folders().remove(0);
    let read = |header| std::fs::read_to_string(Path::new(&folder).join(header)).unwrap();
    let text: String = HEADERS.split_whitespace().map(read).collect();
    // Each declaration starts with a macro whose name ends so.
    let declared = text.split("_DECL__ ").skip(1).filter_map(|rest| {
        let head = rest.split_once('(')?.0;
        head.trim_end().rsplit(|it| !is_in_word(it)).next().filter(|_| !head.contains('#'))
    });
    let declared = BTreeSet::from_iter(declared.filter(|name| name.starts_with(['_', 'h'])));
    let is_missing = |name: &&str| {
        !words.contains(name) && !NOT_OF_NUMBERS.iter().any(|start| name.starts_with(start))
    };
    assert!(declared.len() > 500, "only {} functions were found", declared.len());
    assert_eq!(Vec::from_iter(declared.into_iter().filter(is_missing)), [""; 0]);
}
