//! What a device and its streams remember. It is plain data, and nothing here calls a back end.

mod allocation;
mod arena;
mod batch;
mod fence;
mod floats;
mod history;
mod journal;
mod pools;
mod queue;
mod queue_buffers;
mod queues;
mod runs;
mod sequence;
mod waitlist;
mod watch;

pub(crate) use allocation::{Allocation, Lendings, Origin, Resource, ResourceKind};
pub(crate) use arena::{Arena, Block, SegmentChoice};
pub(crate) use batch::{Batch, KeptGraph, KeptGraphs};
pub(crate) use fence::{Fence, Fences};
pub(crate) use floats::{Flagged, Floats, Mask, POISON, Spot, WORD_BYTES};
pub(crate) use history::{History, Touch};
pub(crate) use journal::{GraphSteps, Journal, Step, Work};
pub(crate) use pools::{Pools, SlotList, Staging, StagingSlot};
pub(crate) use queue::{EventLease, Queue, QueueState, SpareEvents};
pub(crate) use queue_buffers::QueueBuffers;
pub(crate) use queues::Queues;
pub(crate) use runs::Runs;
pub(crate) use sequence::{
    Difference, Fill, LaunchNode, LaunchSize, LoadedKernel, Node, Sequence, Transfer, launch_key,
    mix, transfer_key,
};
pub(crate) use waitlist::{Waitlist, walk_waitlist};
pub(crate) use watch::{BAND_BYTES, DigestKernel, FloatArray, Guard, Scanner, Watch, WatchState};
