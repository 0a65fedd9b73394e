//! A queue's unfinished launches, and which of them a slot's value points at.

use std::collections::VecDeque;
use std::panic::Location;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use crate::backend::{DevicePtr, Outcome};
use crate::{Suspect, host_memory};

/// Twice the launches that a CUDA stream holds before a launch blocks, so a journal of
/// instrumented kernels never grows.
const FIRST_CAPACITY: usize = 2048;

/// A launch's tag is its position. In a graph, whose arguments are frozen, the tag is this bit,
/// the graph's number, and the step's index in the low bits.
const GRAPH_BIT: u64 = 1 << 63;
const STEP_BITS: u32 = 24;
/// No tag has this bit. The host sets it in a slot, to notice the next store even of the same tag.
const SEEN_BIT: u64 = 1 << 62;

/// One piece of work that can fault.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Step {
    pub name: &'static str,
    pub location: &'static Location<'static>,
    pub shape: Option<([u32; 3], [u32; 3])>,
    /// Whether its tag reaches the slot when it starts.
    pub announces: bool,
}

/// The launches of a graph, in order.
#[derive(Debug)]
pub(crate) struct GraphSteps {
    number: u64,
    steps: Vec<Step>,
    /// Whether the first step may follow the last.
    pub is_loop: bool,
}

impl GraphSteps {
    pub const MOST_STEPS: usize = 1 << STEP_BITS;

    pub fn new(steps: Vec<Step>) -> Self {
        static NEXT: AtomicU64 = AtomicU64::new(0);
        Self { number: NEXT.fetch_add(1, Ordering::Relaxed), steps, is_loop: false }
    }

    /// The same graph, whose launches now have other shapes.
    pub fn revised(&self, steps: Vec<Step>) -> Self {
        Self { steps, ..*self }
    }

    pub fn has_the_shapes_of(&self, steps: impl Iterator<Item = Step>) -> bool {
        steps.map(|step| step.shape).eq(self.steps.iter().map(|step| step.shape))
    }

    pub fn tag(&self, step: usize) -> u64 {
        GRAPH_BIT | self.number << STEP_BITS | step as u64
    }
}

#[derive(Clone, Debug)]
pub(crate) enum Work {
    Single(Step),
    /// With the user's call of `replay`, if there was one.
    Replay(Arc<GraphSteps>, Option<&'static Location<'static>>),
}

#[derive(Debug, Default)]
pub(crate) struct Journal {
    entries: VecDeque<(u64, Work)>,
    slot: DevicePtr,
}

impl Journal {
    #[inline]
    pub fn slot(&self) -> DevicePtr {
        self.slot
    }

    /// `slot` stays readable until the journal is dropped or replaced.
    pub fn set_slot(&mut self, slot: DevicePtr) {
        self.slot = slot;
    }

    /// The tag of the last kernel that started, or 0.
    pub fn announced(&self) -> u64 {
        self.slot_cell().map_or(0, |slot| slot.load(Ordering::Acquire) & !SEEN_BIT)
    }

    /// Whether any kernel has started since this was last asked.
    pub fn take_announcement(&self) -> bool {
        self.slot_cell()
            .is_some_and(|slot| slot.fetch_or(SEEN_BIT, Ordering::AcqRel) & SEEN_BIT == 0)
    }

    fn slot_cell(&self) -> Option<&AtomicU64> {
        // SAFETY: the slot is aligned pinned memory, which its device frees after the journal.
        (!self.slot.is_null()).then(|| unsafe { AtomicU64::from_ptr(self.slot.as_raw()) })
    }

    #[inline]
    pub fn is_full(&self) -> bool {
        self.entries.len() == self.entries.capacity()
    }

    #[inline]
    pub fn push(&mut self, position: u64, work: Work) {
        self.entries.push_back((position, work));
    }

    /// Takes back the entry of an operation that failed to enqueue.
    pub fn withdraw(&mut self, position: u64) {
        if self.entries.back().is_some_and(|(last, _)| *last == position) {
            self.entries.pop_back();
        }
    }

    /// Drops what is finished, and returns whether that left room to spare.
    pub fn trim(&mut self, completed: u64) -> bool {
        let started = Some(self.announced()).filter(|tag| tag & GRAPH_BIT == 0).unwrap_or(0);
        let finished = completed.max(started.saturating_sub(1));
        let stale = self.entries.partition_point(|(position, _)| *position <= finished);
        self.entries.drain(..stale);
        self.entries.reserve(FIRST_CAPACITY.saturating_sub(self.entries.len()));
        self.entries.len() <= self.entries.capacity() / 4 * 3
    }

    pub fn grow(&mut self) -> Outcome<()> {
        let room = self.entries.capacity();
        self.entries.try_reserve(room).map_err(|_| host_memory::shortage::<(u64, Work)>(2 * room))
    }

    pub fn pending(&self, stream: usize, completed: u64) -> Pending<'_> {
        Pending { journal: self, stream, completed }
    }
}

/// The steps of one stream that are not proved finished.
pub(crate) struct Pending<'a> {
    journal: &'a Journal,
    stream: usize,
    completed: u64,
}

/// A step in its place: its tag, whether it announces itself, and how to name it.
type Placed = (u64, bool, Suspect);

