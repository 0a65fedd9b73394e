//! Finding NaNs and infinities among the bytes of a buffer, for items of any type.
//!
//! Memory is read as 64-bit words. With its sign cleared, a float that is not finite compares as an
//! integer at or above infinity, so one addition carries into the sign of each such float in a word.

use bytemuck::{Pod, Zeroable};
use gpu_source::{Layout, Shape};

pub(crate) const WORD_BYTES: usize = size_of::<u64>();
/// Floats end on multiples of this, which gives each word four lanes.
const LANE_BYTES: usize = 2;

/// What `uninit` fills memory with while NaNs are looked for. It is a NaN in every format, and one
/// that no arithmetic makes.
pub(crate) const POISON: u32 = 0xfff5_fff5;

/// The floats in one word. `digest.cu` has the same struct.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(C)]
pub(crate) struct Mask {
    /// All their bits but the signs.
    magnitude: u64,
    /// For each, the distance from infinity to its sign bit.
    bias: u64,
    signs: u64,
}

/// A word at any address.
#[derive(Clone, Copy)]
#[repr(C, packed)]
struct Unaligned(u64);

// SAFETY: it is a `u64` and nothing else.
unsafe impl Zeroable for Unaligned {}
// SAFETY: as above.
unsafe impl Pod for Unaligned {}

/// Where the floats are in an array of some type, and which values count.
#[derive(Debug)]
pub(crate) struct Floats {
    pub item: Layout,
    /// They repeat from the start of the array.
    pub masks: Vec<Mask>,
    pub counts_infinity: bool,
    /// The word of memory that was never written, which does not count.
    pub poison: u64,
}

/// The floats of an array that count. Each word up to the last that has any gets a byte, with two
/// bits for each lane: the lower if its float is not finite, and the upper if it is a NaN.
#[derive(Debug, Default, PartialEq, Eq)]
pub(crate) struct Flagged(Vec<u8>);

/// One float of an array.
#[derive(Debug, PartialEq, Eq)]
pub(crate) struct Spot {
    /// Bytes from the start of the array.
    pub offset: usize,
    pub item: usize,
    /// The way to it within its item, as `.velocity[2]`.
    pub path: String,
    pub is_nan: bool,
}

impl Floats {
    /// None if the type holds no float.
    pub fn of(item: Layout, counts_infinity: bool, poison: u32) -> Option<Self> {
        let mut floats = Vec::new();
        collect_floats(&item, 0, &mut floats);
        if floats.is_empty() {
            return None;
        }
        let items = WORD_BYTES >> item.size.trailing_zeros().min(WORD_BYTES.ilog2());
        let mut masks = vec![Mask::default(); items * item.size / WORD_BYTES];
        for start in (0..items).map(|index| index * item.size) {
            // Only a packed struct has a float that is not aligned.
            let aligned = floats.iter().filter(|(at, size, _)| (start + at).is_multiple_of(*size));
            for &(offset, size, infinity) in aligned {
                let (sign, shift) = (1u64 << (8 * size - 1), 8 * ((start + offset) % WORD_BYTES));
                let mask = &mut masks[(start + offset) / WORD_BYTES];
                mask.magnitude |= (sign - 1) << shift;
                mask.bias |= (sign - infinity) << shift;
                mask.signs |= sign << shift;
            }
        }
        Some(Self { item, masks, counts_infinity, poison: bytemuck::cast([poison; 2]) })
    }

    /// Adds the floats of `bytes`, which start at word `first` of the array.
    pub fn scan(&self, bytes: &[u8], first: usize, flagged: &mut Flagged) {
        let (whole, rest) = bytes.split_at(bytes.len() / WORD_BYTES * WORD_BYTES);
        let (words, masks): (&[Unaligned], &[Mask]) = (bytemuck::cast_slice(whole), &self.masks);
        let (count, period) = (words.len(), masks.len());
        // This mostly runs in debug builds, where iterators would take several times as long.
        let mut index = 0;
        while index < count {
            let (word, mask) = (words[index].0, &masks[(first + index) % period]);
            if ((word & mask.magnitude) + mask.bias) & mask.signs != 0 && word != self.poison {
                self.flag(word, first + index, flagged);
            }
            index += 1;
        }
        let mut last = [0; WORD_BYTES];
        last[..rest.len()].copy_from_slice(rest);
        self.flag(u64::from_le_bytes(last), first + count, flagged);
    }

