//! A back end's compiler, which needs no device.

use std::fmt::Debug;
use std::path::PathBuf;

use gpu_source::unit::AS_CUDA;

use super::{Outcome, Status};

/// Turns kernel source into a binary for one family of devices.
///
/// Making a value loads nothing: a kernel that is found in the cache never pays for its compiler.
pub trait Compiler: Debug + Send + Sync + 'static {
    /// Whether `target` is spelled like one of this family's, be it known or not.
    fn claims(&self, target: &str) -> bool;

    /// Whether a binary that was compiled for `built_for` runs on a device whose architecture is
    /// `device`. It chooses among the binaries of a bundle, and must not load the compiler.
    fn runs_on(&self, built_for: &str, device: &str) -> bool {
        built_for == device
    }

    /// Names what this back end's binaries assume of the code that loads them, if that may change
    /// between releases. A bundled binary that was made under another name is not used.
    fn interface(&self) -> &'static str {
        ""
    }

    /// Names this machine's processor, if binaries that are made with `options` may run on no other.
    /// A bundled binary that was made under another name is not used.
    fn bound_processor(&self, options: &CompileOptions) -> Option<String> {
        let _ = options;
        None
    }

    /// Text that changes whenever the output for the same request might, such as the compiler's
    /// path, size and age, and the environment variables that it reads. Finding it must not load
    /// the compiler.
    ///
    /// # Errors
    /// [`Compile`](crate::ErrorKind::Compile), with the paths tried, if there is no compiler.
    fn identity(&self) -> Outcome<String>;

    /// C++ that stands before the common prelude and the user's source, and makes the target speak
    /// CUDA. It gives `size_t`, the fixed-width integers, and in `namespace gpu`: the constant
    /// `warp_size`; the whole-warp calls `ballot` (64-bit), `shfl`, `shfl_up`, `shfl_down`,
    /// `shfl_xor` and `sync_warp`; and `detail::trap()`, which faults the launch.
    fn prelude(&self, target: &str) -> String;

    /// Compiles one translation unit to an ELF file that
    /// [`module_load`](super::GpuBackend::module_load) takes. It runs none of the code.
    ///
    /// # Errors
    /// [`Compile`](crate::ErrorKind::Compile) with the compiler's diagnostics as its message;
    /// [`InvalidArgument`](crate::ErrorKind::InvalidArgument) for an unknown target.
    fn compile(&self, request: &CompileRequest<'_>) -> Outcome<Compiled>;

    /// If `failure` is this compiler's refusal of a kernel whose arguments are too large: the
    /// kernel's name in a binary, the bytes that they take, and the most that a device takes.
    fn oversized_arguments<'a>(&self, failure: &'a Status) -> Option<(&'a str, usize, usize)> {
        let _ = failure;
        None
    }
}

/// One translation unit.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct CompileRequest<'a> {
    /// The whole text: preludes, defines and the user's source with its local includes, with
    /// `#line` directives. Only includes of the toolkit's or the system's headers remain.
    pub text: &'a str,
    /// A [`DeviceInfo::architecture`](super::DeviceInfo::architecture), or what a user typed.
    pub target: &'a str,
    /// Whether a real device named `target`, which is then never refused for being new.
    pub target_is_from_device: bool,
    /// C++ names of the kernels to make launchable, such as `saxpy` or `flow::step<float, 2>`.
    pub kernels: &'a [String],
    /// C++ names of the `__constant__` and `__device__` variables to make reachable.
    pub symbols: &'a [String],
    /// The user's options. The defines among them are already in `text`.
    pub options: &'a CompileOptions,
}

impl<'a> CompileRequest<'a> {
    /// A request for a target that a user typed, with no kernels and no symbols yet.
    pub fn new(text: &'a str, target: &'a str, options: &'a CompileOptions) -> Self {
        Self { text, target, target_is_from_device: false, kernels: &[], symbols: &[], options }
    }
}

/// What a compiler made.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Compiled {
    /// The ELF file.
    pub binary: Vec<u8>,
    /// The name in the binary of each requested kernel, in order.
    pub kernels: Vec<String>,
    /// The name in the binary of each requested symbol, in order.
    pub symbols: Vec<String>,
    /// The resources of each requested kernel, in order; empty if the compiler does not say.
    pub usage: Vec<KernelUsage>,
    /// Warnings.
    pub log: String,
    /// The files that the binary depends on, which the cache checks before each use of it.
    pub inputs: Inputs,
}

/// The files that a compilation depended on, besides the compiler itself.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Inputs {
    /// The compiler does not say, so only a module that includes nothing is cached.
    #[default]
    Unstated,
    /// They cannot be known, so the module is not cached.
    Unknown,
    /// Each file that it read, and each path where a new file would change what it reads. A
    /// relative one starts at the working folder.
    Paths(Vec<PathBuf>),
}

