//! The compiler of a back end outside this workspace. It knows the first release's contract alone,
//! so it must never need an edit.

use std::collections::BTreeMap;
use std::process::Command;
use std::sync::Mutex;
use std::{fs, io};

use anygpu::ErrorKind;
use anygpu::backend::{CompileRequest, Compiled, Compiler, Outcome, Status};

pub const TARGET: &str = "outside";
pub const MOST_THREADS: u32 = 1024;
const TOOLKIT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/compile/released/toolkit");

/// This compiler does not say which headers it read, so the disk cache passes it by. The checks load
/// the same few sources hundreds of times.
static BUILT: Mutex<BTreeMap<String, Result<Vec<u8>, String>>> = Mutex::new(BTreeMap::new());

#[derive(Debug)]
pub struct OutsideCompiler;

impl Compiler for OutsideCompiler {
    fn claims(&self, target: &str) -> bool {
        target == TARGET
    }

    fn identity(&self) -> Outcome<String> {
        Ok(include_str!("compiler.rs").to_owned())
    }

    fn prelude(&self, _target: &str) -> String {
        include_str!("prelude.h").to_owned()
    }

    fn compile(&self, request: &CompileRequest<'_>) -> Outcome<Compiled> {
        let mut compiled = Compiled::default();
        let mut text: String = request.text.lines().map(with_dynamic_shared_memory).collect();
        for (number, kernel) in request.kernels.iter().enumerate() {
            let bound = launch_bound(request.text, kernel).unwrap_or(MOST_THREADS);
            text += &format!(
                "extern \"C\" const struct {{ void (*run)(const uint3*, void**); unsigned bound; }}
                 kernel_{number} = {{[](const uint3* shape, void** all) {{
                     outside::run_grid([](void** all) {{ outside::call(&{kernel}, all); }}, shape, all);
                 }}, {bound}}};\n"
            );
            compiled.kernels.push(format!("kernel_{number}"));
        }
        for (number, symbol) in request.symbols.iter().enumerate() {
            text += &format!(
                "extern \"C\" const size_t symbol_{number}[] = {{size_t(&{symbol}), sizeof {symbol}}};\n"
            );
            compiled.symbols.push(format!("symbol_{number}"));
        }
        let mut known = BUILT.lock().unwrap();
        let built = known
            .entry(text)
            .or_insert_with_key(|text| build(text).unwrap_or_else(|error| Err(error.to_string())));
        compiled.binary = built.clone().map_err(|log| Status::new(ErrorKind::Compile, log))?;
        Ok(compiled)
    }
}

fn with_dynamic_shared_memory(line: &str) -> String {
    match line.split_once("extern __shared__") {
        Some((before, rest)) => {
            let rest = rest.replace("[];", "[] asm(\"dynamic_shared\");");
            format!("{before}extern __thread{rest}\n")
        }
        None => format!("{line}\n"),
    }
}

fn launch_bound(text: &str, kernel: &str) -> Option<u32> {
    let (heading, _) = text.split_once(&format!(") {}(", kernel.strip_prefix("::")?))?;
    heading.rsplit_once("__launch_bounds__(")?.1.parse().ok()
}

/// Gives the library, or the compiler's diagnostics.
fn build(text: &str) -> io::Result<Result<Vec<u8>, String>> {
    let folder = tempfile::tempdir()?;
    fs::write(folder.path().join("unit.cpp"), text)?;
    let mut command = Command::new(std::env::var_os("CXX").unwrap_or("c++".into()));
    command.args(["-std=c++17", "-w", "-shared", "-fPIC", "-Wl,-Bsymbolic", "-I", TOOLKIT]);
    let output = command.args(["unit.cpp", "-o", "unit.so"]).current_dir(&folder).output()?;
    if !output.status.success() {
        return Ok(Err(String::from_utf8_lossy(&output.stderr).into_owned()));
    }
    fs::read(folder.path().join("unit.so")).map(Ok)
}
