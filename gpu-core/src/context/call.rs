//! The one place where a back end's status becomes the user's `Error`.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::atomic::Ordering;

use super::{Context, blame};
use crate::backend::*;
use crate::error::{Site, last_words};
use crate::state::Queue;
use crate::{Error, ErrorKind, Fault, Result, fork};

/// How often each way of waiting is tried before the work is taken to be still running.
const WAIT_ROUNDS: usize = 3;

/// A device together with the user's call that is using it.
///
/// The attribute on the trait gives it a checked form of each back-end method.
#[derive(Clone, Copy)]
pub(crate) struct DeviceCall<'a> {
    pub context: &'a Context,
    pub site: Site,
}

impl<'a> DeviceCall<'a> {
    #[inline]
    pub fn backend(self) -> &'a dyn Erased {
        self.context.backend()
    }

    /// Fails if a fault has killed the device, or this is a forked child.
    #[inline]
    pub fn usable(self) -> Result<()> {
        if self.context.is_dead() || fork::in_child() { self.explain_unusable() } else { Ok(()) }
    }

    #[cold]
    fn explain_unusable(self) -> Result<()> {
        if fork::in_child() {
            return Err(self.error(fork::refusal()));
        }
        let death = self.context.death.lock().clone();
        match death {
            Some((status, Some(fault))) => Err(self.error(status).with_fault(fault)),
            Some((status, None)) => Err(self.error(status)),
            None => self.context.hang().map_or(Ok(()), |(status, _)| Err(self.die(status.clone()))),
        }
    }

    #[cold]
    pub fn error(self, status: Status) -> Error {
        self.site.error(status).on_device(&self.context.label)
    }

    #[cold]
    pub fn invalid(self, message: String) -> Error {
        self.error(Status::new(ErrorKind::InvalidArgument, message))
    }

    /// The error for a failed back-end `call`. The first fatal status is investigated, and stands
    /// for all later ones.
    #[cold]
    pub fn failed(self, status: Status, call: String) -> Error {
        if status.is_fatal() {
            return self.die(status).in_backend_call(call);
        }
        let concerned = status.detail().and_then(|detail| detail.allocation);
        let error = self.error(status).in_backend_call(call);
        match concerned.and_then(|ptr| self.context.buffer_at(ptr)) {
            Some(buffer) => error.note(format!("the memory is {buffer}")),
            None => error,
        }
    }

    fn die(self, status: Status) -> Error {
        let mut death = self.context.death.lock();
        let is_first = death.is_none();
        let (first, fault) =
            death.get_or_insert_with(|| match (status.kind(), self.context.hang()) {
                (ErrorKind::KernelFault, _) => {
                    let (status, fault) = blame::investigate(self.context, status, Some(self.site));
                    (status, Some(Arc::new(fault)))
                }
                (ErrorKind::Timeout, Some((_, fault))) => {
                    (status, Some(Arc::new(Fault { noticed: Some(self.site), ..fault.clone() })))
                }
                _ => (status, None),
            });
        self.context.dead.store(true, Ordering::Release);
        let mut error = self.error(first.clone());
        if let Some(fault) = fault {
            error = error.with_fault(Arc::clone(fault));
        }
        drop(death);
        if is_first {
            self.record_fault(&error);
        }
        error
    }

    /// Kills the device for a failure that the safe layer cannot go on from.
    #[cold]
    pub fn give_up(self, status: Status, call: &str) -> Error {
        // SAFETY: no stream is given. Callers take a fatal error as proof that nothing runs.
        unsafe { self.drain_or_abort(None, &self.error(status.clone())) };
        self.failed(status.fatal(), call.to_owned())
    }

    /// Runs checked `calls` that must not unwind: in a `Drop`, or while the device uses something
    /// that is only lent. Each of them runs the user's `tracing` subscriber, whose panic becomes an
    /// error here, so that the caller's handling of a failure covers it.
    pub fn without_unwinding<T>(self, calls: impl FnOnce() -> Result<T>) -> Result<T> {
        catch_unwind(AssertUnwindSafe(calls)).unwrap_or_else(|payload| {
            // Its drop could panic too.
            std::mem::forget(payload);
            Err(self.error(Status::new(ErrorKind::Driver, "a `tracing` subscriber panicked")))
        })
    }

    /// Keeps the failure of a clean-up `call` for `device_last_error`. A fatal one needs no
    /// keeping: the user's next call meets it, and is the one to name.
    pub fn defer(self, outcome: Outcome<()>, call: &str) {
        if let Err(status) = outcome
            && !status.is_fatal()
        {
            self.keep(self.error(status).in_backend_call(call.to_owned()));
        }
    }

    /// As [`defer`](Self::defer), for the error of a checked call.
    pub fn keep(self, error: Error) {
        if !error.is_fatal() {
            self.context.cleanup_error.lock().get_or_insert(error);
        }
    }

    /// A fault that has happened, or else the error that a clean-up left behind.
    pub fn last_error(self) -> Result<()> {
        self.poll_fault()?;
        let Some(error) = self.context.cleanup_error.lock().take() else { return Ok(()) };
        let origin =
            format!("met while cleaning up after {} at {}", error.call(), error.location());
        Err(error.moved_to(self.site).note(origin))
    }

    /// Waits, in every way that there is, until nothing runs on `stream`, or with none on the whole
    /// device. Returns whether that is proved: by a wait that succeeds, or that meets a fatal fault
    /// of a kind that stops all work.
    ///
    /// The calls go straight to the back end. That the device is known to be dead proves nothing: a
    /// copy that had started may still be running, until a wait says otherwise.
    ///
    /// # Safety
    /// `stream` is a live stream of this device.
    pub unsafe fn drain(self, stream: Option<StreamHandle>) -> bool {
        let backend = self.backend();
        let stops_work = |status: Status| {
            status.is_fatal()
                && status.kind() != ErrorKind::Timeout
                && !self.context.info.faults_are_global
        };
        let over = |waited: Outcome<()>| waited.map_or_else(stops_work, |()| true);
        // SAFETY: passed on to the caller.
        (0..WAIT_ROUNDS).any(|_| unsafe {
            stream.is_some_and(|stream| over(backend.stream_sync(stream)))
                || over(backend.sync())
                || stream.is_some_and(|stream| matches!(backend.stream_query(stream), Ok(true)))
        })
    }

    /// As [`drain`](Self::drain), for work that uses something which its owner is about to take back.
    /// If the work may still be running, the process aborts with `error`.
    ///
    /// A timeout does not abort it. A device that has one is never lent a slice, and frees nothing
    /// once it hangs. A caller whose work uses another owner's memory must see to that itself.
    ///
    /// # Safety
    /// `stream` is a live stream of this device.
    pub unsafe fn drain_or_abort(self, stream: Option<StreamHandle>, error: &Error) {
        // SAFETY: passed on to the caller.
        if !unsafe { self.drain(stream) } && self.context.hang().is_none() {
            abort_for(error);
        }
    }

    /// After `error` kept `queue` from being ordered behind the uses of another owner's memory, waits
    /// for them. If they hang, it puts the queue behind all of the device's work instead.
    pub fn hand_back(self, queue: &Queue, error: &Error) {
        // SAFETY: no stream is given.
        if !unsafe { self.drain(None) } && !self.follow_hung_work(queue) {
            abort_for(error);
        }
    }

    /// After `error` left work on `other` that uses this device's memory, leaks that if the work hangs.
    pub fn join_hang_of(self, other: Self, error: &Error) {
        if other.context.hang().is_some() && !self.context.share_hang_of(other.context) {
            abort_for(error);
        }
    }
}

fn abort_for(error: &Error) -> ! {
    last_words(&format!("aborting, since the device may still be using borrowed memory: {error}"));
    std::process::abort();
}

#[allow(dead_code, reason = "clean-up makes some calls only unchecked")]
impl DeviceCall<'_> {
    checked_calls!();
}
