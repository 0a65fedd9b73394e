//! With no timeout: asking what each stream is running, by a call or by a signal.

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use anygpu::loops::Scalar;
use anygpu::prelude::*;

use crate::child;
use crate::stuck::{Stuck, stderr_up_to, wait_until};

pub fn another_thread_learns_what_each_stream_is_running<B: GpuBackend>() {
    let ask = || {
        let it = Stuck::<B>::new().unwrap();
        let [finished, behind] = [(); 2].map(|()| it.device.new_stream().unwrap());
        it.nap(&finished, 0).unwrap();
        // Nothing but the report itself learns that the launch is finished.
        wait_until(|| it.device.stream_report().to_string().ends_with(": 0 busy, 3 idle"));

        let mut done = Scalar::new(&it.stream, false).unwrap();
        std::thread::scope(|scope| {
            // Where the host runs the loop, it waits with the stream's lock held.
            scope.spawn(|| {
                it.stream.repeat_until(&mut done, 2, |stream, _| it.hang(stream)).unwrap();
                it.nap(&behind, 0).and_then(|()| behind.synchronize()).unwrap();
            });
            it.flags.wait_for_start();
            let report = it.device.stream_report();
            eprintln!("{report}");
            assert!(!it.flags.has_ended());
            it.flags.release();
            it.assert_named(report.running());
        });
        assert_eq!(it.device.stream_report().running(), []);
    };
    child::run(&[], ask).inspect(child::Ending::assert_passed);
}

fn answer_to(signal: i32) -> String {
    // SAFETY: the signal has a handler.
    stderr_up_to("launched at", || _ = unsafe { libc::kill(libc::getpid(), signal) })
}

pub fn a_signal_prints_what_each_stream_is_running<B: GpuBackend>() {
    static WAS_CALLED: AtomicBool = AtomicBool::new(false);
    extern "C" fn own_handler(_: i32) {
        WAS_CALLED.store(true, Ordering::Relaxed);
    }
    let ask = || {
        // SAFETY: the handler only stores to an atomic.
        unsafe { libc::signal(libc::SIGUSR1, own_handler as extern "C" fn(i32) as usize) };
        let it = Stuck::<B>::new().unwrap();
        let flags = it.flags;
        it.hang(&it.stream).unwrap();
        it.nap(&it.stream, 0).unwrap();
        flags.wait_for_start();
        let expected = format!("\n    kernel `stuck`, launched at {}:{}:", file!(), line!() - 3);
        assert!(answer_to(libc::SIGUSR1).contains(&expected));

        // A device that waits in order to close is listed too.
        let closing = std::thread::spawn(move || drop(it));
        std::thread::sleep(Duration::from_millis(100));
        assert!(answer_to(libc::SIGUSR1).contains(&expected));
        assert!(!flags.has_ended() && WAS_CALLED.load(Ordering::Relaxed));
        flags.release();
        closing.join().unwrap();
    };
    child::run(&[("ANYGPU_SIGNAL", "SIGusr1")], ask).inspect(child::Ending::assert_passed);
}

#[test]
fn a_signal_that_is_not_the_users_is_refused() {
    let ending = child::run(&[("ANYGPU_SIGNAL", "KILL")], || {
        let error = Device::<Host>::open(0).unwrap_err();
        assert_eq!(error.message(), "ANYGPU_SIGNAL is \"KILL\", but must be USR1 or USR2");
    });
    ending.inspect(child::Ending::assert_passed);
}
