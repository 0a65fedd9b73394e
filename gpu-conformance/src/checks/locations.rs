//! Every fallible call on a dead device returns the first fault, at the caller's own line.

use gpu_core::backend::Status;
use gpu_core::texture::{Array, ArrayShape, Linear, Sampling};
use gpu_core::*;

use crate::support::{Rig, block_on, error_of, variables};

const CAUSE: &str = "the first fault";

/// Kills the device as far as anygpu can tell. The hardware is unharmed.
fn kill<B: GpuBackend>(device: &Device<Faulty<B>>) {
    device.backend().faults().fail_nth(1, Status::new(ErrorKind::KernelFault, CAUSE).fatal());
    dead(device.synchronize());
}

#[track_caller]
fn dead<T>(result: Result<T>) {
    let error = error_of(result).is(ErrorKind::KernelFault).says(CAUSE).0;
    assert!(error.is_fatal() && error.fault().is_some());
}

pub fn of_devices_streams_and_events<B: GpuBackend>(rig: &Rig<B>) -> Result<()> {
    let ((device, faults), (peer, _)) = (rig.faulty()?, rig.other_faulty()?);
    let (stream, event) = (device.new_stream()?, device.stream().record()?);
    let handle = stream.raw_handle()?;
    kill(&device);
    dead(device.new_stream());
    dead(device.new_stream_with_priority(Priority::High));
    dead(device.stream_pool(2));
    dead(device.memory_info());
    dead(device.trim());
    dead(device.can_access_peer(&peer));
    dead(device.enable_peer_access(&peer));
    dead(device.local(|| stream.zeros::<u8>(1)));
    dead(stream.local(|| stream.zeros::<u8>(1)));
    dead(stream.synchronize());
    dead(stream.is_idle());
    dead(stream.external(&[], |_| ()));
    dead(stream.raw_handle());
    // SAFETY: a dead device borrows nothing.
    unsafe {
        dead(device.borrow_stream(handle));
        dead(stream.borrow_memory::<u8>(DevicePtr::NULL, 0));
    }
    dead(block_on(stream.finished()));
    dead(block_on(async { (&event).await }));
    dead(block_on(async { event.clone().await }));
    dead(stream.record());
    dead(stream.wait(&event));
    dead(peer.stream().wait(&event));
    dead(event.is_done());
    dead(event.synchronize());
    dead(event.elapsed_since(&event));
    peer.synchronize()?;
    drop((device, stream, event));
    assert_eq!(faults.outstanding(), 0);

    let backend = Faulty::new(rig.backend()?);
    backend.faults().fail_nth(1, ErrorKind::Driver);
    error_of(Device::new(backend)).is(ErrorKind::Driver);
    Ok(())
}

pub fn of_memory_and_copies<B: GpuBackend>(rig: &Rig<B>) -> Result<()> {
    let (device, _) = rig.faulty()?;
    let (stream, rows) = (device.stream(), Pitch::rows(2));
    let (mut buffer, mut pinned) = (stream.zeros::<u64>(4)?, stream.pinned::<u64>(4)?);
    let managed = device.info().supports_managed.then(|| stream.managed::<u8>(1)).transpose()?;
    kill(&device);
    dead(stream.zeros::<u8>(0));
    dead(stream.upload(&[1u8]));
    // SAFETY: nothing reads it.
    dead(unsafe { stream.uninit::<u8>(1) });
    dead(stream.pinned::<u8>(1));
    dead(stream.managed::<u8>(1));
    dead(stream.prefetch(&buffer, Place::Host));
    dead(stream.write(&mut buffer, &[1; 4]));
    dead(stream.read(&buffer, &mut [0; 4]));
    dead(stream.download(&buffer));
    dead(stream.fill(&mut buffer, 0));
    dead(stream.fill(&mut buffer, 1));
    dead(stream.copy(&mut buffer, &pinned));
    dead(stream.copy_within(&mut buffer, 1.., 0));
    dead(stream.copy_pitched(&mut buffer, rows, &pinned, rows, [1, 2, 1]));
    dead(stream.copy_from_peer(&mut buffer, stream, &pinned));
    dead(pinned.as_slice());
    dead(pinned.as_mut_slice());
    if let Some(mut managed) = managed {
        dead(managed.as_slice());
        dead(managed.as_mut_slice());
    }
    Ok(())
}

