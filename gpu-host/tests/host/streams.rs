//! Streams, events, and what a fault does to them.

use std::sync::atomic::{AtomicI32, AtomicUsize, Ordering};
use std::time::Duration;

use gpu_core::backend::{DevicePtr, EventKind, Priority};
use gpu_core::{ErrorKind, GpuBackend};

use crate::rig::{Rig, TAG, line, runtime};

/// Blocks the rig's stream, and every helper thread, until the result is opened.
fn close_gate(rig: &Rig) -> DevicePtr {
    let gate = rig.upload(&[0i32]);
    rig.launch_on(rig.stream, "gate", line(256, 1), &[gate.address()]).unwrap();
    gate
}

fn open_gate(gate: DevicePtr) {
    // SAFETY: the gate is live managed memory, which its kernel reads atomically.
    unsafe { AtomicI32::from_ptr(gate.as_raw()) }.store(1, Ordering::Release);
}

#[test]
fn a_blocked_stream_queues_much_work_and_stops_no_other() {
    let rig = runtime();
    let (gate, count) = (close_gate(&rig), rig.upload(&[0i32]));
    for _ in 0..100_000 {
        rig.launch_on(rig.stream, "increment", line(1, 1), &[count.address()]).unwrap();
    }
    let other = rig.host.stream_create(Priority::High).unwrap();
    rig.launch_on(other, "nothing", line(64, 32), &[]).unwrap();
    // SAFETY: both streams are live.
    unsafe {
        rig.host.stream_sync(other).unwrap();
        assert!(!rig.host.stream_query(rig.stream).unwrap());
    }
    open_gate(gate);
    rig.host.sync().unwrap();
    assert_eq!(rig.download::<i32>(count, 1), [100_000]);
}

/// A stream's bound, less the gate.
const MOST_QUEUED: usize = (1 << 18) - 1;

/// Tries 100 launches more than fit behind a gate, and runs `release` once the queue is full.
/// Gives the number that were taken.
fn overfill(rig: &Rig, count: DevicePtr, release: impl FnOnce()) -> usize {
    let taken = AtomicUsize::new(0);
    std::thread::scope(|scope| {
        scope.spawn(|| {
            let launch = || rig.launch_on(rig.stream, "increment", line(1, 1), &[count.address()]);
            while taken.load(Ordering::Relaxed) < MOST_QUEUED + 100 && launch().is_ok() {
                taken.fetch_add(1, Ordering::Relaxed);
            }
        });
        while taken.load(Ordering::Relaxed) < MOST_QUEUED {
            std::thread::sleep(Duration::from_millis(10));
        }
        // Time for a launch that should wait to get through.
        std::thread::sleep(Duration::from_millis(50));
        release();
    });
    taken.into_inner()
}

#[test]
fn a_full_queue_holds_the_caller_until_there_is_room() {
    let rig = runtime();
    let (gate, count) = (close_gate(&rig), rig.upload(&[0i32]));
    assert_eq!(overfill(&rig, count, || open_gate(gate)), MOST_QUEUED + 100);
    rig.host.sync().unwrap();
    assert_eq!(rig.download::<i32>(count, 1), [MOST_QUEUED as i32 + 100]);
}

#[test]
fn a_fault_releases_a_caller_that_waits_for_room() {
    let rig = runtime();
    let (_gate, count) = (close_gate(&rig), rig.upload(&[0i32]));
    let other = rig.host.stream_create(Priority::Normal).unwrap();
    let trap = || rig.launch_on(other, "trap_at", line(1, 1), &[0, 0]).unwrap();
    assert_eq!(overfill(&rig, count, trap), MOST_QUEUED);
}

