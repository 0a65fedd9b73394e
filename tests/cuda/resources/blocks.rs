//! `Launch::block`, for kernels that assume the size of their block.

use anygpu::Result;
use anygpu::prelude::*;

anygpu::kernels!(mod sums, source = r#"
    __global__ void __launch_bounds__(512) sum(const unsigned* items, unsigned* total, size_t len) {
        __shared__ unsigned parts[128];
        parts[threadIdx.x] = gpu::index() < len ? items[gpu::index()] : 0;
        for (unsigned half = 64; half > 0; half /= 2) {
            __syncthreads();
            if (threadIdx.x < half) parts[threadIdx.x] += parts[threadIdx.x + half];
        }
        if (threadIdx.x == 0) atomicAdd(total, parts[0]);
    }"#);

on_every_device! {
    quick: [the_grid_follows_from_the_block],
    slow: [],
}

fn the_grid_follows_from_the_block<B: GpuBackend>(device: &Device<B>) -> Result<()> {
    let (stream, sums) = (device.stream(), sums::load(device)?);
    let (items, mut total) = (stream.upload(&[3u32; 10_000])?, stream.zeros::<u32>(1)?);
    // SAFETY: the block has the 128 threads that the kernel assumes.
    unsafe { sums.sum(stream, Launch::over(10_000).block(128), &items, &mut total, 10_000)? };
    assert_eq!(stream.download(&total)?, [30_000]);

    let kernel = sums.sum_kernel()?;
    for (launch, grid, block) in [
        (Launch::over((33, 9, 2)).block((16, 4)), [3, 3, 2], [16, 4, 1]),
        (Launch::over(0).block(7), [0, 0, 0], [7, 1, 1]),
        (Launch::strided(100).block(48), [3, 1, 1], [48, 1, 1]),
        (Launch::new(5, 1).block(9), [5, 1, 1], [9, 1, 1]),
    ] {
        assert_eq!(
            kernel.shape(launch).map(|it| (it.grid, it.block))?,
            (grid, block),
            "{launch:?}"
        );
    }
    for (launch, cause) in [
        (Launch::over(9).block(0), "has no threads"),
        (Launch::strided(9).block(1024), "the limit is 512 for this kernel"),
        (Launch::over((1, 1 << 20)).block(32), "too many threads on the y axis"),
    ] {
        let refusal = kernel.shape(launch).unwrap_err();
        assert!(refusal.message().contains(cause), "{refusal}");
    }
    Ok(())
}
