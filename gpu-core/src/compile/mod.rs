//! From kernel source to a loadable binary, with no device: preludes, instrumentation, type
//! descriptions, the disk cache and bundles.

mod axes;
mod binary;
mod bundle;
mod bytes;
mod cache;
mod codec;
mod fingerprint;
mod flags;
#[cfg(feature = "fuzzing")]
#[doc(hidden)]
pub mod fuzzing;
mod host_code;
mod image;
mod includes;
mod ladder;
mod lanes;
mod names;
mod program;
mod report;
#[cfg(test)]
mod tests;

pub(crate) use axes::{AxisUse, bare_name};
pub use binary::{
    Format, GRID_BARRIER_MARK, kernels_that_sync_grids, kernels_that_wait_first, require_whole_elf,
};
pub use bundle::Bundle;
pub use cache::{Cache, CacheEntry};
pub use fingerprint::{environment_identity, file_identity};
pub use flags::AllowedFlags;
pub use gpu_source::mismatch;
pub use image::{Image, KernelImage, Param, SymbolImage};
pub use includes::HeaderSearch;
pub use program::Program;
pub use report::{Check, FailedCheck, Hidden, Report};
