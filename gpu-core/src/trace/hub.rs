//! The process's recorders, and the ranges that are open. Every entry passes through here.

use std::collections::HashMap;
use std::hash::{BuildHasherDefault, DefaultHasher};
use std::sync::atomic::{AtomicBool, Ordering};

use super::Profile;
use super::chrome::TraceFile;
use super::clock::{self, Nanoseconds};
use super::entry::{Entry, Link, Subject, Track};
use crate::backend::Outcome;
use crate::lock::Lock;

/// Whether there is any recorder. It is written under the hub's lock.
static RECORDING: AtomicBool = AtomicBool::new(false);
static HUB: Lock<Hub> =
    Lock::new(Hub { sinks: Vec::new(), open: HashMap::with_hasher(BuildHasherDefault::new()) });

struct Hub {
    sinks: Vec<Sink>,
    /// For each track, its ranges from the outermost in.
    open: HashMap<(u64, u64), Vec<Entry>, BuildHasherDefault<DefaultHasher>>,
}

/// What one recorder has gathered.
struct Sink {
    id: Link,
    since: Nanoseconds,
    profile: Profile,
    file: Option<TraceFile>,
}

#[inline]
pub(crate) fn is_recording() -> bool {
    RECORDING.load(Ordering::Relaxed)
}

pub(crate) fn add(file: Option<TraceFile>) -> Link {
    let (id, mut hub) = (Link::new(), HUB.lock());
    hub.sinks.push(Sink { id, since: clock::now(), profile: Profile::default(), file });
    RECORDING.store(true, Ordering::Relaxed);
    id
}

pub(crate) fn recorders() -> Vec<Link> {
    HUB.lock().sinks.iter().map(|sink| sink.id).collect()
}

/// Ends a recorder, and gives its profile and the fate of its file. Open ranges end here for it.
pub(crate) fn remove(id: Link) -> (Profile, Outcome<()>) {
    let mut hub = HUB.lock();
    let Some(index) = hub.sinks.iter().position(|sink| sink.id == id) else {
        return (Profile::default(), Ok(()));
    };
    let (mut sink, now) = (hub.sinks.remove(index), clock::now());
    hub.open.values().flatten().for_each(|range| sink.take(&ended(range, now)));
    if hub.sinks.is_empty() {
        RECORDING.store(false, Ordering::Relaxed);
        hub.open.clear();
    }
    drop(hub);
    (sink.profile, sink.file.map_or(Ok(()), TraceFile::close))
}

pub(crate) fn deliver(entries: impl IntoIterator<Item = Entry>) {
    let mut entries = entries.into_iter().peekable();
    if entries.peek().is_some() {
        let mut hub = HUB.lock();
        entries.for_each(|entry| hub.take(entry));
    }
}

/// Enters the last words of a dying process, unless that would mean waiting for the lock.
pub(crate) fn note_crash(report: &str) {
    if let Some(mut hub) = HUB.try_lock().filter(|_| is_recording()) {
        hub.take(Entry::now(Subject::Fault(report.to_owned()), Track::of_this_thread(), None));
    }
}

impl Hub {
    fn take(&mut self, entry: Entry) {
        if self.sinks.iter().all(|sink| entry.called < sink.since) {
            return;
        }
        match entry.subject {
            Subject::Range(..) => self.open.entry(entry.track.key()).or_default().push(entry),
            Subject::RangeEnd(link) => self.end_range(entry.track.key(), link, entry.start),
            _ => self.sinks.iter_mut().for_each(|sink| sink.take(&entry)),
        }
    }

    /// Viewers need ranges to nest. So those that began inside this one and outlive it are cut in two.
    fn end_range(&mut self, track: (u64, u64), link: Link, end: Nanoseconds) {
        let Some(ranges) = self.open.get_mut(&track) else { return };
        let is_it = |range: &Entry| matches!(range.subject, Subject::Range(_, own) if own == link);
        let Some(depth) = ranges.iter().position(is_it) else { return };
        for range in &mut ranges[depth..] {
            let piece = ended(range, end);
            self.sinks.iter_mut().for_each(|sink| sink.take(&piece));
            range.start = end;
        }
        ranges.remove(depth);
        if ranges.is_empty() {
            self.open.remove(&track);
        }
    }
}

fn ended(range: &Entry, end: Nanoseconds) -> Entry {
    Entry { duration: (end - range.start).max(0), ..range.clone() }
}

impl Sink {
    fn take(&mut self, entry: &Entry) {
        if entry.called >= self.since {
            self.profile.count(entry);
            if let Some(file) = &mut self.file {
                file.write(entry);
            }
        }
    }
}
