//! The records beside a range of global memory: who last used each word, and whether it was written.
//!
//! They take 3.25 bytes for each byte, and only where they are touched. Kernels keep them, in
//! `global.h` and `unwritten.h`. A cell names a thread by a number, and each launch that visits the
//! memory gets numbers of its own, so the cells are cleared only when the numbers run out.

use std::collections::VecDeque;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, OnceLock};

use gpu_core::host_memory;

use super::watched::{LaunchRecord, MOST_THREADS};
use crate::run::abi::{Range, Records};
use crate::sync::lock;
use crate::system;

const WORD: usize = 4;
/// Two words have three cells.
const PAIR: usize = 2 * WORD;
const CELL_BYTES_PER_PAIR: usize = 3 * size_of::<u64>();
/// A launch counts as ordered before all others once so many later ones have used the memory.
const MOST_VISITS: usize = 64;
/// From this size on, faults on small pages would take longer than the checks.
const LARGE: usize = 4 << 20;
/// Values of `WordState` in `unwritten.h`.
const WRITTEN: u8 = 1;
const COPY_OF_UNWRITTEN: u8 = 2;

/// One access to a word, laid out as in `global.h`.
#[derive(Clone, Copy)]
pub(super) struct Cell(pub(super) u64);

impl Cell {
    pub(super) fn writes(self) -> bool {
        self.0 & 16 != 0
    }

    /// Whether it stands for an access of 8 or 16 bytes.
    pub(super) fn is_wide(self) -> bool {
        self.0 & 128 != 0
    }

    /// Bytes from the launch's origin of sites to within the hook's call, unless that is too far.
    pub(super) fn site(self) -> Option<usize> {
        Some((self.0 >> 8) as usize % (1 << 17) * 4).filter(|site| *site != 0)
    }

    pub(super) fn thread(self) -> u32 {
        (self.0 >> 34) as u32
    }
}

/// Zeroed memory that kernels change through its address.
struct Zeros {
    _bytes: Vec<u8>,
    start: usize,
    size: usize,
}

impl Zeros {
    fn new(size: usize) -> Option<Self> {
        let mut bytes = host_memory::zeros(size.checked_add(align_of::<u64>())?).ok()?;
        let start = bytes.as_mut_ptr().expose_provenance().next_multiple_of(align_of::<u64>());
        if size >= LARGE {
            // SAFETY: the advice drops nothing.
            unsafe { system::advise(start, size, libc::MADV_HUGEPAGE) };
        }
        Some(Self { _bytes: bytes, start, size })
    }

    fn at(&self, offset: usize) -> *mut u8 {
        std::ptr::with_exposed_provenance_mut(self.start + offset)
    }
}

/// A launch's use of the memory.
#[derive(Clone)]
pub(super) struct Visit {
    pub(super) launch: Arc<LaunchRecord>,
    pub(super) first_thread: u32,
    /// Each thread with a lower number is of a launch that came before this one.
    first_unordered: u32,
}

impl Visit {
    pub(super) fn threads(&self) -> Range {
        Range { start: self.first_thread as usize, size: self.launch.threads as usize }
    }

    fn end(&self) -> u32 {
        self.first_thread + self.launch.threads
    }
}

pub(crate) struct Shadow {
    /// The memory, widened to whole pairs of words.
    range: Range,
    /// Made at the first visit. Without room for them, races go unseen.
    cells: OnceLock<Option<Zeros>>,
    /// A byte for each word. Memory that the host can write has none.
    states: Option<Zeros>,
    visits: Mutex<VecDeque<Visit>>,
}

impl Shadow {
    pub(crate) fn new(start: usize, size: usize, starts_unwritten: bool) -> Arc<Self> {
        let size = (start % PAIR + size).next_multiple_of(PAIR);
        Arc::new(Self {
            range: Range { start: start / PAIR * PAIR, size },
            cells: OnceLock::new(),
            states: starts_unwritten.then(|| Zeros::new(size / WORD)).flatten(),
            visits: Mutex::default(),
        })
    }

    /// What `launch` needs to check its accesses.
    pub(super) fn records(&self, launch: &Arc<LaunchRecord>) -> Records {
        let mut records = Records::default();
        if let Some(states) = &self.states {
            records.states = states.start.wrapping_sub(self.range.start / WORD);
        }
        let make = || Zeros::new(self.range.size / PAIR * CELL_BYTES_PER_PAIR);
        if launch.threads != 0
            && let Some(cells) = self.cells.get_or_init(make)
            && let Some(threads) = self.visit(launch, cells)
        {
            records.cells = cells.start.wrapping_sub(self.range.start / PAIR * CELL_BYTES_PER_PAIR);
            (records.first_thread, records.first_unordered) = threads;
        }
        records
    }

