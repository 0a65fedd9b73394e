//! The matrices that are timed. Their triplets are made on the device.

use anygpu::algo::{self, Code, Csr, Number};
use anygpu::prelude::*;

use crate::support::Result;

/// C++ that sets the `row` and the `column` of triplet `i`, among `n` of each.
pub struct Pattern {
    pub name: &'static str,
    per_row: usize,
    code: &'static str,
}

/// The stencils are those of a periodic cube with `side` cells along each edge.
const HELPERS: &str = "
    __device__ size_t neighbour(size_t cell, size_t side, int x, int y, int z) {
        const auto moved = [&](size_t stride, int by) { return (cell / stride + side + by) % side * stride; };
        return moved(1, x) + moved(side, y) + moved(side * side, z);
    }
    __device__ double uniform(uint64_t seed) {
        for (int round = 0; round < 3; ++round) seed = (seed ^ seed >> 31) * 0x9E3779B97F4A7C15ull + 1;
        return (seed >> 11) * 0x1p-53;
    }
    // A draw from a power law, whose likely values are scattered over the range.
    __device__ size_t skewed(uint64_t seed, size_t n) {
        const double u = uniform(seed);
        return size_t(u * u * u * u * n) * 1000003 % n;
    }";

/// In the last two, the rows have 16 entries on average, most have under 8, and the longest has about
/// a fiftieth of them all.
pub const PATTERNS: [Pattern; 4] = [
    Pattern {
        name: "7-point stencil",
        per_row: 7,
        code: "const int k = i % 7; row[i] = i / 7;
            column[i] = neighbour(i / 7, side, (k == 1) - (k == 2), (k == 3) - (k == 4), (k == 5) - (k == 6))",
    },
    Pattern {
        name: "27-point stencil",
        per_row: 27,
        code: "const int k = i % 27; row[i] = i / 27;
            column[i] = neighbour(i / 27, side, k % 3 - 1, k / 3 % 3 - 1, k / 9 - 1)",
    },
    Pattern {
        name: "Power law, random columns",
        per_row: 16,
        code: "row[i] = skewed(2 * i, n); column[i] = uniform(2 * i + 1) * n",
    },
    Pattern {
        name: "Power law, banded",
        per_row: 16,
        code: "const double u = (i + 0.5) / (16 * n);
            const size_t rank = size_t(u * u * u * u * n), first = pow(double(rank) / n, 0.25) * 16 * n;
            row[i] = rank * 1000003 % n; column[i] = (row[i] + n + i - first) % n",
    },
];

impl Pattern {
    /// The matrix with `side` cubed rows.
    pub fn build<T: Real + Number, B: GpuBackend>(
        &self,
        stream: &Stream<B>,
        side: usize,
    ) -> Result<Csr<T, B>> {
        let (n, count) = (side.pow(3), side.pow(3) * self.per_row);
        let (mut rows, mut columns) = (stream.zeros::<u32>(count)?, stream.zeros::<u32>(count)?);
        let code = Code::new(self.code).header(HELPERS).value("n", n).value("side", side);
        // SAFETY: each point writes its own triplet.
        unsafe {
            algo::parallel_for(
                stream,
                count,
                &code.writes("row", &mut rows).writes("column", &mut columns),
            )?
        };
        Ok(Csr::from_triplets(stream, [n, n], &rows, &columns, &*random(stream, count)?)?)
    }
}

/// Numbers between 0 and 1.
pub fn random<T: Real, B: GpuBackend>(stream: &Stream<B>, len: usize) -> Result<Buffer<T, B>> {
    let mut items = stream.zeros(len)?;
    // SAFETY: the expression touches no memory.
    unsafe { algo::map(stream, &mut items, len, &Code::new("uniform(i)").header(HELPERS))? };
    Ok(items)
}
