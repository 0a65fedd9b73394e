//! Plain data: the Rust types whose bytes a kernel may receive, and their names in C++.

#[cfg(feature = "complex")]
mod complex;
mod device_copy;
#[cfg(feature = "half")]
pub mod float16;
#[cfg(feature = "glam")]
mod glam;
mod names;
mod on_device;
mod ptr;
mod template;
pub mod vector;

pub use device_copy::{DeviceCopy, layout_of};
pub use names::{CppType, Real};
pub use ptr::Ptr;
pub use template::{TemplateArg, TemplateValue};
