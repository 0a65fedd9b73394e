//! The size, the launch's shape and the inputs of each kernel.

use crate::rust;
use crate::support::Result;

type Arrays = (Vec<f32>, Vec<f32>, Vec<u32>);

pub struct Work {
    pub name: &'static str,
    pub title: &'static str,
    pub n: usize,
    pub outputs: usize,
    pub inputs: fn(usize) -> Arrays,
    pub block: [u32; 3],
    pub rust: rust::Work,
}

const LINE: [u32; 3] = [256, 1, 1];

macro_rules! works {
    ($($name:ident: $title:literal, $n:expr, $outputs:expr, $block:expr, $inputs:expr;)*) => {
        &[$(Work {
            name: stringify!($name),
            title: $title,
            n: $n,
            outputs: $outputs,
            inputs: $inputs,
            block: $block,
            rust: rust::$name,
        }),*]
    };
}

pub const ALL: &[Work] = works! {
    stencil_2d: "5-point stencil, 1024²", 1024, 1 << 20, [16, 16, 1], |n| reals(n * n, 1);
    stencil_3d: "7-point stencil, 256³", 256, 1 << 24, [32, 4, 2], |n| reals(n * n * n, 1);
    product: "Matrix product, 512²", 512, 1 << 18, [16, 16, 1], |n| reals(n * n, n * n);
    forces: "All-pairs forces, 8,192 bodies", 8192, 3 * 8192, LINE, |n| reals(4 * n, 1);
    sum: "Sum of 2^22", 1 << 22, 1 << 14, LINE, |n| reals(n, 1);
    histogram: "Histogram of 2^22 in 256 bins", 1 << 22, 256, LINE, keys;
    sparse: "Sparse product, 2^18 rows of 8 to 24", 1 << 18, 1 << 18, LINE, matrix;
    rates: "Branches and `exp`, 2^22", 1 << 22, 1 << 22, LINE, |n| reals(n, n);
    nudge: "A short kernel, 2^14", 1 << 14, 1 << 14, LINE, |n| reals(n, 1);
};

/// Two arrays of numbers from 0 to 1.
fn reals(first: usize, second: usize) -> Arrays {
    let mut random = fastrand::Rng::with_seed(1);
    let mut array = |len| Vec::from_iter((0..len).map(|_| random.f32()));
    (array(first), array(second), vec![0])
}

fn keys(count: usize) -> Arrays {
    let mut random = fastrand::Rng::with_seed(2);
    (vec![0.0], vec![0.0], Vec::from_iter((0..count).map(|_| random.u32(..))))
}

/// A banded matrix in compressed rows, and a vector.
fn matrix(rows: usize) -> Arrays {
    let mut random = fastrand::Rng::with_seed(3);
    let (mut starts, mut columns) = (vec![0], Vec::new());
    for row in 0..rows {
        let entries = 0..random.usize(8..=24);
        columns.extend(entries.map(|_| ((row + random.usize(..2048)) % rows) as u32));
        starts.push(columns.len() as u32);
    }
    let (values, vector, _) = reals(columns.len(), rows);
    (values, vector, [starts, columns].concat())
}

impl Work {
    pub fn grid(&self) -> [u32; 3] {
        let each = if self.name == "histogram" { 16 } else { 1 };
        self.block.map(|extent| if extent == 1 { 1 } else { self.n as u32 / extent / each })
    }

    pub fn compare(&self, side: &str, found: &[f32], expected: &[f32]) -> Result {
        // The CUDA kernel of the sum leaves a part for each block.
        let reduced = |items: &[f32]| {
            let items = items.iter().map(|&item| f64::from(item));
            if self.name == "sum" { vec![items.sum()] } else { Vec::from_iter(items) }
        };
        let (found, expected) = (reduced(found), reduced(expected));
        let largest = expected.iter().fold(0.0, |most, item| item.abs().max(most));
        let tolerance = if self.name == "histogram" { 0.0 } else { 1e-4 * largest };
        let agrees = found.iter().zip(&expected).all(|(a, b)| (a - b).abs() <= tolerance);
        match agrees && largest > 0.0 {
            true => Ok(()),
            false => Err(format!("{side} differs from OpenMP in {}", self.name).into()),
        }
    }
}
