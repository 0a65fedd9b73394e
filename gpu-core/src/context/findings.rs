//! Findings: mistakes that do not stop a kernel, such as a race or a NaN. Each is printed once as a
//! warning, or under `ANYGPU_DEBUG` becomes a fault.

use std::collections::HashSet;
use std::sync::Arc;

use super::{Context, DeviceCall, open_devices};
use crate::backend::{DevicePtr, FaultDetail, Outcome, Status};
use crate::error::{Verdict, last_words};
use crate::lock::Lock;
use crate::{BufferInfo, Fault, Result, Suspect};

type SourceLine = Option<(String, u32)>;

/// What a device has warned of.
#[derive(Default)]
pub(crate) struct Findings {
    /// By the class of mistake, the kernel and its lines.
    told: Lock<HashSet<(String, String, [SourceLine; 2])>>,
}

impl Findings {
    /// Whether no such finding has been told yet. It counts as told from now on.
    fn is_news(&self, finding: &Status, fault: &Fault) -> bool {
        let class = finding.message().split(':').next().unwrap_or_default().to_owned();
        let (one, other) = (&fault.source, &fault.other_source);
        let lines = [one.min(other).clone(), one.max(other).clone()];
        self.told.lock().insert((class, fault.kernel().to_owned(), lines))
    }
}

/// Reports a mistake that a back end has found in a launch which is not yet finished.
///
/// The message starts with the class of mistake and a colon, as in `race on global memory: ...`,
/// and the [detail](Status::with_detail) names at least the launch. The same class at the same lines
/// of a kernel is printed on stderr only once. This takes locks, so it is not for signal handlers.
///
/// # Errors
/// The finding itself, as a fatal status, if its device takes findings as faults. The back end then
/// kills the device with it, as for any other fault.
pub fn report_finding(finding: Status) -> Outcome<()> {
    let stream = finding.detail().and_then(|detail| detail.launch).map(|(stream, _)| stream);
    let owns_stream = |context: &&Arc<Context>| {
        stream.is_some_and(|stream| context.queues.all().iter().any(|queue| queue.ran_on(stream)))
    };
    let devices = open_devices();
    let outcome = match devices.iter().find(owns_stream) {
        Some(context) => context.take_finding(finding),
        None => {
            // The device is closing, so no call is left that could return a fault.
            let line = finding.detail().and_then(|detail| detail.source.as_ref());
            let at = line.map(|(file, line)| format!("\n  at {file}:{line}")).unwrap_or_default();
            last_words(&format!("warning: {finding}{at}"));
            Ok(())
        }
    };
    // Closing a device here would wait for the very kernel that this thread is running.
    for context in devices.into_iter().filter_map(Arc::into_inner) {
        let context = std::mem::ManuallyDrop::new(context);
        let close = move || drop(std::mem::ManuallyDrop::into_inner(context));
        let _ = crate::threads::spawn("anygpu-close", Box::new(close));
    }
    outcome
}

impl Context {
    /// As [`report_finding`], for a launch of this device.
    pub fn take_finding(&self, finding: Status) -> Outcome<()> {
        let detail =
            FaultDetail { is_finding: true, ..finding.detail().cloned().unwrap_or_default() };
        if self.settings.checks.debug {
            return Err(finding.with_detail(detail).fatal());
        }
        let mut fault = Fault { verdict: Verdict::Warned, ..Fault::new(&detail, None) };
        if let Some((stream, tag)) = detail.launch {
            for queue in self.queues.all().iter().filter(|queue| queue.ran_on(stream)) {
                let journal = queue.journal.lock();
                fault.suspects.extend(journal.pending(queue.id, queue.completed()).tagged(tag));
            }
        }
        fault.certain = fault.suspects.len() == 1;
        if self.findings.is_news(&finding, &fault) {
            fault.buffer = self.memory_behind(detail.allocation, &detail);
            self.warn(&finding, fault);
        }
        Ok(())
    }

    fn warn(&self, finding: &Status, mut fault: Fault) {
        self.sources.quote(&mut fault, false);
        last_words(&self.describe_fault(finding, &fault));
    }

    /// The buffer that starts at `allocation` or else holds the address, and that place in it.
    pub(super) fn memory_behind(
        &self,
        allocation: Option<DevicePtr>,
        FaultDetail { address, is_finding, .. }: &FaultDetail,
    ) -> Option<BufferInfo> {
        let mut buffer = self.buffer_at(allocation.or(*address)?)?;
        buffer.freed &= !is_finding;
        let offset = address.map(|it| it.address().wrapping_sub(buffer.device_ptr().address()));
        buffer.offset = offset.filter(|offset| *offset < buffer.bytes());
        Some(buffer)
    }
}

impl DeviceCall<'_> {
    /// Reports a finding about a launch that is not queued yet. As an error it refuses the launch,
    /// and leaves the device alive.
    pub fn object_to(self, launch: Suspect, finding: Status) -> Result<()> {
        let (context, detail) = (self.context, finding.detail().cloned().unwrap_or_default());
        let mut fault =
            Fault { suspects: vec![launch], certain: true, ..Fault::new(&detail, None) };
        if context.settings.checks.debug {
            context.sources.quote(&mut fault, false);
            return Err(self.error(finding).with_fault(Arc::new(fault)));
        }
        if context.findings.is_news(&finding, &fault) {
            context.warn(&finding, Fault { verdict: Verdict::Warned, ..fault });
        }
        Ok(())
    }
}
