//! Stable sorts, of keys alone and of keys with values.

mod cpu;
mod cpu_radix;
mod cpu_threads;
mod plan;
mod radix;

use std::ops::Range;

use gpu_core::{GpuBackend, Pod, Result, Slice, Stream};

use crate::Key;
use crate::call::Call;
pub(crate) use plan::Plan;

/// The direction of a sort, and the bits that it looks at. The default is ascending, by all bits.
///
/// ```
/// # use gpu_algo::Order;
/// let by_morton_code = Order::ascending().bits(0..63);
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
#[must_use]
pub struct Order {
    is_descending: bool,
    bits: Option<Range<u32>>,
}

impl Order {
    /// The smallest key first.
    pub fn ascending() -> Self {
        Self::default()
    }

    /// The largest key first. Equal keys still keep their order.
    pub fn descending() -> Self {
        Self { is_descending: true, bits: None }
    }

    /// Compares only these bits, counted from the lowest. Each 8 bits fewer save a pass.
    ///
    /// They are bits of the key's rank: for an unsigned key the key itself, and for the others the
    /// unsigned number with the same place in the type's order.
    pub fn bits(self, bits: Range<u32>) -> Self {
        Self { bits: Some(bits), ..self }
    }
}

impl<B: GpuBackend> Call<'_, B> {
    #[track_caller]
    fn sort<K: Key, V: Pod>(
        &self,
        keys: &mut Slice<K, B>,
        values: Option<&mut Slice<V, B>>,
        order: &Order,
    ) -> Result<()> {
        if let Some(values) = &values {
            self.check_movable::<V>()?;
            self.check_len("`values`", values.len(), keys.len())?;
        }
        let plan = match Plan::new::<K>(order) {
            Ok(plan) => plan,
            Err(reason) => return Err(self.invalid(reason)),
        };
        if keys.len() < 2 || plan.passes() == 0 {
            return Ok(());
        }
        let keys = &mut *keys.cast_mut::<K::Bits>()?;
        if self.tuning.sorts_with_rayon && !self.stream.is_capturing() {
            self.sort_on_cpu(keys, values, plan)
        } else {
            self.queue_sort(keys, values, plan)
        }
    }
}

/// Sorts `keys`, the smallest first.
///
/// Floats are in IEEE total order, as by [`f64::total_cmp`]: -0 comes before 0, and NaNs go to the end
/// of their sign. It can be captured. On a GPU it does not wait; on the CPU it runs at once. Its
/// scratch memory comes from the pool.
///
/// # Errors
/// `OutOfMemory`, with the keys unchanged; `InvalidArgument` for memory of another device. After a
/// failure of the driver, what the keys hold is unspecified.
#[track_caller]
pub fn sort<K: Key, B: GpuBackend>(stream: &Stream<B>, keys: &mut Slice<K, B>) -> Result<()> {
    Call::new("sort", stream)?.sort::<K, u8>(keys, None, &Order::ascending())
}

/// As [`sort`](sort()), in any `order`. Keys that are equal in its bits keep their order.
///
/// # Errors
/// `InvalidArgument` if the bits are not a range within the key; otherwise as for [`sort`](sort()).
#[track_caller]
pub fn sort_with<K: Key, B: GpuBackend>(
    stream: &Stream<B>,
    keys: &mut Slice<K, B>,
    order: &Order,
) -> Result<()> {
    Call::new("sort_with", stream)?.sort::<K, u8>(keys, None, order)
}

/// As [`sort`](sort()), and moves each of `values` with its key. Equal keys keep their order.
///
/// # Errors
/// `InvalidArgument` if the lengths differ or the values have no size; otherwise
/// as for [`sort`](sort()).
#[track_caller]
pub fn sort_by_key<K: Key, V: Pod, B: GpuBackend>(
    stream: &Stream<B>,
    keys: &mut Slice<K, B>,
    values: &mut Slice<V, B>,
) -> Result<()> {
    Call::new("sort_by_key", stream)?.sort(keys, Some(values), &Order::ascending())
}

/// As [`sort_by_key`], in any `order`.
///
/// # Errors
/// Those of [`sort_by_key`] and of [`sort_with`].
#[track_caller]
pub fn sort_by_key_with<K: Key, V: Pod, B: GpuBackend>(
    stream: &Stream<B>,
    keys: &mut Slice<K, B>,
    values: &mut Slice<V, B>,
    order: &Order,
) -> Result<()> {
    Call::new("sort_by_key_with", stream)?.sort(keys, Some(values), order)
}
