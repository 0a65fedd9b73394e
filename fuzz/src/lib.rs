//! What the targets share.

mod allocator;

use gpu_core::compile::{Image, mismatch};
use gpu_source::{Field, Layout, Shape};
use sha2::{Digest, Sha256};

/// `file` with a true checksum in place of its own, so that a mutation reaches the decoder.
pub fn resealed(file: &[u8]) -> Vec<u8> {
    let body = &file[..file.len().saturating_sub(Sha256::output_size())];
    [body, &Sha256::digest(body)].concat()
}

/// Compares each type of an image with some of Rust's, as a launch does. The image may claim any
/// size, yet an argument of another size must never pass: the driver would read beyond it.
pub fn check_types(image: &Image) {
    let params = image.kernels.iter().flat_map(|kernel| kernel.params.iter().flatten());
    let symbols = image.symbols.iter().flat_map(|symbol| &symbol.layout);
    let rust_types = rust_types();
    for cpp in params.map(|param| &param.layout).chain(symbols) {
        for rust in &rust_types {
            assert!(mismatch(rust, cpp).is_some() || rust.size == cpp.size, "{cpp:?}");
        }
    }
}

fn rust_types() -> [Layout; 5] {
    let float = Layout::new("f32", 4, 4, Shape::Float);
    let array = Layout::new("[f32; 3]", 12, 4, Shape::Array(float.clone().into()));
    let fields = vec![Field::new("mass", 0, float.clone()), Field::new("at", 4, array.clone())];
    let cell = Layout::new("Cell", 16, 4, Shape::Struct(fields));
    let pointer = Shape::Pointer { item: Some(cell.clone().into()), mutable: true };
    let span = Shape::Span { item: float.clone().into(), mutable: false };
    [float, array, cell, Layout::new("Ptr<Cell>", 8, 8, pointer), Layout::new("View", 16, 8, span)]
}
