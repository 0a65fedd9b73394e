//! How a loop's points are cut into tiles, one or a few for each block.

use super::{Tuning, Variant};
use crate::device;
use crate::producer::Cursor;

/// HIP limits a grid to 2^32 threads along an axis.
const MOST_BLOCKS: usize = (1 << 22) - 1;
/// Even in whole rows of blocks, a tile's number is below 2^31, which dividing by multiplying needs.
const MOST_TILES: usize = (1 << 31) - MOST_BLOCKS;
/// A reduction keeps a partial result for each block.
const MOST_REDUCING_BLOCKS: usize = 1 << 16;
/// The points that make a block on the CPU worth starting, for a light closure and a heavy one.
const LEAST_SERIAL_POINTS: [usize; 2] = [1 << 13, 1 << 7];
/// Larger tiles on the CPU would gain nothing, and balance worse.
const MOST_SERIAL_POINTS: usize = 1 << 16;

const WARP_BITS: u32 = 5;

/// The tiles along one axis.
#[device]
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Axis {
    pub points: usize,
    /// A tile is 2 to this power long. On a GPU that counts threads, each of which may have several
    /// points.
    pub tile_bits: u32,
    pub tiles: u32,
    /// `n / tiles` is `(n + (n * multiplier >> 32)) >> shift`.
    multiplier: u32,
    shift: u32,
}

/// What `tiles.h` needs to find a thread's points.
#[device]
#[derive(Clone, Copy, Debug)]
pub(crate) struct Geometry<const N: usize> {
    pub axes: [Axis; N],
    pub tiles: u32,
    pub blocks: u32,
    /// For a loop over one colour: its parity, and the points of both colours along the last axis.
    parity: usize,
    width: usize,
}

impl<const N: usize> Geometry<N> {
    /// The number of points, or what is wrong.
    #[inline]
    fn count(shape: [usize; N]) -> Result<usize, String> {
        let points = shape.iter().try_fold(1usize, |points, extent| points.checked_mul(*extent));
        points.or(shape.contains(&0).then_some(0)).ok_or_else(|| too_many(shape))
    }

    /// Tiles that suit `variant`. With a `parity`, only every other point of a row is visited.
    #[inline]
    pub fn new(
        mut shape: [usize; N],
        parity: Option<usize>,
        variant: Variant,
        tuning: &Tuning,
        is_light: bool,
    ) -> Result<Self, String> {
        let width = shape[N - 1];
        if parity.is_some() {
            shape[N - 1] = width.div_ceil(2);
        }
        let (mut bits_left, row_bits) = match variant.threads {
            1 => {
                let share = Self::count(shape)? / tuning.filling_threads;
                let points =
                    share.clamp(LEAST_SERIAL_POINTS[usize::from(!is_light)], MOST_SERIAL_POINTS);
                (points.ilog2(), u32::MAX)
            }
            threads => (threads.ilog2(), row_bits(shape[N - 1], tuning.row_threads)),
        };
        // Each axis from the last takes what it can use. What is left over goes back to the last,
        // or failing that to the first.
        let usable = |axis: usize| {
            let last = shape[axis].saturating_sub(1) >> share::<N>(variant.items, axis).ilog2();
            usize::BITS - last.leading_zeros()
        };
        let mut bits = [0; N];
        for (axis, most) in
            (0..N).rev().map(|axis| (axis, if axis == N - 1 { row_bits } else { u32::MAX }))
        {
            bits[axis] = usable(axis).min(most).min(bits_left);
            bits_left -= bits[axis];
        }
        let widening = (usable(N - 1) - bits[N - 1]).min(bits_left);
        bits[N - 1] += widening;
        bits[0] += bits_left - widening;
        let whole = Self::tiled(shape, bits, variant.items)?;
        Ok(Self { parity: parity.unwrap_or(0), width, ..whole })
    }

    #[inline]
    fn tiled(shape: [usize; N], bits: [u32; N], items: u32) -> Result<Self, String> {
        let (mut axes, mut total) = ([Axis::default(); N], 1usize);
        for (number, axis) in axes.iter_mut().enumerate() {
            let tile_bits = bits[number] + share::<N>(items, number).ilog2();
            let tiles = if shape.contains(&0) { 0 } else { ((shape[number] - 1) >> tile_bits) + 1 };
            total = total.saturating_mul(tiles);
            if total > MOST_TILES {
                return Err(too_many(shape));
            }
            *axis = Axis {
                points: shape[number],
                tile_bits: bits[number],
                tiles: tiles as u32,
                ..*axis
            };
            if number > 0 {
                (axis.multiplier, axis.shift) = reciprocal(tiles.max(1) as u32);
            }
        }
        let blocks = total.min(MOST_BLOCKS) as u32;
        Ok(Self { axes, tiles: total as u32, blocks, parity: 0, width: 0 })
    }

