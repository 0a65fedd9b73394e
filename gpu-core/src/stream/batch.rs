//! Batches: plain code whose short launches go out as graphs.

use crate::backend::GraphNode;
use crate::context::{DeviceCall, LiveHandle};
use crate::error::Site;
use crate::state::{Queue, Resource};
use crate::{Error, ErrorKind, GpuBackend, Result, Stream, fork};

impl<B: GpuBackend> Stream<B> {
    /// Runs `work`, and sends its short launches, copies and fills to the device in groups. A group
    /// that repeats goes out as a graph, at about a quarter of the cost for each launch.
    ///
    /// The results are those of `work(self)`, whatever it does. Arguments may change, and buffers
    /// may be swapped, allocated and dropped. Any call that waits or asks first sends what is held,
    /// and nothing is held for much over a millisecond. The batch itself waits for nothing.
    ///
    /// ```
    /// use anygpu::prelude::*;
    ///
    /// let device = anygpu::open()?;
    /// let stream = device.stream();
    /// let (mut now, mut next) = (stream.upload(&[0, 1, 2])?, stream.zeros::<i32>(3)?);
    ///
    /// stream.batch(|stream| -> anygpu::Result<()> {
    ///     for _ in 0..100 {
    ///         stream.for_each((&mut next, &now), kernel!(|(next, now)| *next = now + 1))?;
    ///         std::mem::swap(&mut now, &mut next);
    ///     }
    ///     Ok(())
    /// })?;
    /// assert_eq!(stream.download(&now)?, [100, 101, 102]);
    /// # Ok::<(), anygpu::Error>(())
    /// ```
    ///
    /// Only this thread's work on this stream is held. Nothing is held if the stream is borrowed or
    /// has given out its raw handle, if a `Recorder` is on, or if the back end has no graphs.
    ///
    /// # Errors
    /// Those of `work`. anygpu's own checks fail at their call, but the driver sees held work later.
    /// If it refuses some, the stream's later calls and the batch itself return that error, with the
    /// line of the call that was refused.
    #[track_caller]
    pub fn batch<R, E: From<Error>>(
        &self,
        work: impl FnOnce(&Stream<B>) -> Result<R, E>,
    ) -> Result<R, E> {
        let (core, site) = (self.core(), Site::caller("batch"));
        let (call, queue) = (core.at(site), &*core.home.queue);
        call.usable()?;
        let is_open = core.capture.is_none()
            && !call.context.settings.sync
            && has_graphs(call)
            && queue.open_batch();
        if !is_open {
            return work(self);
        }
        let _alive = LiveHandle::new(&core.home.context);
        let mut batch = OpenBatch { call, queue: Some(queue) };
        let output = work(self);
        // Without the batch, `work` would have met a refusal before any error of its own.
        batch.close()?;
        output
    }
}

/// Ends the batch, on a panic too.
struct OpenBatch<'a> {
    call: DeviceCall<'a>,
    queue: Option<&'a Queue>,
}

impl OpenBatch<'_> {
    fn close(&mut self) -> Result<()> {
        match self.queue.take() {
            Some(queue) if !fork::in_child() => queue.close_batch(self.call),
            _ => self.call.usable(),
        }
    }
}

impl Drop for OpenBatch<'_> {
    fn drop(&mut self) {
        if self.queue.is_some()
            && let Err(error) = self.close()
        {
            self.call.keep(error);
        }
    }
}

/// Asks the back end, once, by building the smallest graph.
fn has_graphs(call: DeviceCall<'_>) -> bool {
    let build = || {
        let slot = call.take_slot()?;
        // SAFETY: the slot is pinned memory, and the graph is never launched.
        let built = unsafe {
            call.graph_create(&[GraphNode::Fill { dst: slot, value: 0, unit: 1, count: 1 }])
        };
        call.context.blame_slots.give_back(slot);
        built.map(|graph| call.destroy(Resource::Graph(graph)))
    };
    let known = &call.context.has_graphs;
    known.get().copied().unwrap_or_else(|| match build() {
        Err(error) if error.kind() != ErrorKind::Unsupported => false,
        built => *known.get_or_init(|| built.is_ok()),
    })
}
