//! The variables that configure a device. Each case runs in a child that has one of them.

use std::process::Command;

use gpu_core::GpuBackend;
use gpu_host::{Host, HostBuilder};

const EXPECTED: &str = "GPU_HOST_TEST_EXPECTED";

/// For each variable and value, checks the target that `builder` opens, or the words of its refusal.
fn expect(builder: &HostBuilder, cases: &[(&str, &str, &str)]) {
    if let Ok(expected) = std::env::var(EXPECTED) {
        let found = match builder.open(0) {
            Ok(host) => host.info().unwrap().architecture,
            Err(error) => error.message().to_owned(),
        };
        return assert_eq!(found, expected);
    }
    let test = std::thread::current().name().unwrap().to_owned();
    for (variable, value, expected) in cases {
        let mut child = Command::new(std::env::current_exe().unwrap());
        child.args([&test, "--exact"]).env_clear().env(variable, value).env(EXPECTED, expected);
        let stdout = String::from_utf8(child.output().unwrap().stdout).unwrap();
        assert!(stdout.contains("ok. 1 passed"), "{variable}={value}: {stdout}");
    }
}

#[test]
fn strict_takes_the_words_of_every_other_switch() {
    let on = ["1", "on", "Yes", " true "].map(|word| ("ANYGPU_STRICT", word, "host-w32-strict"));
    let off = ["0", "off", "NO", " "].map(|word| ("ANYGPU_STRICT", word, "host-w32"));
    expect(&Host::builder(), &[on, off].concat());
}

#[test]
fn a_malformed_variable_is_named_with_its_value() {
    let cases = [
        ("ANYGPU_HOST_DEVICES", "0", "a number from 1 to 1024"),
        ("ANYGPU_HOST_DEVICES", "many", "a number from 1 to 1024"),
        ("ANYGPU_HOST_WARP_SIZE", "48", "32 or 64"),
        ("ANYGPU_STRICT", "maybe", "1 or 0"),
        ("ANYGPU_STRICT_SEED", "-1", "a whole number that fits 64 bits"),
    ];
    for (variable, value, wanted) in cases {
        let refusal = format!("{variable} is \"{value}\", but must be {wanted}");
        expect(&Host::builder(), &[(variable, value, &refusal)]);
    }
}

#[test]
fn the_builder_wins_over_the_environment() {
    let cases = [
        ("ANYGPU_HOST_WARP_SIZE", "32", "host-w64"),
        ("ANYGPU_HOST_WARP_SIZE", "unread", "host-w64"),
        ("ANYGPU_STRICT", "1", "host-w64"),
    ];
    expect(&Host::builder().warp_size(64).strict(false), &cases);
}

#[test]
fn a_variable_chooses_the_width_of_a_warp() {
    expect(&Host::builder(), &[("ANYGPU_HOST_WARP_SIZE", "64", "host-w64")]);
}
