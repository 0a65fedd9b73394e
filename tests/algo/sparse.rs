//! Sparse matrices against a sorted map of their entries.

use std::collections::BTreeMap;

use anygpu::algo::{self, Csr, Number};
use anygpu::prelude::*;
use anygpu::{Error, Result};
use fastrand::Rng;

use crate::rig::Rig;

type Triplets<T> = Vec<(usize, usize, T)>;

/// A small whole number, so that sums are the same in any order.
fn exact<T: Real>(rng: &mut Rng) -> T {
    T::from_f64(f64::from(rng.i32(-4..=4)))
}

/// Shuffled triplets with these numbers of entries in their rows, of which some come twice.
fn triplets<T: Real>(rng: &mut Rng, lengths: &[usize], width: usize) -> Triplets<T> {
    let mut triplets = Vec::new();
    for (row, &length) in lengths.iter().enumerate() {
        let first = rng.usize(..width.max(1));
        for column in (first..first + length).map(|column| column % width) {
            triplets.push((row, column, exact(rng)));
            if rng.u8(..8) == 0 {
                triplets.push((row, column, exact(rng)));
            }
        }
    }
    rng.shuffle(&mut triplets);
    triplets
}

fn check<T: Real + Number, B: GpuBackend>(
    rig: &Rig<B>,
    rng: &mut Rng,
    lengths: &[usize],
) -> Result<()> {
    let (stream, rows) = (&rig.stream, lengths.len());
    let width = lengths.iter().max().map_or(0, |longest| longest + rng.usize(..3));
    let triplets = triplets::<T>(rng, lengths, width);
    let x: Vec<T> = (0..width).map(|_| exact(rng)).collect();
    let (mut entries, mut expected) = (BTreeMap::<_, T>::new(), vec![T::default(); rows]);
    for &(row, column, value) in &triplets {
        *entries.entry((row, column as u32)).or_default() += value;
        expected[row] += value * x[column];
    }
    let mut offsets = vec![0];
    lengths.iter().for_each(|&length| offsets.push(offsets[offsets.len() - 1] + length as u32));

    let matrix = Csr::upload(stream, [rows, width], &triplets)?;
    assert_eq!(matrix.shape(), [rows, width]);
    assert_eq!(stream.download(matrix.offsets())?, offsets);
    assert!(stream.download(matrix.columns())?.iter().eq(entries.keys().map(|(_, column)| column)));
    assert!(stream.download(matrix.values())?.iter().eq(entries.values()));
    let (x, mut y) = (rig.place(&x, 1)?, rig.room(rows, 1)?);
    algo::spmv(stream, &mut y.view_mut(), &matrix, &x.view())?;
    y.assert_holds(&expected, "spmv");
    Ok(())
}

pub fn sparse_products<B: GpuBackend>(rig: &Rig<B>) -> Result<()> {
    let tile = rig.tuning.sparse.threads * rig.tuning.sparse.per_thread;
    let rng = &mut Rng::with_seed(19);
    let mut cases =
        vec![vec![], vec![0], vec![1], vec![0; 2 * tile], vec![7; tile / 3], vec![70; 20]];
    // Rows that end at, and just beside, the places where tiles are cut.
    let step = tile - tile / 16;
    cases.extend([step - 1, step, tile + 1].map(|length| vec![length, 0, tile / 16 + 1]));
    cases.push(vec![3, if rig.is_gpu() { 600 } else { 3 } * tile, 0, 0, tile, 2]);
    for _ in 0..if rig.is_gpu() { 30 } else { 3 } {
        let uneven = |rng: &mut Rng| ((1.0 / rng.f64()) as usize - 1).min(2 * tile);
        cases.push((0..rng.usize(1..tile)).map(|_| uneven(rng)).collect());
    }
    for lengths in &cases {
        check::<f32, B>(rig, rng, lengths)?;
        if rig.is_gpu() {
            check::<f64, B>(rig, rng, lengths)?;
        }
    }
    Ok(())
}

