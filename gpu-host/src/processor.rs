//! This machine's processor: its name for the cache, and the optional instructions that it has.
//!
//! A library lists the extensions that its compiler was allowed, and is loaded only where all of
//! them are present.

use std::sync::LazyLock;

/// An optional set of instructions.
pub(crate) struct Extension {
    /// As in the compiler's flag, after `-m`.
    pub(crate) name: &'static str,
    /// What the compiler defines when it may use the extension.
    pub(crate) symbol: &'static str,
    /// Whether every compiler that we support knows the flag, and kernels gain from it.
    is_default: bool,
    is_present: fn() -> bool,
}

#[cfg(target_arch = "x86_64")]
macro_rules! extensions {
    ($($is_default:literal: [$(($name:literal, $symbol:literal, $feature:tt)),* $(,)?],)*) => {
        &[$($(Extension {
            name: $name,
            symbol: $symbol,
            is_default: $is_default,
            is_present: || is_x86_feature_detected!($feature),
        },)*)*]
    };
}

/// The extensions that a compiler uses without being asked for an intrinsic.
#[cfg(target_arch = "x86_64")]
pub(crate) const EXTENSIONS: &[Extension] = extensions! {
    true: [
        ("sse3", "__SSE3__", "sse3"),
        ("ssse3", "__SSSE3__", "ssse3"),
        ("sse4.1", "__SSE4_1__", "sse4.1"),
        ("sse4.2", "__SSE4_2__", "sse4.2"),
        ("popcnt", "__POPCNT__", "popcnt"),
        ("avx", "__AVX__", "avx"),
        ("avx2", "__AVX2__", "avx2"),
        ("fma", "__FMA__", "fma"),
        ("f16c", "__F16C__", "f16c"),
        ("bmi", "__BMI__", "bmi1"),
        ("bmi2", "__BMI2__", "bmi2"),
        ("lzcnt", "__LZCNT__", "lzcnt"),
        ("movbe", "__MOVBE__", "movbe"),
        ("avx512f", "__AVX512F__", "avx512f"),
        ("avx512vl", "__AVX512VL__", "avx512vl"),
        ("avx512bw", "__AVX512BW__", "avx512bw"),
        ("avx512dq", "__AVX512DQ__", "avx512dq"),
        ("avx512cd", "__AVX512CD__", "avx512cd"),
    ],
    false: [
        ("sse4a", "__SSE4A__", "sse4a"),
        ("tbm", "__TBM__", "tbm"),
        ("gfni", "__GFNI__", "gfni"),
        ("avxvnni", "__AVXVNNI__", "avxvnni"),
        ("avxvnniint8", "__AVXVNNIINT8__", "avxvnniint8"),
        ("avxvnniint16", "__AVXVNNIINT16__", "avxvnniint16"),
        ("avxifma", "__AVXIFMA__", "avxifma"),
        ("avxneconvert", "__AVXNECONVERT__", "avxneconvert"),
        ("avx512vbmi", "__AVX512VBMI__", "avx512vbmi"),
        ("avx512vbmi2", "__AVX512VBMI2__", "avx512vbmi2"),
        ("avx512vnni", "__AVX512VNNI__", "avx512vnni"),
        ("avx512ifma", "__AVX512IFMA__", "avx512ifma"),
        ("avx512bitalg", "__AVX512BITALG__", "avx512bitalg"),
        ("avx512vpopcntdq", "__AVX512VPOPCNTDQ__", "avx512vpopcntdq"),
        ("avx512bf16", "__AVX512BF16__", "avx512bf16"),
        ("avx512fp16", "__AVX512FP16__", "avx512fp16"),
    ],
};

/// Every AArch64 processor has vector instructions, so none of these is a default.
#[cfg(target_arch = "aarch64")]
pub(crate) const EXTENSIONS: &[Extension] = {
    macro_rules! extension {
        ($name:tt, $symbol:literal) => {
            Extension {
                name: $name,
                symbol: $symbol,
                is_default: false,
                is_present: || std::arch::is_aarch64_feature_detected!($name),
            }
        };
    }
    &[
        extension!("lse", "__ARM_FEATURE_ATOMICS"),
        extension!("dotprod", "__ARM_FEATURE_DOTPROD"),
        extension!("fcma", "__ARM_FEATURE_COMPLEX"),
        extension!("sve", "__ARM_FEATURE_SVE"),
        extension!("sve2", "__ARM_FEATURE_SVE2"),
    ]
};

/// The flags that compile for this processor. Unlike `-march=native`, they follow what this process
/// may use, which is less under an emulator such as valgrind.
pub(crate) fn flags() -> Vec<String> {
    let usable = EXTENSIONS.iter().filter(|it| it.is_default && (it.is_present)());
    let tuning = cfg!(target_arch = "x86_64").then(|| "-mtune=native".to_owned());
    usable.map(|extension| format!("-m{}", extension.name)).chain(tuning).collect()
}

/// Those of the extensions in `needs`, which has spaces between them, that this processor lacks.
pub(crate) fn lacking(needs: &str) -> Vec<&str> {
    let is_present = |name| EXTENSIONS.iter().any(|it| it.name == name && (it.is_present)());
    needs.split_whitespace().filter(|&name| !is_present(name)).collect()
}

/// Text that differs between two processors unless they have the same instructions.
pub(crate) fn identity() -> &'static str {
    static IDENTITY: LazyLock<String> = LazyLock::new(|| {
        features().iter().map(|word| format!("{word:x}")).collect::<Vec<_>>().join(".")
    });
    &IDENTITY
}

#[cfg(target_arch = "x86_64")]
fn features() -> Vec<u32> {
    use std::arch::x86_64::{__cpuid_count, __get_cpuid_max};

    /// The leaves and subleaves of CPUID that list instructions, besides the first.
    const LEAVES: [(u32, u32); 3] = [(7, 0), (7, 1), (0x8000_0001, 0)];
    const EXTENDED: u32 = 0x8000_0000;
    #[allow(unused_unsafe, reason = "the calls are safe only in newer releases of Rust")]
    // SAFETY: every x86-64 processor has CPUID.
    let ask = |leaf: u32, subleaf| unsafe {
        (leaf <= __get_cpuid_max(leaf & EXTENDED).0).then(|| __cpuid_count(leaf, subleaf))
    };
    // The first leaf's second register tells the cores of one processor apart.
    let model = ask(1, 0).into_iter().flat_map(|it| [it.eax, it.ecx, it.edx]);
    let leaves = LEAVES.into_iter().filter_map(|(leaf, subleaf)| ask(leaf, subleaf));
    // The operating system may leave wide registers off.
    let enabled = [is_x86_feature_detected!("avx"), is_x86_feature_detected!("avx512f")];
    let more = leaves.flat_map(|it| [it.eax, it.ebx, it.ecx, it.edx]);
    model.chain(more).chain(enabled.map(u32::from)).collect()
}

#[cfg(not(target_arch = "x86_64"))]
fn features() -> Vec<libc::c_ulong> {
    // SAFETY: the call takes any number.
    [libc::AT_HWCAP, libc::AT_HWCAP2].map(|kind| unsafe { libc::getauxval(kind) }).into()
}
