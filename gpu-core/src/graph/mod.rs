//! Graphs: work that is recorded once and queued again and again at almost no cost.

mod repeat;

use std::collections::BTreeSet;
use std::fmt;
use std::marker::PhantomData;
use std::sync::Arc;

use smallvec::SmallVec;

use crate::backend::{DevicePtr, GraphHandle, Outcome};
use crate::context::{DeviceCall, LiveHandle};
use crate::error::Site;
use crate::lock::Lock;
use crate::order::{Access, Operation, RawArg, Region, Tags, Ticket};
use crate::pool::Owned;
use crate::state::{Difference, Fence, GraphSteps, Queue, Resource, ResourceKind, Sequence, Work};
use crate::stream::{Capture, CaptureGuard, CapturedLaunch, CapturedRegion, Recording, StreamCore};
use crate::{DeviceCopy, Error, GpuBackend, Result, Stream, host_memory, trace};

/// Launches, copies and fills that [`Stream::capture`] recorded, and that one call queues again.
///
/// A replay costs the host less than the calls that it stands for. [`Stream::batch`] gives a like
/// saving with no `unsafe`, so try that first.
///
/// ```
/// use anygpu::prelude::*;
///
/// let device = anygpu::open()?;
/// let stream = device.stream();
/// let mut x = stream.upload(&[1, 2, 3])?;
/// let double = stream.capture(|stream| stream.for_each(&mut x, kernel!(|x| *x *= 2)))?;
///
/// // The capture ran nothing, so `x` is doubled three times in all.
/// for _ in 0..3 {
///     // SAFETY: the kernel is safe Rust, and no other thread or library is using `x`.
///     unsafe { double.replay(stream)? };
/// }
/// assert_eq!(stream.download(&x)?, [8, 16, 24]);
/// # Ok::<(), anygpu::Error>(())
/// ```
///
/// A graph is bound to the memory that it captured, not to the variables that held it: swapping two
/// buffers afterwards changes nothing for it. It keeps that memory and its kernels alive until it
/// has dropped and its last replay is finished.
pub struct Graph<B> {
    core: GraphCore,
    backend: PhantomData<fn() -> B>,
}

/// The anchor drops first, so that the back end's graphs go before the modules that they run.
struct GraphCore {
    /// Each replay writes this, so that replays never overlap.
    everything: Region,
    anchor: Owned,
    sequence: Sequence,
    launches: Vec<CapturedLaunch>,
    held: Vec<CapturedRegion>,
    graph_steps: Arc<GraphSteps>,
    built_graphs: Lock<Vec<BuiltGraph>>,
    _alive: LiveHandle,
}

/// The graph as built for one queue. Its kernels announce themselves in that queue's slot.
struct BuiltGraph {
    queue: Arc<Queue>,
    slot: DevicePtr,
    /// None where the back end has no graphs.
    handle: Option<GraphHandle>,
    /// The nodes whose arguments have changed since it was last queued.
    stale: BTreeSet<usize>,
}

impl<B: GpuBackend> Stream<B> {
    /// Records the work that `record` queues on the stream it is given, and runs none of it.
    ///
    /// A buffer allocated there is real, and zeroed, at once; `zeros` also zeroes it at each replay.
    /// Waits, events, writes to symbols and copies of host slices are refused, and pinned buffers
    /// serve in place of slices. This stream stays an ordinary one throughout.
    ///
    /// # Errors
    /// Those of `record`; `OutOfMemory` if the host has no room for the steps.
    #[track_caller]
    pub fn capture<E: From<Error>>(
        &self,
        record: impl FnOnce(&Stream<B>) -> Result<(), E>,
    ) -> Result<Graph<B>, E> {
        let site = Site::caller("capture");
        self.core().live(site, "another capture")?;
        let private = Stream::from_core(self.core().capturing(false));
        let ending = CaptureGuard(private.core());
        record(&private)?;
        let core =
            GraphCore::new(ending.0, site).map_err(|status| ending.0.at(site).error(status))?;
        Ok(Graph { core, backend: PhantomData })
    }
}

impl<B: GpuBackend> Graph<B> {
    /// Queues the recorded work on `stream`, ordered as one operation on all its memory. The first
    /// replay on each stream builds the driver's graph.
    ///
    /// # Safety
    /// A replay borrows none of the memory that it uses, so Rust cannot check these:
    /// - What the graph writes is not borrowed as a host slice, by a call on another thread, or by
    ///   another library. What it reads is not mutably borrowed in any of those ways.
    /// - Each recorded C++ kernel, with its present arguments and data, stays within its memory,
    ///   reads nothing uninitialised, and has no data race.
    /// - No [`Borrowed`](crate::Borrowed) that the graph captured has dropped, and the memory
    ///   behind any pointer that a launch did not declare is still alive. The graph keeps its
    ///   buffers alive itself.
    ///
    /// # Errors
    /// `InvalidArgument` for a stream of another device, or in a capture.
    #[track_caller]
    pub unsafe fn replay(&self, stream: &Stream<B>) -> Result<()> {
        // SAFETY: passed on to the caller.
        unsafe { self.core.replay(stream.core(), Site::caller("replay")) }
    }

