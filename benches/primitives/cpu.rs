//! The CPU back end's primitives beside parallel code written for a CPU.

use anygpu::algo;
use anygpu::prelude::*;
use rayon::prelude::*;

use crate::support::{self, Result, interleave, time};

const LEN: usize = 1 << 24;
const CHUNK: usize = 1 << 16;
const ROUNDS: usize = 11;

pub fn run() -> Result {
    let device = Device::<Host>::open(0)?;
    let stream = device.stream();
    let mut rng = fastrand::Rng::with_seed(1);
    let items: Vec<u32> = (0..LEN).map(|_| rng.u32(..)).collect();
    let x = stream.upload(&items)?;
    println!("\n{}, {} threads.\n", device.info().name, rayon::current_num_threads());
    support::table_header();

    let (mut our_sum, mut their_sum) = (0, 1);
    let mut ours = || algo::sum(stream, &x).map(|sum| our_sum = sum).map_err(Into::into);
    let mut theirs = || {
        their_sum = items.par_chunks(CHUNK).map(total).reduce(|| 0, u32::wrapping_add);
        Ok(())
    };
    let [ours, theirs] = interleave(
        ROUNDS,
        [&mut || time(8, &mut ours, || Ok(())), &mut || time(8, &mut theirs, || Ok(()))],
    )?;
    assert_eq!(our_sum, their_sum);
    support::row("`sum`, 2^24 u32", ours, "vector loops on rayon", theirs);

    let (mut out, mut expected) = (stream.zeros::<u32>(LEN)?, vec![0; LEN]);
    let finish = || Ok(stream.synchronize()?);
    let [ours, theirs] = interleave(
        ROUNDS,
        [&mut || time(4, || Ok(algo::inclusive_sum(stream, &mut out, &x)?), finish), &mut || {
            time(4, || two_pass_scan(&mut expected, &items), || Ok(()))
        }],
    )?;
    assert!(stream.download(&out)? == expected);
    support::row("`inclusive_sum`, 2^24 u32", ours, "two passes on rayon", theirs);

    let flags = Vec::from_iter(items.iter().map(|item| (item >> 7 & 1) as u8));
    let (on_device, mut kept) = (stream.upload(&flags)?, 0);
    let mut select = || {
        kept = algo::select(stream, &mut out, &x, &on_device)?;
        Ok(())
    };
    let [ours, theirs] = interleave(
        ROUNDS,
        [&mut || time(4, &mut select, finish), &mut || {
            time(4, || two_pass_select(&mut expected, &items, &flags), || Ok(()))
        }],
    )?;
    assert!(stream.download(&out)?[..kept] == expected[..kept] && kept > LEN / 3);
    support::row("`select`, half of 2^24 u32", ours, "two passes on rayon", theirs);

    let (mut keys, mut copy) = (stream.zeros(LEN)?, items.clone());
    let mut ours = || {
        stream.copy(&mut keys, &x)?;
        stream.synchronize()?;
        time(1, || Ok(algo::sort(stream, &mut keys)?), || Ok(stream.synchronize()?))
    };
    let mut theirs = || {
        copy.copy_from_slice(&items);
        let sort = || {
            copy.par_sort_unstable();
            Ok(())
        };
        time(1, sort, || Ok(()))
    };
    let [ours, theirs] = interleave(ROUNDS, [&mut ours, &mut theirs])?;
    assert!(stream.download(&keys)? == copy);
    support::row("`sort`, 2^24 u32", ours, "rayon's `par_sort_unstable`", theirs);
    keyed(stream, &items, &copy)
}