impl Pending<'_> {
    fn steps(&self) -> impl Iterator<Item = Placed> + '_ {
        let entries =
            self.journal.entries.iter().filter(|(position, _)| *position > self.completed);
        entries.flat_map(move |(position, work)| {
            let (steps, replay) = match work {
                Work::Single(step) => (std::slice::from_ref(step), None),
                Work::Replay(graph_steps, at) => (&graph_steps.steps[..], Some((graph_steps, *at))),
            };
            let rounds =
                1 + usize::from(replay.is_some_and(|(graph_steps, _)| graph_steps.is_loop));
            steps.iter().enumerate().cycle().take(rounds * steps.len()).map(move |(index, step)| {
                let suspect = Suspect {
                    name: step.name,
                    location: step.location,
                    stream: self.stream,
                    shape: step.shape,
                    replayed_at: replay.and_then(|(_, at)| at),
                };
                (
                    replay.map_or(*position, |(graph_steps, _)| graph_steps.tag(index)),
                    step.announces,
                    suspect,
                )
            })
        })
    }

    pub fn first(&self) -> Option<Suspect> {
        self.steps().next().map(|(_, _, suspect)| suspect)
    }

    /// The step with this tag.
    pub fn tagged(&self, tag: u64) -> Vec<Suspect> {
        distinct(self.steps().filter(|step| step.0 == tag).map(|(_, _, suspect)| suspect))
    }

    /// What may be running when the slot holds `announced`: that step, and the silent ones after it.
    pub fn running(&self, announced: u64) -> Vec<Suspect> {
        // If the announced step is itself finished, the silent steps at the front follow it. A
        // graph's tag may be left from a replay that is.
        let mut following =
            announced & GRAPH_BIT != 0 || self.steps().all(|(tag, ..)| tag != announced);
        distinct(self.steps().filter_map(|(tag, announces, suspect)| {
            following = tag == announced || (following && !announces);
            following.then_some(suspect)
        }))
    }
}

/// Keeps one suspect of each kernel and line, with what all of those agree on.
fn distinct(suspects: impl Iterator<Item = Suspect>) -> Vec<Suspect> {
    let mut kept: Vec<Suspect> = Vec::new();
    for new in suspects {
        match kept.iter_mut().find(|old| (old.name, old.location) == (new.name, new.location)) {
            Some(old) => {
                old.replayed_at = old.replayed_at.filter(|_| old.replayed_at == new.replayed_at);
                old.shape = old.shape.filter(|_| old.shape == new.shape);
            }
            None => kept.push(new),
        }
    }
    kept
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Capitals announce themselves.
    fn step(name: &'static str) -> Step {
        let announces = name.starts_with(char::is_uppercase);
        Step { name, location: Location::caller(), shape: None, announces }
    }

    fn journal(works: impl IntoIterator<Item = Work>) -> Journal {
        Journal { entries: (1..).zip(works).collect(), slot: DevicePtr::NULL }
    }

    fn names(suspects: Vec<Suspect>) -> Vec<&'static str> {
        suspects.iter().map(|suspect| suspect.name).collect()
    }

    #[test]
    fn suspects_are_the_announced_launch_and_the_silent_work_after_it() {
        let journal = journal(["a", "B", "c", "d", "E", "F"].map(|name| Work::Single(step(name))));
        let running = |completed, slot| names(journal.pending(0, completed).running(slot));
        assert_eq!(running(0, 0), ["a"]);
        assert_eq!(running(0, 2), ["B", "c", "d"]);
        assert_eq!(running(0, 5), ["E"]);
        assert_eq!(running(3, 2), ["d"]);
        assert_eq!(running(6, 6), [""; 0]);
    }

    #[test]
    fn a_graph_step_is_one_suspect_however_often_it_is_queued() {
        let graph_steps = Arc::new(GraphSteps::new(vec![step("A"), step("B")]));
        let replay = Work::Replay(Arc::clone(&graph_steps), None);
        let journal = journal([replay.clone(), replay, Work::Single(step("c"))]);
        let pending = journal.pending(0, 0);
        assert_eq!(names(pending.running(graph_steps.tag(0))), ["A"]);
        assert_eq!(names(pending.running(graph_steps.tag(1))), ["B", "c"]);
        assert_eq!(names(pending.tagged(graph_steps.tag(1))), ["B"]);
    }

    #[test]
    fn a_loop_may_have_come_round_to_its_silent_first_step() {
        let steps = GraphSteps { is_loop: true, ..GraphSteps::new(vec![step("c"), step("B")]) };
        let last = steps.tag(1);
        let journal = journal([Work::Single(step("A")), Work::Replay(Arc::new(steps), None)]);
        assert_eq!(names(journal.pending(0, 0).running(last)), ["B", "c"]);
    }

    #[test]
    fn trimming_keeps_the_announced_launch() {
        let mut slot = 3u64;
        let mut journal = journal(["A", "B", "C", "D"].map(|name| Work::Single(step(name))));
        journal.set_slot(DevicePtr::from(&raw mut slot));
        assert!(journal.trim(0));
        assert_eq!(journal.pending(0, 0).first().unwrap().name, "C");
    }
}
