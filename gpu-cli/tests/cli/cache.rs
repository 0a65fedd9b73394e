//! `anygpu cache`, and the cache as separate processes share it.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;

use serde_json::json;

use crate::{Run, Sandbox};

const CHECK: &str = "check kernels.cu --target host -DTILE=8";

#[test]
fn entries_are_keyed_listed_and_cleared() {
    let sandbox = Sandbox::new();
    let count = || sandbox.run("cache list --json").json()["entries"].as_array().unwrap().len();
    let count_after = |more: &str| {
        sandbox.run(&format!("{CHECK} {more}")).exits(0);
        count()
    };
    assert_eq!(["", "", "--fast-math", "-DOTHER", "-t host-w64"].map(count_after), [1, 1, 2, 3, 4]);
    // The key cannot cover the headers in a folder that a flag adds.
    assert_eq!(count_after("--flag host=-I."), 4);

    let newest = &sandbox.run("cache list --json").exits(0).json()["entries"][0];
    assert_eq!((&newest["target"], &newest["kernels"]), (&json!("host-w64"), &json!(["tile"])));
    fs::write(newest["path"].as_str().unwrap(), "cut").unwrap();
    sandbox.run("cache").exits(0).says("(damaged)").says("4 entries");
    assert_eq!(sandbox.run("cache --json").json(), sandbox.run("cache list --json").json());
    sandbox.run("cache --json clear").exits(2);
    sandbox.run("cache clear").exits(0).says("removed 4 entries");
    assert_eq!(count(), 0);
    Run::of(sandbox.command("cache").env("ANYGPU_CACHE_MIB", "big"))
        .exits(1)
        .says("ANYGPU_CACHE_MIB");
}

#[test]
fn of_64_cold_processes_one_compiles() {
    let sandbox = Sandbox::new();
    let (wrapper, log) = (sandbox.path("counting-c++"), sandbox.path("log"));
    // Another process makes it: a file cannot be run while a fork of this one has it open to write.
    fs::write(sandbox.path("text"), "#!/bin/sh\necho run >> \"$LOG\"\nexec c++ \"$@\"\n").unwrap();
    let copied = std::process::Command::new("cp").arg(sandbox.path("text")).arg(&wrapper).status();
    assert!(copied.unwrap().success());
    fs::set_permissions(&wrapper, Permissions::from_mode(0o700)).unwrap();

    let compiler_runs = |processes: usize| {
        sandbox.run("cache clear").exits(0);
        fs::write(&log, "").unwrap();
        let start =
            |_| sandbox.command(CHECK).env("CXX", &wrapper).env("LOG", &log).spawn().unwrap();
        for child in (0..processes).map(start).collect::<Vec<_>>() {
            Run::from(child.wait_with_output().unwrap()).exits(0).says("tile");
        }
        fs::read_to_string(&log).unwrap().lines().count()
    };
    let alone = compiler_runs(1);
    assert!(alone > 0);
    assert_eq!(compiler_runs(64), alone);
}
