//! The cores that this process's kernels run on. Ranks that share a machine divide its cores,
//! unless their launcher has done that.

use std::sync::LazyLock;

use gpu_core::Rank;

/// How many threads work on a launch, and the processors that they keep to, if they do.
#[derive(Debug, PartialEq, Eq)]
struct Allowance {
    threads: usize,
    own: Option<Vec<usize>>,
}

static ALLOWANCE: LazyLock<Allowance> = LazyLock::new(|| {
    let usable = std::thread::available_parallelism().map_or(1, usize::from);
    let rank = Rank::from_env().ok().flatten();
    let place = rank.and_then(|rank| Some((rank.local(), rank.local_size()?)));
    let divided = place.filter(|&(_, ranks)| ranks > 1).and_then(|(rank, ranks)| {
        Some(divide(&by_core(affinity()?), machine_size()?, usable, rank, ranks))
    });
    divided.unwrap_or(Allowance { threads: usable, own: None })
});

pub(crate) fn count() -> usize {
    ALLOWANCE.threads
}

/// Confines the calling thread to this rank's cores.
pub(crate) fn keep_to_own() {
    if let Some(own) = &ALLOWANCE.own {
        set_affinity(own.iter().copied());
    }
}

/// This process may run on the processors in `allowed`, of the `machine`'s, and has time for
/// `usable` of them.
fn divide(
    allowed: &[usize],
    machine: usize,
    usable: usize,
    rank: usize,
    ranks: usize,
) -> Allowance {
    if allowed.len() < machine {
        // The launcher has bound the ranks, perhaps several to one socket, in an unknown order.
        let sharers = (ranks * allowed.len()).div_ceil(machine);
        return Allowance { threads: (usable / sharers.max(1)).max(1), own: None };
    }
    let [start, end] = [rank, rank + 1].map(|rank| rank * allowed.len() / ranks);
    // With more ranks than cores, the system balances them better.
    let own = (ranks <= allowed.len()).then(|| allowed[start..end].to_vec());
    Allowance { threads: (end - start).min(usable.div_ceil(ranks)).max(1), own }
}

/// Puts the hardware threads of each core next to each other.
fn by_core(processors: Vec<usize>) -> Vec<usize> {
    let core_of = |number: usize| {
        let path = format!("/sys/devices/system/cpu/cpu{number}/topology/thread_siblings_list");
        let siblings = std::fs::read_to_string(path).unwrap_or_default();
        siblings
            .split([',', '-', '\n'])
            .next()
            .and_then(|first| first.parse().ok())
            .unwrap_or(number)
    };
    let mut pairs = Vec::from_iter(processors.into_iter().map(|number| (core_of(number), number)));
    gpu_source::sort::by_key(&mut pairs, |(core, _)| *core);
    pairs.into_iter().map(|(_, number)| number).collect()
}

/// The processors that the job could use if no launcher had bound it.
fn machine_size() -> Option<usize> {
    let widened = || {
        set_affinity(0..libc::CPU_SETSIZE as usize);
        affinity()
    };
    Some(std::thread::Builder::new().spawn(widened).ok()?.join().ok()??.len())
}

fn affinity() -> Option<Vec<usize>> {
    // SAFETY: an empty set is all zeros, and the calls stay within it.
    unsafe {
        let mut set: libc::cpu_set_t = std::mem::zeroed();
        let is_known = libc::sched_getaffinity(0, size_of_val(&set), &mut set) == 0;
        let all = 0..libc::CPU_SETSIZE as usize;
        is_known.then(|| all.filter(|&number| libc::CPU_ISSET(number, &set)).collect())
    }
}

/// A refusal costs only speed.
fn set_affinity(processors: impl Iterator<Item = usize>) {
    // SAFETY: an empty set is all zeros, and each number has come from such a set.
    unsafe {
        let mut set: libc::cpu_set_t = std::mem::zeroed();
        processors.for_each(|number| libc::CPU_SET(number, &mut set));
        libc::sched_setaffinity(0, size_of_val(&set), &set);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn allowance(threads: usize, own: Option<&[usize]>) -> Allowance {
        Allowance { threads, own: own.map(Vec::from) }
    }

    #[test]
    fn unbound_ranks_get_cores_of_their_own() {
        let all = [0, 4, 1, 5, 2, 6, 3, 7];
        assert_eq!(divide(&all, 8, 8, 1, 2), allowance(4, Some(&[2, 6, 3, 7])));
        assert_eq!(divide(&all, 8, 8, 0, 3), allowance(2, Some(&[0, 4])));
        assert_eq!(divide(&all, 8, 4, 1, 2), allowance(2, Some(&[2, 6, 3, 7])));
        assert_eq!(divide(&all, 8, 8, 11, 12), allowance(1, None));
    }

    #[test]
    fn a_launchers_binding_stands() {
        assert_eq!(divide(&[4, 5], 8, 2, 2, 4), allowance(2, None));
        assert_eq!(divide(&[4, 5, 6, 7], 8, 4, 3, 4), allowance(2, None));
    }
}
