//! Multiplies two anygpu buffers with cuBLAS, with no copy and no wait between the libraries.
//!
//! `cargo run --release --features cudarc --example cublas` needs an NVIDIA GPU and cuBLAS. A crate
//! of your own adds `cudarc = { version = "0.19", default-features = false, features = ["cublas"] }`.

use anygpu::interop::Bridge;
use anygpu::prelude::*;
use anyhow::ensure;
use cudarc::cublas::sys::cublasOperation_t::CUBLAS_OP_N;
use cudarc::cublas::{CudaBlas, Gemm, GemmConfig};

const SIDE: usize = 1024;

anygpu::kernels!(mod matrix, source = r#"
    // Small whole numbers, so that every product is exact. cuBLAS stores by columns.
    __global__ void pattern(float* matrix, size_t items, unsigned period) {
        size_t i = gpu::index();
        if (i < items) matrix[i] = i % period;
    }"#);

fn main() -> anyhow::Result<()> {
    let device = anygpu::open()?;
    let (stream, matrix) = (device.stream(), matrix::load(&device)?);
    let bridge = Bridge::new(stream)?;
    let blas = CudaBlas::new(bridge.cudarc_stream().clone())?;

    let items = SIDE * SIDE;
    let (mut a, mut b, mut c) = (stream.zeros(items)?, stream.zeros(items)?, stream.zeros(items)?);
    // SAFETY: the kernel touches the first `items` items.
    unsafe {
        matrix.pattern(stream, Launch::over(items), &mut a, items, 5)?;
        matrix.pattern(stream, Launch::over(items), &mut b, items, 7)?;
    }

    let side = i32::try_from(SIDE)?;
    let square = GemmConfig {
        transa: CUBLAS_OP_N,
        transb: CUBLAS_OP_N,
        m: side,
        n: side,
        k: side,
        alpha: 1.0f32,
        beta: 0.0,
        lda: side,
        ldb: side,
        ldc: side,
    };
    bridge.scope(|scope| {
        let (a, b, mut c) = (scope.lend(&a)?, scope.lend(&b)?, scope.lend_mut(&mut c)?);
        // SAFETY: all three are square matrices of that side.
        unsafe { blas.gemm(square, &a, &b, &mut c)? };
        anyhow::Ok(())
    })?;

    // Any stream may read the product: it is ordered behind cuBLAS.
    let product = device.new_stream()?.download(&c)?;
    for row in 0..SIDE {
        let column = row * 31 % SIDE;
        let terms = (0..SIDE).map(|k| (row + k * SIDE) % 5 * ((k + column * SIDE) % 7));
        let (found, expected) = (product[row + column * SIDE], terms.sum::<usize>() as f32);
        ensure!(found == expected, "item ({row}, {column}) is {found}, and should be {expected}");
    }
    println!("cuBLAS multiplied two {SIDE} x {SIDE} matrices on {device}; a sample is exact");
    Ok(())
}