    /// `digest.cu` has the same arithmetic.
    fn flag(&self, word: u64, index: usize, Flagged(bytes): &mut Flagged) {
        let Mask { magnitude, bias, signs } = self.masks[index % self.masks.len()];
        let (change, ones) = (word ^ self.poison, magnitude & !(magnitude << 1));
        let written = (((change & magnitude) + magnitude) | change) & signs;
        let sum = (word & magnitude) + bias;
        let not_finite = if self.counts_infinity { sum & written } else { 0 };
        let flags = ((sum - ones) & written) | not_finite >> 1;
        if flags != 0 {
            let lane = |lane: usize| ((flags >> (16 * lane + 14)) as u8 & 0b11) << (2 * lane);
            bytes.resize(index, 0);
            bytes.push(lane(0) | lane(1) | lane(2) | lane(3));
        }
    }

    /// The first float that counts `after` and did not `before`, or that has turned into a NaN.
    pub fn first_new(&self, before: &Flagged, after: &Flagged) -> Option<Spot> {
        if before == after {
            return None;
        }
        let new = |word: usize| after.0[word] & !before.0.get(word).unwrap_or(&0);
        let word = (0..after.0.len()).find(|word| new(*word) != 0)?;
        let lane = new(word).trailing_zeros() as usize / 2;
        let inside = word * WORD_BYTES + lane * LANE_BYTES;
        let (item, mut path) = (inside / self.item.size, String::new());
        let offset =
            item * self.item.size + descend(&self.item, inside % self.item.size, &mut path);
        Some(Spot { offset, item, path, is_nan: after.0[word] >> (2 * lane) & 0b10 != 0 })
    }
}

impl Flagged {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

/// Adds each float of a value at `offset`: its own offset, its size, and the bits of its infinity.
fn collect_floats(layout: &Layout, offset: usize, floats: &mut Vec<(usize, usize, u64)>) {
    const HALF_INFINITY: u64 = 0x7c00;
    let single = u64::from(f32::INFINITY.to_bits());
    match (&layout.shape, layout.size) {
        (Shape::Float, 2) => floats.push((offset, 2, HALF_INFINITY)),
        (Shape::BrainFloat, 2) => floats.push((offset, 2, single >> 16)),
        (Shape::Float, 4) => floats.push((offset, 4, single)),
        (Shape::Float, 8) => floats.push((offset, 8, f64::INFINITY.to_bits())),
        (Shape::Array(item), size) if item.size > 0 => {
            for start in (0..size).step_by(item.size) {
                collect_floats(item, offset + start, floats);
            }
        }
        (Shape::Struct(fields), _) => {
            for field in fields {
                collect_floats(&field.layout, offset + field.offset, floats);
            }
        }
        _ => {}
    }
}

/// Finds the number that holds byte `inside` of a value. Adds the way to it, and gives its offset.
fn descend(layout: &Layout, inside: usize, path: &mut String) -> usize {
    let (start, part) = match &layout.shape {
        Shape::Array(item) => {
            *path += &format!("[{}]", inside / item.size);
            (inside / item.size * item.size, &**item)
        }
        Shape::Struct(fields) => {
            let mut holders =
                fields.iter().filter(|it| inside.wrapping_sub(it.offset) < it.layout.size);
            let Some(field) = holders.next() else { return 0 };
            *path += &format!(".{}", field.name);
            (field.offset, &field.layout)
        }
        _ => return 0,
    };
    start + descend(part, inside - start, path)
}
