//! Random numbers: the published answers, the same numbers everywhere, and their distributions.

use std::fmt::Debug;
use std::ops::Range;

use anygpu::prelude::*;
use anygpu::random::{Integer, Philox, philox};
use anygpu::{Grid, Result};

use crate::rig::assert_error;

anygpu::kernels!(mod cpp, file = "tests/loops/random.cu", types = { gpu::Philox = Philox });

const RANDOM: Philox = Philox::new(0x0123_4567_89ab_cdef).with_sequence(0xfedc_ba98_7654_3210);

/// Counter, key and answer of the lines for `philox4x32 10` in Random123's `tests/kat_vectors`.
const PUBLISHED: [([u32; 4], [u32; 2], [u32; 4]); 3] = [
    ([0; 4], [0; 2], [0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8]),
    ([u32::MAX; 4], [u32::MAX; 2], [0x408f276d, 0x41c83b0e, 0xa20bc7c6, 0x6d5451fd]),
    (
        [0x243f6a88, 0x85a308d3, 0x13198a2e, 0x03707344],
        [0xa4093822, 0x299f31d0],
        [0xd16cfe09, 0x94fdcceb, 0x5001e420, 0x24126ea1],
    ),
];

/// A range in which a quarter of all words are rejected.
const AWKWARD: Range<u32> = 0..3 << 30;

#[device]
fn draws(index: usize) -> ([u64; 11], [f64; 4]) {
    let (counter, key, _) = PUBLISHED[index % 3];
    let [a, b, c, d] = philox(counter, key).map(u64::from);
    let exact = [
        a << 32 | b,
        c << 32 | d,
        RANDOM.bits(index) as u64,
        RANDOM.uniform::<f32>(index).to_bits() as u64,
        RANDOM.uniform::<f64>(index).to_bits(),
        RANDOM.uniforms::<f32, 6>(index)[index % 6].to_bits() as u64,
        RANDOM.integer(index, i8::MIN..i8::MAX) as u64,
        RANDOM.integer(index, AWKWARD) as u64,
        RANDOM.integers::<u32, 3>(index, AWKWARD)[index % 3] as u64,
        RANDOM.integer(index, i64::MIN..1 << 62) as u64,
        Philox::new(index as u64).with_sequence(index / 2).integer(0, 10..11),
    ];
    let [x, y, z] = RANDOM.normals(index);
    (exact, [x, y, z, RANDOM.normal::<f32>(index) as f64])
}

/// Indices around those at which each word of the counter carries.
fn indices() -> Vec<usize> {
    let around =
        |centre: usize| (0..200).map(move |step| centre.wrapping_add(step).wrapping_sub(99));
    [0, 1 << 33, 1 << 34, 1 << 63].into_iter().flat_map(around).collect()
}

pub fn kernels_draw_the_hosts_numbers<B: GpuBackend>(stream: &Stream<B>) -> Result<()> {
    let indices = indices();
    let (mut exact, mut normals) = (stream.zeros(indices.len())?, stream.zeros(indices.len())?);
    stream.for_each(
        (&stream.upload(&indices)?, &mut exact, &mut normals),
        kernel!(|(index, exact, normals)| {
            let both = draws(index);
            (*exact, *normals) = (both.0, both.1);
        }),
    )?;
    let (exact, normals): (Vec<[u64; 11]>, Vec<[f64; 4]>) =
        (stream.download(&exact)?, stream.download(&normals)?);
    for ((index, exact), normals) in indices.into_iter().zip(exact).zip(normals) {
        let [a, b, c, d] = PUBLISHED[index % 3].2.map(u64::from);
        assert_eq!(exact[..2], [a << 32 | b, c << 32 | d]);
        assert_eq!(exact, draws(index).0, "at {index}");
        for (at, tolerance) in [1e-14, 1e-14, 1e-14, 5e-6].into_iter().enumerate() {
            assert!((normals[at] - draws(index).1[at]).abs() < tolerance, "{normals:?} at {index}");
        }
    }
    Ok(())
}

