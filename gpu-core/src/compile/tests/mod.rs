//! Tests of the stored forms and of the choice between them, which need no compiler. Those that need
//! one are in `tests/compile` at the workspace's root.

mod bundle;
mod cache;

use gpu_source::{Field, Layout, Shape};

use super::{Image, KernelImage, Param, SymbolImage};
use crate::backend::KernelUsage;

/// An image with every shape of type and every optional part.
fn sample_image(binary: &[u8]) -> Image {
    let scalar = |name: &str, size, shape| Layout::new(name, size, size, shape);
    let float = || Box::new(scalar("float", 4, Shape::Float));
    let layouts = [
        scalar("bool", 1, Shape::Bool),
        scalar("int", 4, Shape::Signed),
        scalar("unsigned long", 8, Shape::Unsigned),
        scalar("bfloat16", 2, Shape::BrainFloat),
        scalar("void*", 8, Shape::Pointer { item: None, mutable: true }),
        scalar("const float*", 8, Shape::Pointer { item: Some(float()), mutable: false }),
        Layout::new("gpu::Span<float>", 16, 8, Shape::Span { item: float(), mutable: true }),
        Layout::new("Cell", 8, 4, Shape::Struct(vec![Field::new("mass", 4, *float())])),
        Layout::new("Union", 12, 4, Shape::Opaque),
    ];
    let kernel = KernelImage {
        name: "k".to_owned(),
        lowered: "_Z1k".to_owned(),
        instrumented: true,
        params: Some(layouts.map(|layout| Param { name: "p".to_owned(), layout }).to_vec()),
        usage: KernelUsage { registers: Some(24), shared_bytes: Some(512), spill_bytes: None },
    };
    let symbol = SymbolImage {
        name: "ns::table".to_owned(),
        lowered: "_ZN2ns5tableE".to_owned(),
        is_constant: true,
        layout: Some(Layout::new("float[3]", 12, 4, Shape::Array(float()))),
    };
    Image {
        binary: binary.to_vec(),
        kernels: vec![kernel],
        symbols: vec![symbol],
        report_symbol: Some("anygpu_report".to_owned()),
        log: "a warning".to_owned(),
    }
}
