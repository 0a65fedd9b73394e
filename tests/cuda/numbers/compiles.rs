//! What the vendors' compilers show with no GPU.

use anygpu::prelude::*;
use anygpu::{Checked, Result};
use rayon::prelude::*;

use super::table::{self, Row};
use super::{KNOWN, SWITCHED_OFF};

/// The sections of the table that NVRTC does not have built in.
const IN_HEADERS: [&str; 3] = ["narrow", "memory", "tiny"];

fn rows_in_headers() -> Vec<Row> {
    table::rows().into_iter().filter(|row| IN_HEADERS.contains(&row.section)).collect()
}

#[track_caller]
fn compile_cleanly(source: &str, target: &str, options: &CompileOptions) -> Result<Checked> {
    let checked = anygpu::check_with(source, target, options, &[])?;
    assert_eq!(checked.warnings(), "", "on {target}");
    Ok(checked)
}

#[test]
#[ignore = "needs hipRTC"]
fn everything_compiles_for_amd() -> Result<()> {
    let (plain, as_cuda) = (CompileOptions::new(), CompileOptions::new().as_cuda(true));
    let all = table::one_kernel(&table::rows());
    // Without `as_cuda` the halves are hipRTC's own, and all else is the same.
    let halves = rows_in_headers().into_iter().filter(|row| !row.to_string().contains("bfloat"));
    let halves = table::one_kernel(&Vec::from_iter(halves));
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
    let jobs = [(&*all, "sm_75"), (&all, "sm_80"), (KNOWN, "sm_89"), (KNOWN, "sm_120")];
    jobs.into_par_iter().try_for_each(|(source, target)| {
        compile_cleanly(source, target, &CompileOptions::new()).map(drop)
    })
}
