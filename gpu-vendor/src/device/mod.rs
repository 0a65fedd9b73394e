//! The back end of a GPU vendor. CUDA's and HIP's interfaces are the same in most calls, so those
//! are made here, and a [`Vendor`] supplies names, numbers and the calls that differ.

mod backend;
mod calls;
mod graph;
mod hints;
mod image;
mod kernel;
mod profiler;
mod scope;
mod vendor;

pub use calls::{CallNames, Calls, GraphNodeHandle, GraphTemplate, Numbers, argument_list};
pub use graph::{LoopCondition, NodePlace};
pub use hints::AdviceNumbers;
pub use image::AlignedBinary;
pub use profiler::{Profiler, ProfilerCalls, ProfilerNames};
pub use scope::VendorDevice;
pub use vendor::{PITCH_LIMIT, PitchedShape, Started, Vendor};
