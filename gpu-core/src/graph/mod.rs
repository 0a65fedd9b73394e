//! Graphs: work that is recorded once and queued again and again at almost no cost.

mod capture;
mod node;

use std::fmt;
use std::marker::PhantomData;
use std::sync::{Arc, Mutex, PoisonError};

pub(crate) use capture::Capture;
use capture::Held;
pub(crate) use node::{LaunchNode, Node};
use node::{Value, with_backend_nodes};
use smallvec::SmallVec;

use crate::backend::{DevicePtr, GraphHandle};
use crate::blame::{Script, Work};
use crate::context::{Alive, Driver, Remains};
use crate::error::Site;
use crate::kernel::RawArg;
use crate::lock::lock;
use crate::memory::{Access, Owned, Region};
use crate::order::{Operation, Ticket};
use crate::stream::StreamCore;
use crate::trace;
use crate::{DeviceCopy, Error, ErrorKind, GpuBackend, Result, Stream};

/// Launches, copies and fills that [`Stream::capture`] recorded, ready to replay.
///
/// A graph is bound to the memory that it captured, not to the variables that held it: swapping two
/// buffers afterwards changes nothing for it. It shares ownership of that memory and of its kernels
/// until it has dropped and its last replay is finished.
pub struct Graph<B> {
    recorded: Recorded,
    backend: PhantomData<fn() -> B>,
}

/// The anchor drops first, so that the back end's graphs go before the modules that they run.
struct Recorded {
    /// Each replay writes this, so that replays never overlap.
    everything: Region,
    anchor: Owned,
    nodes: Vec<Node>,
    held: Vec<Held>,
    script: Arc<Script>,
    instances: Mutex<Vec<Instance>>,
    _alive: Alive,
}

/// The graph as built for one queue. Its kernels announce themselves in that queue's slot.
struct Instance {
    queue: usize,
    slot: DevicePtr,
    /// None where the back end has no graphs.
    handle: Option<GraphHandle>,
    /// The nodes whose arguments have changed since it was last queued.
    stale: Vec<usize>,
}

impl<B: GpuBackend> Stream<B> {
    /// Records the work that `record` queues on the stream it is given, and runs none of it.
    ///
    /// A buffer allocated there is real, and zeroed, at once; `zeros` also zeroes it at each replay.
    /// Waits, events, writes to symbols and copies of host slices are refused, and pinned buffers
    /// serve in place of slices. This stream stays an ordinary one throughout.
    ///
    /// # Errors
    /// Those of `record`.
    #[track_caller]
    pub fn capture<E: From<Error>>(
        &self,
        record: impl FnOnce(&Stream<B>) -> Result<(), E>,
    ) -> Result<Graph<B>, E> {
        /// Ends the capture, also on an error or a panic.
        struct Ending<'a>(&'a StreamCore);
        impl Drop for Ending<'_> {
            fn drop(&mut self) {
                self.0.capture.as_ref().map(Capture::end);
            }
        }

        let site = Site::caller("capture");
        self.core().live(site, "another capture")?;
        let private = Stream::from_core(self.core().capturing());
        let ending = Ending(private.core());
        record(&private)?;
        Ok(Graph { recorded: Recorded::new(ending.0, site), backend: PhantomData })
    }
}

impl<B: GpuBackend> Graph<B> {
    /// Queues the recorded work on `stream`, ordered as one operation on all its memory. The first
    /// replay on each stream builds the driver's graph.
    ///
    /// # Safety
    /// Each recorded launch would be sound now. A replay holds no borrow, so nothing else may: what
    /// it writes is not borrowed as a host slice, by a call on another thread, or by another
    /// library, and what it reads is not so borrowed mutably. The graph keeps its buffers alive, but
    /// each [`Borrowed`](crate::Borrowed) that it captured must not have dropped.
    ///
    /// # Errors
    /// `InvalidArgument` for a stream of another device, or in a capture.
    #[track_caller]
    pub unsafe fn replay(&self, stream: &Stream<B>) -> Result<()> {
        // SAFETY: passed on to the caller.
        unsafe { self.recorded.replay(stream.core(), Site::caller("replay")) }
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
        let named = |_, name: &str| {
            name.strip_prefix(kernel).is_some_and(|rest| rest.is_empty() || rest.starts_with('<'))
        };
        let what = format_args!("launch of `{kernel}`");
        self.recorded.set(
            Site::caller("set_argument"),
            (&what, &named),
            parameter,
            &RawArg::value(&value),
        )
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
        let what = format_args!("launch number {launch}");
        self.recorded.set(
            Site::caller("set_argument_at"),
            (&what, &|number, _| number == launch),
            parameter,
            &RawArg::value(&value),
        )
    }
}

/// Some launches: how to name them in an error, and a test of a launch's number and kernel.
type Selection<'a> = (&'a dyn fmt::Display, &'a dyn Fn(usize, &str) -> bool);

impl Recorded {
    fn new(private: &StreamCore, site: Site) -> Self {
        let capture::Recording { mut nodes, held } =
            private.capture.as_ref().map(Capture::end).unwrap_or_default();
        let script =
            Script::new(nodes.iter().filter_map(Node::launch).map(|launch| launch.step).collect());
        for (step, launch) in nodes.iter_mut().filter_map(Node::launch_mut).enumerate() {
            launch.tag = script.tag(step);
        }
        let anchor = Owned::anchor(&private.lane, site);
        Self {
            // SAFETY: the region lives beside its anchor.
            everything: unsafe { anchor.everything() },
            anchor,
            nodes,
            held: held.into_values().collect(),
            script: Arc::new(script),
            instances: Mutex::default(),
            _alive: Alive::new(&private.lane.context),
        }
    }