/// Histograms, searches and sums by key. `sorted` has the random `items` in order.
fn keyed(stream: &Stream<Host>, items: &[u32], sorted: &[u32]) -> Result {
    let race = |work: &str, ours: Work<'_>, peer: &str, theirs: &mut dyn FnMut()| -> Result {
        let mut ours = || time(2, || Ok(ours()?), || Ok(stream.synchronize()?));
        let theirs = || {
            theirs();
            Ok(())
        };
        let [ours, theirs] = interleave(ROUNDS, [&mut ours, &mut support::blocking(2, theirs)])?;
        support::row(work, ours, peer, theirs);
        Ok(())
    };

    for bins in [256, 1 << 20] {
        let keys = Vec::from_iter(items.iter().map(|item| item % bins as u32));
        let (x, mut counts, mut expected) =
            (stream.upload(&keys)?, stream.zeros::<u32>(bins)?, Vec::new());
        race(
            &format!("`histogram`, 2^24 u32 in {bins} bins"),
            &mut || algo::histogram(stream, &mut counts, &x),
            "a table for each of rayon's threads",
            &mut || expected = private_histograms(&keys, bins),
        )?;
        assert!(stream.download(&counts)? == expected);
    }

    let needles = &items[..LEN / 16];
    let (x, sought) = (stream.upload(sorted)?, stream.upload(needles)?);
    let (mut places, mut expected) = (stream.zeros::<u32>(needles.len())?, Vec::new());
    let place = |needle: &u32| sorted.partition_point(|item| item < needle) as u32;
    race(
        "`lower_bound`, 2^20 needles in 2^24 u32",
        &mut || algo::lower_bound(stream, &mut places, &x, &sought),
        "`partition_point` on rayon",
        &mut || needles.par_iter().map(place).collect_into_vec(&mut expected),
    )?;
    assert!(stream.download(&places)? == expected);

    let keys = Vec::from_iter(sorted.iter().map(|item| item >> 10));
    let (on_device, values) = (stream.upload(&keys)?, stream.upload(items)?);
    let (mut out_keys, mut sums, mut runs) = (stream.zeros(LEN)?, stream.zeros(LEN)?, 0);
    let mut expected = vec![(0, 0); LEN];
    race(
        "`sum_by_key`, 2^24 u32 in runs of about 4",
        &mut || {
            runs = algo::sum_by_key(stream, &mut out_keys, &mut sums, &on_device, &values)?;
            Ok(())
        },
        "one thread's loop with no branch",
        &mut || serial_sum_by_key(&mut expected, &keys, items),
    )?;
    let found = stream.download(&out_keys)?.into_iter().zip(stream.download(&sums)?);
    assert!(Vec::from_iter(found.take(runs)) == expected[..runs] && runs > LEN / 5);
    Ok(())
}

type Work<'a> = &'a mut dyn FnMut() -> anygpu::Result<()>;

fn private_histograms(keys: &[u32], bins: usize) -> Vec<u32> {
    let tally = |keys: &[u32]| {
        let mut counts = vec![0; bins];
        keys.iter().for_each(|&key| counts[key as usize] += 1);
        counts
    };
    let merge = |a: Vec<u32>, b: Vec<u32>| a.into_iter().zip(b).map(|(a, b)| a + b).collect();
    let chunks = keys.par_chunks(keys.len().div_ceil(rayon::current_num_threads()));
    chunks.map(tally).reduce_with(merge).unwrap_or_default()
}

fn serial_sum_by_key(out: &mut [(u32, u32)], keys: &[u32], values: &[u32]) {
    let (mut run, mut last, mut sum) = (0, keys[0], 0u32);
    for (&key, &value) in keys.iter().zip(values) {
        run += usize::from(key != last);
        sum = (sum * u32::from(key == last)).wrapping_add(value);
        (out[run], last) = ((key, sum), key);
    }
}

fn total(items: &[u32]) -> u32 {
    items.iter().fold(0, |sum, item| sum.wrapping_add(*item))
}

fn two_pass_scan(out: &mut [u32], items: &[u32]) -> Result {
    let totals: Vec<u32> = items.par_chunks(CHUNK).map(total).collect();
    let chunks = out.par_chunks_mut(CHUNK).zip(items.par_chunks(CHUNK));
    chunks.enumerate().for_each(|(number, (out, items))| {
        let mut sum = total(&totals[..number]);
        for (out, item) in out.iter_mut().zip(items) {
            sum = sum.wrapping_add(*item);
            *out = sum;
        }
    });
    Ok(())
}

/// Its inner loop has no branch on the flags, which are 0 or 1.
fn two_pass_select(mut out: &mut [u32], items: &[u32], flags: &[u8]) -> Result {
    let count = |flags: &[u8]| flags.iter().map(|&flag| u32::from(flag)).sum::<u32>() as usize;
    let counts: Vec<usize> = flags.par_chunks(CHUNK).map(count).collect();
    let parts = counts.into_iter().map(|count| out.split_off_mut(..count));
    let parts: Vec<&mut [u32]> = parts.collect::<Option<_>>().ok_or("the output is too short")?;
    let chunks = items.par_chunks(CHUNK).zip(flags.par_chunks(CHUNK));
    parts.into_par_iter().zip(chunks).for_each(|(part, (items, flags))| {
        let mut next = 0;
        for (item, flag) in items.iter().zip(flags) {
            let Some(place) = part.get_mut(next) else { break };
            *place = *item;
            next += usize::from(*flag);
        }
    });
    Ok(())
}