    /// The `first_thread` and `first_unordered` of the launch's visit, which may be a new one.
    fn visit(&self, launch: &Arc<LaunchRecord>, cells: &Zeros) -> Option<(u32, u32)> {
        let mut visits = lock(&self.visits);
        if let Some(own) = visits.iter().rfind(|visit| Arc::ptr_eq(&visit.launch, launch)) {
            return Some((own.first_thread, own.first_unordered));
        }
        let unordered = visits.iter().find(|visit| !launch.place.follows(&visit.launch.place));
        let unordered = unordered.map(|visit| visit.first_thread);
        // An unused cell has the thread 0.
        let mut first_thread = visits.back().map_or(1, Visit::end);
        if launch.threads >= 2 * MOST_THREADS - first_thread {
            if unordered.is_some() {
                return None;
            }
            // SAFETY: the launches that used the cells are finished, and this one has yet to.
            unsafe { cells.at(0).write_bytes(0, cells.size) };
            visits.clear();
            first_thread = 1;
        }
        if visits.len() == MOST_VISITS {
            visits.pop_front();
        }
        let first_unordered = unordered.unwrap_or(first_thread);
        visits.push_back(Visit { launch: Arc::clone(launch), first_thread, first_unordered });
        Some((first_thread, first_unordered))
    }

    pub(super) fn visit_of(&self, thread: u32) -> Option<Visit> {
        let holds = |visit: &&Visit| (visit.first_thread..visit.end()).contains(&thread);
        lock(&self.visits).iter().rfind(holds).cloned()
    }

    /// The main cell of the word at `address`.
    pub(super) fn cell(&self, address: usize) -> Option<Cell> {
        let (cells, words) = (self.cells.get()?.as_ref()?, self.words(address, 1)?);
        let offset = words.start / 2 * CELL_BYTES_PER_PAIR + words.start % 2 * size_of::<u64>();
        // SAFETY: the cell is in range and aligned, and kernels use it atomically too.
        Some(Cell(unsafe { AtomicU64::from_ptr(cells.at(offset).cast()) }.load(Ordering::Relaxed)))
    }

    /// The numbers of the words that `bytes` at `start` touch, if they are all of this memory.
    fn words(&self, start: usize, bytes: usize) -> Option<std::ops::Range<usize>> {
        let offset = start.wrapping_sub(self.range.start);
        let is_inside = self.range.holds(Range { start, size: bytes });
        is_inside.then(|| offset / WORD..(offset + bytes).div_ceil(WORD))
    }

    /// The states of the words that `bytes` at `start` touch.
    fn states(&self, start: usize, bytes: usize) -> Option<(*mut u8, usize)> {
        let (states, words) = self.states.as_ref().zip(self.words(start, bytes))?;
        Some((states.at(words.start), words.len()))
    }

    pub(super) fn is_copy_of_unwritten(&self, address: usize) -> bool {
        // SAFETY: the state is in range.
        self.states(address, 1).is_some_and(|(state, _)| unsafe { *state } == COPY_OF_UNWRITTEN)
    }

    pub(crate) fn note_write(&self, start: usize, bytes: usize) {
        if let Some((states, count)) = self.states(start, bytes) {
            // SAFETY: the states are in range, and are used by whoever may use their words.
            unsafe { states.write_bytes(WRITTEN, count) };
        }
    }

    /// A copy of unwritten words leaves unwritten words.
    pub(crate) fn note_copy(&self, to: usize, source: Option<&Self>, from: usize, bytes: usize) {
        let is_whole = |number: usize| number.is_multiple_of(WORD);
        let whole = if is_whole(to) && is_whole(from) { bytes / WORD * WORD } else { 0 };
        match source.and_then(|source| source.states(from, whole)).zip(self.states(to, whole)) {
            Some(((theirs, count), (ours, _))) if whole != 0 => {
                // SAFETY: as in `note_write`.
                unsafe { ours.copy_from(theirs, count) };
                self.note_write(to + whole, bytes - whole);
            }
            _ => self.note_write(to, bytes),
        }
    }
}