#[allow(unsafe_code, reason = "a C++ kernel's launch is unsafe")]
pub fn cpp_draws_the_hosts_numbers<B: GpuBackend>(stream: &Stream<B>) -> Result<()> {
    let (first, count) = ((1 << 34) - 50, 100);
    let mut out = stream.zeros::<f64>(8 * count)?;
    // SAFETY: each thread writes its own items of the span.
    unsafe {
        cpp::load(&stream.device())?.draw(stream, Launch::over(count), RANDOM, first, &mut out)?
    };
    for (index, found) in (first..).zip(stream.download(&out)?.chunks(8)) {
        let expected = [
            f64::from(RANDOM.uniform::<f32>(index)),
            RANDOM.uniform(index),
            f64::from(RANDOM.uniform::<f32>(index + 2)),
            f64::from(RANDOM.integer(index, -3..4)),
            RANDOM.with_sequence(1).integer(index, 5..1usize << 40) as f64,
        ];
        assert_eq!(found[..5], expected);
        assert!((found[5] - RANDOM.normal::<f64>(index)).abs() < 1e-14);
        assert_eq!(found[6..], [f64::from(RANDOM.bits(index)); 2]);
    }
    Ok(())
}

/// Fills an array in parts, as ranks would, with every alignment of the index and of the address.
/// The parts lie one item apart, and those gaps must stay as they are.
fn fill_in_parts<T: Pod + DeviceCopy + PartialEq + Debug, B: GpuBackend>(
    stream: &Stream<B>,
    fill: impl Fn(&mut Slice<T, B>, usize) -> Result<()>,
    is_right: impl Fn(T, usize) -> bool,
) -> Result<()> {
    let (mut lengths, gap) =
        (fastrand::Rng::with_seed(3), bytemuck::cast_slice::<u64, T>(&[!1])[0]);
    let (mut parts, mut start, mut first) = (Vec::new(), 1, usize::MAX - 99);
    for len in (0..40).map(|_| lengths.usize(..10)).chain([3000]) {
        parts.push((start..start + len, first));
        (start, first) = (start + len + 1, first.wrapping_add(len));
    }
    let mut items = stream.upload(&vec![gap; start])?;
    stream.batch(|_| {
        parts
            .iter()
            .try_for_each(|(part, first)| fill(&mut *items.slice_mut(part.clone())?, *first))
    })?;
    let items = stream.download(&items)?;
    for (part, first) in parts {
        let gaps = [items[part.start - 1], items[part.end]];
        assert_eq!(bytemuck::bytes_of(&gaps), bytemuck::bytes_of(&[gap; 2]), "around {part:?}");
        for (place, &item) in items[part].iter().enumerate() {
            assert!(is_right(item, first.wrapping_add(place)), "{item:?} at {first} + {place}");
        }
    }
    Ok(())
}

fn floats_in_parts<T: Real, B: GpuBackend>(stream: &Stream<B>, tolerance: f64) -> Result<()> {
    fill_in_parts(
        stream,
        |part, first| RANDOM.fill_uniform(stream, part, first),
        |item: T, index| item == RANDOM.uniform(index),
    )?;
    fill_in_parts(
        stream,
        |part, first| RANDOM.fill_normal(stream, part, first, T::from_f64(1.0), T::from_f64(0.5)),
        |item, index| {
            (item.to_f64() - 1.0 - 0.5 * RANDOM.normal::<T>(index).to_f64()).abs() < tolerance
        },
    )
}

fn integers_in_parts<T: Integer + Pod + DeviceCopy + Debug, B: GpuBackend>(
    stream: &Stream<B>,
    range: Range<T>,
) -> Result<()> {
    fill_in_parts(
        stream,
        |part, first| RANDOM.fill_integer(stream, part, first, range.clone()),
        |item, index| item == RANDOM.integer(index, range.clone()) && range.contains(&item),
    )
}

pub fn fills_do_not_depend_on_their_parts<B: GpuBackend>(stream: &Stream<B>) -> Result<()> {
    floats_in_parts::<f32, B>(stream, 5e-6)?;
    floats_in_parts::<f64, B>(stream, 1e-14)?;
    integers_in_parts(stream, -100i8..100)?;
    integers_in_parts(stream, 1..3u64 << 62)?;

    // Whole tiles at aligned addresses take a quicker path, but for the one in which the counter
    // carries. A long fill also gives each thread several groups.
    let first = (1 << 34) - 1_000_004;
    let mut singles = Grid::<f32, 2, B>::zeros(stream, [1200, 4096])?;
    let (mut doubles, mut bytes) = (stream.zeros::<f64>(9000)?, stream.zeros::<i8>(9000)?);
    RANDOM.fill_uniform(stream, &mut singles, first)?;
    RANDOM.fill_normal(stream, &mut doubles, first, 0.0, 1.0)?;
    RANDOM.fill_integer(stream, &mut bytes, first, -100..100)?;
    for (index, item) in (first..).zip(stream.download(&singles)?).step_by(97) {
        assert_eq!(item, RANDOM.uniform(index));
    }
    let (doubles, bytes) = (stream.download(&doubles)?, stream.download(&bytes)?);
    for (index, (double, byte)) in (first..).zip(doubles.into_iter().zip(bytes)) {
        assert!((double - RANDOM.normal::<f64>(index)).abs() < 1e-14);
        assert_eq!(byte, RANDOM.integer(index, -100..100));
    }
    Ok(())
}

