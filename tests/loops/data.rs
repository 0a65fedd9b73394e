//! Structs, enums, arrays, slices and constants.
#![allow(clippy::all, reason = "the code is odd on purpose")]

use std::cmp::Ordering;

use anygpu::Result;
use anygpu::prelude::*;

use crate::rig::agree;

#[device]
#[derive(Clone, Copy, Debug, Default, PartialEq, PartialOrd)]
pub struct Particle {
    pub place: [f32; 2],
    pub mass: Mass,
    pub r#type: u8,
}

#[device]
#[derive(Clone, Copy, Debug, Default, PartialEq, PartialOrd)]
pub struct Mass(pub f64);

#[device]
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub enum Shape {
    Point,
    Circle(f32),
    Box { width: u16, größe: i64 },
}

#[device]
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[repr(i8)]
pub enum Level {
    Low = -2,
    Middle,
    High = 40,
}

/// It is not `Copy`, and holds references.
#[device]
struct Cursor<'a> {
    items: &'a [u64],
    taken: &'a mut usize,
}

#[device]
impl Cursor<'_> {
    fn take(&mut self) -> Option<u64> {
        let item = *self.items.get(*self.taken)?;
        *self.taken += 1;
        Some(item)
    }
}

#[device]
impl Shape {
    const UNIT: Self = Self::Circle(1.0);

    pub fn from_seed(seed: u64) -> Self {
        match seed % 4 {
            0 => Self::Point,
            1 => Self::UNIT,
            2 => Shape::Circle((seed % 5) as f32),
            _ => Shape::Box { größe: (seed % 7) as i64, width: seed as u16 % 3 },
        }
    }

    pub fn size(&self) -> f64 {
        match self {
            Self::Point => 0.0,
            Self::Circle(radius) => f64::from(radius * radius),
            Self::Box { width, größe } => *width as f64 * *größe as f64,
        }
    }

    fn grow(&mut self) {
        if let Self::Circle(radius) = self {
            *radius += 1.0;
        }
    }
}

#[device]
fn halved(value: u64) -> std::result::Result<u64, Level> {
    if value % 2 == 0 { Ok(value / 2) } else { Err(Level::Middle) }
}

#[device]
fn quartered(value: u64) -> std::result::Result<u8, Level> {
    Ok(halved(halved(value)?)? as u8)
}

#[device]
fn records(a: u64, b: u64) -> [u64; 7] {
    let first = Particle { r#type: a as u8, mass: Mass(b as f64), ..Default::default() };
    let mut second = Particle { place: [1.0, 2.0], ..first };
    second.place[(a % 2) as usize] *= 3.0;
    let mut shape = Shape::from_seed(a);
    shape.grow();
    let (mut taken, items) = (0, [a % 9, b % 9]);
    let mut cursor = Cursor { items: &items, taken: &mut taken };
    let three = (cursor.take(), cursor.take(), cursor.take());
    let mut slot = Some(shape.clone());
    let moved = slot.take().filter(|shape| shape.size() > 2.0).or(Some(Shape::Point));
    let quarter = match quartered(b) {
        Ok(value) => value as i64,
        Err(level) => level as i64,
    };
    [
        (second.place[0] + second.place[1] + second.mass.0 as f32) as u64 ^ second.r#type as u64,
        shape.size() as u64,
        three.0.unwrap() + three.1.unwrap_or(50) + three.2.unwrap_or_else(|| 100) + taken as u64,
        slot.is_none() as u64 + moved.map(|shape| shape.size()).unwrap() as u64,
        quarter as u64,
        (a > 3).then(|| a - 3).zip((b > 3).then_some(b)).map_or(1, |(a, b)| a ^ b),
        size_of::<Particle>() as u64,
    ]
}

const fn squares() -> [u32; 40] {
    let (mut table, mut index) = ([0; 40], 0);
    while index < 40 {
        table[index] = (index * index) as u32;
        index += 1;
    }
    table
}

const SQUARES: [u32; 40] = squares();
const RAGGED: &[&[f32]] = &[&[1.5], &[], &[f32::INFINITY, -2.0, 1e-40]];
static SHAPES: [Shape; 2] = [Shape::Point, Shape::Box { width: 2, größe: i64::MIN }];

#[device]
fn promoted(which: bool) -> &'static [u64] {
    if which { &[1, 2 + 3] } else { &[7, 8, 9] }
}

#[device]
fn largest(values: &mut [u64]) -> &mut u64 {
    let mut best = 0;
    for index in 1..values.len() {
        if values[index] > values[best] {
            best = index;
        }
    }
    &mut values[best]
}

#[device]
fn peek(value: &u64) -> u64 {
    *value
}

#[device]
fn slices(a: u64, b: u64) -> [u64; 8] {
    const LOCAL: usize = 6;
    let mut values: [u64; LOCAL] = std::array::from_fn(|index| (a >> index) % 100);
    let cut = (b % 5) as usize;
    *largest(&mut values[cut..]) += 1000;
    let (front, back) = values.split_at_mut(cut + 1);
    front.reverse();
    std::mem::swap(&mut front[0], &mut back[0]);
    values[1..=2].copy_from_slice(&promoted(a % 2 == 0)[..2]);
    values.swap(cut, 5);
    let mut grid = [[0u8; 3]; 2];
    grid[cut % 2].fill(a as u8);
    let row = RAGGED[(a % 3) as usize];
    [
        values.iter().fold(0, |all, value| all * 3 + value),
        peek(largest(&mut values)),
        SQUARES[(a % 40) as usize] as u64,
        row.len() as u64 + row.last().copied().unwrap_or(4.0).to_bits() as u64,
        SHAPES[(b % 2) as usize].size().to_bits(),
        grid.map(|row| row[1] as u64)[1],
        values.contains(&(b % 100)) as u64 + (2..=4).contains(&cut) as u64,
        promoted(b > a).len() as u64 + std::cmp::max(a % 7, b % 7),
    ]
}

