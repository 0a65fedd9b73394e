//! The flags of each step of a build.

use gpu_core::backend::{CompileOptions, Outcome};

/// For preprocessing too, since some of them define macros.
const LANGUAGE: &[&str] = &[
    "-std=gnu++17",
    "-O2",
    "-fPIC",
    "-fsigned-char",
    "-fno-exceptions",
    "-fno-rtti",
    "-fno-math-errno",
    "-U_FORTIFY_SOURCE",
];

const CODE: &[&str] = &[
    // Hidden variables stay in registers across a block's loop, which makes it 5 times as fast.
    "-fvisibility=hidden",
    "-ffp-contract=off",
    // Kernels read one array as another type all the time.
    "-fno-strict-aliasing",
    "-fno-threadsafe-statics",
    "-fno-stack-protector",
    // A large frame must touch its stack's guard page, not jump over it.
    "-fstack-clash-protection",
    // Each variable keeps its own relocations, from which a kernel's attributes are read.
    "-fdata-sections",
    "-fno-asynchronous-unwind-tables",
    "-Wno-attributes",
    "-Wno-narrowing",
    "-pipe",
];

/// A branch around arithmetic becomes a choice between two vectors only if the arithmetic cannot
/// trap. No kernel can see the exception flags, and no result changes.
const VECTORS: &[&str] = &["-ftree-vectorize", "-fno-trapping-math"];

/// For a compiler that fuses arithmetic though told not to (see `unfused.h`).
const NO_FUSED_INSTRUCTIONS: &[&str] = &["-mno-fma", "-mno-fma4", "-mno-avx512f"];

/// The part of fast math that leaves the process's floating-point mode and NaN tests alone.
const FAST_MATH: &[&str] = &["-freciprocal-math", "-fno-trapping-math"];

/// The thread sanitizer's hooks see every access, and tell volatile ones apart. Tail calls would
/// hide a hook's caller.
const INSTRUMENTED: &[&str] = &["-O1", "-fsanitize=thread", "-fno-optimize-sibling-calls"];

const STRICT: &[&str] =
    &["-g1", "-gz=none", "-fno-builtin-memcpy", "-fno-builtin-memmove", "-fno-builtin-memset"];

/// Every statement keeps its line and every variable its place. These come last, to win.
/// With DWARF 5, gdb 13 does not find `threadIdx` in its inline namespace.
const FOR_GDB: &[&str] = &["-O0", "-g2", "-gdwarf-4", "-gz=none"];

/// Not for a target that only wants lines, which refuses nothing.
const REFUSALS: &[&str] = &["-fsanitize=alignment,integer-divide-by-zero"];

const LINK: &[&str] = &[
    "-shared",
    "-nodefaultlibs",
    // A missing function is an error now, not at the first launch. The hooks are the library's
    // own, even in a process that has a sanitizer's.
    "-Wl,-z,defs,-z,norelro,-Bsymbolic,--emit-relocs,--as-needed",
    "-lm",
    "-lc",
    "-lgcc",
];

const STRICT_LINK: &[&str] =
    &["-Wl,--wrap=memcpy,--wrap=memmove,--wrap=memset,--wrap=malloc,--wrap=free"];

/// The flags that two families of compilers spell differently.
pub(super) struct Family {
    always: &'static [&'static str],
    vectors: &'static [&'static str],
    /// For kernels that are loops, and for strict mode's hooks, at a small cost to fibers.
    loops: &'static [&'static str],
    instrumented: &'static [&'static str],
    strict: &'static [&'static str],
    /// A hook in each basic block, and the blocks of one function in the order of the source.
    lockstep: &'static [&'static str],
}

pub(super) const GCC: Family = Family {
    // A whole program drops each kernel's own copy once that is inlined into its loop.
    always: &["-fwhole-program", "-fmax-errors=10", "-fno-diagnostics-show-caret"],
    // Only `-O3` unrolls short inner loops before it vectorises the loop around them. These of its
    // other passes only cost time.
    vectors: &[
        "-O3",
        "-fno-loop-interchange",
        "-fno-loop-unroll-and-jam",
        "-fno-predictive-commoning",
        "-fno-split-paths",
        "--param=vect-epilogues-nomask=0",
        // It joins stores to `threadIdx` or `blockDim`, after which any pointer may alias them.
        "-fno-tree-slp-vectorize",
        "--param=vect-max-version-for-alias-checks=32",
    ],
    // Otherwise each branch that uses shared memory calls `__tls_get_addr`.
    loops: if cfg!(target_arch = "x86_64") { &["-mtls-dialect=gnu2"] } else { &[] },
    instrumented: &[
        "--param=tsan-distinguish-volatile=1",
        "--param=tsan-instrument-func-entry-exit=0",
        "-Wno-tsan",
    ],
    strict: &["-fsanitize=bounds"],
    lockstep: &[
        "-fsanitize-coverage=trace-pc",
        "-fno-reorder-blocks",
        "-fno-thread-jumps",
        "-fno-tree-dominator-opts",
        "-fno-tree-ch",
        "-fno-tree-loop-optimize",
    ],
};