/// A kernel's resources, as its compiler reports them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct KernelUsage {
    /// Registers of each thread, where the target has such a budget.
    pub registers: Option<u32>,
    /// Bytes of static shared memory in each block.
    pub shared_bytes: Option<usize>,
    /// Bytes that each thread spills from registers to memory.
    pub spill_bytes: Option<usize>,
}

/// Defines and compiler options for a module.
///
/// ```
/// # use gpu_core::backend::CompileOptions;
/// let options = CompileOptions::new().define("TILE", 16).fast_math(true).max_registers(64);
/// assert_eq!(options.defines, [("TILE".to_owned(), "16".to_owned())]);
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct CompileOptions {
    /// Macro names and their values.
    pub defines: Vec<(String, String)>,
    /// Whether to trade IEEE accuracy for speed.
    pub fast_math: bool,
    /// Whether to round each multiplication and addition separately, as the CPU does, rather than
    /// let the compiler fuse them.
    pub no_fused_multiply_add: bool,
    /// The most registers that a thread may use. Targets with no such budget ignore it.
    pub max_registers: Option<u32>,
    /// Whether `gpu::Span` checks its bounds. `None` follows `ANYGPU_CHECK`, then the build's
    /// `debug_assertions`.
    pub bounds_checks: Option<bool>,
    /// Flags, each for the compiler of the back end named beside it.
    pub flags: Vec<(String, String)>,
    /// Where `Module::compile_file` looks for headers, after the folder of the including file. Their
    /// text becomes part of the source, so the folders' names do not count for caches and bundles.
    pub include_folders: Vec<PathBuf>,
}

impl CompileOptions {
    /// No defines and the default options.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds `#define name value`.
    #[must_use]
    pub fn define(mut self, name: impl Into<String>, value: impl ToString) -> Self {
        self.defines.push((name.into(), value.to_string()));
        self
    }

    /// Adds one of the [`include_folders`](Self::include_folders), as `-I` does.
    #[must_use]
    pub fn include_folder(mut self, folder: impl Into<PathBuf>) -> Self {
        self.include_folders.push(folder.into());
        self
    }

    /// Gives the source CUDA's world on every target: warps of 32 lanes, CUDA's vector types, and
    /// the macros of nvcc, such as `__CUDA_ARCH__` and `CUDART_VERSION`. `docs/as-cuda.md` has the
    /// details. It is kept among the [`defines`](Self::defines), as `ANYGPU_AS_CUDA`.
    #[must_use]
    pub fn as_cuda(mut self, on: bool) -> Self {
        self.defines.retain(|(name, _)| name != AS_CUDA);
        if on { self.define(AS_CUDA, 1) } else { self }
    }

    /// Whether [`as_cuda`](Self::as_cuda) is on.
    pub fn is_as_cuda(&self) -> bool {
        self.defines.iter().any(|(name, _)| name == AS_CUDA)
    }

    /// Sets [`fast_math`](field@Self::fast_math).
    #[must_use]
    pub fn fast_math(mut self, on: bool) -> Self {
        self.fast_math = on;
        self
    }

    /// Clears or sets [`no_fused_multiply_add`](Self::no_fused_multiply_add).
    #[must_use]
    pub fn fused_multiply_add(mut self, allowed: bool) -> Self {
        self.no_fused_multiply_add = !allowed;
        self
    }

    /// Sets [`max_registers`](field@Self::max_registers).
    #[must_use]
    pub fn max_registers(mut self, registers: u32) -> Self {
        self.max_registers = Some(registers);
        self
    }

    /// Sets [`bounds_checks`](field@Self::bounds_checks).
    #[must_use]
    pub fn bounds_checks(mut self, on: bool) -> Self {
        self.bounds_checks = Some(on);
        self
    }

    /// Adds one flag for the compiler of `backend` (`cuda`, `hip` or `host`). Others ignore it.
    ///
    /// Compiling is safe, so only flags that choose headers, macros, warnings or code generation are
    /// taken. Any other, such as `-mllvm` or `-fplugin`, makes the compilation `InvalidArgument`.
    #[must_use]
    pub fn flag(mut self, backend: impl Into<String>, flag: impl Into<String>) -> Self {
        self.flags.push((backend.into(), flag.into()));
        self
    }

    /// The flags meant for the compiler of `backend`.
    pub fn flags_for<'a>(&'a self, backend: &'a str) -> impl Iterator<Item = &'a str> {
        self.flags.iter().filter(move |(name, _)| name == backend).map(|(_, flag)| flag.as_str())
    }
}
