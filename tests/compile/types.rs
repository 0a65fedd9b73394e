//! What a build learns of kernels and symbols.

use gpu_core::compile::KernelImage;
use gpu_source::{Layout, Shape};

use crate::{Rig, for_each_compiler, kernel_file};

for_each_compiler!(
    the_base_unit_is_described_in_one_run,
    instances_are_described,
    halves_are_floats,
    grids_are_described,
    a_sources_own_definitions_win,
);

/// A type's structure in short, with none of the compiler's own spellings.
fn outline(layout: &Layout) -> String {
    let bits = 8 * layout.size;
    let access = |mutable: bool| if mutable { "mut" } else { "const" };
    match &layout.shape {
        Shape::Bool => "bool".to_owned(),
        Shape::Signed => format!("i{bits}"),
        Shape::Unsigned => format!("u{bits}"),
        Shape::Float => format!("f{bits}"),
        Shape::Pointer { item, mutable } => {
            format!("*{} {}", access(*mutable), item.as_deref().map_or("void".to_owned(), outline))
        }
        Shape::Span { item, mutable } => format!("span {} {}", access(*mutable), outline(item)),
        Shape::Array(item) => format!("[{}; {}]", outline(item), layout.size / item.size),
        Shape::Struct(fields) => {
            let fields = fields
                .iter()
                .map(|it| format!("{}@{} {}", it.name, it.offset, outline(&it.layout)));
            format!("{{{}}}", fields.collect::<Vec<_>>().join(", "))
        }
        other => format!("{other:?} {}/{}", layout.size, layout.align),
    }
}

fn params(kernel: &KernelImage) -> Vec<String> {
    let params = kernel.params.as_ref().expect("known parameters");
    params.iter().map(|param| format!("{}: {}", param.name, outline(&param.layout))).collect()
}

fn the_base_unit_is_described_in_one_run(rig: &Rig) {
    let image = rig.build(&kernel_file("types.cu"), None).unwrap();
    assert_eq!((rig.runs(), image.log.as_str()), (1, ""));
    let kernels: Vec<_> = image.kernels.iter().map(|it| (&*it.name, it.instrumented)).collect();
    let expected = ["scalars", "indirect", "only_narrow", "scale_float"].map(|name| (name, true));
    assert_eq!(kernels, expected);
    assert_eq!(params(&image.kernels[0]), [": f32", "letter: i8", "count: u64", "flag: bool"]);

    let node = |next: &str| format!("{{tag@0 i16, weights@4 [f32; 3], next@16 *mut {next}}}");
    let indirect = [
        "points: *const {x@0 f32, y@4 f32, z@8 f32, w@12 f32}",
        ": *mut void",
        &format!("node: {}", node(&node("Opaque 24/8"))),
        ": Opaque 4/4",
    ];
    assert_eq!(params(&image.kernels[1]), indirect);

    let symbols: Vec<_> = (image.symbols.iter())
        .map(|it| (&*it.name, it.is_constant, &*it.layout.as_ref().unwrap().name))
        .collect();
    let table = ("flow::table", true, "float[4][2]");
    assert_eq!(symbols, [table, ("hits", false, "int"), ("narrow", false, "float")]);
}

fn instances_are_described(rig: &Rig) {
    let source = kernel_file("types.cu");
    let image = rig.build(&source, Some("flow::step<double,3>")).unwrap();
    let [step] = &image.kernels[..] else { panic!("{image:?}") };
    assert_eq!(
        (&*step.name, step.instrumented, image.symbols.len()),
        ("flow::step<double,3>", true, 3)
    );
    let fields = "fields: {inputs@0 [*const f64; 3], side@24 u32}";
    assert_eq!(params(step), [fields, "out: span mut f64"]);
    assert_eq!(step.params.as_ref().unwrap()[0].layout.name, "flow::Fields<double, 3>");

    let scale = &rig.build(&source, Some("scale_float")).unwrap().kernels[0];
    assert_eq!((scale.instrumented, params(scale)), (true, vec!["x: *mut f32".to_owned()]));
    assert_eq!(rig.runs(), 2);
}

fn halves_are_floats(rig: &Rig) {
    let source = "#include <cuda_fp16.h>\n#include <cuda_bf16.h>\n\
                  __global__ void k(__half a, __nv_bfloat16* b) {}";
    let image = rig.build(&source.into(), None).unwrap();
    assert_eq!(params(&image.kernels[0]), ["a: f16", "b: *mut BrainFloat 2/2"]);
}

fn grids_are_described(rig: &Rig) {
    let source = "#include <anygpu/grid.h>\n__global__ void k(gpu::Grid<const float, 3> u) {}";
    let image = rig.build(&source.into(), None).unwrap();
    let members = "u: {cells@0 *const f32, shape@8 [u64; 3], strides@32 [u64; 3]}";
    assert_eq!(params(&image.kernels[0]), [members]);
    let name = &image.kernels[0].params.as_ref().unwrap()[0].layout.name;
    assert_eq!(name, "gpu::Grid<const float, 3>");
}

fn a_sources_own_definitions_win(rig: &Rig) {
    // hipRTC has always had a `ulong` of its own.
    let source = "#ifndef ANYGPU_HIP\ntypedef unsigned ulong;\n#endif
        __device__ char __uni(int) { return 0; }
        __global__ void k(ulong) { static_assert(sizeof(__uni(1)) == 1); }";
    assert_eq!(rig.build(&source.into(), None).unwrap().log, "");
}
