//! `kernels!`, and the state behind the `Kernels` type that it generates.

use std::fmt;
use std::sync::{Arc, OnceLock};

use crate::{CompileOptions, GpuBackend, Kernel, Module, Result};

/// Embeds C++ kernels in a module that has a typed launcher for each.
///
/// ```
/// use anygpu::prelude::*;
///
/// anygpu::kernels!(mod blas, source = r#"
///     __global__ void scale(float factor, float* x, size_t n) {
///         size_t i = gpu::index();
///         if (i < n) x[i] *= factor;
///     }"#);
///
/// # fn main() -> anygpu::Result<()> {
/// let device = anygpu::open()?;
/// let stream = device.stream();
/// let blas = blas::load(&device)?;
///
/// let mut x = stream.upload(&[1.0f32, 2.0, 3.0])?;
/// // SAFETY: each thread touches its own item, among the first `n` of `x`.
/// unsafe { blas.scale(stream, Launch::over(3), 2.0, &mut x, 3)? };
/// assert_eq!(stream.download(&x)?, [2.0, 4.0, 6.0]);
/// # Ok(())
/// # }
/// ```
///
/// # Arguments
/// After the module's attributes, visibility and name:
///
/// | Argument | Meaning |
/// |---|---|
/// | `source = r#".."#` | The C++ itself. Diagnostics name the Rust file and its lines. |
/// | `file = "kernels/blas.cu"` | Instead, a file from the crate's root, with its local includes. |
/// | `as_cuda = true` | Compiles with [`CompileOptions::as_cuda`]. `false` only ends the warning about 32 lanes. |
/// | `include = ["kernels/include"]` | More folders to find headers in, from the crate's root. |
/// | `defines = { TILE = 16, REAL = float }` | Macros for every load. The launchers' types follow them. |
/// | `twins = true`, `twins = [Cell, Mode]` | Generates the Rust twins of the structs and enums in use, or of these. |
/// | `types = { real = f32, Lock = _ }` | Rust types for C++ names. `_` leaves out what uses one. |
/// | `bundle = "blas.bundle"` | Binaries built ahead of time, embedded from the crate's root. |
///
/// # What it generates
/// | Item | Purpose |
/// |---|---|
/// | `load(&device)`, `load_with(&device, options)` | Compile and load, giving `Kernels<B>`. |
/// | `unsafe load_bundled`, `unsafe load_bundled_with` | The same from the `bundle`, if one is given. |
/// | `source()` | The embedded [`Source`](crate::Source). |
/// | `unsafe kernels.name(stream, launch, arguments..)` | Launches the kernel `name`. |
/// | `kernels.name_kernel()` | Its [`Kernel`], for occupancy and cache preference. |
/// | `kernels.name()` | The [`Symbol`](crate::Symbol) of the variable `name`. |
/// | `kernels.module()` | The [`Module`], which finds anything by name. |
///
/// A C++ struct or enum stands for the Rust type of the same name where the macro is used. What
/// cannot be typed gets a warning and no method; `#[allow(deprecated)]` before `mod` accepts that.
/// The manual's page `docs/kernel-arguments.md` has the whole type map.
#[macro_export]
macro_rules! kernels {
    ($($arguments:tt)*) => {
        $crate::__private::expand_kernels! { $crate, $($arguments)* }
    };
}

/// Makes a method call in which each `buffer.len()` among the arguments is evaluated first. So a
/// launch can take `&mut y` and then `y.len()`, which Rust refuses in a plain call.
///
/// ```
/// use anygpu::prelude::*;
///
/// anygpu::kernels!(mod blas, source = r#"
///     __global__ void scale(float factor, float* x, size_t n) {
///         size_t i = gpu::index();
///         if (i < n) x[i] *= factor;
///     }"#);
///
/// # fn main() -> anygpu::Result<()> {
/// let device = anygpu::open()?;
/// let stream = device.stream();
/// let blas = blas::load(&device)?;
///
/// let mut x = stream.upload(&[1.0f32, 2.0, 3.0])?;
/// // SAFETY: each thread touches its own item, among the first `n` of `x`.
/// unsafe { anygpu::launch!(blas.scale(stream, Launch::over(x.len()), 2.0, &mut x, x.len()))? };
/// assert_eq!(stream.download(&x)?, [2.0, 4.0, 6.0]);
/// # Ok(())
/// # }
/// ```
///
/// This holds for the length of a variable, a field or an item, outside closures, blocks, `if` and
/// `match`. All else keeps its order, and the call is as `unsafe` as it was.
#[macro_export]
macro_rules! launch {
    ($($call:tt)*) => {
        $crate::__private::expand_launch!($($call)*)
    };
}

/// `options`, with those of a `kernels!`'s `defines` that they do not set themselves.
pub fn with_defines(options: &CompileOptions, defines: &[(&str, &str)]) -> CompileOptions {
    let is_unset = |name: &str| options.defines.iter().all(|(set, _)| set != name);
    let unset = defines.iter().filter(|(name, _)| is_unset(name));
    unset.fold(options.clone(), |options, (name, value)| options.define(*name, value))
}

/// A module, and a slot for each kernel of its source.
///
/// A slot is filled at its kernel's first use, since a kernel under an `#if` may not exist.
pub struct Loaded<B: GpuBackend> {
    module: Module<B>,
    kernels: Arc<[OnceLock<Kernel<B>>]>,
}

impl<B: GpuBackend> Loaded<B> {
    /// Wraps a module whose source has `slots` kernels.
    pub fn new(module: Module<B>, slots: usize) -> Self {
        Self { module, kernels: (0..slots).map(|_| OnceLock::new()).collect() }
    }

    /// The module.
    #[inline]
    pub fn module(&self) -> &Module<B> {
        &self.module
    }

    /// The kernel `name`, which is kept in `slot`.
    ///
    /// # Errors
    /// As for [`Module::kernel`].
    #[inline]
    #[track_caller]
    pub fn kernel(&self, slot: usize, name: &str) -> Result<&Kernel<B>> {
        match self.kernels[slot].get() {
            Some(kernel) => Ok(kernel),
            None => self.look_up(slot, name),
        }
    }

    #[cold]
    #[track_caller]
    fn look_up(&self, slot: usize, name: &str) -> Result<&Kernel<B>> {
        let kernel = self.module.kernel(name)?;
        Ok(self.kernels[slot].get_or_init(|| kernel))
    }
}

impl<B: GpuBackend> Clone for Loaded<B> {
    fn clone(&self) -> Self {
        Self { module: self.module.clone(), kernels: Arc::clone(&self.kernels) }
    }
}

impl<B: GpuBackend> fmt::Debug for Loaded<B> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.module.fmt(f)
    }
}
