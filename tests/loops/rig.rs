//! The devices, and the comparison of a device function with itself on the host.

use anygpu::__device::{Tuning, tune};
use anygpu::Result;
use anygpu::prelude::*;

pub fn cpu() -> Result<Device<Host>> {
    Device::open(0)
}

pub fn cuda() -> Result<Device<Cuda>> {
    Device::open(0)
}

pub fn hip() -> Result<Device<Hip>> {
    Device::open(0)
}

/// A CPU that is tuned as a small GPU is.
pub fn lanes() -> Result<Device<Host>> {
    let device = Device::new(Host::builder().warp_size(64).open(0)?)?;
    let tuning = Tuning {
        is_serial: false,
        reduction_threads: 256,
        filling_threads: 256,
        chain_bytes: 12,
        ..Tuning::of(device.info())
    };
    assert!(tune(&device, tuning));
    Ok(device)
}

/// The edges of the integer types, and some bits at random.
pub fn seeds() -> Vec<u64> {
    let mut random = fastrand::Rng::with_seed(7);
    let edges =
        [7, 8, 15, 16, 31, 32, 63].into_iter().flat_map(|bits| [(1 << bits) - 1, 1 << bits]);
    let edges = (0..12).chain(edges).flat_map(|edge: u64| [edge, edge.wrapping_neg()]);
    edges.chain((0..200).map(|_| random.u64(..) >> random.u32(..64))).collect()
}

/// Floats from -3 to 3, among which a tenth are zeros, ones, infinities and NaNs.
#[cfg(any(feature = "complex", feature = "glam"))]
pub fn awkward_floats(count: usize) -> Vec<f64> {
    let mut random = fastrand::Rng::with_seed(11);
    let edges = [0.0, -0.0, 0.0, -0.0, 1.0, -1.0, 0.5, f64::INFINITY, f64::NEG_INFINITY, f64::NAN];
    let float =
        |_| edges.get(random.usize(..10 * edges.len())).map_or(6.0 * random.f64() - 3.0, |it| *it);
    (0..count).map(float).collect()
}

/// Whether two floats have the same bits, or are both NaNs.
#[cfg(any(feature = "complex", feature = "glam"))]
pub fn is_same_float(a: f64, b: f64) -> bool {
    a.to_bits() == b.to_bits() || (a.is_nan() && b.is_nan())
}

/// Asserts that each function, from two `u64` to an array of them, gives the same on the stream's
/// device as on the host, for all pairs of seeds.
macro_rules! agree {
    ($stream:expr, $($function:ident $(::<$($type:ty),*>)?),*) => {{$({
        let seeds = $crate::rig::seeds();
        let pairs: Vec<[u64; 2]> = seeds.iter().flat_map(|a| seeds.iter().map(|b| [*a, *b])).collect();
        let expected: Vec<_> = pairs.iter().map(|[a, b]| $function $(::<$($type),*>)? (*a, *b)).collect();
        let (inputs, mut outputs) = ($stream.upload(&pairs)?, $stream.upload(&expected)?);
        $stream.fill(&mut *outputs.cast_mut::<u64>()?, 0xdead)?;
        $stream.for_each(
            (&inputs, &mut outputs),
            kernel!(|([a, b], output)| *output = $function $(::<$($type),*>)? (a, b)),
        )?;
        for ((pair, got), expected) in pairs.iter().zip($stream.download(&outputs)?).zip(expected) {
            let wrong: Vec<_> = (0..got.len()).filter(|&index| got[index] != expected[index]).collect();
            let name = stringify!($function $($($type)*)?);
            assert!(wrong.is_empty(), "{name} of {pair:x?} at {wrong:?}:\n{got:x?}\n{expected:x?}");
        }
    })* Ok::<(), anygpu::Error>(()) }};
}
pub(crate) use agree;

/// Asserts the kind of an error, some of its words, and that it names the test's own line.
#[track_caller]
pub fn assert_error<T>(result: Result<T>, kind: ErrorKind, words: &str) {
    let Err(error) = result else { panic!("there was no error about `{words}`") };
    assert_eq!(error.kind(), kind, "{error}");
    assert!(error.to_string().contains(words), "{error}");
    assert_eq!(error.location().file(), std::panic::Location::caller().file(), "{error}");
}
