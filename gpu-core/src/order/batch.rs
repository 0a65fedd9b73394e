//! Holding a batch's commands back, and sending them as a graph or one by one.
//!
//! A held command has its position and its place in the histories, like any other. Only the back end
//! does not have it yet. So whatever queues on the stream, or asks how far it is, first sends.

use std::sync::atomic::Ordering;
use std::sync::{Arc, Weak};
use std::time::{Duration, Instant};

use super::submit::claim;
use super::{Action, Command, Ticket};
use crate::Result;
use crate::compile::Hidden;
use crate::context::{Context, DeviceCall};
use crate::state::{
    Batch, Fence, Fill, KeptGraph, Node, Queue, QueueState, Sequence, Transfer, Work, launch_key,
    transfer_key,
};
use crate::trace::{self, Activity};

/// Beyond these, a launch or a transfer takes so long that the call's own cost does not show.
const MOST_THREADS: u64 = 1 << 23;
const MOST_BYTES: usize = 16 << 20;

/// Work is sent when two ticks in a row find it held.
const TICK: Duration = Duration::from_micros(400);
/// The timer's thread ends after so many ticks with nothing held.
const MOST_IDLE_TICKS: u32 = 250;

/// Differs between any two threads that are alive.
#[inline]
fn this_thread() -> usize {
    thread_local!(static MARK: u8 = const { 0 });
    MARK.with(|mark| std::ptr::from_ref(mark).addr())
}

impl Command<'_> {
    /// The command's key, if it may be held.
    #[inline]
    fn key(&self, call: DeviceCall<'_>) -> Option<u64> {
        match self.action {
            Action::Launch(launch) => {
                let entry = launch.entry;
                // A driver that refuses a kernel does so the first time, and then at the call.
                let is_plain = entry.has_run.load(Ordering::Relaxed)
                    && entry.loans.is_empty()
                    && !launch.size.is_cooperative
                    && !launch.needs_announcing(call);
                (is_plain && launch.size.threads() <= MOST_THREADS)
                    .then(|| launch_key(call.site, &entry.kernel, &launch.size))
            }
            Action::Transfer(transfer) => {
                // Drivers can update only a copy of one row. And a graph must not remember memory
                // that could be freed unseen.
                let is_plain = !matches!(transfer, Transfer::Copy(it) if it.extent[1..] != [1, 1])
                    && self.accesses.iter().all(|it| it.region.allocation().record.is_some());
                let is_short = self.accesses.iter().all(|it| it.region.bytes <= MOST_BYTES);
                (is_plain && is_short && !transfer.is_pipeline_stage())
                    .then(|| transfer_key(call.site))
            }
        }
    }
}

impl Queue {
    /// Starts to hold this thread's commands. Returns false if a batch is open already.
    pub fn open_batch(&self) -> bool {
        let state = &mut *self.state.lock();
        if state.batch.is_some() {
            return false;
        }
        let batch = state.batch.insert(state.spare_batch.take().unwrap_or_default());
        batch.owner = this_thread();
        self.detours.fetch_add(1, Ordering::Relaxed);
        true
    }

    /// Sends what is held, and ends the batch.
    pub fn close_batch(&self, call: DeviceCall<'_>) -> Result<()> {
        let state = &mut *self.state.lock();
        let sent = self.send_held(call, state);
        (state.spare_batch, state.first_held) = (state.batch.take(), None);
        if let Some(batch) = &mut state.spare_batch {
            batch.refusal = None;
        }
        self.detours.fetch_sub(1, Ordering::Release);
        sent
    }