    /// # Safety
    /// As for `Graph::replay`.
    unsafe fn replay(&self, stream: &StreamCore, site: Site) -> Result<()> {
        let (driver, queue) = stream.live(site, "a replay")?;
        self.everything.check_device(driver)?;
        if self.nodes.is_empty() {
            return Ok(());
        }
        let mut accesses: SmallVec<[Access<'_>; 32]> =
            self.held.iter().map(|held| held.region.access(held.write)).collect();
        accesses.push(self.everything.writing());
        let work = Work::Replay(Arc::clone(&self.script), site.location);
        let operation = Operation { work: Some(&work), ..Operation::on(&accesses) };
        let mut instances = lock(&self.instances);
        if instances.iter().all(|instance| instance.queue != queue.id) {
            // A stream that has closed has finished its work, and will replay no more.
            let open = driver.context.queues.all();
            let has_closed = |instance: &mut Instance| {
                open.iter().all(|queue| queue.id != instance.queue || queue.handle().is_none())
            };
            for handle in instances.extract_if(.., has_closed).filter_map(|closed| closed.handle) {
                driver.destroy(Remains::Graph(handle));
            }
            driver.reap_where(|remains| matches!(remains, Remains::Graph(_)));
        }
        let submitted = queue.submit(driver, operation, |ticket| {
            if trace::is_recording() {
                // SAFETY: passed on to the caller, and the order is locked during this closure.
                return unsafe { self.enqueue_timed(driver, queue.id, ticket) };
            }
            let index = match instances.iter().position(|instance| instance.queue == queue.id) {
                Some(index) => index,
                None => {
                    instances.push(self.instantiate(driver, queue.id, ticket.slot)?);
                    instances.len() - 1
                }
            };
            // SAFETY: passed on to the caller.
            unsafe { self.enqueue(driver, &mut instances[index], ticket) }
        });
        submitted.map(drop)
    }

    fn instantiate(&self, driver: Driver<'_>, queue: usize, slot: DevicePtr) -> Result<Instance> {
        // SAFETY: each node was checked when it was recorded, and the graph holds what it names.
        let handle = match with_backend_nodes(&self.nodes, slot, |nodes| unsafe {
            driver.graph_create(nodes)
        }) {
            Err(error) if error.kind() == ErrorKind::Unsupported => None,
            created => Some(created?),
        };
        Ok(Instance { queue, slot, handle, stale: Vec::new() })
    }

    /// # Safety
    /// As for `Graph::replay`, and the replay is ordered.
    unsafe fn enqueue(
        &self,
        driver: Driver<'_>,
        instance: &mut Instance,
        ticket: Ticket,
    ) -> Result<()> {
        let Some(handle) = instance.handle else {
            // SAFETY: passed on to the caller.
            return self
                .nodes
                .iter()
                .try_for_each(|node| unsafe { node.enqueue(driver, ticket.stream, ticket.slot) });
        };
        while let Some(&index) = instance.stale.last() {
            if let Some(launch) = self.nodes[index].launch() {
                // SAFETY: it is the same launch, and `instance` is borrowed exclusively.
                unsafe {
                    driver.graph_update(handle, index, &launch.bind(instance.slot).request())?
                };
            }
            instance.stale.pop();
        }
        // SAFETY: passed on to the caller.
        unsafe { driver.graph_launch(handle, ticket.stream) }
    }

    /// Queues the steps one by one, since a driver's graph does not tell their times.
    ///
    /// # Safety
    /// As for `Graph::replay`, and the order of `queue` is locked.
    #[cold]
    unsafe fn enqueue_timed(&self, driver: Driver<'_>, queue: usize, ticket: Ticket) -> Result<()> {
        let Ticket { stream, slot, .. } = ticket;
        // SAFETY: passed on to the caller.
        unsafe {
            driver.as_replay((queue, stream), || {
                self.nodes.iter().try_for_each(|node| {
                    let enqueue = || node.enqueue(driver, stream, slot);
                    driver.timed((queue, stream), Some(node.activity()), enqueue)
                })
            })
        }
    }

    fn set(
        &mut self,
        site: Site,
        (what, selected): Selection<'_>,
        parameter: &str,
        value: &RawArg<'_>,
    ) -> Result<()> {
        let driver = self.anchor.lane.context.at(site);
        driver.usable()?;
        let launches =
            self.nodes.iter().enumerate().filter_map(|(index, node)| Some((index, node.launch()?)));
        let mut places = Vec::new();
        for (_, (index, launch)) in
            launches.enumerate().filter(|(number, (_, launch))| selected(*number, launch.step.name))
        {
            places.push((
                index,
                launch.place_for(parameter, value).map_err(|message| driver.invalid(message))?,
            ));
        }
        if places.is_empty() {
            return Err(driver.invalid(format!("the graph has no {what}")));
        }
        for (index, place) in places {
            if let Some(launch) = self.nodes[index].launch_mut() {
                launch.values[place] = Value::of(value);
            }
            for instance in
                lock(&self.instances).iter_mut().filter(|instance| instance.handle.is_some())
            {
                if let Err(at) = instance.stale.binary_search(&index) {
                    instance.stale.insert(at, index);
                }
            }
        }
        Ok(())
    }
}

impl Drop for Recorded {
    fn drop(&mut self) {
        let instances = self.instances.get_mut().unwrap_or_else(PoisonError::into_inner);
        for handle in instances.iter().filter_map(|instance| instance.handle) {
            self.anchor.attach(Remains::Graph(handle));
        }
    }
}

impl<B> fmt::Debug for Graph<B> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "Graph({} steps, captured at {})",
            self.recorded.nodes.len(),
            self.recorded.anchor.allocation().site.location
        )
    }
}
