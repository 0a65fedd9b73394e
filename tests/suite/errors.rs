//! `Error` as a Rust error: its size, its trail, its backtrace, and other crates' error types.

use std::panic::Location;

use anygpu::prelude::*;
use anygpu::{Error, Result};

use crate::process::in_child;

/// Asserts that `result` is an error of this kind, with these words, at this call's own line.
#[track_caller]
pub fn assert_error<T>(result: Result<T>, kind: ErrorKind, words: &str) {
    let error = result.err().expect("the call should have failed");
    let (found, caller) = (error.location(), Location::caller());
    assert_eq!(
        (error.kind(), found.file(), found.line()),
        (kind, caller.file(), caller.line()),
        "{error}"
    );
    assert!(error.to_string().contains(words), "{words:?} is missing from: {error}");
}

const LINE_OF_THE_CALL: u32 = line!() + 3;
#[inline(never)]
fn allocate_too_much() -> Result<()> {
    Device::new(crate::cpu().memory_limit(1 << 20).open(0)?)?.stream().zeros::<u8>(2 << 20)?;
    Ok(())
}

#[test]
fn an_error_is_one_pointer_and_crosses_threads() {
    fn is_portable<T: std::error::Error + Send + Sync + 'static>() {}
    is_portable::<Error>();
    assert_eq!([size_of::<Error>(), size_of::<Result<()>>()], [size_of::<usize>(); 2]);
}

#[test]
fn handles_are_cheap_to_share() {
    fn is_shareable<T: Clone + Send + Sync + std::fmt::Debug>() {}
    is_shareable::<(Device<Auto>, Stream<Auto>, Event<Auto>, Module<Auto>, Kernel<Auto>)>();
    assert_eq!(size_of::<(Device<Auto>, Stream<Auto>)>(), 2 * size_of::<usize>());
}

#[test]
fn during_adds_a_trail_and_keeps_the_cause() {
    let (inner, line) = (allocate_too_much().during("loading the mesh"), line!());
    let error = inner.during(format_args!("running step {}", 7)).unwrap_err();
    assert_eq!((error.kind(), error.location().line()), (ErrorKind::OutOfMemory, LINE_OF_THE_CALL));
    assert_eq!(error.message(), "out of memory: asked for 2.0 MiB, with 1.0 MiB free of 1.0 MiB");

    let text = error.to_string();
    let trail: Vec<_> = text.lines().filter_map(|line| line.strip_prefix("  while ")).collect();
    assert!(trail[0].starts_with(&format!("loading the mesh at {}:{line}:", file!())), "{text}");
    assert!(
        trail[1].starts_with(&format!("running step 7 at {}:{}:", file!(), line + 1)),
        "{text}"
    );
    assert_eq!(format!("{error:?}"), text);
}

#[test]
fn anyhow_and_thiserror_carry_an_error_whole() {
    #[derive(Debug, thiserror::Error)]
    #[error("the solver failed")]
    struct SolverError(#[from] Error);

    fn solve() -> Result<(), SolverError> {
        Ok(allocate_too_much()?)
    }
    let report = anyhow::Context::context(solve(), "in the first run").unwrap_err();
    let cause = report.root_cause().downcast_ref::<Error>().unwrap();
    assert_eq!(cause.location().line(), LINE_OF_THE_CALL);
    assert!(
        format!("{report:#}").starts_with("in the first run: the solver failed: out of memory")
    );
}

#[test]
fn a_backtrace_holds_only_the_users_frames() {
    in_child(&[("RUST_BACKTRACE", "1")], || {
        let error = allocate_too_much().unwrap_err();
        let frames = error.backtrace().unwrap();
        assert!(frames.trim_start().starts_with("suite::errors::allocate_too_much"), "{frames}");
        assert!(frames.lines().skip(1).all(|frame| frame.contains("tests/suite/")), "{frames}");
        assert!(error.to_string().ends_with(frames));
        Ok(())
    });
}

#[test]
fn there_is_no_backtrace_unless_one_is_asked_for() {
    in_child(&[("RUST_BACKTRACE", "0")], || {
        assert_eq!(allocate_too_much().unwrap_err().backtrace(), None);
        Ok(())
    });
}
