//! A stream: a queue, and a thread of its own that works through it in order.

use std::collections::VecDeque;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, OnceLock};
use std::time::Instant;

use gpu_core::backend::{Inspection, Outcome, Status, StreamHandle, report_finding};
use gpu_core::{ErrorKind, host_memory};

use crate::context::Context;
use crate::memory::Transfer;
use crate::run::QueuedLaunch;
use crate::strict::with_last_writer;
use crate::sync::{lock, spin_until, wait};

/// A caller that is this far ahead of its stream waits, so that the queue's memory has a bound.
const MOST_UNFINISHED: u64 = 1 << 18;

pub(crate) enum Operation {
    Launch(QueuedLaunch),
    Transfer(Transfer),
    Inspect(Inspection),
    Wait(Mark),
    Timestamp(Arc<OnceLock<Instant>>),
}

impl Operation {
    fn run(self, context: &Context) {
        match self {
            Self::Launch(launch) => launch.run(context),
            Self::Transfer(transfer) => transfer.run(),
            Self::Inspect(inspection) => {
                // SAFETY: the stream runs one operation at a time, each once.
                let findings = unsafe { inspection.run() }.into_iter();
                if let Err(fault) = findings.map(with_last_writer).try_for_each(report_finding) {
                    context.kill(fault);
                }
            }
            Self::Timestamp(time) => drop(time.set(Instant::now())),
            Self::Wait(mark) => {
                if let Err(fault) = mark.wait() {
                    let message = format!("it waited for another device, which faulted: {fault}");
                    context.kill(Status::new(ErrorKind::KernelFault, message));
                }
            }
        }
    }
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Activity {
    #[default]
    Idle,
    Asleep,
    /// Moving bytes, which a fault has to wait for.
    Transferring,
    Running,
}

#[derive(Default)]
struct State {
    queue: VecDeque<Operation>,
    activity: Activity,
    /// The tag of the operation that started last, if that is a launch.
    launch: Option<u64>,
    /// The earliest position that a sleeping waiter needs.
    awaited: Option<u64>,
    fault: Option<Status>,
    closed: bool,
}

#[derive(Default)]
pub(crate) struct Stream {
    state: Mutex<State>,
    work_arrived: Condvar,
    work_finished: Condvar,
    /// Counts of operations. They change only under the lock, and are polled without it.
    submitted: AtomicU64,
    completed: AtomicU64,
}

impl Stream {
    pub(crate) fn start(context: Arc<Context>) -> Outcome<Arc<Self>> {
        let stream = Arc::new(Self::default());
        let served = Arc::clone(&stream);
        let thread = std::thread::Builder::new().name("anygpu-stream".to_owned());
        match thread.spawn(move || served.serve(&context)) {
            Ok(_) => Ok(stream),
            Err(error) => {
                let message = format!("cannot start a thread for the stream: {error}");
                Err(Status::new(ErrorKind::OutOfMemory, message))
            }
        }
    }

    /// # Safety
    /// The handle is a live stream's.
    pub(crate) unsafe fn from_handle(handle: StreamHandle) -> Arc<Self> {
        let raw = handle.as_raw::<Self>().cast_const();
        // SAFETY: a handle points into an `Arc`, which the stream's context holds.
        unsafe {
            Arc::increment_strong_count(raw);
            Arc::from_raw(raw)
        }
    }

    pub(crate) fn handle(&self) -> StreamHandle {
        StreamHandle::from_raw(std::ptr::from_ref(self).cast_mut())
    }

    /// Queues an operation, once there is room for it.
    pub(crate) fn push(&self, operation: Operation) -> Outcome<()> {
        let mut state = lock(&self.state);
        while state.fault.is_none() {
            let completed = self.completed.load(Ordering::Relaxed);
            if self.submitted.load(Ordering::Relaxed) - completed < MOST_UNFINISHED {
                break;
            }
            state = self.sleep(state, completed + 1);
        }
        if let Some(fault) = &state.fault {
            return Err(fault.clone());
        }
        if state.queue.try_reserve(1).is_err() {
            return Err(host_memory::shortage::<Operation>(2 * state.queue.len()));
        }
        state.queue.push_back(operation);
        self.submitted.fetch_add(1, Ordering::Release);
        if state.activity == Activity::Asleep {
            state.activity = Activity::Idle;
            drop(state);
            self.work_arrived.notify_one();
        }
        Ok(())
    }

