//! The kinds of number in the table: what to try of each, and how far two of them are apart.

use fastrand::Rng;

use super::table::ARGUMENTS;

/// Each row is computed this many times, which is once for each value of 16 bits.
pub const COUNT: usize = 1 << 16;

/// A number, or several side by side in a word.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Kind {
    pub name: String,
    pub cpp: String,
    lanes: u32,
    lane_bits: u32,
    /// Of a float with a sign.
    fraction_bits: Option<u32>,
}

impl Kind {
    /// The names are those within CUDA's functions. `small_` before one keeps it from 1/16 to 4.
    pub fn named(name: &str) -> Self {
        let plain = name.trim_start_matches("small_");
        let (one, lanes) = match plain.rsplit_once('x') {
            Some((one, lanes)) => (one, lanes.parse().unwrap()),
            None if ["half2", "bfloat162", "float2"].contains(&plain) => {
                (&plain[..plain.len() - 1], 2)
            }
            None => (plain, 1),
        };
        let (lane_bits, fraction_bits) = match one {
            "bool" | "char" | "uchar" | "e8m0" => (8, None),
            "short" | "ushort" => (16, None),
            "int" | "uint" => (32, None),
            "ll" | "ull" => (64, None),
            "e4m3" => (8, Some(3)),
            "e5m2" => (8, Some(2)),
            "half" => (16, Some(10)),
            "bfloat16" => (16, Some(7)),
            "float" => (32, Some(23)),
            "double" => (64, Some(52)),
            _ => panic!("no kind is called {name}"),
        };
        let cpp = match one {
            "bool" | "float" | "double" => plain.to_owned(),
            "half" => format!("__{plain}"),
            "bfloat16" => format!("__nv_{plain}"),
            "e4m3" | "e5m2" | "e8m0" => format!("__nv_fp8{}_{one}", &plain[one.len()..]),
            _ => format!("{plain}_t"),
        };
        Self { name: name.to_owned(), cpp, lanes, lane_bits, fraction_bits }
    }

    fn mask(&self) -> u64 {
        u64::MAX >> (64 - self.lane_bits)
    }

    fn sign(&self) -> u64 {
        1 << (self.lane_bits - 1)
    }

    /// Zeros, the ends of the subnormal and normal numbers, infinities, NaNs, and the neighbours of 1.
    fn edges(&self) -> Vec<u64> {
        let top = self.sign() - 1;
        let sizes = match self.fraction_bits {
            Some(fraction_bits) => {
                let normal = 1 << fraction_bits;
                let infinity = top + 1 - normal;
                let one = (infinity >> 1) & infinity;
                let ends = [0, 1, normal - 1, normal, infinity - 1, infinity, infinity + 1, top];
                [&ends[..], &[one - normal, one - 1, one, one + 1, one + normal / 2]].concat()
            }
            None => vec![0, 1, 2, 31, 32, 33, top / 2 + 1, top - 1, top],
        };
        sizes.into_iter().flat_map(|size| [size, size | self.sign()]).collect()
    }

    /// Often with few digits, or one unit from that, so that ties and near ties are common.
    fn random_lane(&self, rng: &mut Rng) -> u64 {
        let digits = self.fraction_bits.unwrap_or(self.lane_bits);
        let mut value = rng.u64(..) & self.mask();
        if rng.bool() {
            value &= u64::MAX << rng.u32(..digits);
        }
        let is_small = self.name.starts_with("small_");
        if let Some(fraction_bits) = self.fraction_bits {
            let highest = (self.sign() >> fraction_bits) as i64 - 1;
            let bias = highest / 2;
            let exponent = match if is_small { 0 } else { rng.u8(..6) } {
                0 => bias + rng.i64(-4..2),
                1 => bias + rng.i64(-28..18),
                2 => bias + rng.i64(0..66),
                3 => rng.i64(0..4),
                4 => highest - rng.i64(1..4),
                _ => rng.i64(0..=highest),
            };
            value &= self.sign() | ((1 << fraction_bits) - 1);
            value |= (exponent.clamp(0, highest) as u64) << fraction_bits;
        } else {
            value = match rng.u8(..4) {
                0 => value >> rng.u32(..digits),
                1 => (value >> rng.u32(..digits)).wrapping_neg(),
                2 => u64::from_le_bytes([(); 8].map(|()| [0, 1, 0x7f, 0x80, 0xff][rng.usize(..5)])),
                _ => value,
            };
        }
        value.wrapping_add_signed([0, 0, 1, -1][rng.usize(..4)]) & self.mask()
    }

