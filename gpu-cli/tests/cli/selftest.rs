//! `anygpu selftest`, on a few checks: the suite runs them all.

use serde_json::json;

use crate::{Run, Sandbox};

/// Runs it on a CPU that has no compiler.
fn selftest(arguments: &str) -> Run {
    let sandbox = Sandbox::new();
    let mut command = sandbox.command(&format!("selftest {arguments}"));
    Run::of(command.env("ANYGPU_BACKEND", "host").env("CXX", "/absent/compiler"))
}

#[test]
fn the_report_names_the_device_and_each_check() {
    selftest("casts_keep huge")
        .exits(0)
        .says("device       host:0 ")
        .says("ANYGPU_BACKEND=\"host\"")
        .says("passed   memory::casts_keep_the_bytes")
        .says("needs --heavy")
        .says("1 passed, 0 failed, 1 skipped");
}

#[test]
fn a_failure_is_reported_in_full_and_the_rest_go_on() {
    // With no compiler, one check gets an error and one fails an assertion.
    let report = selftest("--json views_reach source_that_does_not of_graphs").exits(1).json();
    assert_eq!(report["totals"], json!({ "passed": 1, "failed": 2, "skipped": 0 }));
    let detail = |index: usize| report["checks"][index]["detail"].as_str().unwrap();
    assert!(detail(0).contains("/absent/compiler"), "{report:#}");
    assert!(detail(1).contains("bad_input.rs") && detail(1).contains("is missing"), "{report:#}");
}

#[test]
fn a_filter_that_matches_nothing_is_a_failure() {
    selftest("nonsense").exits(1).says("no check's name contains");
}
