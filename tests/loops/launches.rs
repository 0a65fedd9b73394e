//! Producers, captures, errors, and the order of loops.

use anygpu::Result;
use anygpu::loops::{Closure, ClosureCode, Sum, atomic, indices};
use anygpu::prelude::*;
use anygpu::vector::{Char3, Double2, Float4};

use crate::data::{Level, Mass, Particle, Shape};
use crate::rig::assert_error;

struct Model<B> {
    name: String,
    rates: [f32; 2],
    table: Buffer<f32, B>,
    state: Buffer<f32, B>,
}

impl<B: GpuBackend> Model<B> {
    fn step(&mut self, stream: &Stream<B>) -> Result<()> {
        stream.for_each(&mut self.state, kernel!(|x| *x += self.rates[1] * self.table[2]))
    }
}

/// A library's function that takes its caller's kernel.
fn apply<B: GpuBackend, K: ClosureCode>(
    stream: &Stream<B>,
    values: &Slice<f32, B>,
    term: Closure<f32, f32, K>,
) -> Result<f32> {
    stream.reduce(values, Sum, term)
}

pub fn zips_and_captures<B: GpuBackend>(stream: &Stream<B>) -> Result<()> {
    let (x, mut y) = (stream.upload(&[1.0f32, 2.0, 3.0])?, stream.zeros::<f32>(3)?);
    for a in [2.0, 10.0] {
        stream.for_each((&mut y, &x), kernel!(|(y, x)| *y += a * x))?;
    }
    assert_eq!(stream.download(&y)?, [12.0, 24.0, 36.0]);

    let (mut front, back) = y.split_at_mut(1)?;
    stream.for_each(
        (&mut front, (x.slice(2..)?, 7..8)),
        kernel!(|(y, (x, i))| *y = back[1] + x + i as f32),
    )?;
    let mut model = Model { name: "decay".to_owned(), rates: [0.0, 2.0], table: x, state: y };
    model.step(stream)?;
    assert_eq!((stream.download(&model.state)?, &*model.name), (vec![52.0, 30.0, 42.0], "decay"));

    let table = &model.table;
    assert_eq!(apply(stream, table, kernel!(|x| x * table.len() as f32))?, 18.0);
    stream.for_each(&mut stream.zeros::<u8>(0)?, kernel!(|_| panic!("there is no item")))?;
    stream.synchronize()
}

#[device]
#[derive(Clone, Copy, Debug, PartialEq, DeviceCopy)]
#[device_copy(pod)]
#[repr(C, align(16))]
struct Cell {
    density: f64,
    flags: [u16; 4],
}

