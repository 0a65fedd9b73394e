//! Sorting on the CPU back end, on rayon's threads, which is far faster than kernels on fibers.
//!
//! All scratch memory is taken from the pool before the first key moves. The radix sort needs a
//! second array; if that cannot be had, an unstable sort works in place.

use std::error::Error as _;
use std::mem::MaybeUninit;
use std::sync::OnceLock;

use gpu_core::{Access, Buffer, Error, ErrorKind, GpuBackend, Pod, Result, Slice};
use rayon_core::{ThreadPool, ThreadPoolBuilder};

use super::Plan;
use super::cpu_radix::{self, Item};
use super::cpu_threads::{for_chunks, for_places, sort_in_place};
use crate::call::Call;
use crate::types::sealed::Bits;

/// An encoded key and where it stood. The place breaks ties, which makes the sort stable.
#[derive(Clone, Copy)]
#[repr(C, packed)]
struct Entry<U, Place> {
    key: U,
    place: Place,
}

impl<U: Bits> Item for U {
    type Key = U;
    type Place = ();

    fn key(self) -> U {
        self
    }

    fn place(self) {}
}

impl<U: Bits, Place: Bits> Item for Entry<U, Place> {
    type Key = U;
    type Place = Place;

    fn key(self) -> U {
        self.key
    }

    fn place(self) -> Place {
        self.place
    }
}

/// Fewer items are sorted in place.
const LEAST_FOR_RADIX: usize = 1 << 12;

impl<B: GpuBackend> Call<'_, B> {
    /// Sorts on this thread and rayon's, once the earlier work on the arrays is finished.
    #[track_caller]
    pub(super) fn sort_on_cpu<U: Bits, V: Pod>(
        &self,
        keys: &mut Slice<U, B>,
        values: Option<&mut Slice<V, B>>,
        plan: Plan<U>,
    ) -> Result<()> {
        if values.is_none() && plan.takes_whole_keys() {
            let mut spare = self.spare::<U>(keys.len(), 1)?;
            self.wait_for(&[Access::write(keys)])?;
            // SAFETY: the wait is over, and the spare memory has room for the keys.
            let (keys, spare) = unsafe { (on_host(keys), spare.as_mut().map(|it| as_room(it))) };
            return in_parallel(|| sort_whole_keys(keys, spare, plan));
        }
        if keys.len() < self.tuning.wide_sort_from {
            self.sort_by_entries::<U, V, u32>(keys, values, plan)
        } else {
            self.sort_by_entries::<U, V, u64>(keys, values, plan)
        }
    }

    /// `Place` can count the keys.
    #[track_caller]
    fn sort_by_entries<U: Bits, V: Pod, Place: Bits>(
        &self,
        keys: &mut Slice<U, B>,
        values: Option<&mut Slice<V, B>>,
        plan: Plan<U>,
    ) -> Result<()> {
        let count = keys.len();
        let mut values = match values {
            Some(values) => Some(values.cast_mut::<u8>()?),
            None => None,
        };
        let entry_bytes = count * size_of::<Entry<U, Place>>();
        let value_bytes = values.as_ref().map_or(0, |values| values.len());
        // SAFETY: it is only seen as `MaybeUninit` until it is written.
        let mut scratch = unsafe { self.stream.uninit::<u8>(entry_bytes + value_bytes)? };
        let mut spare = self.spare::<u8>(count, size_of::<Entry<U, Place>>())?;
        let mut accesses = vec![Access::write(keys), Access::write(&mut scratch)];
        accesses.extend(values.as_deref_mut().map(Access::write));
        self.wait_for(&accesses)?;

        let start = scratch.device_ptr().as_raw::<MaybeUninit<u8>>();
        // SAFETY: the wait is over. The two parts of `scratch` are apart, and need no alignment.
        let (keys, values, entries, unsorted) = unsafe {
            (
                on_host(keys),
                values.as_deref_mut().map(|values| on_host(values)),
                std::slice::from_raw_parts_mut(start.cast(), count),
                std::slice::from_raw_parts_mut(start.add(entry_bytes), value_bytes),
            )
        };
        // SAFETY: the wait is over, and entries need no alignment.
        let spare = spare.as_mut().map(|spare| unsafe { as_room(spare) });
        in_parallel(|| {
            let entries = sort_entries::<U, Place>(keys, entries, spare, plan);
            if let Some(values) = values {
                reorder::<U, V, Place>(values, unsorted, entries);
            }
        })
    }

    /// The radix sort's second array, of `each` words for each of `count` items, if that pays and
    /// fits. It is ready after the next wait.
    #[track_caller]
    fn spare<T: Pod>(&self, count: usize, each: usize) -> Result<Option<Buffer<T, B>>> {
        if count < LEAST_FOR_RADIX {
            return Ok(None);
        }
        // SAFETY: it is only seen as `MaybeUninit` until it is written.
        let mut spare = match unsafe { self.stream.uninit::<T>(count * each) } {
            Err(error) if error.kind() == ErrorKind::OutOfMemory => return Ok(None),
            outcome => outcome?,
        };
        self.stream.external(&[Access::write(&mut spare)], |_| ())?;
        Ok(Some(spare))
    }

    /// Waits for whatever any stream does with this memory.
    #[track_caller]
    fn wait_for(&self, accesses: &[Access<'_>]) -> Result<()> {
        self.stream.external(accesses, |_| ())?;
        self.stream.synchronize()
    }
}

