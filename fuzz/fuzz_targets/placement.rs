//! The launcher's variables and anygpu's own: a placement that agrees with them, or an error that
//! names one.
//!
//! The input is lines of `NAME=value`. Its length chooses the number of devices.

#![no_main]

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;

use anygpu_fuzz as _; // For its allocator.
use gpu_core::{Placement, Rank};

const MOST_DEVICES: usize = 9;
/// Questions about sharing take time in proportion to the ranks, so large nodes are not asked.
const MOST_RANKS_ASKED: usize = 64;

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let lookup = |name: &str| -> Option<OsString> {
        let mut lines = input.split(|&byte| byte == b'\n');
        let value = lines.find_map(|line| line.strip_prefix(name.as_bytes())?.strip_prefix(b"="));
        value.map(|value| OsStr::from_bytes(value).into())
    };
    let device_count = 1 + input.len() % MOST_DEVICES;
    let placement = match Placement::from_variables(&lookup, device_count) {
        Ok(placement) => placement,
        Err(message) => {
            let named = message.split(' ').next().and_then(lookup);
            assert!(named.is_some(), "no variable is named first: {message}");
            assert!(!message.contains(char::is_control), "not one line: {message:?}");
            return;
        }
    };

    let rank = Rank::from_variables(lookup).expect("the placement read the same");
    assert_eq!(placement.rank(), rank.map_or(0, |rank| rank.local()));
    assert!(placement.rank() < placement.ranks() && placement.device() < device_count);
    if let Some(size) = rank.and_then(|rank| rank.local_size()) {
        assert_eq!(placement.ranks(), size);
    }
    let numbers = |name| -> Vec<usize> {
        let value = lookup(name).unwrap_or_default();
        value.to_string_lossy().split(',').flat_map(|number| number.trim().parse()).collect()
    };
    let listed = numbers("ANYGPU_DEVICES");
    assert!(listed.is_empty() || listed.contains(&placement.device()));
    if let [first] = numbers("ANYGPU_DEVICE")[..] {
        assert_eq!(placement.device_of(0), Some(first % device_count));
    }
    if placement.ranks() <= MOST_RANKS_ASKED {
        let sharers: Vec<usize> = placement.sharers().collect();
        assert!(sharers.contains(&placement.rank()));
        assert_eq!(placement.is_master(), sharers[0] == placement.rank());
    }
});
