//! What the clones of one `Stream` share.

use std::sync::Arc;

use super::{Capture, Locals};
use crate::Result;
use crate::backend::{Priority, StreamHandle};
use crate::context::{Context, DeviceCall, DeviceQueue, LiveHandle};
use crate::error::Site;
use crate::order::{Access, Action, Command, Operation, Region, Ticket};
use crate::state::{Fill, Queue, Queues, ResourceKind, Step, Transfer, Work};

/// Creating a stream closes the dropped ones that are idle, but gives up after this many busy ones.
const MOST_BUSY_POLLED: usize = 8;

pub(crate) struct StreamCore {
    pub locals: Locals,
    /// Set on the private stream of a capture, which shares its parent's queue.
    pub capture: Option<Capture>,
    pub role: Role,
    pub home: Arc<DeviceQueue>,
}

pub(crate) enum Role {
    /// The default stream, which also stands for the device.
    Default {
        device_locals: Locals,
    },
    Other {
        default: Arc<StreamCore>,
        _alive: LiveHandle,
    },
}

impl StreamCore {
    pub fn default_of(context: Arc<Context>) -> Arc<Self> {
        let queue = context.queues.add(Priority::Normal);
        Arc::new(Self::on_queue(&Arc::new(DeviceQueue { context, queue })))
    }

    /// A way to queue work on the queue of a default stream, which is never retired.
    pub fn on_queue(home: &Arc<DeviceQueue>) -> Self {
        let role = Role::Default { device_locals: Locals::default() };
        Self { locals: Locals::default(), capture: None, role, home: Arc::clone(home) }
    }

    /// Another stream of the same device.
    pub fn sibling(self: &Arc<Self>, site: Site, priority: Priority) -> Result<Arc<Self>> {
        self.sibling_on(site, |queues| queues.add(priority))
    }

    /// Another stream of the same device, on the queue that `add` makes.
    pub fn sibling_on(
        self: &Arc<Self>,
        site: Site,
        add: impl FnOnce(&Queues) -> Arc<Queue>,
    ) -> Result<Arc<Self>> {
        let call = self.at(site);
        call.usable()?;
        call.reap_queues(MOST_BUSY_POLLED);
        let context = Arc::clone(&self.home.context);
        let queue = add(&context.queues);
        let sibling = self.relative(Arc::new(DeviceQueue { context, queue }), None);
        sibling.home.queue.opened(call)?;
        Ok(sibling)
    }

    /// The private stream of a capture on this one, for a graph or for the body of a loop.
    pub fn capturing(self: &Arc<Self>, is_loop: bool) -> Arc<Self> {
        self.relative(Arc::clone(&self.home), Some(Capture::new(Arc::clone(self), is_loop)))
    }

    fn relative(self: &Arc<Self>, home: Arc<DeviceQueue>, capture: Option<Capture>) -> Arc<Self> {
        let role = Role::Other {
            default: Arc::clone(self.default_stream()),
            _alive: LiveHandle::new(&home.context),
        };
        Arc::new(Self { locals: Locals::default(), capture, role, home })
    }

    pub fn default_stream(self: &Arc<Self>) -> &Arc<Self> {
        match &self.role {
            Role::Default { .. } => self,
            Role::Other { default, .. } => default,
        }
    }

    #[inline]
    pub fn at(&self, site: Site) -> DeviceCall<'_> {
        self.home.context.at(site)
    }

    /// The device and the queue, for `what`, which a graph cannot hold.
    #[inline]
    pub fn live(&self, site: Site, what: &str) -> Result<(DeviceCall<'_>, &Queue)> {
        let call = self.at(site);
        call.usable()?;
        match &self.capture {
            None => self.home.queue.refuse_beside_a_loop(call).map(|()| (call, &*self.home.queue)),
            Some(capture) => Err(capture.refusal(call, what)),
        }
    }

    /// Queues `command`, or in a capture records it. Memory of another device is refused.
    ///
    /// # Safety
    /// The command stays within its accesses. A launch is sound as `Kernel::launch` defines it.
    #[inline(always)]
    pub unsafe fn issue(&self, call: DeviceCall<'_>, command: Command<'_>) -> Result<()> {
        for access in command.accesses {
            access.region.check_device(call)?;
        }
        if command.is_empty() {
            return call.usable();
        }
        if let Some(capture) = &self.capture {
            return capture.record(call, command);
        }
        if call.context.info.is_strict && matches!(command.action, Action::Launch(_)) {
            free_dropped_buffers(call)?;
        }
        // SAFETY: the caller's promise, and the checks above.
        unsafe { command.queue_on(call, &self.home.queue) }
    }

    /// As [`issue`](Self::issue), for a copy or a fill.
    ///
    /// # Safety
    /// The transfer stays within `accesses`.
    pub unsafe fn transfer(
        &self,
        site: Site,
        transfer: &Transfer,
        accesses: &[Access<'_>],
    ) -> Result<()> {
        // SAFETY: passed on to the caller.
        unsafe {
            self.issue(self.at(site), Command { action: Action::Transfer(transfer), accesses })
        }
    }

    /// Gives a new buffer its first contents.
    pub fn zero(&self, site: Site, region: &Region) -> Result<()> {
        let fill = Fill { initialises: true, ..Fill::new(region.ptr, 0, 1, region.bytes) };
        // SAFETY: the fill is the region.
        unsafe { self.transfer(site, &Transfer::Fill(fill), &[region.writing()]) }
    }

    /// Queues a `device_*_async` call, which touches no tracked memory and may fault.
    pub fn submit_raw(
        &self,
        call: DeviceCall<'_>,
        enqueue: impl FnOnce(StreamHandle) -> Result<()>,
    ) -> Result<()> {
        self.submit_raw_on(call, &[], enqueue)
    }

    /// As [`submit_raw`](Self::submit_raw), for a call that also touches `accesses`, which are of
    /// `call`'s device.
    pub fn submit_raw_on(
        &self,
        call: DeviceCall<'_>,
        accesses: &[Access<'_>],
        enqueue: impl FnOnce(StreamHandle) -> Result<()>,
    ) -> Result<()> {
        if !std::ptr::eq(call.context, &*self.home.context) {
            return Err(call.invalid("the stream belongs to another device".to_owned()));
        }
        let Site { call: name, location } = call.site;
        let (_, queue) = self.live(call.site, "a call on raw pointers")?;
        let work = Work::Single(Step { name, location, shape: None, announces: false });
        let operation = Operation { work: Some(&work), ..Operation::on(accesses) };
        let enqueue = |Ticket { stream, position, .. }| {
            // SAFETY: the order is locked, which keeps the stream alive.
            enqueue(stream).inspect(|()| unsafe { call.note_raw_work(stream, position) })
        };
        queue.submit(call, operation, enqueue).map(drop)
    }
}

/// A strict back end can catch a stale pointer only if its buffer is really freed by now.
#[cold]
fn free_dropped_buffers(call: DeviceCall<'_>) -> Result<()> {
    call.wait_for(&call.context.deferred_frees.memory_fences())?;
    call.reap_kind(ResourceKind::Memory);
    Ok(())
}

impl Drop for StreamCore {
    fn drop(&mut self) {
        // A vendor library's handle would wait for the work that hangs, or free what that uses.
        if self.home.context.hang().is_some() {
            self.locals.leak();
            if let Role::Default { device_locals } = &mut self.role {
                device_locals.leak();
            }
        }
        if self.capture.is_none() && matches!(self.role, Role::Other { .. }) {
            self.home.queue.retire(&self.home.context);
        }
    }
}
