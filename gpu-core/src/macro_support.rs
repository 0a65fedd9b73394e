//! What the expansions of the macros name. None of it is public API by this path.

pub use gpu_macros::{expand_kernels, expand_launch};
pub use gpu_source::{Field, Layout, Shape};

pub use crate::data::{CppType, DeviceCopy, TemplateArg, TemplateValue, layout_of};
pub use crate::kernels_macro::{Loaded, with_defines};
pub use crate::{Pod, Zeroable};

/// Compiles only for a `Pod` type.
pub const fn require_pod<T: Pod>() {}
