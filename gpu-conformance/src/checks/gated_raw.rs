//! The `device_*` functions of streams and events, while a gate holds up a stream.

use gpu_core::*;

use crate::support::{Arithmetic, Gate, Rig};

pub fn a_raw_event_orders_two_streams<B: GpuBackend>(rig: &Rig<B>) -> Result<()> {
    let device = rig.device()?;
    let kernels = Arithmetic::load(&device)?;
    let first = device_stream_create(&device)?;
    let second = device_stream_create_with_priority(&device, Priority::High)?;
    let (event, item) = (device_event_create(&device)?, device_malloc_host(&device, 4)?);
    let gate = Gate::prepare(&first)?;
    device_event_record(&device, &event, &first)?;
    device_event_synchronize(&device, &event)?;
    gate.queue()?;
    // SAFETY: the item is pinned, the event orders its two uses, and the host waits to read it.
    unsafe {
        device_memset_async(&device, item, 1, 4, &first)?;
        device_event_record(&device, &event, &first)?;
        device_stream_wait_event(&device, &second, &event)?;
        kernels.0.affine(&second, Launch::over(1), item, 2, 1, 1)?;
        assert!(!device_event_query(&device, &event)? && !device_stream_query(&device, &first)?);
        device_event_destroy(&device, event)?;
        gate.open_ahead_of(&second)?;
        device_stream_synchronize(&device, &second)?;
        assert_eq!(item.as_raw::<u32>().read(), 0x0202_0203);
        device_free(&device, item)?;
    }
    assert!(device_stream_query(&device, &second)?);
    device_stream_destroy(&device, first)
}
