//! The `device_*` layer, as a program ported from C uses it.

use anygpu::prelude::*;

fn run<B: GpuBackend>() -> anygpu::Result<()> {
    let host = [7u8; 64];
    let bytes = host.len();
    device_init::<B>()?;
    let n: usize = device_get_count::<B>()?;
    let dev: Device<B> = device_bind::<B>(0)?;
    let id: usize = device_id(&dev);
    let p: DevicePtr = device_malloc(&dev, bytes)?;
    let managed = device_malloc_managed(&dev, bytes)?;
    // SAFETY: every range has `bytes`, and `p` is not used after it is freed.
    unsafe {
        device_memset(&dev, p, 0u8, bytes)?;
        device_memcpy(&dev, p, DevicePtr::from(host.as_ptr()), bytes, MemcpyKind::HostToDevice)?;
        device_mem_prefetch_async(&dev, managed, bytes, Place::Host, dev.stream())?;
        device_free(&dev, p)?;
    }
    let kind: MemoryType = device_memory_type(&dev, p)?;
    device_synchronize(&dev)?;
    device_last_error(&dev, "after flux")?;
    println!("device {id} of {n}: {kind:?}");
    Ok(())
}

fn main() -> anygpu::Result<()> {
    run::<Auto>()
}
