//! With `as_cuda`, takes from hipRTC the names whose meaning differs from CUDA's.
//!
//! hipRTC reads its own header before any source. A `-D` renames a thing throughout that header, and
//! an `#undef` in the prelude then frees the name for `as_cuda.h`.

use std::fmt::Display;

const VECTOR_ITEMS: &str =
    "char uchar short ushort int uint long ulong longlong ulonglong float double";

/// The last few are not CUDA's at all, and so are names that its sources define for themselves.
const OTHER_NAMES: &str = "dim3 threadIdx blockIdx blockDim gridDim warpSize __popc __popcll \
    __lane_id __shfl __shfl_up __shfl_down __shfl_xor __ballot __any __all \
    __ballot64 __lanemask_lt __lanemask_gt __lanemask_eq uchar ullong";

/// These are `long` for nvcc. The common prelude declares them, before the hooks.
const WIDE_INTEGERS: [&str; 2] = ["int64_t", "uint64_t"];

/// Two include guards make hipRTC leave out its halves and complex numbers, which round otherwise and
/// take names that sources use. The third macro has our headers supply them.
const WITHOUT_NUMBERS: [&str; 3] = [
    "-DHIP_INCLUDE_HIP_AMD_DETAIL_HIP_FP16_H",
    "-DHIP_INCLUDE_HIP_AMD_DETAIL_HIP_COMPLEX_H",
    "-DANYGPU_WITHOUT_HIP_NUMBERS",
];

/// Macros that would lead a source down its path for HIP, which assumes the width of the wave.
const HIP_MACROS: &str = "__HIP__ __HIPCC__ __HIP_PLATFORM_AMD__ __HIP_PLATFORM_HCC__ \
    __HIP_DEVICE_COMPILE__ __AMDGCN__ __AMDGPU__ __AMDGCN_WAVEFRONT_SIZE __AMDGCN_WAVEFRONT_SIZE__ \
    __GFX8__ __GFX9__ __GFX10__ __GFX11__ __GFX12__";

/// Macros that hipRTC's header leaves behind, with names that a source may well use.
const STRAY_MACROS: &str = "MASK1 MASK2 ICMP_NE HW_ID XCC_ID MAYBE_UNDEF __local";

fn renamed() -> impl Iterator<Item = String> {
    let vectors = VECTOR_ITEMS
        .split(' ')
        .flat_map(|item| (1..=4).map(move |length| format!("{item}{length}")));
    let with_makers = vectors.flat_map(|name| [format!("make_{name}"), name]);
    with_makers.chain(OTHER_NAMES.split(' ').map(str::to_owned))
}

fn undefines(names: impl Iterator<Item = impl Display>) -> String {
    names.map(|name| format!("#undef {name}\n")).collect()
}

/// What hipRTC is told. With a suffix, the header's own `make_##type` still finds its function.
pub(super) fn options() -> impl Iterator<Item = String> {
    let names = renamed().chain(WIDE_INTEGERS.map(str::to_owned));
    names.map(|name| format!("-D{name}={name}_of_hip")).chain(WITHOUT_NUMBERS.map(str::to_owned))
}

/// What stands before the common prelude.
pub(super) fn opening() -> String {
    format!("#ifdef ANYGPU_AS_CUDA\n{}#endif\n", undefines(WIDE_INTEGERS.iter()))
}

/// The end of the hooks for `processor`. It does nothing unless hipRTC was given [`options`].
pub(super) fn hooks(processor: &str) -> String {
    let macros = [HIP_MACROS, STRAY_MACROS].into_iter().flat_map(|names| names.split(' '));
    let freed = renamed().chain(macros.map(str::to_owned)).chain([format!("__{processor}__")]);
    let undefines = undefines(freed);
    let (vectors, rest) = (gpu_source::unit::VECTORS, include_str!("as_cuda.h"));
    format!("#if defined(ANYGPU_AS_CUDA) && defined(warpSize)\n{undefines}{vectors}{rest}#endif\n")
}
