//! What the expansions of the macros name. None of it is public API by this path.

pub use gpu_macros::expand_kernels;
pub use gpu_source::{Field, Layout, Shape};

pub use crate::data::{CppType, DeviceCopy, TemplateArg, TemplateValue, layout_of};
pub use crate::kernels_macro::Loaded;
pub use crate::{Pod, Zeroable};

/// Compiles only for a `Pod` type.
pub const fn require_pod<T: Pod>() {}
