//! Which launches on different streams have an order: through events, or through a wait of the host's.
//!
//! It goes by the calls that were made, not by when the launches ran, so a race shows however the
//! streams' threads are scheduled. An event may be of any device, so there is one record for all.

use std::collections::HashMap;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{LazyLock, Mutex};

use gpu_core::backend::{EventHandle, StreamHandle};

use crate::sync::lock;

/// Whether the process has opened a strict device. Until then nothing is recorded.
static IS_KEPT: AtomicBool = AtomicBool::new(false);
static ORDER: LazyLock<Mutex<Order>> = LazyLock::new(Mutex::default);

/// For some streams, the number of the last launch that comes before a point.
type Clock = HashMap<usize, u64>;

/// What has a clock: the end of a stream's work, or an event.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Point(usize);

impl From<StreamHandle> for Point {
    fn from(stream: StreamHandle) -> Self {
        Self(stream.as_raw::<u8>().addr())
    }
}

impl From<EventHandle> for Point {
    fn from(event: EventHandle) -> Self {
        Self(event.as_raw::<u8>().addr())
    }
}

/// A launch's place among all the others.
pub(crate) struct Place {
    stream: usize,
    number: u64,
    /// The other streams that had launches which the host had not waited for.
    others: Clock,
}

impl Place {
    pub(super) fn follows(&self, earlier: &Self) -> bool {
        let last = self.others.get(&earlier.stream).unwrap_or(&self.number);
        earlier.stream == self.stream || earlier.number <= *last
    }
}

/// The launches of a stream that the host has not waited for: those after `known`, up to `last`.
struct Unfinished {
    known: u64,
    last: u64,
}

#[derive(Default)]
pub(crate) struct Order {
    launches: u64,
    clocks: HashMap<Point, Clock>,
    unfinished: HashMap<usize, Unfinished>,
}

pub(crate) fn keep() {
    IS_KEPT.store(true, Ordering::Relaxed);
}

pub(crate) fn note(change: impl FnOnce(&mut Order)) {
    if IS_KEPT.load(Ordering::Relaxed) {
        change(&mut lock(&ORDER));
    }
}

pub(super) fn place_launch(stream: StreamHandle) -> Place {
    lock(&ORDER).launch(stream.into())
}

impl Order {
    fn launch(&mut self, point: Point) -> Place {
        self.launches += 1;
        let (stream, number) = (point.0, self.launches);
        let clock = self.clocks.entry(point).or_default();
        clock.insert(stream, number);
        let others = self.unfinished.iter().filter(|(other, _)| **other != stream);
        let others = others.map(|(other, launches)| {
            (*other, launches.known.max(clock.get(other).copied().unwrap_or(0)))
        });
        let place = Place { stream, number, others: others.collect() };
        self.unfinished.entry(stream).or_insert(Unfinished { known: number - 1, last: 0 }).last =
            number;
        place
    }

    pub(crate) fn record(&mut self, event: impl Into<Point>, stream: impl Into<Point>) {
        let clock = self.clocks.get(&stream.into()).cloned().unwrap_or_default();
        self.clocks.insert(event.into(), clock);
    }

    pub(crate) fn stream_waits(&mut self, stream: impl Into<Point>, event: impl Into<Point>) {
        let awaited = self.clocks.get(&event.into()).cloned().unwrap_or_default();
        let clock = self.clocks.entry(stream.into()).or_default();
        for (other, number) in awaited {
            clock.entry(other).and_modify(|own| *own = number.max(*own)).or_insert(number);
        }
        clock.retain(|other, _| self.unfinished.contains_key(other));
    }

    /// The host has seen that the work before `point` is finished.
    pub(crate) fn host_knows(&mut self, point: impl Into<Point>) {
        let Some(clock) = self.clocks.get(&point.into()) else { return };
        self.unfinished.retain(|stream, launches| {
            launches.known = launches.known.max(clock.get(stream).copied().unwrap_or(0));
            launches.known < launches.last
        });
    }

    pub(crate) fn forget(&mut self, point: impl Into<Point>) {
        let point = point.into();
        self.clocks.remove(&point);
        self.unfinished.remove(&point.0);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const STREAMS: [Point; 3] = [Point(1), Point(2), Point(3)];
    const EVENT: Point = Point(4);

    #[test]
    fn events_order_only_the_work_before_them_and_pass_through_other_streams() {
        let ([first, second, third], mut order) = (STREAMS, Order::default());
        let before = order.launch(first);
        order.record(EVENT, first);
        let after = order.launch(first);
        order.stream_waits(second, EVENT);
        order.record(EVENT, second);
        order.stream_waits(third, EVENT);
        let last = order.launch(third);
        assert!(after.follows(&before) && last.follows(&before));
        assert!(!last.follows(&after) && !after.follows(&last));
    }

    #[test]
    fn a_wait_of_the_hosts_orders_only_later_launches() {
        let ([first, second, third], mut order) = (STREAMS, Order::default());
        let (awaited, other) = (order.launch(first), order.launch(second));
        order.host_knows(first);
        let last = order.launch(third);
        assert!(last.follows(&awaited) && !last.follows(&other) && !other.follows(&awaited));
    }
}