pub fn of_modules_kernels_and_symbols<B: GpuBackend>(rig: &Rig<B>) -> Result<()> {
    let (device, _) = rig.faulty()?;
    let (stream, kernels, one) = (device.stream(), variables::load(&device)?, Launch::new(1, 1));
    let (module, kernel, scale) = (kernels.module(), kernels.count_kernel()?, kernels.scale()?);
    let (table, options) = (module.symbol::<[u32]>("table")?, CompileOptions::new());
    kill(&device);
    dead(variables::load(&device));
    dead(variables::load_with(&device, &options));
    dead(Module::compile(&device, ""));
    dead(Module::compile_with(&device, "", &options));
    dead(Module::compile_file(&device, None, "absent.cu", &options));
    dead(module.kernel("count"));
    dead(module.instance("count_by", &[]));
    dead(module.symbol::<u32>("scale"));
    dead(kernels.scale());
    dead(kernels.look_up_kernel());
    dead(kernels.count_by_kernel::<u8>(7, false));
    dead(kernel.shape(one));
    dead(kernel.occupancy(32, 0));
    dead(kernel.resident_blocks(32, 0));
    dead(kernel.set_cache_preference(CachePreference::L1));
    dead(stream.write_symbol(&scale, &1));
    dead(stream.read_symbol(&scale));
    dead(stream.download_symbol(&table));
    // SAFETY: a dead device loads and runs nothing.
    unsafe {
        dead(Module::compile_bundled(&device, "", &options, &[]));
        dead(Module::from_binary(&device, &[], &options));
        dead(Module::from_binary_file(&device, None, "absent.ptx", &options));
        dead(kernel.launch(stream, one, ()));
        dead(kernel.launch_args(stream, one, &[]));
        dead(kernels.count(stream, one));
        dead(kernels.count_by::<u8>(stream, one, 7, false));
    }
    Ok(())
}

pub fn of_graphs<B: GpuBackend>(rig: &Rig<B>) -> Result<()> {
    let (device, _) = rig.faulty()?;
    let (stream, mut item) = (device.stream(), device.stream().zeros::<u8>(1)?);
    let mut graph = stream.capture(|stream| stream.fill(&mut item, 1))?;
    kill(&device);
    dead(stream.capture(|_| Ok(())));
    dead(graph.set_argument("kernel", "parameter", 1u8));
    dead(graph.set_argument_at(0, "parameter", 1u8));
    // SAFETY: a dead device runs nothing.
    dead(unsafe { graph.replay(stream) });
    Ok(())
}

pub fn of_device_functions<B: GpuBackend>(rig: &Rig<B>) -> Result<()> {
    let (device, _) = rig.faulty()?;
    let (stream, buffer) = (device.stream(), device.stream().zeros::<u8>(2)?);
    let (dst, src) = (buffer.device_ptr(), buffer.device_ptr().byte_add(1));
    kill(&device);
    dead(device_malloc(&device, 1));
    dead(device_malloc_host(&device, 1));
    dead(device_malloc_managed(&device, 1));
    dead(device_malloc_pitch(&device, 1, 1));
    dead(device_get_attribute(&device, DeviceAttribute::WarpSize));
    dead(device_host_get_device_pointer(&device, dst));
    dead(device_memory_type(&device, dst));
    dead(device_memory_info(&device));
    dead(device_check(&device, VendorStatus::Driver(0)));
    dead(device_synchronize(&device));
    dead(device_last_error(&device, "late"));
    // SAFETY: a dead device runs nothing.
    unsafe {
        dead(device_memset(&device, dst, 0, 1));
        dead(device_memset_async(&device, dst, 0, 1, stream));
        dead(device_memcpy(&device, dst, src, 1, MemcpyKind::Default));
        dead(device_memcpy_async(&device, dst, src, 1, MemcpyKind::Default, stream));
        dead(device_mem_prefetch_async(&device, dst, 1, Place::Host, stream));
        dead(device_mem_advise(&device, dst, 1, Advice::SetReadMostly));
        dead(device_memset_2d(&device, dst, 1, 0, 1, 1));
        dead(device_memset_2d_async(&device, dst, 1, 0, 1, 1, stream));
        dead(device_memcpy_2d(&device, dst, 1, src, 1, 1, 1, MemcpyKind::Default));
        dead(device_memcpy_2d_async(&device, dst, 1, src, 1, 1, 1, MemcpyKind::Default, stream));
        dead(device_host_register(&device, dst, 1));
        dead(device_host_unregister(&device, dst));
        dead(device_free(&device, DevicePtr::NULL));
    }
    Ok(())
}

