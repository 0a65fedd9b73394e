//! Sorts.

use anygpu::Result;
use anygpu::algo::tuning::Tuning;
use anygpu::algo::{self, Order};
use anygpu::prelude::*;
use anygpu::vector::Float4;

use crate::data::{Ordered, each_number, offset_for, random};
use crate::rig::{Rig, SMALL_TILES, cpu, host};

/// The lengths around the edges of the tile for keys and values of this many bytes together.
fn lengths<B: GpuBackend>(rig: &Rig<B>, bytes: usize) -> Vec<usize> {
    let tile = rig.tuning.sort[(bytes.max(4).next_power_of_two().ilog2() as usize - 2).min(3)].tile;
    rig.lengths(tile.threads, tile.threads * tile.per_thread)
}

/// Awkward keys at each length, and equal, sorted and reversed ones at a length of two tiles and more.
fn inputs<K: Ordered>(lengths: &[usize]) -> Vec<Vec<K>> {
    let len = lengths[lengths.len() - 2];
    let mut sorted = random(len);
    sorted.sort_by(K::order);
    let patterns = [vec![K::SPECIAL[2]; len], sorted.iter().rev().copied().collect(), sorted];
    lengths.iter().map(|&len| K::awkward(len)).chain(patterns).collect()
}

pub fn check_sorted<K: Ordered, B: GpuBackend>(rig: &Rig<B>) -> Result<()> {
    for (case, mut keys) in inputs::<K>(&lengths(rig, size_of::<K>())).into_iter().enumerate() {
        let mut placed = rig.place(&keys, offset_for(keys.len()))?;
        keys.sort_by(K::order);
        if case % 2 == 0 {
            algo::sort(&rig.stream, &mut placed.view_mut())?;
        } else {
            algo::sort_with(&rig.stream, &mut placed.view_mut(), &Order::descending())?;
            keys.reverse();
        }
        placed.assert_holds(&keys, "sort");
    }
    Ok(())
}

pub fn sorted_keys<B: GpuBackend>(rig: &Rig<B>) -> Result<()> {
    each_number!(check_sorted(rig));
    check_sorted::<u128, B>(rig)?;
    check_sorted::<i128, B>(rig)?;

    let mut keys = random::<u32>(lengths(rig, 4)[14]);
    let mut placed = rig.place(&keys, 1)?;
    for bits in [5..5, 31..32, 3..22] {
        algo::sort_with(
            &rig.stream,
            &mut placed.view_mut(),
            &Order::ascending().bits(bits.clone()),
        )?;
        keys.sort_by_key(|key| (u64::from(*key) % (1 << bits.end)) >> bits.start);
        placed.assert_holds(&keys, "a range of bits");
    }
    Ok(())
}

/// Sorts `keys` with random values, and compares both with a stable sort by `compare`.
pub fn check_pairs<K: Ordered, V: Pod, B: GpuBackend>(
    rig: &Rig<B>,
    keys: &[K],
    order: &Order,
    compare: impl Fn(&K, &K) -> std::cmp::Ordering,
) -> Result<()> {
    let values = random::<V>(keys.len());
    let mut placed =
        (rig.place(keys, offset_for(keys.len()))?, rig.place(&values, keys.len() % 2)?);
    algo::sort_by_key_with(&rig.stream, &mut placed.0.view_mut(), &mut placed.1.view_mut(), order)?;
    let mut pairs: Vec<_> = keys.iter().copied().zip(values).collect();
    pairs.sort_by(|a, b| compare(&a.0, &b.0));
    let (keys, values): (Vec<_>, Vec<_>) = pairs.into_iter().unzip();
    placed.0.assert_holds(&keys, "the keys");
    placed.1.assert_holds(&values, "the values");
    Ok(())
}

