//! Graphs for the CPU, which has none, so that the code which builds and updates them is tested
//! without a GPU. They hold the core to the trait's contract.

use std::mem::{MaybeUninit, discriminant};

use anygpu::Host;
use anygpu::backend::*;

/// A node, whose arguments are kept beside it.
struct Step(GraphNode<'static>, Vec<Box<[MaybeUninit<u8>]>>);

impl Step {
    unsafe fn new(node: &GraphNode<'_>) -> Self {
        match *node {
            GraphNode::Launch(old) => {
                // SAFETY: the kernel is the CPU's, and each argument has its parameter's size.
                let values =
                    unsafe { Host::argument_sizes(old.kernel) }.into_iter().zip(old.arguments);
                let values = values.map(|(size, at)| {
                    // SAFETY: as above.
                    unsafe { std::slice::from_raw_parts(at.cast(), size) }.into()
                });
                let mut request = LaunchRequest::new(old.kernel, old.grid, old.block, &[]);
                (request.shared_bytes, request.tag) = (old.shared_bytes, old.tag);
                Self(GraphNode::Launch(request), values.collect())
            }
            GraphNode::Copy(copy) => Self(GraphNode::Copy(copy), Vec::new()),
            GraphNode::Fill { dst, value, unit, count } => {
                Self(GraphNode::Fill { dst, value, unit, count }, Vec::new())
            }
            _ => unreachable!("the core has no other nodes"),
        }
    }

    unsafe fn queue(&self, host: &impl GpuBackend, stream: StreamHandle) -> Outcome<()> {
        // SAFETY: passed on to the caller.
        unsafe {
            match self.0 {
                GraphNode::Launch(request) => {
                    let addresses = Vec::from_iter(self.1.iter().map(|it| it.as_ptr().cast()));
                    let mut request: LaunchRequest<'_> = request;
                    request.arguments = &addresses;
                    host.launch(&request, stream)
                }
                GraphNode::Copy(copy) => host.memcpy_pitched_async(&copy, stream),
                GraphNode::Fill { dst, value, unit: 1, count } => {
                    host.memset_async(dst, value as u8, count, stream)
                }
                GraphNode::Fill { dst, value, count, .. } => {
                    host.memset32_async(dst, value, count, stream)
                }
                _ => unreachable!("the core has no other nodes"),
            }
        }
    }
}

/// Each function has the conditions of its namesake in `GpuBackend`.
pub struct Emulated<'a, B>(pub &'a B);

struct Graph {
    steps: Vec<Step>,
    repetition: Option<GraphLoop>,
}

/// # Safety
/// The handle is live, and no other thread is using it.
unsafe fn graph<'a>(handle: GraphHandle) -> &'a mut Graph {
    // SAFETY: a live handle is a box of `create`.
    unsafe { &mut *handle.as_raw() }
}

#[allow(clippy::undocumented_unsafe_blocks, reason = "each rests on the caller's promise")]
impl<B: GpuBackend> Emulated<'_, B> {
    unsafe fn create(
        nodes: &[GraphNode<'_>],
        repetition: Option<GraphLoop>,
    ) -> Outcome<GraphHandle> {
        assert!(!nodes.is_empty());
        let steps = nodes.iter().map(|node| unsafe { Step::new(node) }).collect();
        Ok(GraphHandle::from_raw(Box::into_raw(Box::new(Graph { steps, repetition }))))
    }

    pub unsafe fn graph_create(&self, nodes: &[GraphNode<'_>]) -> Outcome<GraphHandle> {
        unsafe { Self::create(nodes, None) }
    }

    pub unsafe fn graph_create_loop(
        &self,
        nodes: &[GraphNode<'_>],
        repetition: &GraphLoop,
    ) -> Outcome<GraphHandle> {
        unsafe { Self::create(nodes, Some(*repetition)) }
    }

    pub unsafe fn graph_update(
        &self,
        handle: GraphHandle,
        index: usize,
        new: &LaunchRequest<'_>,
    ) -> Outcome<()> {
        let GraphNode::Launch(old) = unsafe { graph(handle) }.steps[index].0 else {
            panic!("node {index} is no launch");
        };
        let shape = |it: &LaunchRequest<'_>| (it.grid, it.block, it.shared_bytes);
        assert_eq!(shape(&old), shape(new), "an update may change only the arguments");
        unsafe { self.graph_replace(handle, index, &GraphNode::Launch(*new)) }
    }

    pub unsafe fn graph_replace(
        &self,
        handle: GraphHandle,
        index: usize,
        new: &GraphNode<'_>,
    ) -> Outcome<()> {
        let (old, new) = unsafe { (&mut graph(handle).steps[index], Step::new(new)) };
        assert_eq!(discriminant(&old.0), discriminant(&new.0));
        if let (GraphNode::Launch(old), GraphNode::Launch(new)) = (old.0, new.0) {
            assert_eq!(old.kernel, new.kernel);
        }
        *old = new;
        Ok(())
    }

    pub unsafe fn graph_update_loop(&self, handle: GraphHandle, new: &GraphLoop) -> Outcome<()> {
        let old = unsafe { graph(handle) }.repetition.replace(*new);
        assert_eq!(old.map(|old| old.decided_by), Some(new.decided_by));
        Ok(())
    }

    pub unsafe fn graph_launch(&self, handle: GraphHandle, stream: StreamHandle) -> Outcome<()> {
        let Graph { steps, repetition } = unsafe { graph(handle) };
        let queue =
            |steps: &[Step]| steps.iter().try_for_each(|it| unsafe { it.queue(self.0, stream) });
        let Some(GraphLoop { done, rounds, most, decided_by, .. }) = *repetition else {
            return queue(steps);
        };
        let is_done = || unsafe { self.0.stream_sync(stream).map(|()| *done.as_raw::<u8>() != 0) };
        let ((deciding, rest), mut count) = (steps.split_at(decided_by + 1), 0);
        let mut goes_on = !is_done()?;
        while goes_on && count < most {
            queue(deciding)?;
            goes_on = !is_done()?;
            queue(rest)?;
            count += 1;
        }
        unsafe { rounds.as_raw::<u64>().write(count) };
        Ok(())
    }

    pub unsafe fn graph_destroy(&self, handle: GraphHandle) -> Outcome<()> {
        drop(unsafe { Box::from_raw(handle.as_raw::<Graph>()) });
        Ok(())
    }
}
