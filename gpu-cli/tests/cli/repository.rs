//! Every `.cu` file in the repository compiles with the vendors' real compilers, and none outside
//! the tests looks written for 32 lanes.
//!
//! Each `// check: ARGUMENTS` line of a file is one run of `anygpu check` with those arguments, which
//! may be in single quotes. A file with no such line gets one plain run, and `// check: skip REASON`
//! leaves out one that is meant to fail or is for the CPU alone.

use std::fs;
use std::path::{Path, PathBuf};

use crate::{Run, Sandbox};

#[test]
#[ignore = "needs NVRTC"]
fn every_kernel_compiles_with_nvrtc() {
    check_all("sm_80,sm_90");
}

#[test]
#[ignore = "needs hipRTC"]
fn every_kernel_compiles_with_hiprtc() {
    let chosen = std::env::var("ANYGPU_TEST_HIP_TARGETS");
    check_all(chosen.as_deref().unwrap_or("gfx90a,gfx942,gfx1100"));
}

fn check_all(targets: &str) {
    let sandbox = Sandbox::new();
    let (mut passed, mut failures) = (0, Vec::new());
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap();
    // The primitives include these headers, which they get from `gpu-loops` at run time.
    let chain = root.join("gpu-loops/src/kernels/chain");
    let flags = ["cuda", "hip"].map(|backend| format!("--flag={backend}=-I{}", chain.display()));
    for file in kernel_files(root) {
        for arguments in runs(&fs::read_to_string(&file).unwrap()) {
            let mut command = sandbox.command(&format!("check --target {targets}"));
            let run = Run::of(command.arg(&file).args(&flags).args(&arguments));
            let is_test = file.strip_prefix(root).unwrap().iter().any(|part| part == "tests");
            let is_portable = !run.stderr.contains("written for warps of 32");
            if run.status == Some(0) && (is_portable || is_test) {
                passed += 1;
            } else {
                failures.push(format!("{} {arguments:?}\n{}", file.display(), run.stderr));
            }
        }
    }
    assert!(failures.is_empty() && passed > 0, "{passed} passed\n{}", failures.join("\n"));
}

fn kernel_files(folder: &Path) -> Vec<PathBuf> {
    let mut files = Vec::new();
    for entry in fs::read_dir(folder).unwrap().map(Result::unwrap) {
        let (path, name) = (entry.path(), entry.file_name().to_string_lossy().into_owned());
        if entry.file_type().unwrap().is_dir() && name != "target" && !name.starts_with('.') {
            files.extend(kernel_files(&path));
        } else if name.ends_with(".cu") {
            files.push(path);
        }
    }
    files.sort();
    files
}

/// The arguments of each run that a file asks for.
fn runs(text: &str) -> Vec<Vec<String>> {
    let lines: Vec<_> = text.lines().filter_map(|line| line.strip_prefix("// check: ")).collect();
    match lines[..] {
        [] => vec![Vec::new()],
        [only] if only.starts_with("skip ") => Vec::new(),
        _ => lines.into_iter().map(split_arguments).collect(),
    }
}

fn split_arguments(line: &str) -> Vec<String> {
    let pieces = line.split('\'').enumerate().flat_map(|(index, piece)| {
        let is_quoted = index % 2 == 1;
        if is_quoted { vec![piece] } else { piece.split_whitespace().collect() }
    });
    pieces.map(str::to_owned).collect()
}

#[test]
fn check_lines_are_read() {
    let text = "// check: -DA=1 --kernel 'k<float, 2>'\n// check: --fast-math\n";
    assert_eq!(runs(text), [&["-DA=1", "--kernel", "k<float, 2>"][..], &["--fast-math"]]);
    assert_eq!([runs("int x;").len(), runs("// check: skip it must fail").len()], [1, 0]);
}
