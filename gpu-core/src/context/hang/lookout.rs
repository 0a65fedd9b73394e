//! A thread that warns of a hang which no wait of anygpu's has met.
//!
//! The program may be stuck where no timeout reaches: in MPI, in another library, or in a call of the
//! driver that was not expected to wait. No error can be returned there, but the log names the launch.

use std::collections::HashMap;
use std::sync::{Arc, Weak};
use std::time::{Duration, Instant};

use super::Watchdog;
use super::backlog::Task;
use crate::backend::StreamHandle;
use crate::error::last_words;

/// A warning comes after twice the limit, so that a wait has its error first. Ticks are counted, and
/// not time, since the process may be stopped and continued.
const TICKS_PER_LIMIT: u32 = 2;
const TICKS_BEFORE_A_WARNING: u32 = 2 * TICKS_PER_LIMIT;
const SHORTEST_TICK: Duration = Duration::from_millis(10);

/// When each stream last moved, and for how many ticks that has been so.
type Stalls = HashMap<StreamHandle, (Instant, u32)>;

/// The thread ends once the device has closed or timed out. Waits time out without it too.
pub(super) fn start(watchdog: &Arc<Watchdog>) {
    let tick = SHORTEST_TICK.max(watchdog.limit / TICKS_PER_LIMIT);
    let watchdog = Arc::downgrade(watchdog);
    let _ = crate::threads::spawn("anygpu-timeout", Box::new(move || keep_watch(&watchdog, tick)));
}

fn keep_watch(watchdog: &Weak<Watchdog>, tick: Duration) {
    let mut stalls = Stalls::new();
    loop {
        std::thread::sleep(tick);
        let Some(watchdog) = watchdog.upgrade().filter(|it| it.check().is_ok()) else { return };
        stalls = watchdog.count_stalls(&stalls);
        for (stream, _) in stalls.iter().filter(|(_, stall)| stall.1 == TICKS_BEFORE_A_WARNING) {
            watchdog.warn_of(*stream);
        }
    }
}

impl Watchdog {
    /// A stream that waits for another is left out, since that one is the cause.
    fn count_stalls(&self, before: &Stalls) -> Stalls {
        let ends = self.backlogs.lock().ends();
        let stall_of = |stream| {
            let (task, moved_at) = self.look_at(stream)?;
            let same = before.get(&stream).filter(|(earlier, _)| *earlier == moved_at);
            let ticks = same.map_or(0, |(_, ticks)| ticks.saturating_add(1));
            (!matches!(task, Task::Behind(_))).then_some((stream, (moved_at, ticks)))
        };
        ends.into_iter().filter_map(|(stream, _)| stall_of(stream)).collect()
    }

    fn warn_of(&self, stream: StreamHandle) {
        let Some(context) = self.context.upgrade() else { return };
        let (status, fault) = self.describe_hang(Some(self.watched(stream)));
        let text = context.describe_fault(&status, &fault);
        last_words(&format!(
            "warning: {text}\n  no call of anygpu's is waiting for it, so it runs on"
        ));
    }
}
