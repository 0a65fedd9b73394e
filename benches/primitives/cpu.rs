//! The CPU back end's sum and sort beside rayon's.

use anygpu::algo;
use anygpu::prelude::*;
use rayon::prelude::*;

use crate::support::{self, Result, interleave, time};

const LEN: usize = 1 << 24;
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
        their_sum = items.par_iter().copied().reduce(|| 0, u32::wrapping_add);
        Ok(())
    };
    let [ours, theirs] = interleave(
        ROUNDS,
        [&mut || time(8, &mut ours, || Ok(())), &mut || time(8, &mut theirs, || Ok(()))],
    )?;
    assert_eq!(our_sum, their_sum);
    support::row("`sum`, 2^24 u32", ours, "rayon's `reduce`", theirs);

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