pub fn sparse_products_repeat_their_bits<B: GpuBackend>(rig: &Rig<B>) -> Result<()> {
    let (stream, rng) = (&rig.stream, &mut Rng::with_seed(2));
    let width = 3 * rig.tuning.sparse.threads * rig.tuning.sparse.per_thread;
    let mut triplets = triplets::<f32>(rng, &[5, width, 40], width);
    triplets.iter_mut().for_each(|triplet| triplet.2 = rng.f32());
    let total: f64 = triplets.iter().filter(|it| it.0 == 1).map(|it| f64::from(it.2)).sum();
    let [mut matrix, twin] = [(); 2].map(|()| Csr::upload(stream, [3, width], &triplets).unwrap());
    let (mut x, mut y) = (stream.upload(&vec![1.0; width])?, stream.zeros(3)?);
    algo::spmv(stream, &mut y, &twin, &x)?;
    let first = stream.download(&y)?;
    assert!((f64::from(first[1]) / total - 1.0).abs() < 1e-6);

    let graph = stream.capture(|stream| algo::spmv(stream, &mut y, &matrix, &x))?;
    stream.fill(&mut y, f32::NAN)?;
    // SAFETY: the host borrows none of the graph's memory.
    unsafe { graph.replay(stream)? };
    assert_eq!(stream.download(&y)?, first);

    stream.fill(&mut y, f32::NAN)?;
    let rounds = if rig.is_gpu() { 200 } else { 2 };
    stream.batch(|stream| (0..rounds).try_for_each(|_| algo::spmv(stream, &mut y, &matrix, &x)))?;
    assert_eq!(stream.download(&y)?, first);

    // A NaN reaches only the rows that have its column, and another stream is ordered behind them.
    let has_first = |row| triplets.iter().any(|it| (it.0, it.1) == (row, 0));
    assert_eq!([0, 1, 2].map(has_first), [false, true, false]);
    stream.write(&mut x.slice_mut(..1)?, &[f32::NAN])?;
    stream.fill(matrix.values_mut(), 2.0)?;
    algo::spmv(&stream.device().new_stream()?, &mut y, &matrix, &x)?;
    assert!(matches!(stream.download(&y)?[..], [10.0, middle, 80.0] if middle.is_nan()));
    Ok(())
}

/// Asserts that a call on this line was refused, with `cause` in its message.
#[track_caller]
fn refused(error: Error, cause: &str) {
    assert_eq!(error.kind(), ErrorKind::InvalidArgument, "{error}");
    assert!(error.message().contains(cause), "{error}");
    assert_eq!(error.location().line(), std::panic::Location::caller().line());
}

pub fn triplets_are_checked<B: GpuBackend>(rig: &Rig<B>) -> Result<()> {
    let stream = &rig.stream;
    let (rows, columns) = (stream.upload(&[1u64, 0, 1])?, stream.upload(&[2u64, 0, 2])?);
    let (values, mut y) = (stream.upload(&[1.0f32, 2.0, 4.0])?, stream.zeros(2)?);
    let matrix = Csr::from_triplets(stream, [2, 3], &rows, &columns, &values)?;
    algo::spmv(stream, &mut y, &matrix, &values)?;
    assert_eq!(stream.download(&y)?, [2.0, 20.0]);

    let cause = "triplet 1 is at row 0 and column 3, which is out of bounds for the shape [2, 3]";
    refused(Csr::upload(stream, [2, 3], &[(1, 2, 1f32), (0, 3, 1.0)]).unwrap_err(), cause);
    refused(Csr::upload(stream, [2, 3], &[(1 << 32, 0, 1f32)]).unwrap_err(), "row 4294967296");
    refused(Csr::upload(stream, [0, 0], &[(0, 0, 1f32)]).unwrap_err(), "triplet 0");
    refused(Csr::<f32, B>::upload(stream, [1, 1 << 32], &[]).unwrap_err(), "4294967296 columns");
    refused(Csr::from_triplets(stream, [2, 3], &rows, &rows, &y).unwrap_err(), "`values` is 2");
    refused(algo::spmv(stream, &mut stream.zeros(3)?, &matrix, &values).unwrap_err(), "`y` is 3");
    refused(algo::spmv(stream, &mut stream.zeros(2)?, &matrix, &y).unwrap_err(), "`x` is 2");
    stream.capture(|stream| {
        refused(Csr::<f32, B>::upload(stream, [1, 1], &[]).unwrap_err(), "cannot be captured");
        Ok::<_, Error>(())
    })?;

    let widest = u32::MAX as usize;
    let matrix = Csr::upload(stream, [2, widest], &[(1, widest - 1, 1f32), (1, 5, 1.0)])?;
    assert_eq!(stream.download(matrix.columns())?, [5, u32::MAX - 1]);
    assert_eq!(stream.download(matrix.offsets())?, [0, 0, 2]);
    Ok(())
}