    /// The number in a lane. An 8-bit float with an infinite exponent is only told from the others.
    fn value(&self, lane: u64, fraction_bits: u32) -> (f64, f64) {
        let highest = (self.sign() >> fraction_bits) as i32 - 1;
        let size = lane & (self.sign() - 1);
        let (exponent, fraction) = ((size >> fraction_bits) as i32, size % (1 << fraction_bits));
        let is_nan = match self.name.starts_with("e4m3") {
            true => size == self.sign() - 1,
            false => exponent == highest && fraction != 0,
        };
        let scale = 2f64.powi(exponent.clamp(1, highest - 1) - highest / 2);
        let significand =
            fraction as f64 / (1u64 << fraction_bits) as f64 + f64::from(exponent > 0);
        let value = match (is_nan, exponent == highest) {
            (true, _) => f64::NAN,
            (_, true) => 2.0 * significand * scale,
            _ => significand * scale,
        };
        (if size == lane { value } else { -value }, scale)
    }

    /// The most units in the last place by which a lane differs. All NaNs are alike, and an
    /// infinity is the number after the largest.
    pub fn distance(&self, expected: u64, found: u64, is_absolute: bool) -> f64 {
        let of_lane = |index: u32| {
            let [expected, found] =
                [expected, found].map(|word| (word >> (index * self.lane_bits)) & self.mask());
            let Some(fraction_bits) = self.fraction_bits.filter(|_| expected != found) else {
                return if expected == found { 0.0 } else { f64::INFINITY };
            };
            let [(left, scale), (right, _)] =
                [expected, found].map(|it| self.value(it, fraction_bits));
            if left.is_nan() || right.is_nan() {
                0f64.max(if left.is_nan() == right.is_nan() { 0.0 } else { f64::INFINITY })
            } else if is_absolute {
                (left - right).abs() / scale.max(1.0) * (1u64 << fraction_bits) as f64
            } else {
                // The two zeros are a unit apart.
                let place = |lane: u64| {
                    if lane < self.sign() { lane + self.sign() } else { self.mask() - lane }
                };
                place(expected).abs_diff(place(found)) as f64
            }
        };
        (0..self.lanes).map(of_lane).fold(0.0, f64::max)
    }
}

/// The words of [`COUNT`] calls. A lone argument of up to 16 bits takes every value, in each of its
/// lanes. Otherwise all combinations of edges come first, as far as they fit in half the calls.
pub fn inputs(kinds: &[Kind]) -> Vec<u64> {
    let mut rng = Rng::with_seed(17);
    let mut words = vec![0; COUNT * ARGUMENTS.len()];
    let edges = Vec::from_iter(kinds.iter().map(Kind::edges));
    let combinations: usize = edges.iter().map(Vec::len).product();
    for (call, words) in words.chunks_mut(ARGUMENTS.len()).enumerate() {
        let mut rest = call;
        for ((kind, edges), word) in kinds.iter().zip(&edges).zip(words) {
            let has_edges = call < combinations.min(COUNT / 2) && !kind.name.starts_with("small_");
            for index in 0..kind.lanes {
                let lane = if kind.name == "bool" {
                    call as u64 % 2
                } else if kinds.len() == 1 && kind.lane_bits <= 16 {
                    u64::from((call as u16).rotate_right(8 * index)) & kind.mask()
                } else if has_edges {
                    edges[(rest + index as usize) % edges.len()]
                } else {
                    kind.random_lane(&mut rng)
                };
                *word |= lane << (index * kind.lane_bits);
            }
            rest /= edges.len();
        }
    }
    words
}
