//! The reader of cache entries: it reads only what was sealed, and loses nothing of that.

#![no_main]

use anygpu_fuzz::{check_types, resealed};
use gpu_core::compile::fuzzing::read_cache_entry;

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let file = resealed(input);
    assert!(file == input || read_cache_entry(input).is_none(), "a false checksum passed");
    if let Some((image, written)) = read_cache_entry(&file) {
        assert_eq!(written, file);
        check_types(&image);
    }
});
