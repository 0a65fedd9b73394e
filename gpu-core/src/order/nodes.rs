//! Filling a `Sequence`, and handing it to the back end: step by step, or as a graph.

use arrayvec::ArrayVec;

use super::{Action, MOST_ARGUMENTS, RawArg, Ticket};
use crate::backend::{
    DeviceInfo, DevicePtr, GraphHandle, GraphLoop, GraphNode, LaunchRequest, Outcome, Overlap,
    StreamHandle,
};
use crate::compile::Hidden;
use crate::context::DeviceCall;
use crate::error::Site;
use crate::state::{Difference, GraphSteps, LaunchNode, LaunchSize, Node, Sequence};
use crate::trace::{self, Activity};
use crate::{ErrorKind, Result, host_memory};

/// What the launches of a sequence write to which slot when they start.
#[derive(Clone, Copy)]
pub(crate) struct Tags<'a> {
    pub slot: DevicePtr,
    pub steps: &'a GraphSteps,
}

impl Tags<'_> {
    fn of(self, launch: &LaunchNode) -> Hidden {
        Hidden { slot: self.slot.address(), number: self.steps.tag(launch.number) }
    }
}

impl LaunchNode {
    fn request<'a>(&self, arguments: &'a [*const u8], tag: u64) -> LaunchRequest<'a> {
        let LaunchSize { grid, block, shared_bytes, .. } = self.size;
        let request = LaunchRequest::new(self.kernel.handle, grid, block, arguments);
        LaunchRequest { shared_bytes, tag, ..request }
    }
}

/// Chooses how soon each launch of a graph may start.
///
/// Blocks that start early take room and do nothing. That slows a large kernel, and keeps other
/// streams off the device. So the kernels that may be there together take at most half of it.
struct Overlaps {
    room: u64,
    /// The threads of those kernels so far, or None if the last command was no launch.
    together: Option<u64>,
}

impl Overlaps {
    fn new(info: &DeviceInfo) -> Self {
        let each = u64::from(info.max_threads_per_multiprocessor);
        Self { room: u64::from(info.multiprocessors) * each / 2, together: None }
    }

    fn next(&mut self, node: &Node) -> Overlap {
        let (before, Node::Launch(launch)) = (self.together.take(), node) else {
            return Overlap::None;
        };
        let threads = launch.size.threads();
        let (overlap, together) = match before.map(|before| before.saturating_add(threads)) {
            Some(_) if !launch.kernel.waits_first => (Overlap::None, threads),
            Some(together) if together <= self.room => (Overlap::AfterStart, together),
            Some(_) => (Overlap::AfterExit, threads),
            None => (Overlap::None, threads),
        };
        self.together = Some(together);
        overlap
    }
}

impl Sequence {
    /// Adds a command, with the copies that a launch needs around it.
    #[inline]
    pub fn push(&mut self, site: Site, action: Action<'_>) -> Outcome<()> {
        match action {
            Action::Transfer(transfer) => {
                self.reserve(1, [].into_iter())?;
                self.push_transfer(site, *transfer);
            }
            Action::Launch(launch) => {
                let (loans, arguments) = (&launch.entry.loans, launch.arguments.iter());
                self.reserve(1 + 2 * loans.len(), arguments.clone().map(|it| it.size))?;
                loans.iter().for_each(|[lend, _]| self.push_transfer(site, *lend));
                self.push_launch(
                    site,
                    launch.entry.kernel,
                    launch.size,
                    arguments.map(RawArg::bytes),
                );
                loans.iter().for_each(|[_, take_back]| self.push_transfer(site, *take_back));
            }
        }
        Ok(())
    }

