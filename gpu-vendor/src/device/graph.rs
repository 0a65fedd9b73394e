//! Graphs as a chain of explicit nodes. No stream is ever captured, so building one cannot disturb
//! another thread.

use std::ptr;

use gpu_core::ErrorKind;
use gpu_core::backend::{
    GraphHandle, GraphLoop, GraphNode, KernelHandle, LaunchRequest, Outcome, Overlap, Status,
};

use super::vendor::check_pitches;
use super::{Calls, GraphNodeHandle, GraphTemplate, Vendor, VendorDevice};

/// Where updates leak, a graph takes this many for each of its nodes before it is built anew. A
/// small graph takes more, so that building it stays a small part of the cost.
const UPDATES_PER_NODE: usize = 32;
const FEWEST_UPDATES: usize = 1024;

/// Where a new node goes.
#[derive(Clone, Copy, Debug)]
pub struct NodePlace {
    /// The graph.
    pub template: GraphTemplate,
    /// The nodes that it follows; null if there are none.
    pub after: *const GraphNodeHandle,
    /// How many it follows.
    pub after_count: usize,
}

impl NodePlace {
    fn new(template: GraphTemplate, after: Option<&GraphNodeHandle>) -> Self {
        let after_count = usize::from(after.is_some());
        Self { template, after: after.map_or(ptr::null(), ptr::from_ref), after_count }
    }
}

/// What decides whether a vendor's loop goes on.
#[derive(Clone, Copy, Debug)]
pub struct LoopCondition {
    /// The vendor's name for the condition.
    pub handle: u64,
    /// A kernel of one thread, which counts a round and sets the condition. It takes `handle`; the
    /// `done`, `rounds` and `most` of a [`GraphLoop`]; and a `u32` that is 1 before the first round.
    pub kernel: KernelHandle,
    /// How soon that kernel may start after another.
    pub overlap: Overlap,
}

