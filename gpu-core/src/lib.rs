//! The back-end trait of anygpu, and all the policy written once above it.

#[doc(hidden)]
#[path = "macro_support.rs"]
pub mod __private;
pub mod backend;
#[doc(hidden)]
pub mod compile;
mod data;
mod error;

pub use backend::GpuBackend;
pub use bytemuck::{Pod, Zeroable};
pub use data::{CppType, DeviceCopy, Ptr, Real, TemplateArg, TemplateValue, vector};
pub use error::ErrorKind;
pub use gpu_macros::DeviceCopy;