    #[inline]
    fn with_request<R>(
        &self,
        launch: &LaunchNode,
        hidden: Hidden,
        with: impl FnOnce(&LaunchRequest<'_>) -> R,
    ) -> R {
        let mut addresses = ArrayVec::<*const u8, { 1 + MOST_ARGUMENTS }>::new();
        if launch.kernel.instrumented {
            addresses.push((&raw const hidden).cast());
        }
        addresses.extend(self.arguments(launch));
        with(&launch.request(&addresses, hidden.number))
    }

    /// Queues the command at `index` by itself. If it is a launch, `hidden` gives its tag.
    ///
    /// # Safety
    /// The stream is live. The command's memory and kernel stay valid until it is done, and running
    /// it is sound.
    pub unsafe fn enqueue_one(
        &self,
        call: DeviceCall<'_>,
        index: usize,
        stream: StreamHandle,
        hidden: impl FnOnce(&LaunchNode) -> Hidden,
    ) -> Result<()> {
        // SAFETY: passed on to the caller.
        unsafe {
            match self.node(index) {
                Node::Launch(launch) => self.with_request(launch, hidden(launch), |request| {
                    launch.size.enqueue(call, request, stream)
                }),
                Node::Transfer(transfer) => transfer.enqueue(call, stream),
            }
        }
    }

    /// Queues the commands one by one, with their checks, and times each if a recorder is on.
    ///
    /// # Safety
    /// Each command's memory and kernel stay valid until it is done, and running it is sound.
    /// `ticket` is of `queue`, whose order is locked.
    pub unsafe fn enqueue_each(
        &self,
        call: DeviceCall<'_>,
        queue: usize,
        Ticket { stream, slot, .. }: Ticket,
        steps: &GraphSteps,
    ) -> Result<()> {
        (0..self.len()).try_for_each(|index| {
            let activity = match self.node(index) {
                _ if !trace::is_recording() => None,
                Node::Launch(_) => self.step(index).map(Activity::Step),
                Node::Transfer(transfer) => Some(transfer.activity()),
            };
            // SAFETY: passed on to the caller.
            unsafe {
                let hidden = |launch: &LaunchNode| Tags { slot, steps }.of(launch);
                let enqueue = || self.enqueue_one(call, index, stream, hidden);
                let enqueue = || call.timed((queue, stream), activity, enqueue);
                match (self.watches.get(&index), self.node(index)) {
                    (Some(watch), Node::Launch(launch)) => {
                        watch.around(call, (stream, hidden(launch).number), enqueue)
                    }
                    _ => enqueue(),
                }
            }
        })
    }

    /// Builds the back end's graph, or gives None if it has no such graphs, or if the launches
    /// have to be checked one by one.
    ///
    /// # Safety
    /// Each command would be valid as a call of its own, and there is at least one.
    pub unsafe fn create_graph(
        &self,
        call: DeviceCall<'_>,
        tags: Tags<'_>,
        repetition: Option<&GraphLoop>,
    ) -> Result<Option<GraphHandle>> {
        let mut launches = (0..self.len()).filter_map(|index| self.launch(index));
        if call.context.settings.checks.watches_memory()
            || launches.any(|it| it.size.is_cooperative)
        {
            return Ok(None);
        }
        // SAFETY: passed on to the caller.
        let created = self.with_nodes(&call.context.info, tags, |nodes| unsafe {
            match repetition {
                Some(repetition) => call.graph_create_loop(nodes, repetition),
                None => call.graph_create(nodes),
            }
        });
        unless_unsupported(created.map_err(|status| call.error(status))?)
    }

    fn with_nodes<R>(
        &self,
        info: &DeviceInfo,
        tags: Tags<'_>,
        with: impl FnOnce(&[GraphNode<'_>]) -> R,
    ) -> Outcome<R> {
        let launches = || (0..self.len()).filter_map(|index| self.launch(index));
        let hidden = host_memory::collect(self.len(), launches().map(|launch| tags.of(launch)))?;
        let count = |launch: &LaunchNode| {
            usize::from(launch.kernel.instrumented) + self.arguments(launch).len()
        };
        let addresses = launches().zip(&hidden).flat_map(|(launch, hidden)| {
            let first = launch.kernel.instrumented.then_some(std::ptr::from_ref(hidden).cast());
            first.into_iter().chain(self.arguments(launch))
        });
        let addresses = host_memory::collect(launches().map(count).sum(), addresses)?;
        let (mut rest, mut overlaps) = (&addresses[..], Overlaps::new(info));
        let nodes = (0..self.len()).map(|index| self.node(index));
        let nodes = nodes.map(|node| match (node, overlaps.next(node)) {
            (Node::Transfer(transfer), _) => transfer.graph_node(),
            (Node::Launch(launch), overlap) => {
                let own;
                (own, rest) = rest.split_at(count(launch));
                let request = launch.request(own, tags.of(launch).number);
                GraphNode::Launch(LaunchRequest { overlap, ..request })
            }
        });
        Ok(with(&host_memory::collect(self.len(), nodes)?))
    }

    /// Makes a node of `graph` the command at `index`. Returns false if the back end cannot.
    ///
    /// # Safety
    /// The graph was built with `tags` from a sequence of this form, its node differs by no more
    /// than `difference`, and no other thread is using it.
    #[inline]
    pub unsafe fn update_graph(
        &self,
        call: DeviceCall<'_>,
        graph: GraphHandle,
        tags: Tags<'_>,
        index: usize,
        difference: Difference,
    ) -> Result<bool> {
        // SAFETY: passed on to the caller.
        let updated = unsafe {
            match (self.node(index), difference) {
                (_, Difference::None) => return Ok(true),
                (Node::Launch(launch), _) if launch.size.is_cooperative => return Ok(false),
                (Node::Transfer(transfer), _) => {
                    call.graph_replace(graph, index, &transfer.graph_node())
                }
                (Node::Launch(launch), _) => {
                    self.with_request(launch, tags.of(launch), |request| match difference {
                        Difference::More => {
                            call.graph_replace(graph, index, &GraphNode::Launch(*request))
                        }
                        _ => call.graph_update(graph, index, request),
                    })
                }
            }
        };
        Ok(unless_unsupported(updated)?.is_some())
    }
}

pub(super) fn unless_unsupported<T>(result: Result<T>) -> Result<Option<T>> {
    match result {
        Err(error) if error.kind() == ErrorKind::Unsupported => Ok(None),
        result => result.map(Some),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::backend::{KernelHandle, ModuleHandle};
    use crate::state::{Fill, LoadedKernel, Transfer};

    #[test]
    fn kernels_start_early_only_while_they_fit_half_the_device_together() {
        let (mut sequence, site, null) =
            (Sequence::default(), Site::caller(""), std::ptr::null_mut::<()>());
        let (handle, module) = (KernelHandle::from_raw(null), ModuleHandle::from_raw(null));
        let cases = [
            (Some((400, true)), Overlap::None),
            (Some((400, true)), Overlap::AfterStart),
            (Some((400, true)), Overlap::AfterExit),
            (Some((400, true)), Overlap::AfterStart),
            (Some((1, false)), Overlap::None),
            (Some((5000, true)), Overlap::AfterExit),
            (None, Overlap::None),
            (Some((1, true)), Overlap::None),
        ];
        let info = DeviceInfo {
            multiprocessors: 2,
            max_threads_per_multiprocessor: 1000,
            ..DeviceInfo::default()
        };
        let mut overlaps = Overlaps::new(&info);
        for (index, (launch, expected)) in cases.into_iter().enumerate() {
            match launch {
                Some((threads, waits_first)) => {
                    let kernel =
                        LoadedKernel { name: "", handle, module, instrumented: true, waits_first };
                    let size = LaunchSize {
                        grid: [threads, 1, 1],
                        block: [1; 3],
                        shared_bytes: 0,
                        is_cooperative: false,
                    };
                    sequence.push_launch(site, kernel, size, std::iter::empty());
                }
                None => sequence
                    .push_transfer(site, Transfer::Fill(Fill::new(DevicePtr::NULL, 0, 1, 1))),
            }
            assert_eq!(overlaps.next(sequence.node(index)), expected, "at {index}");
        }
    }
}