    /// For later replays, passes `value` to the parameter named `parameter` in every launch of
    /// `kernel`. A template's name stands for all its instances.
    ///
    /// # Errors
    /// `InvalidArgument` if there is no such launch or parameter, the type is not the parameter's,
    /// or the argument was memory. Nothing is changed then.
    #[track_caller]
    pub fn set_argument<T: DeviceCopy>(
        &mut self,
        kernel: &str,
        parameter: &str,
        value: T,
    ) -> Result<()> {
        let is_named = |launch: &CapturedLaunch| {
            let rest = launch.entry.kernel.name.strip_prefix(kernel);
            rest.is_some_and(|rest| rest.is_empty() || rest.starts_with('<'))
        };
        let launches = &self.core.launches;
        let named: Vec<_> = (0..launches.len()).filter(|it| is_named(&launches[*it])).collect();
        let site = Site::caller("set_argument");
        let what = format_args!("launch of `{kernel}`");
        self.core.set(site, &what, &named, parameter, &RawArg::value(&value))
    }

    /// As [`set_argument`](Self::set_argument), for one launch. Launches count from 0, in the order
    /// that they were recorded; copies, fills and empty launches do not count.
    ///
    /// # Errors
    /// As for [`set_argument`](Self::set_argument).
    #[track_caller]
    pub fn set_argument_at<T: DeviceCopy>(
        &mut self,
        launch: usize,
        parameter: &str,
        value: T,
    ) -> Result<()> {
        let index = (launch < self.core.launches.len()).then_some(launch);
        let site = Site::caller("set_argument_at");
        let what = format_args!("launch number {launch}");
        self.core.set(site, &what, index.as_slice(), parameter, &RawArg::value(&value))
    }
}

impl GraphCore {
    fn new(private: &StreamCore, site: Site) -> Outcome<Self> {
        let Recording { sequence, launches, held } =
            private.capture.as_ref().map(Capture::end).unwrap_or_default();
        let graph_steps = GraphSteps::new(sequence.steps()?);
        let anchor = Owned::anchor(&private.home, site);
        Ok(Self {
            // SAFETY: the region lives beside its anchor.
            everything: unsafe { anchor.everything() },
            anchor,
            sequence,
            launches,
            held: host_memory::collect(held.len(), held.into_values())?,
            graph_steps: Arc::new(graph_steps),
            built_graphs: Lock::default(),
            _alive: LiveHandle::new(&private.home.context),
        })
    }

