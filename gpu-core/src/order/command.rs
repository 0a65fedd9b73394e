//! The one path for work. A launch, a copy and a fill each become a [`Command`], which borrows all
//! that it names. `StreamCore::issue` then has it queued here, held in a batch, or recorded.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use arrayvec::ArrayVec;

use super::{Access, Operation, RawArg, Signature, Ticket};
use crate::backend::{GraphNode, LaunchRequest, MemcpyKind, PitchedCopy, StreamHandle};
use crate::compile::Hidden;
use crate::context::DeviceCall;
use crate::state::{Fence, Fill, LaunchSize, LoadedKernel, Queue, Step, Transfer, Work};
use crate::trace::Activity;
use crate::{ErrorKind, Result};

/// As many parameters as C++ promises a function. With a bound, a launch's lists are on the stack.
pub(crate) const MOST_ARGUMENTS: usize = 256;

/// A copy over the bus of this size takes several times as long as recording an event.
const WORTH_A_MARK: usize = 256 << 10;

/// One piece of work for a stream, and all the memory that it reads and writes.
#[derive(Clone, Copy)]
pub(crate) struct Command<'a> {
    pub action: Action<'a>,
    pub accesses: &'a [Access<'a>],
}

#[derive(Clone, Copy)]
pub(crate) enum Action<'a> {
    Launch(&'a KernelLaunch<'a>),
    Transfer(&'a Transfer),
}

/// What queueing a kernel needs to know of it.
pub(crate) struct EntryPoint {
    pub kernel: LoadedKernel,
    /// Whether the back end has ever taken a launch of it.
    pub has_run: AtomicBool,
    /// None for a binary that does not describe its parameters.
    pub signature: Option<Signature>,
    /// A template instance has its own copy of the module's writable variables. For each of them,
    /// this has the copy that brings the value in before a launch, and the one that takes it back.
    pub loans: Vec<[Transfer; 2]>,
}

/// A launch whose arguments and shape have been checked.
pub(crate) struct KernelLaunch<'a> {
    pub entry: &'a Arc<EntryPoint>,
    pub size: LaunchSize,
    pub arguments: &'a [RawArg<'a>],
}

impl Command<'_> {
    /// Whether there is nothing to do. No back end is given such work.
    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        match self.action {
            Action::Launch(launch) => matches!(launch.size.grid, [0, _, _] | [_, 0, _] | [_, _, 0]),
            Action::Transfer(Transfer::Copy(copy)) => copy.extent.contains(&0),
            Action::Transfer(Transfer::Fill(fill)) => fill.count == 0,
        }
    }

    /// Queues the command behind all the work that conflicts with its accesses.
    ///
    /// # Safety
    /// It is not empty, it stays within its accesses, and those are of this device. A launch is
    /// sound as `Kernel::launch` defines it.
    #[inline(always)]
    pub unsafe fn queue_on(self, call: DeviceCall<'_>, queue: &Arc<Queue>) -> Result<()> {
        // SAFETY: passed on to the caller.
        if queue.detours.load(Ordering::Relaxed) != 0 && unsafe { self.take_detour(call, queue)? } {
            return Ok(());
        }
        let operation = Operation::on(self.accesses);
        // SAFETY: passed on to the caller. The accesses' histories order the memory and keep it.
        let submitted = unsafe {
            match self.action {
                Action::Launch(launch) => {
                    launch.submit(call, queue, operation, |ticket, announces| {
                        launch.enqueue(call, ticket, announces)
                    })
                }
                Action::Transfer(transfer) => {
                    let marked = transfer.is_pipeline_stage() && call.context.queues.count() > 1;
                    let activity = transfer.activity();
                    let operation = Operation { marked, ..operation }.shown_as(&activity);
                    queue.submit(call, operation, |ticket| transfer.enqueue(call, ticket.stream))
                }
            }
        };
        submitted.map(drop)
    }
}