    /// Holds `command` in this thread's batch. Returns false if it has to be submitted instead.
    ///
    /// # Safety
    /// As for `Command::queue_on`.
    pub(super) unsafe fn hold(
        self: &Arc<Self>,
        call: DeviceCall<'_>,
        command: Command<'_>,
    ) -> Result<bool> {
        call.usable()?;
        let Some(key) = command.key(call).filter(|_| !trace::is_recording()) else {
            return Ok(false);
        };
        let state = &mut *self.state.lock();
        let Some(batch) = state.batch.as_mut() else { return Ok(false) };
        if batch.owner != this_thread()
            || batch.refusal.is_some()
            || self.exposed.load(Ordering::Relaxed)
        {
            return Ok(false);
        }
        let mut now = Instant::now();
        if batch.runs.ends_before(key, now) {
            self.send_run(call, state)?;
            now = Instant::now();
        }
        self.open(call, state)?;
        if !state.has_timer && !self.start_timer(call, state) {
            return Ok(false);
        }
        let QueueState { batch: Some(batch), seen, first_held, .. } = state else {
            return Ok(false);
        };
        let position = self.issued() + 1;
        let blockers = claim(call, seen, command.accesses, Fence { queue: self.id, position });
        self.set_issued(position);
        if blockers.is_some() || batch.held.push(call.site, command.action).is_err() {
            return Ok(false);
        }
        batch.positions.push(position);
        first_held.get_or_insert(position);
        if batch.runs.add(key, now) {
            self.send_run(call, state)?;
            state.batch.iter_mut().for_each(|batch| batch.runs.resume(Instant::now()));
        }
        if trace::is_watched() {
            call.log_work(self.id, command.activity(call));
        }
        Ok(true)
    }

    /// Hands the back end all that a batch holds.
    #[inline]
    pub fn send(&self, call: DeviceCall<'_>) -> Result<()> {
        match self.detours.load(Ordering::Acquire) {
            0 => Ok(()),
            _ => self.send_held(call, &mut self.state.lock()),
        }
    }

    /// As [`send`](Self::send), for a caller that has the lock.
    #[inline]
    pub(super) fn send_held(&self, call: DeviceCall<'_>, state: &mut QueueState) -> Result<()> {
        let Some(batch) = &mut state.batch else { return Ok(()) };
        batch.runs.note_call(Instant::now());
        self.send_run(call, state)
    }

    #[inline(never)]
    fn send_run(&self, call: DeviceCall<'_>, state: &mut QueueState) -> Result<()> {
        // With the batch taken out, the polls and marks that sending needs do not send again.
        let Some(mut batch) = state.batch.take() else { return Ok(()) };
        if !batch.held.is_empty() {
            let hash = batch.runs.end();
            let sent = call.without_unwinding(|| {
                if self.send_as_graph(call, state, &mut batch, hash)? {
                    return Ok(());
                }
                self.send_one_by_one(call, state, &batch)
            });
            batch.held.clear();
            batch.positions.clear();
            match sent {
                Ok(()) => state.first_held = None,
                Err(error) => batch.refusal = Some(error),
            }
        }
        let refusal = batch.refusal.as_ref().map(crate::Error::duplicate);
        state.batch = Some(batch);
        refusal.map_or(Ok(()), Err)
    }

    /// Returns false if the run has no graph, or that could not be queued.
    fn send_as_graph(
        &self,
        call: DeviceCall<'_>,
        state: &mut QueueState,
        Batch { held, positions, runs, .. }: &mut Batch,
        hash: u64,
    ) -> Result<bool> {
        let (&[_, .., position], Some(stream)) = (&positions[..], self.handle()) else {
            return Ok(false);
        };
        let graph = self.take_graph(call, hash, held, None).or_else(|| {
            let is_wanted = runs.earns_a_graph(hash, held.len()) && self.make_room_for_graph(call);
            is_wanted.then(|| KeptGraph::new(call, hash, held, false).ok())?
        });
        let Some(mut graph) = graph else { return Ok(false) };
        let work = Work::Replay(Arc::clone(&graph.steps), None);
        let launched = match call.without_unwinding(|| self.log(call, state, position, &work)) {
            // SAFETY: each command was sound to queue when it was held, and is ordered since.
            Ok(slot) => unsafe {
                graph.launch(call, held, None, Ticket { stream, position, slot })
            },
            Err(_) => Ok(false),
        };
        if !matches!(launched, Ok(true)) {
            self.journal.lock().withdraw(position);
        }
        self.keep_graph(graph);
        launched
    }

