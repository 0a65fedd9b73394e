//! `anygpu check`, and the library call behind it.

use std::fs;

use anygpu::{CompileOptions, ErrorKind, Source};
use gpu_core::compile::Program;
use serde_json::json;

use crate::{KERNELS, Run, Sandbox};

#[test]
fn usage_is_reported_as_a_table_and_as_json() {
    let sandbox = Sandbox::new();
    let command = "check kernels.cu --target host -DTILE=64";
    sandbox
        .run(command)
        .exits(0)
        .says("host    tile    -          256")
        .says("on host, `tile` runs as: split")
        .says("`fill` is unchecked");
    let document = sandbox.run(&format!("{command} --kernel fill<int> --json")).exits(0).json();
    let kernel = |name, shared_bytes| json!({ "name": name, "registers": null, "shared_bytes": shared_bytes, "spill_bytes": null });
    assert_eq!(
        document["targets"][0]["kernels"],
        json!([kernel("tile", 256), kernel("fill<int>", 0)])
    );
    assert_eq!(
        document["targets"][0]["schedules"],
        json!({ "tile": "split", "fill<int>": "split" })
    );
    assert_eq!(document["ok"], true);
}

#[test]
#[ignore = "needs NVRTC and hipRTC"]
fn gpu_targets_report_registers() {
    let run =
        Sandbox::new().run("check kernels.cu --target sm_90,gfx942 -DTILE=64 --json").exits(0);
    for target in 0..2 {
        let kernel = &run.json()["targets"][target]["kernels"][0];
        assert!(kernel["registers"].as_u64().unwrap() > 0, "{kernel}");
        assert_eq!((&kernel["shared_bytes"], &kernel["spill_bytes"]), (&json!(256), &json!(0)));
    }
}

#[test]
fn each_failure_names_its_cause() {
    let sandbox = Sandbox::new();
    sandbox.run("check kernels.cu -t host --emit out").exits(1).says("kernels.cu:2:");
    assert!(!sandbox.path("out").exists());
    let document = sandbox.run("check kernels.cu -t tpu,host -DTILE --json").exits(1).json();
    assert_eq!([&document["ok"], &document["targets"][1]["ok"]], [false, true]);
    assert!(document["targets"][0]["error"].as_str().unwrap().contains("unknown target \"tpu\""));

    sandbox.run("check missing.cu").exits(1).says("missing.cu");
    assert_eq!(sandbox.run("check missing.cu --json").exits(1).json()["ok"], false);
    sandbox.run("check kernels.cu -t host -DTILE=/*").exits(1).says("has a comment");
    sandbox.run("check kernels.cu -t host -DTILE -k tyle").exits(1).says("there are `tile`");
    sandbox.run("check kernels.cu -t host -DTILE --emit ./kernels.cu").exits(1).says("destroy");
    sandbox
        .run("check kernels.cu -t host -DTILE --emit no/out")
        .exits(1)
        .says("cannot write no/out");
    let mut without_compiler = sandbox.command("check kernels.cu -t host -DTILE");
    Run::of(without_compiler.env("CXX", sandbox.path("absent"))).exits(1).says("absent");
}

#[test]
fn a_source_that_differs_between_targets_is_warned_of() {
    let sandbox = Sandbox::new();
    let text = "__global__ void first(int* x) { *x = __shfl_sync(~0u, *x, 0); }\n\
        #if ANYGPU_WAVE_SIZE == 32 || defined(__NVCC__)\n\
        __global__ void second() {}\n\
        #endif\n";
    fs::write(sandbox.path("warps.cu"), text).unwrap();
    let command = "check warps.cu --target host,host-w64";
    sandbox
        .run(command)
        .exits(0)
        .says("warps.cu:1: warning: this source looks written for warps of 32 lanes")
        .says("host-w64 has only 1 of 2 kernels, and lacks `second`");
    let warnings = |options| sandbox.run(&format!("{command} {options}")).json()["warnings"].take();
    assert_eq!(warnings("--json").as_array().unwrap().len(), 2);
    assert_eq!(warnings("--json --as-cuda"), json!([]));
}

#[test]
fn headers_are_found_in_include_folders() {
    let sandbox = Sandbox::new();
    fs::create_dir(sandbox.path("headers")).unwrap();
    fs::write(sandbox.path("headers/tile.h"), "#define TILE 8\n").unwrap();
    fs::write(sandbox.path("main.cu"), format!("#include <tile.h>\n{KERNELS}")).unwrap();
    sandbox.run("check main.cu -t host -Iheaders").exits(0).says("host    tile    -          32");
    sandbox.run("check main.cu -t host -I heders").exits(1).says("heders: there is no such");
}

#[test]
fn an_emitted_bundle_serves_the_same_source_without_compiling() {
    let sandbox = Sandbox::new();
    sandbox.run("check kernels.cu -t host -DTILE=8 -k fill<float> --emit out.bundle").exits(0);
    let bundle = fs::read(sandbox.path("out.bundle")).unwrap();
    let options = CompileOptions::new().define("TILE", 8);
    let program = Program::new(Source::new(KERNELS), options, Some(&bundle)).unwrap();
    // Whatever is compiled lands in the cache.
    let cache = gpu_core::compile::Cache::new(sandbox.path("witness"), u64::MAX);
    let program = program.with_cache(Some(cache.clone()));
    let compiles_after = |kernel| {
        program.build(&*gpu_host::compiler(), "host-w32", true, kernel).unwrap();
        cache.entries().unwrap().len()
    };
    assert_eq!([None, Some("fill<float>"), Some("fill<int>")].map(compiles_after), [0, 0, 1]);
}

#[test]
fn the_library_call_blames_its_caller() {
    let (error, line) = (anygpu::check("", "tpu").unwrap_err(), line!());
    assert_eq!(error.kind(), ErrorKind::InvalidArgument);
    assert_eq!((error.location().file(), error.location().line()), (file!(), line));
    let options = CompileOptions::new().define("two words", 1);
    let (error, line) = (anygpu::check_with("", "host", &options, &[]).unwrap_err(), line!());
    assert_eq!((error.location().file(), error.location().line()), (file!(), line));
}

#[test]
fn a_check_that_is_left_out_is_reported() {
    let sandbox = Sandbox::new();
    let text =
        "struct Body { float mass; }; struct Star : virtual Body {}; __global__ void k(Star*) {}";
    fs::write(sandbox.path("star.cu"), text).unwrap();
    let loss = "star.cu: warning: the members of structs are unchecked, after: ";
    // The second answer comes from the cache.
    sandbox.run("check star.cu --target host").exits(0).says(loss);
    let document = sandbox.run("check star.cu --target host --json").exits(0).json();
    assert!(document["targets"][0]["warnings"].as_str().unwrap().contains(loss), "{document}");
}

#[test]
fn a_workspace_members_kernels_are_named_as_its_rust_files_are() {
    anygpu::kernels!(mod whole, file = "src/bench.cu");
    anygpu::kernels!(mod included, source = r#"#include "src/bench.cu""#);
    let name = file!().replace("tests/cli/check.rs", "src/bench.cu");
    assert_eq!(whole::source().name(), name);
    for source in [whole::source(), included::source()] {
        assert!(source.text().contains(&format!("#line 1 \"{name}\"")), "{}", source.text());
    }
}