#[test]
fn an_event_orders_work_across_devices_and_keeps_time() {
    let (first, second) = (runtime(), runtime());
    let value = first.upload(&[0u64]);
    let [start, end] = [(); 2].map(|()| first.host.event_create(EventKind::Timing).unwrap());
    // SAFETY: every handle is live, and the event orders the two uses of `value`.
    unsafe {
        first.host.event_record(start, first.stream).unwrap();
        let gate = close_gate(&first);
        first.host.stream_write(first.stream, value, 10).unwrap();
        first.host.event_record(end, first.stream).unwrap();
        second.host.stream_wait_event(second.stream, end).unwrap();
        second.launch_on(second.stream, "increment", line(1, 1), &[value.address()]).unwrap();
        assert!(!first.host.event_query(end).unwrap());
        open_gate(gate);
        second.host.sync().unwrap();
        assert_eq!(first.download::<u64>(value, 1), [11]);
        let seconds = first.host.event_elapsed(start, end).unwrap();
        assert!(seconds > 0.0);
        assert_eq!(first.host.event_elapsed(end, start).unwrap(), -seconds);
    }
}

#[test]
fn a_trap_kills_the_device_until_a_reset() {
    let rig = runtime();
    let (gate, count) = (close_gate(&rig), rig.upload(&[0i32]));
    rig.launch_on(rig.stream, "increment", line(1, 1), &[count.address()]).unwrap();
    let other = rig.host.stream_create(Priority::Normal).unwrap();
    rig.launch_on(other, "trap_at", line(50, 64), &[37, 5]).unwrap();

    // SAFETY: the stream is live.
    let fault = unsafe { rig.host.stream_sync(rig.stream) }.unwrap_err();
    assert!(fault.is_fatal() && fault.kind() == ErrorKind::KernelFault);
    assert_eq!(fault.detail().unwrap().launch, Some((other, TAG)));
    assert_eq!(fault.detail().unwrap().thread, Some(([37, 0, 0], [5, 0, 0])));
    assert_eq!(rig.download::<i32>(count, 1), [0], "later work is skipped");
    assert_eq!(rig.host.malloc(1).unwrap_err().message(), fault.message());

    // SAFETY: the device is dead, and nothing is used after the reset.
    unsafe {
        rig.host.free(gate).unwrap();
        rig.host.stream_destroy(other).unwrap();
        rig.host.module_unload(rig.module).unwrap();
        rig.host.reset().unwrap();
    }
    rig.host.malloc(1).unwrap();
}

#[test]
fn a_fault_is_not_reported_while_bytes_still_move() {
    const BYTES: usize = 128 << 20;
    let rig = runtime();
    let memory = rig.host.malloc_managed(BYTES).unwrap();
    let last = memory.byte_add(BYTES - 1);
    let other = rig.host.stream_create(Priority::Normal).unwrap();
    // SAFETY: each range lies in `memory`. The fill's first word opens the gate before the trap.
    unsafe {
        rig.host.memset(memory, 0, size_of::<i32>()).unwrap();
        rig.host.memset(last, 0, 1).unwrap();
        rig.launch_on(other, "gate", line(1, 1), &[memory.address()]).unwrap();
        rig.launch_on(other, "trap_at", line(1, 1), &[0, 0]).unwrap();
        rig.host.memset_async(memory, 1, BYTES, rig.stream).unwrap();
    }
    while rig.host.poll_fault().is_ok() {
        std::thread::yield_now();
    }
    // Whoever learns of a fault may free the memory, which in a peer copy is another device's.
    assert_eq!(rig.download::<u8>(last, 1), [1]);
}

#[test]
fn a_fault_reaches_a_device_that_waits_for_the_lost_work() {
    let (first, second) = (runtime(), runtime());
    let gate = close_gate(&first);
    first.launch_on(first.stream, "trap_at", line(1, 1), &[0, 0]).unwrap();
    let event = first.host.event_create(EventKind::Ordering).unwrap();
    // SAFETY: every handle is live.
    unsafe {
        first.host.event_record(event, first.stream).unwrap();
        second.host.stream_wait_event(second.stream, event).unwrap();
    }
    open_gate(gate);
    assert!(second.host.sync().unwrap_err().message().contains("another device"));
}

#[test]
fn blocks_run_on_several_cores_at_once() {
    let rig = runtime();
    let cores = rig.host.info().unwrap().multiprocessors.min(2);
    let arrived = rig.upload(&[2 - cores]);
    rig.run("handshake", line(cores, 1), &[arrived.address()]).unwrap();
    assert_eq!(rig.download::<u32>(arrived, 1), [2]);
}
