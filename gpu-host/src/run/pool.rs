//! The helper threads, one for each core but the caller's, which all streams share.
//!
//! The caller always works too, so it finishes even when every helper is stuck in another
//! stream's kernel. Posting a job and joining one take no lock while the helpers are awake.

use std::ops::Range;
use std::sync::Mutex;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::atomic::{AtomicPtr, AtomicU64, AtomicUsize};
use std::time::Duration;

use crate::cores;
use crate::sync::{Signal, lock};

/// How long a thread of the pool polls before it sleeps. It spans the uneven end of one launch and
/// the start of the next.
const PATIENCE: Duration = Duration::from_micros(100);

/// Keeps what one core writes off the cache lines of its neighbours.
#[repr(align(128))]
struct Apart<T>(T);

/// How the pieces of a range are handed out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Order {
    /// From the lowest up, so a piece may wait for an earlier one.
    Rising,
    /// Each thread starts on a share of its own, which is the same in every job of that size and so
    /// may still be in its cache. It then helps with the others' shares.
    Any,
}

/// The part of the range from `next` to `end` that no thread has taken.
struct Share {
    next: AtomicU64,
    end: u64,
}

/// The pieces of a range that one thread gets.
pub(crate) struct Pieces<'a> {
    shares: &'a [Apart<Share>],
    /// The shares that it has yet to empty, counted on past the last.
    unvisited: Range<usize>,
    least: u64,
}

impl Iterator for Pieces<'_> {
    type Item = Range<u64>;

    fn next(&mut self) -> Option<Range<u64>> {
        while !self.unvisited.is_empty() {
            let Share { next, end } = &self.shares[self.unvisited.start % self.shares.len()].0;
            // Half of what is left makes few pieces, of which the last are short.
            let size = |start| if self.shares.len() > 1 { (end - start) / 2 } else { 0 };
            let after = |start: u64| (start + self.least.max(size(start))).min(*end);
            match next.fetch_update(Relaxed, Relaxed, |start| (start < *end).then(|| after(start)))
            {
                Ok(start) => return Some(start..after(start)),
                Err(_) => self.unvisited.start += 1,
            }
        }
        None
    }
}

/// Takes the number of the thread that runs it, which is 0 for the caller.
type Work<'a> = &'a (dyn Fn(usize) + Sync);

/// The place of one job.
struct Board {
    /// Valid while the board is open, and then until it has no helpers.
    work: AtomicPtr<Work<'static>>,
    helpers: AtomicUsize,
}

static BOARDS: [Apart<Board>; u64::BITS as usize] = [const {
    Apart(Board { work: AtomicPtr::new(std::ptr::null_mut()), helpers: AtomicUsize::new(0) })
}; _];
/// A bit for each board that a caller holds, and for each that helpers may join.
static HELD: Apart<AtomicU64> = Apart(AtomicU64::new(0));
static OPEN: Apart<AtomicU64> = Apart(AtomicU64::new(0));
static OPENED: Signal = Signal::new();
static HELPERS_LEFT: Signal = Signal::new();

/// Runs `work` on enough threads to take all of `range`, in pieces of at least `least`.
pub(crate) fn share(range: Range<u64>, least: u64, order: Order, work: impl Fn(Pieces<'_>) + Sync) {
    let total = range.end - range.start;
    let threads = total.div_ceil(least).min(cores::count() as u64);
    let count = if order == Order::Any { threads.max(1) } else { 1 };
    let border =
        |number| range.start + (u128::from(total) * u128::from(number) / u128::from(count)) as u64;
    let share = |number| Apart(Share { next: border(number).into(), end: border(number + 1) });
    let shares = Vec::from_iter((0..count).map(share));
    let least = if threads > 1 { least } else { total };
    let work: Work<'_> =
        &|thread| work(Pieces { shares: &shares, unvisited: thread..thread + shares.len(), least });
    let _posted = (threads > 1).then(|| PostedJob::new(&work, threads as usize - 1));
    work(0);
}

/// A job that helpers may join. Dropping it waits for those that did.
struct PostedJob<'a> {
    board: usize,
    _work: &'a Work<'a>,
}