    /// Sleeps until `position` operations are done or the device faults, and perhaps less long.
    fn sleep<'a>(&self, mut state: MutexGuard<'a, State>, position: u64) -> MutexGuard<'a, State> {
        state.awaited = Some(state.awaited.unwrap_or(u64::MAX).min(position));
        wait(&self.work_finished, state)
    }

    /// The end of the work so far.
    pub(crate) fn mark(self: &Arc<Self>) -> Mark {
        Mark { stream: Arc::clone(self), position: self.submitted.load(Ordering::Acquire) }
    }

    pub(crate) fn is_running(&self) -> bool {
        matches!(lock(&self.state).activity, Activity::Running | Activity::Transferring)
    }

    /// The tag of the launch that it is running.
    pub(crate) fn running_launch(&self) -> Option<u64> {
        let state = lock(&self.state);
        state.launch.filter(|_| state.activity == Activity::Running)
    }

    /// Waits for the transfer that is under way, if any. The device is dead, so no other starts.
    pub(crate) fn wait_for_transfer(&self) {
        let mut state = lock(&self.state);
        while state.activity == Activity::Transferring {
            state = self.sleep(state, 0);
        }
    }

    /// Drops the queued work, which never counts as completed, and refuses any more.
    pub(crate) fn abandon(&self, fault: &Status) {
        let mut state = lock(&self.state);
        state.fault = Some(fault.clone());
        state.queue.clear();
        self.work_finished.notify_all();
    }

    pub(crate) fn close(&self) {
        lock(&self.state).closed = true;
        self.work_arrived.notify_one();
    }

    fn serve(&self, context: &Context) {
        crate::cores::keep_to_own();
        while let Some(operation) = self.next_operation(context) {
            operation.run(context);
            let mut state = lock(&self.state);
            state.activity = Activity::Idle;
            let dead = context.dead.load(Ordering::SeqCst);
            let done = u64::from(!dead);
            let completed = self.completed.fetch_add(done, Ordering::Release) + done;
            if state.awaited.take_if(|position| dead || *position <= completed).is_some() {
                drop(state);
                self.work_finished.notify_all();
            }
        }
    }

    fn next_operation(&self, context: &Context) -> Option<Operation> {
        let completed = self.completed.load(Ordering::Relaxed);
        spin_until(|| self.submitted.load(Ordering::Relaxed) != completed);
        let mut state = lock(&self.state);
        loop {
            if context.dead.load(Ordering::SeqCst) {
                state.queue.clear();
            }
            if let Some(operation) = state.queue.pop_front() {
                state.activity = match operation {
                    Operation::Transfer(_) => Activity::Transferring,
                    _ => Activity::Running,
                };
                state.launch = match &operation {
                    Operation::Launch(launch) => Some(launch.tag),
                    _ => None,
                };
                return Some(operation);
            }
            if state.closed {
                return None;
            }
            state.activity = Activity::Asleep;
            state = wait(&self.work_arrived, state);
        }
    }
}

/// A position in a stream's work.
#[derive(Clone)]
pub(crate) struct Mark {
    stream: Arc<Stream>,
    position: u64,
}

impl Mark {
    pub(crate) fn stream(&self) -> StreamHandle {
        self.stream.handle()
    }

    pub(crate) fn is_reached(&self) -> bool {
        self.stream.completed.load(Ordering::Acquire) >= self.position
    }

    pub(crate) fn wait(&self) -> Outcome<()> {
        if spin_until(|| self.is_reached()) {
            return Ok(());
        }
        let mut state = lock(&self.stream.state);
        while !self.is_reached() {
            if let Some(fault) = &state.fault {
                return Err(fault.clone());
            }
            state = self.stream.sleep(state, self.position);
        }
        Ok(())
    }
}