    /// # Safety
    /// As for `Graph::replay`.
    unsafe fn replay(&self, stream: &StreamCore, site: Site) -> Result<()> {
        let (call, queue) = stream.live(site, "a replay")?;
        self.everything.check_device(call)?;
        if self.sequence.is_empty() {
            return Ok(());
        }
        let (mut accesses, count) = (SmallVec::<[Access<'_>; 32]>::new(), self.held.len() + 1);
        if accesses.try_reserve_exact(count).is_err() {
            return Err(call.error(host_memory::shortage::<Access<'_>>(count)));
        }
        accesses.extend(self.held.iter().map(CapturedRegion::access));
        accesses.push(self.everything.writing());
        let work = Work::Replay(Arc::clone(&self.graph_steps), Some(site.location));
        let operation = Operation { work: Some(&work), ..Operation::on(&accesses) };
        let mut built_graphs = self.built_graphs.lock();
        let known = built_graphs.iter().position(|built| built.queue.id == queue.id);
        if known.is_none() {
            // A stream that has closed has finished its work, and will replay no more.
            let has_closed = |built: &mut BuiltGraph| built.queue.handle().is_none();
            for handle in built_graphs.extract_if(.., has_closed).filter_map(|closed| closed.handle)
            {
                call.destroy(Resource::Graph(handle));
            }
            call.reap_kind(ResourceKind::Graph);
        }
        let mut replaced = None;
        let submitted = queue.submit(call, operation, |ticket| {
            if trace::is_recording() {
                // SAFETY: passed on to the caller, and the order is locked during this closure.
                return unsafe {
                    // A driver's graph does not tell the times of its steps.
                    let enqueue = || self.enqueue_each(call, queue, ticket);
                    call.as_replay((queue.id, ticket.stream), enqueue)
                };
            }
            let index = match known {
                Some(index) => index,
                None => {
                    built_graphs.push(self.instantiate(call, &stream.home.queue, ticket.slot)?);
                    built_graphs.len() - 1
                }
            };
            let built = &mut built_graphs[index];
            if !self.update(call, built)? {
                let anew = self.instantiate(call, &stream.home.queue, ticket.slot)?;
                replaced = std::mem::replace(built, anew).handle;
            }
            // SAFETY: passed on to the caller.
            unsafe {
                match built.handle {
                    Some(handle) => call.graph_launch(handle, ticket.stream),
                    None => self.enqueue_each(call, queue, ticket),
                }
            }
        });
        if let Some(handle) = replaced {
            call.reap_kind(ResourceKind::Graph);
            let launches = [Fence { queue: queue.id, position: queue.issued() }];
            let frees = &call.context.deferred_frees;
            frees.push(Resource::Graph(handle), launches.into_iter().collect(), site);
        }
        submitted.map(drop)
    }

    fn instantiate(
        &self,
        call: DeviceCall<'_>,
        queue: &Arc<Queue>,
        slot: DevicePtr,
    ) -> Result<BuiltGraph> {
        let tags = Tags { slot, steps: &self.graph_steps };
        // SAFETY: each command was checked when it was recorded, and the graph holds what it names.
        let handle = unsafe { self.sequence.create_graph(call, tags, None)? };
        Ok(BuiltGraph { queue: Arc::clone(queue), slot, handle, stale: BTreeSet::new() })
    }

    /// Passes on the arguments that have changed. Returns false if the back end cannot take them,
    /// and the graph has to be built anew.
    fn update(&self, call: DeviceCall<'_>, built: &mut BuiltGraph) -> Result<bool> {
        while let (Some(handle), Some(&index)) = (built.handle, built.stale.last()) {
            let tags = Tags { slot: built.slot, steps: &self.graph_steps };
            // SAFETY: it is the same launch, and `built` is borrowed exclusively.
            if !unsafe {
                self.sequence.update_graph(call, handle, tags, index, Difference::Arguments)?
            } {
                return Ok(false);
            }
            built.stale.pop_last();
        }
        Ok(true)
    }

    /// # Safety
    /// As for `Graph::replay`, and `ticket` is of `queue`, whose order is locked.
    unsafe fn enqueue_each(
        &self,
        call: DeviceCall<'_>,
        queue: &Queue,
        ticket: Ticket,
    ) -> Result<()> {
        // SAFETY: passed on to the caller.
        unsafe { self.sequence.enqueue_each(call, queue.id, ticket, &self.graph_steps) }
    }

    /// Sets the argument in the launches with these `numbers`, which an error calls `what`.
    fn set(
        &mut self,
        site: Site,
        what: &dyn fmt::Display,
        numbers: &[usize],
        parameter: &str,
        value: &RawArg<'_>,
    ) -> Result<()> {
        let call = self.anchor.home.context.at(site);
        call.usable()?;
        if numbers.is_empty() {
            return Err(call.invalid(format!("the graph has no {what}")));
        }
        let launches = numbers.iter().map(|number| &self.launches[*number]);
        let places: Result<Vec<_>, _> =
            launches.clone().map(|launch| place_for(launch, parameter, value)).collect();
        let places = places.map_err(|message| call.invalid(message))?;
        for (&CapturedLaunch { index, .. }, place) in launches.zip(places) {
            self.sequence.set_argument(index, place, value.bytes());
            for built in
                self.built_graphs.get_mut().iter_mut().filter(|built| built.handle.is_some())
            {
                built.stale.insert(index);
            }
        }
        Ok(())
    }
}

/// The index of the parameter with this name, if `value` may replace its argument.
fn place_for(launch: &CapturedLaunch, name: &str, value: &RawArg<'_>) -> Result<usize, String> {
    let (kernel, signature) = (launch.entry.kernel.name, launch.entry.signature.as_ref());
    let found = signature.and_then(|signature| {
        Some((signature, signature.parameters.iter().position(|known| known.name == name)?))
    });
    let (signature, index) =
        found.ok_or_else(|| format!("kernel `{kernel}` has no parameter `{name}`"))?;
    if launch.is_memory[index] {
        return Err(format!(
            "`{name}` of kernel `{kernel}` is memory, which a graph stays bound to"
        ));
    }
    signature.refuse_one(kernel, index, value).map_or(Ok(index), Err)
}

impl Drop for GraphCore {
    fn drop(&mut self) {
        let built_graphs = self.built_graphs.get_mut();
        for handle in built_graphs.iter().filter_map(|built| built.handle) {
            self.anchor.attach(Resource::Graph(handle));
        }
    }
}

impl<B> fmt::Debug for Graph<B> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (steps, site) = (self.core.sequence.len(), self.core.anchor.allocation().site);
        write!(f, "Graph({steps} steps, captured at {})", site.location)
    }
}