pub fn values_are_laid_out_for_the_device<B: GpuBackend>(stream: &Stream<B>) -> Result<()> {
    let cell = Cell { density: 0.5, flags: [1, 2, 3, 4] };
    let particle = Particle { place: [1.0, 2.0], mass: Mass(3.0), r#type: 4 };
    let shapes = [Shape::Box { width: 5, größe: -6 }, Shape::Circle(7.0), Shape::Point];
    let all = (true, Some(particle), Level::Low, shapes, (), 8u8, cell, None::<i16>, [0u32; 0]);
    let keep_last = anygpu::loops::combine(None, kernel!(|(a, b)| b.or(a)));
    assert_eq!(stream.reduce(0..1, keep_last, kernel!(|_| Some(all)))?, Some(all));

    let (table, mut cells) =
        (std::array::from_fn::<f64, 300, _>(|index| index as f64), stream.upload(&[cell; 3])?);
    stream.for_each(
        (&mut cells, 0..3),
        kernel!(|(cell, i)| cell.density = table[100 * i] + cell.flags[i] as f64),
    )?;
    assert_eq!(
        stream.download(&cells)?.iter().map(|cell| cell.density).collect::<Vec<_>>(),
        [1.0, 102.0, 203.0]
    );
    Ok(())
}

pub fn vectors_are_plain_data<B: GpuBackend>(stream: &Stream<B>) -> Result<()> {
    const UP: Char3 = Char3::new(0, 0, 1);
    let mut bodies = stream.upload(&[1.0, 2.0].map(|x| Float4::new(x, -x, 0.5, 10.0 * x)))?;
    let steps = stream.upload(&[Char3::new(-3, 4, 5), UP])?;
    let (wind, mut flat) = ((7u8, Double2::new(0.25, 100.0)), stream.zeros::<Double2>(2)?);
    stream.for_each(
        (&mut bodies, &steps, &mut flat),
        kernel!(|(body, step, flat)| {
            let Float4 { x, y, .. } = *body;
            body.z += if step == UP { f32::from(wind.0) } else { f32::from(step.x) };
            *flat = Double2::new(f64::from(x) + wind.1.x, f64::from(y) + wind.1.y);
        }),
    )?;
    let expected = [Float4::new(1.0, -1.0, -2.5, 10.0), Float4::new(2.0, -2.0, 7.5, 20.0)];
    assert_eq!(stream.download(&bodies)?, expected);
    assert_eq!(stream.download(&flat)?, [Double2::new(1.25, 99.0), Double2::new(2.25, 98.0)]);

    let heavier = kernel!(|(a, b): (Float4, Float4)| if a.w > b.w { a } else { b });
    let heaviest = anygpu::loops::combine(Float4::default(), heavier);
    assert_eq!(stream.reduce(&bodies, heaviest, kernel!(|body| body))?, expected[1]);
    Ok(())
}

#[device]
fn is_even(number: u32) -> bool {
    number == 0 || is_odd(number - 1)
}

#[device]
fn is_odd(number: u32) -> bool {
    number != 0 && is_even(number - 1)
}

pub fn bad_loops_are_refused<B: GpuBackend>(stream: &Stream<B>) -> Result<()> {
    let (mut short, long, invalid) =
        (stream.zeros::<u32>(2)?, stream.zeros::<u32>(6)?, ErrorKind::InvalidArgument);
    let copy = kernel!(|(to, from): (&mut u32, u32)| *to = from);
    assert_error(
        stream.for_each((&mut short, &long), copy),
        invalid,
        "number 2 has [6] and those before it have [2]",
    );
    assert_error(
        stream.for_each::<1, _, _>(atomic(&mut short), kernel!(|_| ())),
        invalid,
        "no producer",
    );
    assert_error(
        stream.for_each(indices([1 << 40, 1 << 40]), kernel!(|_| ())),
        invalid,
        "too many points",
    );
    assert_error(stream.for_each(0..1 << 60, kernel!(|_| ())), invalid, "too many points");
    assert_error(
        stream.reduce_into(&mut short, &long, Sum, kernel!(|x| x)),
        invalid,
        "one item long",
    );
    assert_error(long.grid([2, 4]), invalid, "has 8 cells, and the memory has 6 items");
    assert_error(long.grid([1 << 40, 0, 1 << 40]), invalid, "too many cells");
    assert_error(
        long.grid([2, 3])?.slice([0..2, 1..4]),
        invalid,
        "1..4 is out of bounds for axis 1",
    );
    assert_error(long.grid([2, 3])?.runs(2, 1), invalid, "no axis 2");
    assert_error(long.grid([2, 3])?.chunks::<2>(), invalid, "whole number of chunks");
    assert_error(short.grid_mut([2])?.split_ghosts([2]), invalid, "no room");
    let table = [1u32; 1100];
    assert_error(
        stream.for_each(&mut short, kernel!(|x| *x = table[7])),
        invalid,
        "more than 4096 bytes",
    );
    let recursive = stream.for_each(&mut short, kernel!(|x| *x = is_even(*x) as u32));
    assert_error(recursive, ErrorKind::Compile, "cannot recurse: is_even -> is_odd -> is_even");

    let other = Device::new(Host::builder().open(0)?)?;
    let foreign = other.stream().zeros::<u32>(2)?;
    assert_error(
        stream.for_each(&mut short, kernel!(|x| *x = foreign[0])),
        invalid,
        "another device",
    );
    Ok(())
}

#[allow(unsafe_code)]
pub fn loops_are_ordered_and_captured<B: GpuBackend>(stream: &Stream<B>) -> Result<()> {
    let device = stream.device();
    let (slow, fast) = (device.new_stream()?, device.new_stream()?);
    let (mut table, mut x, mut total) =
        (slow.zeros::<u32>(1)?, fast.zeros::<u32>(5000)?, fast.zeros::<u32>(1)?);
    let mut round = |is_gated: bool| {
        let gate = is_gated.then(|| gpu_conformance::Gate::close(&slow)).transpose()?;
        slow.for_each(&mut table, kernel!(|entry| *entry += 2))?;
        fast.for_each(&mut x, kernel!(|x| *x += table[0]))?;
        gate.map_or(Ok(()), |gate| gate.open_ahead_of(&fast))
    };
    // The first round compiles, which would outlast the gate.
    round(false)?;
    round(true)?;
    assert_eq!(slow.download(&x)?, [6; 5000]);

    let graph = fast.capture(|stream| {
        assert_error(
            stream.reduce(&x, Sum, kernel!(|x| x)),
            ErrorKind::InvalidArgument,
            "`reduce_into` can",
        );
        stream.reduce_into(&mut total, &mut x, Sum, kernel!(|x| std::mem::replace(x, *x + 1)))
    })?;
    for expected in [30_000, 35_000] {
        // SAFETY: nothing borrows the graph's buffers.
        unsafe { graph.replay(&slow)? };
        assert_eq!(fast.download(&total)?, [expected]);
    }
    Ok(())
}
