//! Fails each back-end call of a program in turn. No failure may panic, hang, leak or give a wrong
//! result.

use gpu_core::backend::Status;
use gpu_core::*;

use crate::support::{MIB, Rig, noise, variables};

/// Uses streams, events, pooled, pinned and raw memory, a symbol, launches and a graph.
fn compute<B: GpuBackend>(device: &Device<B>) -> Result<()> {
    let (stream, side, kernels) = (device.stream(), device.new_stream()?, variables::load(device)?);
    let (mut items, mut pinned) = (side.upload(&[1u32; 8])?, stream.pinned::<u32>(8)?);
    let start = stream.record()?;
    side.write_symbol(&kernels.scale()?, &5)?;
    // SAFETY: the view has two items.
    unsafe { kernels.look_up(stream, Launch::over(2), items.slice_mut(..2)?, 2)? };
    side.copy_within(&mut items, ..3, 1)?;
    let mut graph = side.capture(|stream| {
        // SAFETY: the view has two items, and the launch is for no more.
        unsafe { kernels.look_up(stream, Launch::over(2), items.slice_mut(6..)?, 2)? };
        stream.copy(&mut pinned, &items)
    })?;
    graph.set_argument("look_up", "len", 1usize)?;
    // SAFETY: nothing borrows the pinned memory.
    unsafe { graph.replay(stream)? };
    drop((graph, items));
    assert_eq!(pinned.as_slice()?, [5, 5, 5, 1, 1, 1, 5, 1]);
    side.record()?.elapsed_since(&start)?;
    device.trim()
}

fn compute_in_a_batch<B: GpuBackend>(device: &Device<B>) -> Result<()> {
    device.stream().batch(|_| compute(device))
}

/// Where there are graphs, it goes on until one has been built and updated.
fn loop_in_a_batch<B: GpuBackend>(device: &Device<B>) -> Result<()> {
    let (stream, kernels) = (device.stream(), variables::load(device)?);
    let steps = if device.info().is_cpu { 3 } else { 50 };
    let mut items = stream.upload(&vec![1u32; 2 * steps])?;
    stream.write_symbol(&kernels.scale()?, &5)?;
    let found = stream.batch(|stream| {
        for step in 0..steps {
            // SAFETY: the view has one item.
            unsafe { kernels.look_up(stream, Launch::over(1), items.slice_mut(step..=step)?, 1)? };
            stream.copy_within(&mut items, step..=step, steps + step)?;
        }
        stream.download(&items)
    })?;
    assert_eq!(found, vec![5; 2 * steps]);
    Ok(())
}

/// Takes each path of a copy from and to a slice.
fn copy<B: GpuBackend>(device: &Device<B>) -> Result<()> {
    for size in [100, MIB / 2, 4 * MIB] {
        let bytes = noise(size as u64, size);
        assert!(device.stream().download(&device.stream().upload(&bytes)?)? == bytes);
    }
    Ok(())
}

fn fail_each_call_in_turn<B: GpuBackend>(
    rig: &Rig<B>,
    program: fn(&Device<Faulty<B>>) -> Result<()>,
    status: Status,
) -> Result<()> {
    let mut errors = 0;
    for nth in 1.. {
        let (device, faults) = rig.faulty()?;
        faults.fail_nth(nth, status.clone());
        if let Err(error) = program(&device) {
            errors += 1;
            let expected = (1, status.kind(), status.is_fatal(), file!());
            let found =
                (faults.injected(), error.kind(), error.is_fatal(), error.location().file());
            assert_eq!(found, expected, "call {nth}: {error}");
            match program(&device) {
                Ok(()) => assert!(!status.is_fatal(), "call {nth}: a dead device ran on"),
                Err(again) => assert!(again.is_fatal(), "call {nth}: an error came back: {again}"),
            }
        }
        drop(device);
        assert_eq!(faults.outstanding(), 0, "failing call {nth} leaks");
        if faults.injected() == 0 {
            break;
        }
    }
    assert!(errors >= 5, "only {errors} failures reached the program");
    Ok(())
}

fn fatal() -> Status {
    Status::from(ErrorKind::KernelFault).fatal()
}

pub fn a_program_survives_any_one_error<B: GpuBackend>(rig: &Rig<B>) -> Result<()> {
    fail_each_call_in_turn(rig, compute, ErrorKind::Driver.into())
}

pub fn a_program_survives_any_one_shortage<B: GpuBackend>(rig: &Rig<B>) -> Result<()> {
    fail_each_call_in_turn(rig, compute, ErrorKind::OutOfMemory.into())
}

pub fn a_program_ends_cleanly_at_any_fatal_error<B: GpuBackend>(rig: &Rig<B>) -> Result<()> {
    fail_each_call_in_turn(rig, compute, fatal())
}

pub fn a_batch_survives_any_one_error<B: GpuBackend>(rig: &Rig<B>) -> Result<()> {
    fail_each_call_in_turn(rig, compute_in_a_batch, ErrorKind::Driver.into())?;
    fail_each_call_in_turn(rig, loop_in_a_batch, ErrorKind::Driver.into())
}

pub fn a_batch_ends_cleanly_at_any_fatal_error<B: GpuBackend>(rig: &Rig<B>) -> Result<()> {
    fail_each_call_in_turn(rig, compute_in_a_batch, fatal())?;
    fail_each_call_in_turn(rig, loop_in_a_batch, fatal())
}

pub fn a_dead_device_refuses_calls_that_need_no_driver<B: GpuBackend>(rig: &Rig<B>) -> Result<()> {
    let (device, faults) = rig.faulty()?;
    let (kernels, options) = (variables::load(&device)?, CompileOptions::new());
    let kernel = kernels.count_kernel()?;
    faults.fail_nth(1, fatal());
    let errors = [
        device.synchronize().err(),
        kernel.shape(Launch::new(1, 1)).err(),
        Module::compile_file(&device, None, "absent.cu", &options).err(),
        // SAFETY: there is no such file.
        unsafe { Module::from_binary_file(&device, None, "absent.bin", &options) }.err(),
    ];
    assert_eq!(errors.map(|error| error.map(|error| error.is_fatal())), [Some(true); 4]);
    Ok(())
}

pub fn copies_of_slices_survive_any_one_error<B: GpuBackend>(rig: &Rig<B>) -> Result<()> {
    fail_each_call_in_turn(rig, copy, ErrorKind::Driver.into())
}

pub fn copies_of_slices_end_cleanly_at_any_fatal_error<B: GpuBackend>(rig: &Rig<B>) -> Result<()> {
    fail_each_call_in_turn(rig, copy, fatal())
}

pub fn an_error_gives_the_call_the_code_and_the_device<B: GpuBackend>(rig: &Rig<B>) -> Result<()> {
    let (device, faults) = rig.faulty()?;
    faults.fail_nth(1, Status::new(ErrorKind::Driver, "it broke").with_vendor_code("BROKEN", 77));
    let (error, line) = (device_malloc(&device, 4096).expect_err("it was to fail"), line!());
    assert_eq!((error.call(), error.message()), ("device_malloc", "it broke"));
    assert_eq!((error.vendor_name(), error.vendor_code()), (Some("BROKEN"), Some(77)));
    assert_eq!(error.backend_call(), Some("malloc(bytes = 4096)"));
    assert_eq!(error.device(), Some(&*device.to_string()));
    let start = format!("it broke (BROKEN, 77)\n  in device_malloc at {}:{line}:26 on ", file!());
    assert!(format!("{error:?}").starts_with(&start), "{error}");
    Ok(())
}