pub(super) const CLANG: Family = Family {
    // Clang flattens one level only.
    always: &[
        "-mllvm=-inline-threshold=10000",
        "-Qunused-arguments",
        "-Wno-pass-failed",
        // nvcc and g++ take this word in C++17.
        "-Wno-register",
        // A source can make this warning an error, but only g++ lets it set the size.
        "-Wframe-larger-than=524288",
        // It would keep these quiet inside macros, but it sees the text after their expansion.
        "-Wno-constant-logical-operand",
        "-Wno-parentheses-equality",
        "-Wno-tautological-compare",
        "-Wno-unused-value",
        "-fno-caret-diagnostics",
    ],
    vectors: &[],
    loops: &[],
    instrumented: &[
        "-mllvm=-tsan-distinguish-volatile",
        "-mllvm=-tsan-instrument-read-before-write",
        "-fno-sanitize-thread-func-entry-exit",
    ],
    strict: &["-fsanitize=array-bounds"],
    lockstep: &["-fsanitize-coverage=bb,no-prune,trace-pc", "-mllvm=-disable-block-placement"],
};

/// How closely a library watches its kernels. Each level is slower than the one before.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Watch {
    Nothing,
    /// Every access, so that a loop that spins on a volatile one lets other threads run.
    Accesses,
    /// Every basic block too, so that a warp's lanes can run in lockstep.
    Steps,
}

pub(super) struct Flags<'a> {
    pub(super) options: &'a CompileOptions,
    pub(super) strict: bool,
    /// Whether strict mode's hooks refuse anything, and so want the compiler's own checks.
    pub(super) refuses: bool,
    pub(super) for_gdb: bool,
    pub(super) watch: Watch,
    /// The flags that choose the processor, unless the user's do.
    pub(super) processor: Vec<String>,
    /// Whether the user's flags ask for multiplications and additions to be fused.
    pub(super) may_fuse: bool,
    /// Whether any kernel surely runs without fibers.
    pub(super) has_loops: bool,
    pub(super) avoids_fused_instructions: bool,
}

/// Whether `ANYGPU_GDB` asks for kernels that a debugger can step through.
pub(crate) fn is_for_gdb() -> Outcome<bool> {
    Ok(gpu_core::settings::switch("ANYGPU_GDB")?.unwrap_or(false))
}

/// For `vector_exp.cpp`, whose arithmetic no flag of the user's may change.
pub(super) fn vector_exp() -> Vec<String> {
    let flags = "-c -std=gnu++17 -O2 -fPIC -mavx2 -mfma -ffp-contract=off -fno-fast-math -w";
    flags.split(' ').map(str::to_owned).collect()
}

fn when(condition: bool, flags: &'static [&'static str]) -> &'static [&'static str] {
    if condition { flags } else { &[] }
}

impl Flags<'_> {
    pub(super) fn preprocess(&self) -> Vec<String> {
        let switches = [
            ("INSTRUMENTED", self.watch >= Watch::Accesses),
            ("LOCKSTEP", self.watch >= Watch::Steps),
            ("MAY_FUSE", self.may_fuse),
        ];
        let defines = switches.map(|(name, is_on)| format!("-DANYGPU_{name}={}", u8::from(is_on)));
        [self.with_users(&[&["-E"], LANGUAGE]), defines.into()].concat()
    }

    pub(super) fn compile(&self, family: &Family) -> Vec<String> {
        let instrumented = self.watch >= Watch::Accesses;
        self.with_users(&[
            &["-c"],
            LANGUAGE,
            CODE,
            family.always,
            when(self.options.fast_math, FAST_MATH),
            when(!instrumented, VECTORS),
            when(!instrumented, family.vectors),
            when(self.strict || !instrumented && self.has_loops, family.loops),
            when(instrumented, INSTRUMENTED),
            when(instrumented, family.instrumented),
            when(self.strict, STRICT),
            when(self.refuses, REFUSALS),
            when(self.refuses, family.strict),
            when(self.watch == Watch::Steps, family.lockstep),
            when(self.for_gdb, FOR_GDB),
        ])
    }

    pub(super) fn link(&self) -> Vec<String> {
        LINK.iter().chain(when(self.strict, STRICT_LINK)).map(|&flag| flag.to_owned()).collect()
    }

    /// The user's flags come after ours, so that they win.
    fn with_users(&self, groups: &[&[&'static str]]) -> Vec<String> {
        // Older clangs take LLVM's options only as two words.
        let words = groups.iter().copied().flatten().flat_map(|&flag| match flag.split_once('=') {
            Some(("-mllvm", option)) => vec!["-mllvm", option],
            _ => vec![flag],
        });
        let processor = self.processor.iter().map(String::as_str);
        let last = when(self.avoids_fused_instructions, NO_FUSED_INSTRUCTIONS).iter().copied();
        let all = words.chain(processor).chain(self.options.flags_for("host")).chain(last);
        all.map(str::to_owned).collect()
    }
}
