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
    Ok(())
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
