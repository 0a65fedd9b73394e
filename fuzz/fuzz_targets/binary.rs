//! The readers of PTX, ELF files and fat binaries: a binary lists the same alone and in a container,
//! and a container that is cut short is refused.

#![no_main]

use anygpu_fuzz::check_types;
use gpu_core::compile::Image;
use gpu_core::compile::fuzzing::variable_bytes;

const ELF_MAGIC: &[u8] = b"\x7fELF";

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let Ok(image) = Image::from_binary(input) else { return };
    assert_eq!(image.binary, input);
    check_types(&image);

    let mut containers = Vec::new();
    if input.starts_with(ELF_MAGIC) {
        if let Some(symbol) = image.symbols.first() {
            variable_bytes(input, &symbol.lowered);
        }
        containers.extend([fatbin(input), offload_bundle(input)]);
    } else if input.starts_with(b".version") {
        containers.push(fatbin(input));
    }
    for container in containers {
        let listed = Image::from_binary(&container).expect("its member is sound");
        assert_eq!((&listed.kernels, &listed.symbols), (&image.kernels, &image.symbols));
        assert!(Image::from_binary(&container[..container.len() - 1]).is_err());
    }
});

/// nvcc's container, with one member that is not compressed.
fn fatbin(member: &[u8]) -> Vec<u8> {
    const MAGIC: u32 = 0xBA55_ED50;
    const VERSION: u16 = 1;
    const HEADER_BYTES: u16 = 16;
    const MEMBER_HEADER_BYTES: u32 = 20;
    const KIND_ELF: u16 = 2;
    const NOT_COMPRESSED: u32 = 0;
    let body = [
        &KIND_ELF.to_le_bytes()[..],
        &VERSION.to_le_bytes(),
        &MEMBER_HEADER_BYTES.to_le_bytes(),
        &length(member),
        &NOT_COMPRESSED.to_le_bytes(),
        member,
    ]
    .concat();
    let (version, header_bytes) = (VERSION.to_le_bytes(), HEADER_BYTES.to_le_bytes());
    [&MAGIC.to_le_bytes()[..], &version, &header_bytes, &length(&body), &body].concat()
}

/// clang's container, with one member.
fn offload_bundle(member: &[u8]) -> Vec<u8> {
    const TARGET: &[u8] = b"hipv4-amdgcn-amd-amdhsa--gfx942";
    let header = |offset: [u8; 8]| {
        let (magic, count) = (&b"__CLANG_OFFLOAD_BUNDLE__"[..], 1_u64.to_le_bytes());
        [magic, &count, &offset, &length(member), &length(TARGET), TARGET].concat()
    };
    [&header(length(&header([0; 8]))), member].concat()
}

fn length(bytes: &[u8]) -> [u8; 8] {
    (bytes.len() as u64).to_le_bytes()
}