pub fn bad_distributions_are_refused<B: GpuBackend>(stream: &Stream<B>) -> Result<()> {
    let (mut floats, mut integers) = (stream.upload(&[7.0f32])?, stream.upload(&[7])?);
    for (mean, deviation) in [(0.0, -1.0), (0.0, f32::NAN), (f32::INFINITY, 1.0)] {
        let result = RANDOM.fill_normal(stream, &mut floats, 0, mean, deviation);
        assert_error(result, ErrorKind::InvalidArgument, &format!("deviation of {deviation}"));
    }
    let result = RANDOM.fill_integer(stream, &mut integers, 0, 3..3);
    assert_error(result, ErrorKind::InvalidArgument, "empty range");
    assert_eq!((stream.download(&floats)?, stream.download(&integers)?), (vec![7.0], vec![7]));
    Ok(())
}

#[test]
fn the_host_gives_the_published_answers() {
    for (counter, key, answer) in PUBLISHED {
        assert_eq!(philox(counter, key), answer);
    }
}

#[test]
#[should_panic(expected = "empty range")]
fn an_empty_range_panics() {
    RANDOM.integer(0, 5..5);
}

/// Asserts that the mean of `sample` is within four standard errors of `expected`.
#[track_caller]
fn assert_mean(expected: f64, sample: impl Fn(usize) -> f64) {
    const COUNT: usize = 20_000;
    let values: Vec<_> = (0..COUNT).map(sample).collect();
    let mean = values.iter().sum::<f64>() / COUNT as f64;
    let squares: f64 = values.iter().map(|value| (value - mean).powi(2)).sum();
    let error = squares.sqrt() / COUNT as f64;
    assert!((mean - expected).abs() < 4.0 * error, "{mean} ± {error} is not {expected}");
}

fn floats_have_their_moments<T: Real>() {
    let uniform = |index| RANDOM.uniform::<T>(index).to_f64();
    let normal = |index| RANDOM.normal::<T>(index).to_f64();
    assert_mean(1.0 / 2.0, uniform);
    assert_mean(1.0 / 3.0, |index| uniform(index).powi(2));
    // Both members of a pair come from the same two words, and so are tested apart.
    for (power, moment) in [(1, 0.0), (2, 1.0), (4, 3.0)] {
        assert_mean(moment, |index| normal(2 * index + index % 2).powi(power));
    }
    assert_mean(1.0, |index| (normal(2 * index) * normal(2 * index + 1)).powi(2));
    assert_mean(1.0 / 2.0, |index| uniform(2 * index) * normal(2 * index).powi(2));
}

#[test]
fn the_distributions_are_right_and_independent() {
    floats_have_their_moments::<f32>();
    floats_have_their_moments::<f64>();
    // With no rejection, half of these would be multiples of 3.
    assert_mean(1.0 / 3.0, |index| f64::from(RANDOM.integer(index, AWKWARD).is_multiple_of(3)));
    assert_mean(1.0 / 3.0, |index| {
        f64::from(RANDOM.integer(index, 0..3u64 << 62).is_multiple_of(3))
    });
    assert_mean(-0.5, |index| f64::from(RANDOM.integer(index, -3i16..3)));
    assert_mean(0.25, |index| {
        RANDOM.uniform::<f64>(index) * RANDOM.with_sequence(1).uniform::<f64>(index)
    });
}

/// Users' saved results depend on these, so no release may change them.
#[test]
fn the_numbers_of_a_seed_are_fixed() {
    let random = Philox::new(0);
    assert_eq!([0, 1, 2, 3].map(|index| random.bits(index)), PUBLISHED[0].2);
    let block = |purpose: u64| {
        let key = purpose.wrapping_mul(0xd134_2543_de82_ef95);
        philox([0; 4], [key as u32, (key >> 32) as u32])
    };
    assert_eq!(random.uniform::<f32>(1), (block(1)[1] >> 8) as f32 / 2f32.powi(24));
    assert_eq!(random.integer(2, 0..256), block(3)[2] >> 24);
    let wide = u64::from(block(5)[3]) << 32 | u64::from(block(5)[2]);
    assert_eq!(random.uniform::<f64>(1), (wide >> 11) as f64 / 2f64.powi(53));
}