/// # Safety
/// The device is the CPU, whose memory is ordinary. `items` is not empty, and no queued work uses it.
unsafe fn on_host<T: Pod, B: GpuBackend>(items: &mut Slice<T, B>) -> &mut [T] {
    // SAFETY: the borrow is exclusive, and the caller vouches for the rest.
    unsafe { std::slice::from_raw_parts_mut(items.device_ptr().as_raw(), items.len()) }
}

/// # Safety
/// As for [`on_host`], and the memory is aligned for a `T`.
unsafe fn as_room<T, Word: Pod, B: GpuBackend>(
    words: &mut Slice<Word, B>,
) -> &mut [MaybeUninit<T>] {
    let count = words.len() * size_of::<Word>() / size_of::<T>();
    // SAFETY: the borrow is exclusive, and the caller vouches for the rest.
    unsafe { std::slice::from_raw_parts_mut(words.device_ptr().as_raw(), count) }
}

/// Writes every item of `room`.
fn filled<T: Send>(room: &mut [MaybeUninit<T>], item: impl Fn(usize) -> T + Sync) -> &mut [T] {
    for_places(room, |place, slot| {
        slot.write(item(place));
    });
    // SAFETY: every item has just been written.
    unsafe { &mut *(std::ptr::from_mut(room) as *mut [T]) }
}

#[track_caller]
fn in_parallel(work: impl FnOnce() + Send) -> Result<()> {
    let outcome = match rayon_core::current_thread_index() {
        Some(_) => apart_from_the_callers_jobs(work),
        None => start_global_pool().map(|()| work()),
    };
    match outcome {
        Ok(()) => Ok(()),
        Err(cause) => {
            Err(Error::new(ErrorKind::Driver, "sort", format!("cannot start a thread: {cause}")))
        }
    }
}

/// Rayon would start it at first use, and panic if there were no room for the threads.
fn start_global_pool() -> Result<(), String> {
    static STARTED: OnceLock<Result<(), String>> = OnceLock::new();
    let start = || match ThreadPoolBuilder::new().build_global() {
        // The error has no source if the pool is running already.
        Err(error) if error.source().is_some() => Err(error.to_string()),
        _ => Ok(()),
    };
    STARTED.get_or_init(start).clone()
}

/// A rayon worker that waits runs its pool's other jobs, which may want a lock that our caller
/// holds. So from a worker, `work` goes to a pool of our own, by way of a thread that only blocks.
fn apart_from_the_callers_jobs(work: impl FnOnce() + Send) -> Result<(), String> {
    static POOL: OnceLock<Result<ThreadPool, String>> = OnceLock::new();
    let start = || ThreadPoolBuilder::new().build().map_err(|error| error.to_string());
    let pool = POOL.get_or_init(start).as_ref()?;
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new().spawn_scoped(scope, || pool.install(work));
        thread.map(drop).map_err(|error| error.to_string())
    })
}

/// Equal keys cannot be told apart, so this sort need not be stable.
fn sort_whole_keys<U: Bits>(keys: &mut [U], spare: Option<&mut [MaybeUninit<U>]>, plan: Plan<U>) {
    if let Some(spare) = spare {
        let encoded = filled(spare, |place| plan.encode(keys[place]));
        cpu_radix::sort(encoded, keys, plan.mask(), false);
    } else {
        for_places(keys, |_, key| *key = plan.encode(*key));
        sort_in_place(keys, &|key| *key);
    }
    if plan.flip_all.into() | plan.flip_negative.into() != 0u128 {
        for_places(keys, |_, key| *key = plan.decode(*key));
    }
}

/// Sorts `keys`, and returns where each came from. `room` is as long as they are.
fn sort_entries<'a, U: Bits, Place: Bits>(
    keys: &mut [U],
    room: &'a mut [MaybeUninit<Entry<U, Place>>],
    spare: Option<&mut [MaybeUninit<Entry<U, Place>>]>,
    plan: Plan<U>,
) -> &'a [Entry<U, Place>] {
    let entry = |place: usize| Entry {
        key: plan.encode(keys[place]),
        place: Place::truncate(place as u128),
    };
    let (entries, mask) = (filled(room, entry), plan.mask());
    match spare {
        Some(spare) => cpu_radix::sort(entries, filled(spare, entry), mask, true),
        None => sort_in_place(entries, &|entry| (entry.key & mask, entry.place)),
    }
    for_places(keys, |place, key| *key = plan.decode(entries[place].key));
    entries
}

/// Puts `values` in the order of `entries`. They move as bytes, so that none of them, however large,
/// passes over a thread's stack. `room` is as long as `values`.
fn reorder<U: Bits, V, Place: Bits>(
    values: &mut [u8],
    room: &mut [MaybeUninit<u8>],
    entries: &[Entry<U, Place>],
) {
    // SAFETY: the two are of one length and apart, and the copy fills `room`.
    let unsorted = unsafe {
        let start = room.as_mut_ptr().cast::<u8>();
        start.copy_from_nonoverlapping(values.as_ptr(), values.len());
        std::slice::from_raw_parts(start, values.len())
    };
    for_chunks(values, size_of::<V>(), |place, value| {
        let start = entries[place].place.into() as usize * size_of::<V>();
        value.copy_from_slice(&unsorted[start..][..size_of::<V>()]);
    });
}
