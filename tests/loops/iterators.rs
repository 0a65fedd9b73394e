//! Ranges and iterators.
#![allow(clippy::all, reason = "the code is odd on purpose")]

use anygpu::Result;
use anygpu::prelude::*;

use crate::rig::agree;

/// Depends on each item and on their order.
#[device]
fn digest(items: impl Iterator<Item = u64>) -> u64 {
    items.fold(1, |all, item| all.wrapping_mul(31).wrapping_add(item))
}

#[device]
fn of_ranges(a: u64, b: u64) -> [u64; 10] {
    let (low, high, step) = (a as i8, b as i8, (a % 5 + 1) as usize);
    let wide = |item: i8| item as u64;
    let mut rest = low..high;
    let (first, last, third) = (rest.next(), rest.next_back(), rest.nth(2));
    [
        digest((low..high).map(wide)),
        digest((low..=high).rev().map(wide)),
        digest((low..high).step_by(step).map(wide)),
        digest((low..=high).step_by(step).rev().map(wide)),
        digest((low..high).rev().step_by(step).map(wide)),
        digest((low..high).skip(step).take(9).rev().map(wide)),
        digest((a % 9..).take_while(|item| *item < b % 20)),
        digest([first, last, third].into_iter().filter_map(|item| item).map(wide)),
        rest.len() as u64 + rest.is_empty() as u64 + (low..=high).count() as u64,
        (1..=a % 10).product::<u64>() + (0..b % 9).chain(3..5).sum::<u64>(),
    ]
}

/// Three of these steps overflow, or the distance from the start to the end does.
#[device]
fn of_long_steps(a: u64, b: u64) -> [u64; 4] {
    let (mut rest, mut taken) = (a, 0);
    while rest >= (1 << 62) - 1 {
        rest -= (1 << 62) - 1;
        taken ^= rest;
    }
    let (mut place, mut passed) = (a as i32, 0u32);
    while place < (b as i32).min(1_000_000_000) {
        place += 1_000_000_000;
        passed = passed.wrapping_mul(31).wrapping_add(place as u32);
    }
    let (mut near, mut rounds) = ((a as i32) | i32::MIN, 0u32);
    while near < (b as i32).min(2_000_000_000) {
        near += 1 << 26;
        rounds = rounds.wrapping_mul(31).wrapping_add(near as u32);
    }
    let quarters = (isize::MIN..b as isize).step_by(isize::MAX as usize / 2);
    [taken, passed as u64, rounds as u64, quarters.fold(0, isize::wrapping_add) as u64]
}

#[device]
fn of_slices(a: u64, b: u64) -> [u64; 12] {
    let mut values = [0, 1, 2, 3, 4, 5, 6].map(|shift| (a >> shift) % 10);
    let (cut, size) = ((b % 8) as usize, (b % 3 + 1) as usize);
    for (index, value) in values.iter_mut().enumerate().rev().step_by(2) {
        *value += index as u64;
    }
    for chunk in values.chunks_mut(size) {
        chunk[0] += chunk.len() as u64;
    }
    for value in &mut values {
        *value ^= 1;
    }
    let part = &values[..cut];
    let mut items = part.iter().copied();
    let head = digest(items.by_ref().take(2));
    let floats = values.map(|value| value as f32 / 3.0);
    let mut seen = 0;
    values.iter().filter(|value| **value > 4).for_each(|value| seen += value);
    [
        digest(part.iter().zip(&values[1..]).rev().map(|(x, y)| x * 20 + y)),
        digest(part.windows(size).map(|window| window.iter().sum())),
        digest(part.chunks_exact(size).rev().map(|chunk| chunk[size - 1])),
        head + digest(items.clone()) + items.last().unwrap_or(99),
        part.iter().any(|&value| value > 8) as u64
            + 2 * part.iter().all(|value| *value < 12) as u64,
        part.iter().position(|value| *value == 3).map_or(50, |index| index as u64),
        part.iter().rev().find(|value| **value % 2 == 1).copied().unwrap_or(70),
        part.iter().max().map_or(0, |most| *most) * 100 + part.iter().cloned().min().unwrap_or(0),
        floats.iter().enumerate().max_by(|x, y| x.1.total_cmp(y.1)).unwrap().0 as u64,
        floats[..cut].iter().sum::<f32>().to_bits() as u64,
        floats.into_iter().fold(0.0, f32::max).to_bits() as u64,
        seen + part.iter().copied().reduce(|x, y| 2 * x + y).unwrap_or(0),
    ]
}

/// None of these ends if a range is walked one item at a time.
#[device]
fn strided(a: u64, b: u64) -> [u64; 6] {
    let step = 1 << 61;
    let mut rest = a..=b;
    let skipped = rest.nth(step).unwrap_or(1);
    [
        digest((a..=b).step_by(step)),
        digest((a..b).rev().step_by(step)),
        digest((a..=b).rev().skip(step).take(2)),
        digest((a % 9..).step_by(step).take(3)),
        digest((0..a as usize).take(b as usize).rev().take(2).map(|item| item as u64)),
        skipped ^ digest(rest.take(2)),
    ]
}

#[device]
fn held(a: u64, b: u64) -> [u64; 3] {
    let values = [a, b, 3];
    let chosen = if a < b { values[1..].iter() } else { (&values).into_iter() };
    let mut items = values.iter().copied();
    let borrowed = items.by_ref();
    let twice = digest((*borrowed).clone()) ^ digest(borrowed.take(1));
    let (mut left, mut chained) = (0..9, 0);
    for item in left.by_ref().zip(0..a % 3).map(|(item, _)| item).chain(0..3) {
        chained = 10 * chained + item;
    }
    chained ^= values.into_iter().map(|value| value & chained).fold(0, u64::max);
    [digest(chosen.copied()), twice ^ digest(items), chained ^ left.start]
}

pub fn ranges<B: GpuBackend>(stream: &Stream<B>) -> Result<()> {
    agree!(stream, of_ranges, of_long_steps)
}

pub fn adaptors<B: GpuBackend>(stream: &Stream<B>) -> Result<()> {
    agree!(stream, of_slices)
}

pub fn long_strides<B: GpuBackend>(stream: &Stream<B>) -> Result<()> {
    agree!(stream, strided)
}

pub fn iterators_as_values<B: GpuBackend>(stream: &Stream<B>) -> Result<()> {
    agree!(stream, held)
}
