//! Binaries that the user brings, here made by the real compilers.

use gpu_core::backend::{CompileOptions, CompileRequest};
use gpu_core::compile::Image;

use crate::{Rig, for_each_compiler};

for_each_compiler!(damage_is_survived);

const SOURCE: &str = "struct Box { double sides[3]; };\n\
    namespace flow { __constant__ float gain[2]; __global__ void scale(const float*, int) {} }\n\
    extern \"C\" __global__ void pack(Box box, char* out) { *out = box.sides[2] * flow::gain[1]; }";

fn binary(rig: &Rig) -> Vec<u8> {
    let text = rig.compiler.prelude(rig.target) + "\n" + SOURCE;
    let options = CompileOptions::new();
    rig.compiler.compile(&CompileRequest::new(&text, rig.target, &options)).unwrap().binary
}

fn param_types(image: &Image, name: &str) -> Option<Vec<String>> {
    let kernel = image.kernels.iter().find(|kernel| kernel.name == name).expect(name);
    Some(kernel.params.as_ref()?.iter().map(|param| param.layout.name.clone()).collect())
}

/// Checks what every format tells, and gives the parameters of the kernel whose name tells nothing.
fn list(bytes: &[u8]) -> Option<Vec<String>> {
    let image = Image::from_binary(bytes).unwrap();
    assert_eq!(param_types(&image, "flow::scale").unwrap(), ["float const*", "int"]);
    let gain = image.symbols.iter().find(|symbol| symbol.name == "flow::gain").unwrap();
    assert_eq!((&*gain.lowered, gain.layout.as_ref().unwrap().size), ("_ZN4flow4gainE", 8));
    assert!(Image::from_binary(&bytes[..bytes.len() - 1]).is_err());
    param_types(&image, "pack")
}

#[test]
#[ignore = "needs NVRTC"]
fn a_cubin_is_listed_nvrtc() {
    for target in ["sm_80", "sm_120"] {
        let cubin = binary(&Rig::new(gpu_cuda::compiler(), target));
        assert_eq!(list(&cubin).unwrap(), ["24 bytes", "8 bytes"], "{target}");
    }
}

#[test]
#[ignore = "needs hipRTC"]
fn a_code_object_is_listed_alone_and_in_a_bundle_hiprtc() {
    let object = binary(&Rig::new(gpu_hip::compiler(), "gfx90a"));
    assert_eq!(list(&object), None);

    let (offset, target) = (4096, "hipv4-amdgcn-amd-amdhsa--gfx90a");
    let mut bundle = b"__CLANG_OFFLOAD_BUNDLE__".to_vec();
    bundle.extend([1, offset, object.len(), target.len()].into_iter().flat_map(usize::to_le_bytes));
    bundle.extend(target.bytes());
    bundle.resize(offset, 0);
    bundle.extend(object);
    assert_eq!(list(&bundle), None);
}

fn damage_is_survived(rig: &Rig) {
    let whole = binary(rig);
    Image::from_binary(&whole).unwrap();
    let mut random = fastrand::Rng::with_seed(3);
    for _ in 0..300 {
        let length = random.usize(..whole.len());
        assert!(Image::from_binary(&whole[..length]).is_err(), "{length} of {}", whole.len());
        let mut damaged = whole.clone();
        (0..20).for_each(|_| damaged[random.usize(..whole.len())] = random.u8(..));
        // Damage may pass unnoticed, but must not panic.
        drop(Image::from_binary(&damaged));
    }
}
