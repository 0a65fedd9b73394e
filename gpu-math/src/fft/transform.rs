//! One transform as plain data, whose shapes are checked.

use gpu_core::{Real, Result};

use super::{Fft, Norm};
use crate::call::invalid;
use crate::cells::AXES;
use crate::element::is_double;
use crate::vendor::fourier::Problem;

const MOST_RANK: usize = 3;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Forward,
    Inverse,
    RealForward,
    RealInverse,
}

impl Kind {
    pub fn is_inverse(self) -> bool {
        matches!(self, Self::Inverse | Self::RealInverse)
    }

    fn is_real(self) -> bool {
        matches!(self, Self::RealForward | Self::RealInverse)
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Transform {
    pub kind: Kind,
    pub is_double: bool,
    /// The signal's shape, which for a real transform is that of the real side.
    pub shape: [usize; AXES],
    /// How many of the last axes are transformed. None of those is empty.
    pub rank: usize,
    /// What the plain sums are multiplied by.
    pub scale: f64,
}

impl Transform {
    /// The two shapes have as many axes. For a complex transform they are the input's and the output's.
    #[track_caller]
    pub fn new<T: Real>(fft: Fft, kind: Kind, signal: &[usize], other: &[usize]) -> Result<Self> {
        let rank = fft.last_axes.unwrap_or(signal.len());
        if let Some(reason) = refusal(kind, rank, signal, other) {
            return Err(invalid(reason));
        }
        let mut shape = [1; AXES];
        shape[AXES - signal.len()..].copy_from_slice(signal);
        let points = shape[AXES - rank..].iter().product::<usize>() as f64;
        let scale = match (fft.norm, kind.is_inverse()) {
            (Norm::Ortho, _) => points.sqrt().recip(),
            (Norm::Backward, true) | (Norm::Forward, false) => points.recip(),
            (Norm::Backward, false) | (Norm::Forward, true) => 1.0,
        };
        Ok(Self { kind, is_double: is_double::<T>(), shape, rank, scale })
    }

    /// What a vendor's library is asked for. An axis of one cell changes nothing, so it is left out,
    /// unless it is the one that a real transform halves, or the only one.
    pub fn problem(&self, is_in_place: bool) -> Problem {
        let (signals, transformed) = self.shape.split_at(AXES - self.rank);
        let (mut lengths, mut rank) = ([1; MOST_RANK], 0);
        for (place, &length) in transformed.iter().rev().enumerate() {
            if length > 1 || place == 0 && self.kind.is_real() {
                rank += 1;
                lengths[MOST_RANK - rank] = length;
            }
        }
        let Self { kind, is_double, .. } = *self;
        let count = signals.iter().product();
        Problem { kind, is_double, is_in_place, lengths, rank: rank.max(1), count }
    }
}

fn refusal(kind: Kind, rank: usize, signal: &[usize], other: &[usize]) -> Option<String> {
    let axes = signal.len();
    if rank > axes {
        return Some(format!("cannot transform the last {rank} axes of the shape {signal:?}"));
    }
    if !(1..=MOST_RANK).contains(&rank) {
        return Some(format!(
            "a transform has one to three axes, and this one has {rank}; `Fft::last_axes` chooses them"
        ));
    }
    if signal[axes - rank..].contains(&0) {
        return Some(format!("cannot transform an axis with no cells, in the shape {signal:?}"));
    }
    let last = if kind.is_real() { signal[axes - 1] / 2 + 1 } else { signal[axes - 1] };
    if other.split_last() == Some((&last, &signal[..axes - 1])) {
        return None;
    }
    let needed = [&signal[..axes - 1], &[last]].concat();
    Some(if kind.is_real() {
        format!(
            "the spectrum of a real signal of the shape {signal:?} has the shape {needed:?}, and \
             this one has {other:?}"
        )
    } else {
        format!("the input has the shape {signal:?}, and the output {other:?}")
    })
}
