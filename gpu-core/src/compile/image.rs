//! A compiled module as plain data: the binary, and what is known of its kernels and variables.

use std::fmt;

use gpu_source::Layout;

use crate::backend::KernelUsage;

/// A binary that a back end can load, with its table of contents.
#[derive(Clone, Default, PartialEq, Eq)]
pub struct Image {
    /// What [`module_load`](crate::GpuBackend::module_load) takes.
    pub binary: Vec<u8>,
    /// The kernels that can be launched.
    pub kernels: Vec<KernelImage>,
    /// The `__constant__` and `__device__` variables.
    pub symbols: Vec<SymbolImage>,
    /// The name in the binary of the variable that takes the address of a
    /// [`Report`](super::Report); `None` if the source has no checks.
    pub report_symbol: Option<String>,
    /// The compiler's warnings.
    pub log: String,
}

impl fmt::Debug for Image {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Image")
            .field("binary", &format_args!("{} bytes", self.binary.len()))
            .field("kernels", &self.kernels)
            .field("symbols", &self.symbols)
            .finish_non_exhaustive()
    }
}

/// One kernel of an [`Image`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct KernelImage {
    /// The C++ name, such as `flow::step<float, 2>`.
    pub name: String,
    /// The name in the binary.
    pub lowered: String,
    /// Whether it takes a [`Hidden`](super::Hidden) before its own parameters.
    pub instrumented: bool,
    /// Its own parameters; `None` if they are unknown.
    pub params: Option<Vec<Param>>,
    /// Its resources, as far as the compiler told.
    pub usage: KernelUsage,
}

/// One parameter of a kernel.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Param {
    /// The name as declared; empty if it has none or that is unknown.
    pub name: String,
    /// Its type. An opaque one with an alignment of 1 tells only the size.
    pub layout: Layout,
}

/// One variable of an [`Image`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SymbolImage {
    /// The C++ name.
    pub name: String,
    /// The name in the binary.
    pub lowered: String,
    /// Whether kernels cannot write it.
    pub is_constant: bool,
    /// Its type; `None` if that is unknown.
    pub layout: Option<Layout>,
}