pub fn of_raw_streams_events_and_symbols<B: GpuBackend>(rig: &Rig<B>) -> Result<()> {
    let (device, faults) = rig.faulty()?;
    let (stream, event) = (device_stream_create(&device)?, device_event_create(&device)?);
    let (scale, item) = (variables::load(&device)?.scale()?, stream.zeros::<u32>(1)?);
    device_event_record(&device, &event, &stream)?;
    // These fail inside the safe layer's own call, which has to pass the line on.
    faults.fail_each(backend::Call::EventSync, ErrorKind::Driver);
    faults.fail_each(backend::Call::EventQuery, ErrorKind::Driver);
    error_of(device_event_synchronize(&device, &event)).is(ErrorKind::Driver);
    error_of(device_event_query(&device, &event)).is(ErrorKind::Driver);
    error_of(device_event_elapsed_time(&device, &event, &event)).is(ErrorKind::Driver);
    faults.heal();
    kill(&device);
    dead(device_stream_create(&device));
    dead(device_stream_create_with_priority(&device, Priority::Low));
    dead(device_stream_synchronize(&device, &stream));
    dead(device_stream_query(&device, &stream));
    dead(device_stream_wait_event(&device, &stream, &event));
    dead(device_event_create(&device));
    dead(device_event_record(&device, &event, &stream));
    dead(device_event_synchronize(&device, &event));
    dead(device_event_query(&device, &event));
    dead(device_event_elapsed_time(&device, &event, &event));
    dead(device_get_symbol_size(&device, &scale));
    // SAFETY: a dead device runs nothing.
    unsafe {
        dead(device_memcpy_to_symbol(&device, &scale, item.device_ptr(), 4, 0));
        dead(device_memcpy_to_symbol_async(&device, &scale, item.device_ptr(), 4, 0, &stream));
        dead(device_memcpy_from_symbol(&device, item.device_ptr(), &scale, 4, 0));
        dead(device_memcpy_from_symbol_async(&device, item.device_ptr(), &scale, 4, 0, &stream));
    }
    dead(device_event_destroy(&device, event));
    dead(device_stream_destroy(&device, stream));
    Ok(())
}

pub fn of_textures<B: GpuBackend>(rig: &Rig<B>) -> Result<()> {
    let (device, _) = rig.faulty()?;
    let (stream, shape, point) = (device.stream(), ArrayShape::Line(8), Sampling::new());
    let (mut array, mut linear) =
        (Array::<f32, _>::zeros(stream, shape)?, Linear::zeros(stream, 8)?);
    kill(&device);
    dead(Array::<f32, _>::zeros(stream, shape));
    dead(Array::upload(stream, shape, &[0u8; 8]));
    dead(array.copy_from(stream, &linear));
    dead(array.copy_to(stream, &mut linear));
    dead(array.download(stream));
    dead(array.texture(point));
    dead(array.surface());
    dead(Linear::<f32, _>::zeros(stream, 8));
    dead(Linear::upload(stream, &[0u8]));
    dead(linear.texture(point));
    dead(linear.pitched_texture((8, 1), 8, point));
    Ok(())
}
