//! `kernels!` and `derive(DeviceCopy)`, as a crate that depends on `anygpu` alone sees them.

mod derive;
mod files;
mod launchers;
mod made;
mod names;
mod ordinary;
mod programs;
mod structs;
mod templates;
mod twins;

use anygpu::{Device, Host};

fn device() -> Device<Host> {
    Device::open(0).unwrap()
}

/// Each file of `tests/ui` misuses the macros, and the compiler's words are kept beside it.
#[test]
#[ignore = "takes most of a minute"]
fn misuse_is_explained_at_the_users_token() {
    let cases = trybuild::TestCases::new();
    cases.compile_fail("tests/ui/*.rs");
    cases.compile_fail("tests/ui/rust/*.rs");
}