    /// A tile for each of the teams, of which there are so many along each axis.
    pub fn of_teams(teams: [usize; N]) -> Result<Self, String> {
        Self::tiled(teams, [0; N], 1)
    }

    /// A grid with a block for each tile.
    #[inline]
    pub fn grid(&self) -> (u32, u32) {
        (self.blocks, if self.tiles > self.blocks { self.tiles.div_ceil(self.blocks) } else { 1 })
    }

    /// Blocks for a reduction on a GPU, which runs `resident` of them at once. Each takes several
    /// tiles, so that there are few partial results, and they come in whole waves.
    #[inline]
    pub fn in_waves(self, resident: usize, tuning: &Tuning) -> Self {
        let tiles = self.tiles as usize;
        let blocks = tiles.div_ceil(resident * tuning.rounds as usize) * resident;
        Self { blocks: blocks.min(tiles).clamp(1, MOST_REDUCING_BLOCKS) as u32, ..self }
    }

    /// Blocks for a reduction on the CPU. There is at least one, to store the total.
    #[inline]
    pub fn for_reduction(self) -> Self {
        Self { blocks: self.tiles.clamp(1, MOST_REDUCING_BLOCKS as u32), ..self }
    }
}

#[device]
impl<const N: usize> Geometry<N> {
    /// The place of a tile along each axis.
    pub fn place(&self, mut tile: u32) -> [usize; N] {
        let mut place = [0; N];
        for number in (1..N).rev() {
            let Axis { tiles, multiplier, shift, .. } = self.axes[number];
            let high = ((tile as u64 * multiplier as u64) >> 32) as u32;
            let earlier = (tile + high) >> shift;
            place[number] = (tile - earlier * tiles) as usize;
            tile = earlier;
        }
        place[0] = tile as usize;
        place
    }

    /// The cursor's point that `index` stands for. With a colour, a row may be too short for it.
    pub fn point<C: Cursor<N>>(&self, mut index: [usize; N]) -> Option<[usize; N]> {
        if !C::IS_COLOURED {
            return Some(index);
        }
        let mut parity = self.parity;
        for axis in 1..N {
            parity ^= index[axis.wrapping_sub(1)];
        }
        let last = &mut index[const { N - 1 }];
        *last = *last << 1 | parity & 1;
        if *last < self.width { Some(index) } else { None }
    }
}

/// How many of a thread's `items` lie along `axis`. With several axes they lie across the last, and
/// most along the one before it, whose cells a cache keeps best.
#[inline]
pub(super) fn share<const N: usize>(items: u32, axis: usize) -> u32 {
    let planes = if N > 2 && items >= 8 { 2 } else { 1 };
    match N - axis {
        _ if N == 1 => items,
        2 => items / planes,
        3 => planes,
        _ => 1,
    }
}

/// The longest row of threads, from a warp up to `most`, that leaves few of them idle.
#[inline]
fn row_bits(extent: usize, most: u32) -> u32 {
    let fits = |bits: &u32| extent.wrapping_neg() % (1 << bits) <= extent / 8;
    (WARP_BITS..=most.ilog2()).rfind(fits).unwrap_or(WARP_BITS)
}

/// The multiplier and the shift that divide any number below 2^31 by `divisor`.
#[inline]
fn reciprocal(divisor: u32) -> (u32, u32) {
    let shift = divisor.next_power_of_two().ilog2();
    let excess = (1u64 << shift) - u64::from(divisor);
    (((excess << 32) / u64::from(divisor) + 1) as u32, shift)
}

#[cold]
fn too_many<const N: usize>(shape: [usize; N]) -> String {
    format!("the shape {shape:?} has too many points for one launch; split the loop")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn multiplying_divides() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..100_000 {
            let [divisor, number] =
                [1, 0].map(|least| (random.u32(..1 << 31) >> random.u32(..31)).max(least));
            let (multiplier, shift) = reciprocal(divisor);
            for number in [number, number / divisor * divisor, i32::MAX as u32] {
                let high = ((u64::from(number) * u64::from(multiplier)) >> 32) as u32;
                assert_eq!((number + high) >> shift, number / divisor);
            }
        }
    }

    #[test]
    fn a_tile_has_a_thread_for_each_of_its_points() {
        let (tuning, variant) =
            (Tuning::of(&Default::default()), Variant { threads: 256, items: 1, blocks: 0 });
        let bits = |shape| {
            let geometry = Geometry::<3>::new(shape, None, variant, &tuning, true).unwrap();
            geometry.axes.map(|axis| axis.tile_bits)
        };
        assert_eq!(bits([512, 512, 512]), [0, 1, 7]);
        assert_eq!(bits([512, 512, 300]), [0, 2, 6]);
        assert_eq!(bits([1, 1, 5000]), [0, 0, 8]);
        assert_eq!(bits([9000, 3, 1]), [6, 2, 0]);
        assert_eq!(bits([2, 2, 2]), [6, 1, 1]);
    }
}
