//! Naming the launch behind a fault that surfaces later.
//!
//! Each queue keeps a `Journal` of unfinished launches. An instrumented kernel announces itself
//! by storing its tag in its queue's slot on the [`BlameSlots`], which is host memory and so can still
//! be read when the device is dead.

mod crash;
mod slots;

pub use crash::report_crash;
pub(crate) use crash::{open_devices, watch};
pub(crate) use slots::BlameSlots;

use std::sync::atomic::{AtomicBool, Ordering};

use super::Context;
use crate::backend::{DevicePtr, Status};
use crate::compile::Check;
use crate::error::{Site, last_words};
use crate::{ErrorKind, Fault};

/// Whether any fault has been met. One fault kills every `Device` on its GPU, and is told once.
static MET: AtomicBool = AtomicBool::new(false);

impl Context {
    /// Prints a kernel's fault that no call has returned, because the program ends or drops its
    /// device without waiting; or a timeout that only a drop has met. It does not wait either.
    pub fn report_unmet_fault(&self) {
        if let Some((status, fault)) = self.hang().filter(|_| self.death.lock().is_none()) {
            let text = self.describe_fault(status, fault);
            return last_words(&format!(
                "{text}\n  a clean-up waited for it, so no call returned this error"
            ));
        }
        if MET.load(Ordering::Relaxed) || self.is_dead() {
            return;
        }
        let Err(status) = self.backend().poll_fault() else { return };
        if status.is_fatal() && status.kind() == ErrorKind::KernelFault {
            let (status, fault) = investigate(self, status, None);
            let text = self.describe_fault(&status, &fault);
            last_words(&format!("{text}\n  no call waited for it, so none returned this error"));
        }
    }

    pub(super) fn describe_fault(&self, status: &Status, fault: &Fault) -> String {
        let mut text = String::new();
        let _ = fault.write(&mut text, &format_args!("{status} on {}", self.label));
        let _ = fault.write_excerpts(&mut text);
        text
    }
}

/// Works out what is known about the fault that `status` reports. A failed check in a kernel gives
/// the status a better message.
pub(crate) fn investigate(
    context: &Context,
    status: Status,
    noticed: Option<Site>,
) -> (Status, Fault) {
    MET.store(true, Ordering::Relaxed);
    let detail = status.detail().cloned().unwrap_or_default();
    let mut fault = Fault::new(&detail, noticed);
    let mut address = detail.allocation;
    let mut status = status;
    let mut may_be_elsewhere = false;
    if let Some((check, axis)) = context.blame_slots.failed_check() {
        fault.source = Some((check.file, check.line));
        fault.thread = Some((check.block, check.thread));
        status = status.reworded(match check.what {
            // A Rust kernel words its own message, which no C++ condition can look like.
            Check::Assert { condition } if condition.starts_with("panicked: ") => condition,
            Check::Assert { condition } => format!("assertion `{condition}` failed"),
            Check::Bounds { index, length, address: start } => {
                address = Some(DevicePtr::from_address(start));
                match axis {
                    Some(axis) => format!(
                        "index {index} is out of bounds for axis {axis}, which has {length} cells"
                    ),
                    None => format!("index {index} is out of bounds for a span of length {length}"),
                }
            }
        });
    } else if crash::hears_other_gpus(context) {
        may_be_elsewhere = true;
        let message = format!("{}, on this or another GPU", status.message());
        status = status.reworded(message);
    }
    // With nobody to notice, the process is dying in a signal handler, and must wait for no lock.
    let dying = noticed.is_none();
    fault.buffer = (!dying).then(|| context.memory_behind(address, &detail)).flatten();
    let queues = if dying { context.queues.try_all() } else { Some(context.queues.all()) };

    let mut foreign_work = may_be_elsewhere || crash::shares_its_gpu(context);
    let mut unannounced = Vec::new();
    for queue in queues.unwrap_or_default() {
        let journal = if dying { queue.journal.try_lock() } else { Some(queue.journal.lock()) };
        foreign_work |= journal.is_none() || queue.is_exposed();
        let Some(journal) = journal else { continue };
        let pending = journal.pending(queue.id, queue.completed());
        match detail.launch {
            Some((stream, tag)) if queue.ran_on(stream) => {
                fault.suspects.extend(pending.tagged(tag))
            }
            Some(_) => {}
            None => {
                fault.suspects.extend(pending.running(journal.announced()));
                unannounced.extend(pending.first());
            }
        }
    }
    fault.certain = fault.suspects.len() == 1 && (detail.launch.is_some() || !foreign_work);
    if fault.suspects.is_empty() {
        // A kernel may have died before its announcement reached the host.
        fault.suspects = unannounced;
    }
    context.sources.quote(&mut fault, dying);
    (status, fault)
}
