//! Checks a histogram's range, and works out what the kernel needs to place an item in it.

use std::ops::Bound;

use gpu_core::DeviceCopy;

use crate::Number;
use crate::types::sealed::Encoding;

/// The roundings of an item's position and of an edge come to less than so many times the gap
/// between the numbers at the far end of the range.
const GAPS_OF_ERROR: f64 = 16.0;

/// The twin of `Edges` in `bins.h`, which explains the fields.
#[derive(Clone, Copy, Debug, Default, DeviceCopy)]
#[device_copy(crate = gpu_core)]
#[repr(C)]
pub(super) struct Edges {
    start: f64,
    step: f64,
    beyond: f64,
    scale: f64,
    margin: f64,
}

impl Edges {
    /// Whether the edges for items of `T` are rounded to `f32`.
    pub fn are_f32<T: Number>() -> bool {
        T::ENCODING == Encoding::SignAndMagnitude && size_of::<T>() <= size_of::<f32>()
    }

    /// Whether an item's position is sure enough to name the nearest edge.
    pub fn suit_a_table(&self) -> bool {
        self.margin < 0.25
    }

    pub fn new(
        range: (Bound<f64>, Bound<f64>),
        bins: usize,
        are_f32: bool,
    ) -> Result<Self, String> {
        let (low, high, is_closed) = match range {
            (Bound::Included(low), Bound::Included(high)) => (low, high, true),
            (Bound::Included(low), Bound::Excluded(high)) => (low, high, false),
            _ => return Err("the range must be `low..high` or `low..=high`".into()),
        };
        if bins == 0 {
            return Err("`counts` is empty, so the range has no bins".into());
        }
        let (name, epsilon, least) = match are_f32 {
            true => ("f32", f32::EPSILON.into(), f32::MIN_POSITIVE.into()),
            false => ("f64", f64::EPSILON, f64::MIN_POSITIVE),
        };
        let rounded = |number: f64| if are_f32 { f64::from(number as f32) } else { number };
        if !(low < high && rounded(rounded(high) - rounded(low)).is_finite()) {
            return Err(format!(
                "the range from {low:?} to {high:?} must rise, and have a finite width in `{name}`"
            ));
        }
        let step = (high - low) / bins as f64;
        let gap = epsilon * low.abs().max(high.abs());
        if step < gap.max(least) {
            return Err(format!(
                "{bins} bins from {low:?} to {high:?} are too narrow for `{name}` to tell their \
                 edges apart"
            ));
        }
        let beyond = match (is_closed, are_f32) {
            (false, _) => high,
            (true, true) => (high as f32).next_up().into(),
            (true, false) => high.next_up(),
        };
        let margin = GAPS_OF_ERROR * (gap / step);
        Ok(Self { start: low, step, beyond, scale: step.recip(), margin })
    }
}