    fn send_one_by_one(
        &self,
        call: DeviceCall<'_>,
        state: &mut QueueState,
        Batch { held, positions, .. }: &Batch,
    ) -> Result<()> {
        for (index, &position) in positions.iter().enumerate() {
            state.first_held = Some(position);
            let own_call = call.context.at(held.site(index));
            let sent = own_call
                .without_unwinding(|| self.send_one(own_call, state, held, index, position));
            let Err(error) = sent else { continue };
            self.journal.lock().withdraw(position);
            if error.is_fatal() {
                return Err(error);
            }
            // SAFETY: each fill was sound to queue when it was held, and is ordered since.
            unsafe { self.initialise_buffers(call, held, index)? };
            let note =
                "a batch had held this call back, and neither it nor the later ones have run";
            return Err(error.note(note.to_owned()));
        }
        Ok(())
    }

    fn send_one(
        &self,
        call: DeviceCall<'_>,
        state: &mut QueueState,
        held: &Sequence,
        index: usize,
        position: u64,
    ) -> Result<()> {
        let stream = self.open(call, state)?;
        let work = held.step(index).map(Work::Single);
        let slot = work.map(|work| self.log(call, state, position, &work)).transpose()?;
        let hidden = Hidden { slot: slot.unwrap_or_default().address(), number: position };
        // SAFETY: the command was sound to queue when it was held, and is ordered since.
        unsafe { held.enqueue_one(call, index, stream, |_| hidden) }
    }

    /// After a refusal, queues the fills from `first` on that give new buffers their contents. Their
    /// owners may read those, so if one is refused, the device is given up.
    ///
    /// # Safety
    /// The fills are sound to queue.
    #[cold]
    unsafe fn initialise_buffers(
        &self,
        call: DeviceCall<'_>,
        held: &Sequence,
        first: usize,
    ) -> Result<()> {
        for index in first..held.len() {
            let (Node::Transfer(Transfer::Fill(fill)), Some(stream)) =
                (held.node(index), self.handle())
            else {
                continue;
            };
            // SAFETY: passed on to the caller. The calls are unchecked, so no subscriber can fail them.
            let filled = unsafe {
                match *fill {
                    Fill { initialises: false, .. } => continue,
                    Fill { dst, value, unit: 1, count, .. } => {
                        call.backend().memset_async(dst, value as u8, count, stream)
                    }
                    Fill { dst, value, count, .. } => {
                        call.backend().memset32_async(dst, value, count, stream)
                    }
                }
            };
            filled.map_err(|status| {
                call.context.at(held.site(index)).give_up(status, "memset_async")
            })?;
        }
        Ok(())
    }

    /// Starts the thread that sends what the batch's own thread leaves held.
    #[cold]
    fn start_timer(self: &Arc<Self>, call: DeviceCall<'_>, state: &mut QueueState) -> bool {
        let (queue, context) = (Arc::clone(self), call.context.weak());
        state.has_timer =
            crate::threads::spawn("anygpu-batch", Box::new(move || queue.keep_time(&context)))
                .is_ok();
        state.has_timer
    }

    fn keep_time(&self, context: &Weak<Context>) {
        let (mut found, mut idle_ticks) = (None, 0);
        loop {
            std::thread::sleep(TICK);
            let Some(mut state) = self.state.try_lock() else { continue };
            let held = state.batch.as_ref().and_then(|batch| batch.positions.first().copied());
            // The batch cannot end while this has the lock, so the device never closes here.
            if held.is_some()
                && held == found
                && let Some(site) = state.batch.as_ref().map(|batch| batch.held.site(0))
                && let Some(context) = context.upgrade()
            {
                // The batch keeps any error for its own thread.
                let _ = self.send_held(context.at(site), &mut state);
            }
            (found, idle_ticks) = (held, if held.is_some() { 0 } else { idle_ticks + 1 });
            if idle_ticks > MOST_IDLE_TICKS {
                state.has_timer = false;
                return;
            }
        }
    }
}

impl DeviceCall<'_> {
    /// Hands the back end all that any batch on the device holds, and gives the first refusal.
    pub fn send_batches(self) -> Result<()> {
        self.usable()?;
        let mut sent = Ok(());
        for queue in self.context.queues.all() {
            sent = sent.and(queue.send(self));
        }
        sent
    }
}

impl Command<'_> {
    #[cold]
    fn activity(&self, call: DeviceCall<'_>) -> Activity {
        match self.action {
            Action::Launch(launch) => Activity::Step(launch.step(call, false)),
            Action::Transfer(transfer) => transfer.activity(),
        }
    }
}