#[device]
fn outcomes<T: PartialOrd>(a: T, b: T) -> u64 {
    [a == b, a != b, a < b, a <= b, a > b, a >= b].iter().fold(0, |all, it| 2 * all + *it as u64)
}

/// Ordered by its length alone.
#[device]
struct Arrow(i32);

#[device]
impl PartialEq for Arrow {
    fn eq(&self, other: &Self) -> bool {
        self.0.abs() == other.0.abs()
    }
}

#[device]
impl PartialOrd for Arrow {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        if self.0 == 0 { None } else { self.0.abs().partial_cmp(&other.0.abs()) }
    }
}

#[device]
fn compared(a: u64, b: u64) -> [u64; 6] {
    let float = |seed: u64| [0.0, -0.0, 1.0, f32::NAN][(seed % 4) as usize];
    let particle =
        |seed: u64| Particle { place: [float(seed), float(seed / 4)], mass: Mass(1.0), r#type: 0 };
    let level = |seed: u64| [Level::High, Level::Low, Level::Middle][(seed % 3) as usize];
    let items = [a % 2, b % 2, a % 3];
    [
        outcomes(particle(a), particle(b)),
        outcomes(Shape::from_seed(a), Shape::from_seed(b)),
        outcomes((level(a), (a % 2 == 0).then_some(3)), (level(b), Some(3))),
        outcomes(&items[..(a % 4) as usize], &items[(b % 3) as usize..]),
        outcomes(Arrow(a as i32 % 3), Arrow(b as i32 % 3)),
        level(a).max(level(b)) as u64,
    ]
}

const PRIMES: &[u64] = &[2, 3, 5];
const STEPS: [u64; 2] = [10, 20];
const SECOND: usize = 1;

/// With no `N`, each constant expression here would panic, and none is reached.
#[device]
fn guarded<const N: usize>() -> u64 {
    if N > 0 { ((N - 1).pow(2) + (12 / N).max(1)) as u64 } else { 7 }
}

/// Rust lets each of these outlive the call.
#[device]
#[inline(never)]
#[allow(unused_braces)]
fn lasting() -> (&'static u64, &'static u64, &'static usize) {
    (&{ 1 + 2 }, &(STEPS[SECOND] + 1), &size_of::<u32>())
}

#[device]
#[allow(clippy::explicit_auto_deref)]
fn of_constants(a: u64, b: u64) -> [u64; 4] {
    let (block, item, size) = lasting();
    let mut pair = [a, b];
    let [_, nothing @ .., _] = &mut pair;
    *nothing = [];
    [
        guarded::<0>() + 10 * guarded::<3>(),
        block + 10 * item + 1000 * *size as u64,
        ((*PRIMES).len() + STEPS[1..].len()) as u64,
        pair[1],
    ]
}

#[allow(clippy::clone_on_copy)]
pub fn results_are_plain_data<B: GpuBackend>(stream: &Stream<B>) -> Result<()> {
    type Outcome = std::result::Result<u8, f64>;
    let outcomes: [Outcome; 2] = [Ok(7), Err(2.5)];
    for (index, expected) in outcomes.into_iter().enumerate() {
        let least = kernel!(|(a, b): (Outcome, Outcome)| if b < a { b } else { a });
        let least = anygpu::loops::combine(Err(f64::INFINITY), least);
        let outcome = kernel!(|index: usize| outcomes[index].clone());
        assert_eq!(stream.reduce(index..index + 1, least, outcome)?, expected);
    }
    Ok(())
}

pub fn borrowed_constants<B: GpuBackend>(stream: &Stream<B>) -> Result<()> {
    agree!(stream, of_constants)
}

pub fn structs_and_enums<B: GpuBackend>(stream: &Stream<B>) -> Result<()> {
    agree!(stream, records)
}

pub fn slices_and_constants<B: GpuBackend>(stream: &Stream<B>) -> Result<()> {
    agree!(stream, slices)
}

pub fn comparisons<B: GpuBackend>(stream: &Stream<B>) -> Result<()> {
    agree!(stream, compared)
}

#[device]
fn sorted(a: u64, b: u64) -> [u64; 18] {
    let mut signed = [a as i64, b as i64, 3, (a ^ b) as i64, -1];
    signed.sort();
    let mut words = [b, a, a >> 7, 9, b & a];
    words[1..].sort_unstable();
    words[..0].sort();
    // Many keys are equal, so the places show whether the sort is stable.
    let mut keyed: [(f32, usize); 8] = std::array::from_fn(|at| ((((a ^ b) >> at) % 3) as f32, at));
    keyed.sort_by(|left, right| right.0.total_cmp(&left.0));
    std::array::from_fn(|at| match at {
        0..5 => signed[at] as u64,
        5..10 => words[at - 5],
        _ => keyed[at - 10].1 as u64,
    })
}

pub fn sorts<B: GpuBackend>(stream: &Stream<B>) -> Result<()> {
    agree!(stream, sorted)
}