impl LoopCondition {
    fn with_request<R>(
        &self,
        GraphLoop { done, rounds, most, .. }: &GraphLoop,
        is_first: bool,
        with: impl FnOnce(LaunchRequest<'_>) -> R,
    ) -> R {
        let words = [self.handle, done.address() as u64, rounds.address() as u64, *most];
        let [handle, done, rounds, most] = words.each_ref().map(|it| ptr::from_ref(it).cast());
        let is_first = u32::from(is_first);
        let arguments = [handle, done, rounds, most, (&raw const is_first).cast()];
        with(LaunchRequest::new(self.kernel, [1; 3], [1; 3], &arguments))
    }
}

/// A loop's condition, and the nodes that set it: before the first round, and in each.
struct Deciders {
    condition: LoopCondition,
    nodes: [GraphNodeHandle; 2],
}

/// What the back end's graph handle points to.
///
/// Its methods need the device entered, and have the conditions of `GpuBackend`'s `graph_*`.
pub(super) struct Chain {
    /// The vendor's own handle of the graph that is ready to launch.
    pub(super) ready: GraphHandle,
    /// Kept because updates name a node by its handle in the template.
    template: GraphTemplate,
    nodes: Vec<GraphNodeHandle>,
    deciders: Option<Deciders>,
    updates: usize,
}

/// Adds `steps` to `template`, each behind the one before it.
unsafe fn add_steps<V: Vendor>(
    vendor: &V,
    template: GraphTemplate,
    steps: &[GraphNode<'_>],
) -> Outcome<Vec<GraphNodeHandle>> {
    let mut nodes = Vec::with_capacity(steps.len());
    for step in steps {
        // SAFETY: the caller vouches for the step, and the last node is one of the template.
        nodes.push(unsafe { vendor.add_node(NodePlace::new(template, nodes.last()), step) }?);
    }
    Ok(nodes)
}

/// Adds a loop over `steps`. Each round is decided beside the steps that cannot change the outcome.
unsafe fn add_loop<V: Vendor>(
    vendor: &V,
    template: GraphTemplate,
    steps: &[GraphNode<'_>],
    repetition: &GraphLoop,
) -> Outcome<(Vec<GraphNodeHandle>, Option<Deciders>)> {
    // SAFETY: the caller vouches for the steps and the addresses, and each node follows one of its
    // own template.
    unsafe {
        let condition = vendor.create_condition(template)?;
        let first = condition.with_request(repetition, true, |request| {
            vendor.add_node(NodePlace::new(template, None), &GraphNode::Launch(request))
        })?;
        let body = vendor.add_loop(NodePlace::new(template, Some(&first)), &condition)?;
        let nodes = add_steps(vendor, body, steps)?;
        let last = repetition.decided_by.min(steps.len() - 1);
        let each = condition.with_request(repetition, false, |mut request| {
            if let GraphNode::Launch(_) = steps[last] {
                request.overlap = condition.overlap;
            }
            vendor.add_node(NodePlace::new(body, nodes.get(last)), &GraphNode::Launch(request))
        })?;
        Ok((nodes, Some(Deciders { condition, nodes: [first, each] })))
    }
}

impl Chain {
    pub(super) unsafe fn build<V: Vendor>(
        vendor: &V,
        calls: &Calls,
        steps: &[GraphNode<'_>],
        repetition: Option<&GraphLoop>,
    ) -> Outcome<Self> {
        vendor.admit_graph(steps)?;
        for step in steps {
            if let GraphNode::Copy(copy) = step {
                check_pitches(copy)?;
            }
        }
        // A graph that could be built but not run or destroyed would be worse than none.
        calls.graph_launch.clone()?;
        calls.graph_destroy.clone()?;
        calls.template_destroy.clone()?;
        // SAFETY: the call writes one handle.
        let template = unsafe { V::output(|template| calls.template_create(template, 0)) }?;
        let fill = || {
            // SAFETY: the caller vouches for the steps and the loop.
            let (nodes, deciders) = unsafe {
                match repetition {
                    Some(repetition) => add_loop(vendor, template, steps, repetition)?,
                    None => (add_steps(vendor, template, steps)?, None),
                }
            };
            // SAFETY: the template is live, and the call writes one handle.
            let ready = unsafe { V::output(|ready| calls.graph_create(ready, template, 0)) }?;
            Ok(Self { ready, template, nodes, deciders, updates: 0 })
        };
        // SAFETY: after a failure nothing refers to the template.
        fill().inspect_err(|_| _ = V::check(unsafe { calls.template_destroy(template) }))
    }

    pub(super) unsafe fn update<V: Vendor>(
        &mut self,
        vendor: &V,
        index: usize,
        new: &GraphNode<'_>,
    ) -> Outcome<()> {
        let Some(&node) = self.nodes.get(index) else {
            let message = format!("there is no node {index} in a graph of {}", self.nodes.len());
            return Err(Status::new(ErrorKind::InvalidArgument, message));
        };
        self.updates += 1;
        let most_updates = FEWEST_UPDATES.max(UPDATES_PER_NODE * self.nodes.len());
        if V::GRAPH_UPDATES_LEAK && self.updates > most_updates {
            return Err(Status::unsupported("more updates of one graph"));
        }
        // SAFETY: the node belongs to this graph, and the caller vouches for the new one.
        V::check(unsafe { vendor.replace_node(self.ready, node, new) })
    }

    pub(super) unsafe fn update_loop<V: Vendor>(
        &mut self,
        vendor: &V,
        repetition: &GraphLoop,
    ) -> Outcome<()> {
        let Some(Deciders { condition, nodes }) = &self.deciders else {
            return Err(Status::new(ErrorKind::InvalidArgument, "the graph is not a loop"));
        };
        nodes.iter().zip([true, false]).try_for_each(|(node, is_first)| {
            // SAFETY: the node belongs to this graph, and the caller vouches for the addresses.
            V::check(condition.with_request(repetition, is_first, |request| unsafe {
                vendor.replace_node(self.ready, *node, &GraphNode::Launch(request))
            }))
        })
    }

    pub(super) unsafe fn destroy<V: Vendor>(self, calls: &Calls) -> Outcome<()> {
        // SAFETY: both handles are live and, as `self` is consumed, never used again.
        unsafe {
            let ready = V::check(calls.graph_destroy(self.ready));
            ready.and(V::check(calls.template_destroy(self.template)))
        }
    }
}

impl<V: Vendor> VendorDevice<V> {
    /// # Safety
    /// As for `GpuBackend::graph_create_loop`.
    pub(super) unsafe fn create_chain(
        &self,
        steps: &[GraphNode<'_>],
        repetition: Option<&GraphLoop>,
    ) -> Outcome<GraphHandle> {
        // SAFETY: the caller's promise.
        let build = || unsafe { Chain::build(&self.vendor, self.calls, steps, repetition) };
        Ok(GraphHandle::from_raw(Box::into_raw(Box::new(self.entered(build)?))))
    }
}