impl KernelLaunch<'_> {
    /// Whether the stream has to say that it starts, since the kernel cannot.
    #[inline(always)]
    pub fn needs_announcing(&self, call: DeviceCall<'_>) -> bool {
        let context = call.context;
        !self.entry.kernel.instrumented && context.settings.blame_binaries && !context.info.is_cpu
    }

    /// How blame and traces name it.
    #[inline(always)]
    pub fn step(&self, call: DeviceCall<'_>, stream_announces: bool) -> Step {
        Step {
            name: self.entry.kernel.name,
            location: call.site.location,
            shape: Some((self.size.grid, self.size.block)),
            announces: self.entry.kernel.instrumented || stream_announces,
        }
    }

    /// Gives the launch its place in the queue and the journal. `enqueue` then gets that place, and
    /// whether the stream must announce it. Each caller brings its own closure, so that the usual
    /// path is inlined whole and carries none of the checks' code.
    #[inline(always)]
    pub(super) fn submit(
        &self,
        call: DeviceCall<'_>,
        queue: &Queue,
        operation: Operation<'_>,
        enqueue: impl FnOnce(Ticket, bool) -> Result<()>,
    ) -> Result<Fence> {
        let stream_announces = self.needs_announcing(call);
        let work = Work::Single(self.step(call, stream_announces));
        let operation = Operation { work: Some(&work), ..operation };
        queue.submit(call, operation, |ticket| enqueue(ticket, stream_announces))
    }

    /// # Safety
    /// As for [`Command::queue_on`], and `ticket` is the launch's own.
    #[inline(always)]
    pub(super) unsafe fn enqueue(
        &self,
        call: DeviceCall<'_>,
        Ticket { stream, position, slot }: Ticket,
        stream_announces: bool,
    ) -> Result<()> {
        let Self { entry, size, .. } = *self;
        let LaunchSize { grid, block, shared_bytes, .. } = size;
        let hidden = Hidden { slot: slot.address(), number: position };
        let mut addresses = ArrayVec::<*const u8, { 1 + MOST_ARGUMENTS }>::new();
        if entry.kernel.instrumented {
            addresses.push((&raw const hidden).cast());
        }
        for argument in self.arguments {
            addresses.push(argument.address);
        }
        let request = LaunchRequest::new(entry.kernel.handle, grid, block, &addresses);
        let request = LaunchRequest { shared_bytes, tag: position, ..request };
        // SAFETY: passed on to the caller. The slot outlives the queue's work, and a launch with
        // loans is ordered as a write of its module.
        unsafe {
            for [lend, _] in &entry.loans {
                lend.enqueue(call, stream)?;
            }
            if stream_announces {
                call.stream_write(stream, slot, position)?;
            }
            size.enqueue(call, &request, stream)?;
            if !entry.has_run.load(Ordering::Relaxed) {
                entry.has_run.store(true, Ordering::Relaxed);
            }
            entry.loans.iter().try_for_each(|[_, take_back]| take_back.enqueue(call, stream))
        }
    }
}

impl LaunchSize {
    /// Makes the back end's call for a launch of this size.
    ///
    /// # Safety
    /// As for `GpuBackend::launch`, and the core has checked the size.
    #[inline(always)]
    pub(super) unsafe fn enqueue(
        &self,
        call: DeviceCall<'_>,
        request: &LaunchRequest<'_>,
        stream: StreamHandle,
    ) -> Result<()> {
        // SAFETY: passed on to the caller.
        unsafe {
            match self.is_cooperative {
                true => call.launch_cooperative(request, stream),
                false => call.launch(request, stream),
            }
        }
    }
}

impl Transfer {
    pub fn activity(&self) -> Activity {
        match self {
            Self::Copy(copy) => Activity::copy(copy.kind, copy.extent.iter().product()),
            Self::Fill(fill) => Activity::Transfer("fill", fill.count * fill.unit),
        }
    }

    pub fn graph_node(&self) -> GraphNode<'static> {
        match *self {
            Self::Copy(copy) => GraphNode::Copy(copy),
            Self::Fill(Fill { dst, value, unit, count, .. }) => {
                GraphNode::Fill { dst, value, unit, count }
            }
        }
    }

    /// A large copy over the bus usually feeds another stream, which should wait for it alone.
    pub(super) fn is_pipeline_stage(&self) -> bool {
        let Self::Copy(PitchedCopy { kind, extent, dst_pitch, .. }) = *self else { return false };
        let span = extent[0] + (extent[1] - 1) * dst_pitch[0] + (extent[2] - 1) * dst_pitch[1];
        kind != MemcpyKind::DeviceToDevice && span >= WORTH_A_MARK
    }

    /// # Safety
    /// `stream` is live. The ranges do not overlap, and until the work is done they stay valid and
    /// nothing uses them in conflict with it.
    pub unsafe fn enqueue(&self, call: DeviceCall<'_>, stream: StreamHandle) -> Result<()> {
        // SAFETY: passed on to the caller. A copy's rows make up its box.
        unsafe {
            match *self {
                Self::Fill(Fill { dst, value, unit: 1, count, .. }) => {
                    call.memset_async(dst, value as u8, count, stream)
                }
                Self::Fill(fill) => call.memset32_async(fill.dst, fill.value, fill.count, stream),
                Self::Copy(ref copy) => {
                    if copy.extent[1..] != [1, 1] {
                        match call.memcpy_pitched_async(copy, stream) {
                            Err(error) if error.kind() == ErrorKind::Unsupported => {}
                            done => return done,
                        }
                    }
                    copy.rows().try_for_each(|(dst, src)| {
                        call.memcpy_async(dst, src, copy.extent[0], copy.kind, stream)
                    })
                }
            }
        }
    }
}
