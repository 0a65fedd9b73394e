//! Loops that the device runs: a recorded body, repeated until a kernel sets a flag.
//!
//! The whole loop is one operation of its queue, whether the driver repeats it or this thread does.

use std::sync::Arc;

use crate::backend::{GraphLoop, MemcpyKind};
use crate::context::DeviceCall;
use crate::error::Site;
use crate::order::{Access, LoopRecording, Operation, Region, Ticket};
use crate::state::{Fill, GraphSteps, KeptGraph, Queue, Sequence, Transfer, Work, mix};
use crate::stream::{CaptureGuard, CapturedRegion, Recording};
use crate::{Error, GpuBackend, Result, Slice, Stream, Tracked, host_memory, trace};

impl<B: GpuBackend> Stream<B> {
    /// What stands behind `Loops::repeat_until`. `flag` finds the word in `state` whose first byte
    /// ends the loop, and `rounds` has the two words of the count.
    ///
    /// # Errors
    /// As for that method.
    #[doc(hidden)]
    #[track_caller]
    pub fn repeat_recorded<S, E: From<Error>>(
        &self,
        state: &mut S,
        flag: fn(&S) -> &Slice<u32, B>,
        (rounds, most): (&mut Slice<u32, B>, u64),
        mut body: impl FnMut(&Stream<B>, &mut S) -> Result<(), E>,
    ) -> Result<(), E> {
        let site = Site::caller("repeat_until");
        let (call, queue) = self.core().live(site, "a loop that the device runs")?;
        let private = Stream::from_core(self.core().capturing(true));
        let guards = (CaptureGuard(private.core()), LoopRecording::on(queue));
        let Some(capture) = &private.core().capture else { unreachable!("it is capturing") };
        let mut record = || {
            capture.restart();
            body(&private, state).map(|()| capture.fingerprint.as_ref().map(|it| it.lock().take()))
        };
        if record()? != record()? {
            let reason = "the loop's body queued other work when it was called again, but the \
                          device repeats one recording of it. Keep what changes in a `Scalar`, and \
                          in place of swapping two buffers, take two steps in the body";
            return Err(call.invalid(reason.to_owned()).into());
        }
        let recording = capture.end();
        drop(guards);
        Ok(run(call, queue, &recording, [flag(state).region(), rounds.region()], most)?)
    }
}

fn run(
    call: DeviceCall<'_>,
    queue: &Queue,
    Recording { sequence, held, .. }: &Recording,
    [done, rounds]: [&Region; 2],
    most: u64,
) -> Result<()> {
    assert_eq!((done.bytes, rounds.bytes), (size_of::<u32>(), size_of::<u64>()));
    done.check_device(call)?;
    rounds.check_device(call)?;
    let Some(last) = sequence.len().checked_sub(1) else {
        let reason = "the loop's body queued nothing on the stream that it was given";
        return Err(call.invalid(reason.to_owned()));
    };
    let of_the_flag =
        held.values().filter(|it| it.region.allocation_ptr() == done.allocation_ptr());
    let decided_by = of_the_flag.filter_map(|it| it.last_write).max().unwrap_or(last);
    let repetition = GraphLoop { done: done.ptr, rounds: rounds.ptr, most, decided_by };
    let accesses = held.values().map(CapturedRegion::access);
    let accesses = accesses.chain([done.reading(), rounds.writing()]);
    let accesses: Vec<Access<'_>> =
        host_memory::collect(held.len() + 2, accesses).map_err(|status| call.error(status))?;

    let hash = (0..=last).map(|index| sequence.key(index)).fold(decided_by as u64, mix);
    let mut graph = match queue.take_graph(call, hash, sequence, Some(&repetition)) {
        Some(graph) => graph,
        None => {
            queue.make_room_for_graph(call);
            KeptGraph::new(call, hash, sequence, true)?
        }
    };
    let steps = Arc::clone(&graph.steps);
    let work = Work::Replay(Arc::clone(&steps), None);
    let operation = Operation { work: Some(&work), ..Operation::on(&accesses) };
    let submitted = call.without_unwinding(|| {
        queue.submit(call, operation, |ticket| {
            // A later lending is ordered behind the loop. An earlier one may not have ended.
            if held.values().any(is_lent_since) {
                let reason = "a buffer of the loop was lent to other code before the loop began";
                return Err(call.invalid(reason.to_owned()));
            }
            // SAFETY: each command was sound to queue when it was recorded. The recording owns its
            // memory and its modules, and nothing reaches that memory but through its history.
            unsafe {
                if !trace::is_recording()
                    && graph.launch(call, sequence, Some(repetition), ticket)?
                {
                    return Ok(());
                }
                repeat_on_the_host(call, (queue.id, ticket), (sequence, &steps), repetition)
            }
        })
    });
    queue.keep_graph(graph);
    submitted.map(drop)
}

fn is_lent_since(captured: &CapturedRegion) -> bool {
    let (now, then) = (captured.region.allocation().lendings(), captured.lendings);
    now.writes != then.writes || (captured.last_write.is_some() && now.reads != then.reads)
}

/// Waits for the flag before each round.
///
/// # Safety
/// As for `GpuBackend::graph_launch` of the loop, and `ticket` is of `queue`, whose order is locked.
unsafe fn repeat_on_the_host(
    call: DeviceCall<'_>,
    (queue, ticket): (usize, Ticket),
    (sequence, steps): (&Sequence, &GraphSteps),
    GraphLoop { done, rounds, most, .. }: GraphLoop,
) -> Result<()> {
    // After an error a copy may still be on its way, so the slot is then kept until the device closes.
    let answer = call.take_slot()?;
    let mut count = 0;
    // SAFETY: passed on to the caller. The slot is pinned memory, which is read only after the wait.
    unsafe {
        while count < most {
            call.memcpy_async(answer, done, 1, MemcpyKind::DeviceToHost, ticket.stream)?;
            call.stream_sync(ticket.stream)?;
            if answer.as_raw::<u8>().read() != 0 {
                break;
            }
            sequence.enqueue_each(call, queue, ticket, steps)?;
            count += 1;
        }
        call.context.blame_slots.give_back(answer);
        let halves: [u32; 2] = bytemuck::cast(count);
        halves.into_iter().zip([rounds, rounds.byte_add(size_of::<u32>())]).try_for_each(
            |(value, dst)| Transfer::Fill(Fill::new(dst, value, 4, 1)).enqueue(call, ticket.stream),
        )
    }
}
