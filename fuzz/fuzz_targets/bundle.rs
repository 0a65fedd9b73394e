//! The bundle reader: it reads only what was sealed, and loses nothing of that.

#![no_main]

use anygpu_fuzz::{check_types, resealed};
use gpu_core::compile::Bundle;
use gpu_core::compile::fuzzing::read_bundle;

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let file = resealed(input);
    assert!(file == input || read_bundle(input).is_err(), "a false checksum passed");
    let Ok((bundle, images)) = read_bundle(&file) else { return };
    assert_eq!(bundle.to_bytes(), file);
    images.iter().for_each(check_types);

    let mut merged = Bundle::default();
    merged.merge(&bundle);
    let once = merged.clone();
    merged.merge(&bundle);
    assert_eq!(merged, once);
});
