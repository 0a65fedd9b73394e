//! Asking what each stream is running, while other threads may be stuck in waits.
//!
//! Such a thread may hold a queue's lock or one of the driver's. So this takes only the locks under
//! which nothing waits, and leaves the driver to a thread that it need not wait for.

use std::fmt;
use std::sync::{Arc, Condvar, Mutex, PoisonError};
use std::time::Duration;

use crate::context::Context;
use crate::state::Queue;
use crate::{Device, GpuBackend, Suspect, fork};

/// How long a report waits to hear from the driver which streams are idle.
const PATIENCE: Duration = Duration::from_millis(250);

/// What the streams of a device were doing at one moment, from [`Device::stream_report`]. It prints
/// a line or two for each stream that had unfinished work.
#[derive(Clone, Debug)]
pub struct StreamReport {
    device: Arc<str>,
    /// Whether the back end told what it was running, rather than kernels what had started.
    is_exact: bool,
    busy: Vec<BusyStream>,
    idle: usize,
    running: Vec<Suspect>,
}

#[derive(Clone, Debug)]
struct BusyStream {
    id: usize,
    /// The position of the launch, which one in a graph lacks.
    position: Option<u64>,
    issued: u64,
}

impl<B: GpuBackend> Device<B> {
    /// What each of its streams is running. Any thread may ask at any time, and gets an answer
    /// within a quarter of a second, even while other threads wait for a kernel that never ends.
    ///
    /// ```
    /// # fn watch<B: gpu_core::GpuBackend>(device: &gpu_core::Device<B>) {
    /// let report = device.stream_report();
    /// for launch in report.running() {
    ///     println!("stream {} is in `{}`", launch.stream(), launch.kernel());
    /// }
    /// eprintln!("{report}");
    /// # }
    /// ```
    pub fn stream_report(&self) -> StreamReport {
        StreamReport::of_open(&self.stream().core().home.context)
    }
}

impl StreamReport {
    /// The launches that may have been running, by rising stream.
    ///
    /// A GPU tells only which kernel started last on a stream that is still busy. Kernels from a
    /// binary do not tell even that, so those behind it are listed too.
    pub fn running(&self) -> &[Suspect] {
        &self.running
    }

    pub(super) fn of_open(context: &Arc<Context>) -> Self {
        let answer = Arc::new((Mutex::new(false), Condvar::new()));
        let (asked, reply) = (Arc::clone(context), Arc::clone(&answer));
        let ask = move || {
            asked.queues.all().iter().for_each(|queue| queue.note_if_idle(asked.own_backend()));
            // Before the caller goes on, as it may close the device next.
            drop(asked);
            *reply.0.lock().unwrap_or_else(PoisonError::into_inner) = true;
            reply.1.notify_one();
        };
        if !fork::in_child() && crate::threads::spawn("anygpu-report", Box::new(ask)).is_ok() {
            let is_answered = answer.0.lock().unwrap_or_else(PoisonError::into_inner);
            drop(answer.1.wait_timeout_while(is_answered, PATIENCE, |is_answered| !*is_answered));
        }
        Self::of(context)
    }

    /// A stream counts as busy until something has proved it idle.
    pub(super) fn of(context: &Context) -> Self {
        let device = Arc::clone(&context.label);
        let mut report = Self { device, is_exact: false, busy: vec![], idle: 0, running: vec![] };
        if fork::in_child() {
            return report;
        }
        let told = context.own_backend().running_launches().ok();
        report.is_exact = told.is_some();
        for queue in context.queues.all() {
            let tag_told = told.iter().flatten().find(|(stream, _)| queue.ran_on(*stream));
            match queue.completed() < queue.issued() {
                true => report.add(&queue, tag_told.map(|(_, tag)| *tag)),
                false => report.idle += 1,
            }
        }
        report
    }

    fn add(&mut self, queue: &Queue, tag_told: Option<u64>) {
        let journal = queue.journal.lock();
        let pending = journal.pending(queue.id, queue.completed());
        let tag = tag_told.unwrap_or(journal.announced());
        self.running.extend(if self.is_exact { pending.tagged(tag) } else { pending.running(tag) });
        let issued = queue.issued();
        let position = Some(tag).filter(|tag| (queue.completed() + 1..=issued).contains(tag));
        self.busy.push(BusyStream { id: queue.id, position, issued });
    }
}

impl fmt::Display for StreamReport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "streams of {}: {} busy, {} idle", self.device, self.busy.len(), self.idle)?;
        for BusyStream { id, position, issued } in &self.busy {
            write!(f, "\n  stream {id}")?;
            if let Some(position) = position {
                write!(f, ", at operation {position} of {issued},")?;
            }
            let launches = Vec::from_iter(self.running.iter().filter(|it| it.stream() == *id));
            f.write_str(match launches.len() {
                0 => " is in a copy, in foreign work, or behind another stream",
                1 if self.is_exact => " is running",
                1 => " has got as far as",
                _ => " has got as far as one of",
            })?;
            for launch in launches {
                write!(f, "\n    {}, ", launch.subject())?;
                launch.write_launch(f)?;
            }
        }
        Ok(())
    }
}