impl<'a> PostedJob<'a> {
    /// `None` if there are so many jobs that no core is idle anyway.
    fn new(work: &'a Work<'a>, helpers: usize) -> Option<Self> {
        start_helpers();
        let with_lowest_free = |held: u64| held.checked_add(1).map(|above| held | above);
        let board = HELD.0.fetch_update(SeqCst, SeqCst, with_lowest_free).ok()?.trailing_ones();
        let board = board as usize;
        BOARDS[board].0.work.store(std::ptr::from_ref(work).cast_mut().cast(), Relaxed);
        OPEN.0.fetch_or(1 << board, SeqCst);
        OPENED.wake(helpers);
        Some(Self { board, _work: work })
    }
}

impl Drop for PostedJob<'_> {
    fn drop(&mut self) {
        close(self.board);
        HELPERS_LEFT.wait_until(PATIENCE, || BOARDS[self.board].0.helpers.load(SeqCst) == 0);
        HELD.0.fetch_and(!(1 << self.board), SeqCst);
    }
}

fn is_open(board: usize) -> bool {
    OPEN.0.load(SeqCst) >> board & 1 == 1
}

fn close(board: usize) {
    if is_open(board) {
        OPEN.0.fetch_and(!(1 << board), SeqCst);
    }
}

/// Starts the helpers that are missing. One that cannot start is tried again with the next job.
fn start_helpers() {
    static STARTED: AtomicUsize = AtomicUsize::new(0);
    static STARTING: Mutex<()> = Mutex::new(());
    if STARTED.load(Relaxed) + 1 == cores::count() {
        return;
    }
    let _only_one = lock(&STARTING);
    for number in STARTED.load(Relaxed) + 1..cores::count() {
        let thread = std::thread::Builder::new().name("anygpu-helper".to_owned());
        if thread.spawn(move || help(number)).is_err() {
            return;
        }
        STARTED.store(number, Relaxed);
    }
}

fn help(thread: usize) {
    cores::keep_to_own();
    let mut number = thread % BOARDS.len();
    loop {
        OPENED.wait_until(PATIENCE, || OPEN.0.load(SeqCst) != 0);
        // Starting after the last board gives each job its turn.
        let open = OPEN.0.load(SeqCst).rotate_right(number as u32 + 1);
        if open == 0 {
            continue;
        }
        number = (number + 1 + open.trailing_zeros() as usize) % BOARDS.len();
        let board = &BOARDS[number].0;
        board.helpers.fetch_add(1, SeqCst);
        if is_open(number) {
            // SAFETY: the board was open after this thread counted itself, so its caller has stored
            // the work, and waits for the count before that goes.
            let work = unsafe { *board.work.load(Relaxed) };
            work(thread);
            // No piece is left for anyone.
            close(number);
        }
        if board.helpers.fetch_sub(1, SeqCst) == 1 {
            HELPERS_LEFT.wake(usize::MAX);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_item_is_taken_once_by_more_callers_than_there_are_boards() {
        let call = |seed| {
            let mut random = fastrand::Rng::with_seed(seed);
            for order in [Order::Rising, Order::Any].repeat(20) {
                let counts = Vec::from_iter((0..random.usize(1..300)).map(|_| AtomicU64::new(0)));
                share(0..counts.len() as u64, random.u64(1..20), order, |pieces| {
                    for item in pieces.flatten() {
                        counts[item as usize].fetch_add(1, Relaxed);
                    }
                    std::thread::yield_now();
                });
                assert!(counts.iter().all(|count| count.load(Relaxed) == 1));
            }
        };
        std::thread::scope(|scope| (0..80).for_each(|seed| drop(scope.spawn(move || call(seed)))));
    }

    #[test]
    fn a_thread_starts_on_its_own_share_and_then_takes_the_others() {
        let shares = [(0, 8), (8, 16)].map(|(next, end)| Apart(Share { next: next.into(), end }));
        let pieces = Pieces { shares: &shares, unvisited: 1..3, least: 2 };
        assert_eq!(Vec::from_iter(pieces), [8..12, 12..14, 14..16, 0..4, 4..6, 6..8]);
    }
}