pub fn sorted_pairs<B: GpuBackend>(rig: &Rig<B>) -> Result<()> {
    for keys in inputs::<f32>(&lengths(rig, 8)) {
        check_pairs::<_, u32, B>(rig, &keys, &Order::ascending(), f32::order)?;
    }
    let len = lengths(rig, 8)[15];
    let descending = Order::descending();
    check_pairs::<_, [f64; 5], B>(rig, &i32::awkward(len), &descending, |a, b| b.cmp(a))?;
    check_pairs::<_, [u8; 3], B>(rig, &f64::awkward(len), &descending, |a, b| b.total_cmp(a))?;
    let middle = |key: &u128| (key >> 60) % (1 << 11);
    check_pairs::<_, Float4, B>(rig, &random(len), &descending.bits(60..71), |a, b| {
        middle(b).cmp(&middle(a))
    })?;
    // The top bit of a signed key's rank is set unless the key is negative.
    let by_sign = Order::ascending().bits(31..32);
    check_pairs::<i32, u32, B>(rig, &random(len), &by_sign, |a, b| (*a >= 0).cmp(&(*b >= 0)))
}

/// On a GPU the huge sort does this.
#[test]
fn a_sort_can_count_in_64_bits() -> Result<()> {
    let rig = &Rig::new(&host(64), Tuning { wide_sort_from: 0, ..SMALL_TILES })?;
    check_pairs::<_, [u32; 5], _>(rig, &u32::awkward(3000), &Order::ascending(), u32::cmp)
}

#[test]
fn the_cpus_sort_can_count_in_64_bits() -> Result<()> {
    let rig = &Rig::new(&host(32), Tuning { wide_sort_from: 0, ..Tuning::CPU })?;
    check_pairs::<_, u32, _>(rig, &u32::awkward(3000), &Order::ascending(), u32::cmp)
}

/// The lengths take the radix sort through its buckets, its passes and its comparisons.
#[test]
fn the_cpu_sorts_long_arrays_however_their_bits_are_spread() -> Result<()> {
    let rig = &cpu()?;
    let spreads: [fn(u64) -> u64; 3] = [|key| key, |key| key >> (key % 64), |key| key & 0x700_0f0f];
    for (spread, len) in spreads.into_iter().zip([60_000, 110_000, 20_000]) {
        let mut keys = Vec::from_iter(random::<u64>(len).into_iter().map(spread));
        let narrow = Vec::from_iter(keys.iter().map(|&key| key as u32));
        let by_bits = |a: &u32, b: &u32| (b >> 3 & 0xf_ffff).cmp(&(a >> 3 & 0xf_ffff));
        check_pairs::<_, u32, _>(rig, &narrow, &Order::descending().bits(3..23), by_bits)?;
        let mut placed = rig.place(&keys, 1)?;
        algo::sort(&rig.stream, &mut placed.view_mut())?;
        keys.sort_unstable();
        placed.assert_holds(&keys, "a long sort");
    }
    Ok(())
}

#[test]
fn the_cpu_sorts_in_place_with_no_room_for_a_second_array() -> Result<()> {
    let mut keys = random::<u128>(200_000);
    let device = Device::new(Host::builder().memory_limit(5 << 20).open(0)?)?;
    let mut on_device = device.stream().upload(&keys)?;
    algo::sort(device.stream(), &mut on_device)?;
    keys.sort_unstable();
    assert!(device.stream().download(&on_device)? == keys);
    Ok(())
}

#[test]
fn the_cpu_sorts_values_that_are_larger_than_a_stack() -> Result<()> {
    type Large = [[u64; 1024]; 512];
    let (stream, words) = (&cpu()?.stream, size_of::<Large>() / size_of::<u64>());
    let mut values = stream.upload(&[vec![2u64; words], vec![1; words]].concat())?;
    algo::sort_by_key(stream, &mut stream.upload(&[2u32, 1])?, &mut values.cast_mut::<Large>()?)?;
    assert!(stream.download(&values)? == [vec![1; words], vec![2; words]].concat());
    Ok(())
}

mod cuda {
    use super::*;

    #[test]
    #[ignore = "needs an NVIDIA GPU"]
    fn the_tiles_of_long_sorts_are_right_at_their_edges() -> Result<()> {
        let device = Device::new(Cuda::open(0).unwrap())?;
        let rig = Rig::new(&device, Tuning { sort: Tuning::NVIDIA.long_sort, ..Tuning::NVIDIA })?;
        sorted_keys(&rig)?;
        sorted_pairs(&rig)
    }
}
