//! `__constant__` and `__device__` variables, and the template instances that share them.

use std::mem::MaybeUninit;

use gpu_core::{DeviceCopy, GpuBackend, Launch, Module, Result, Stream};

use crate::support::{Rig, variables};

fn look_up<B: GpuBackend>(kernels: &variables::Kernels<B>, stream: &Stream<B>) -> Result<Vec<u32>> {
    let mut items = stream.zeros::<u32>(4)?;
    // SAFETY: there are four items.
    unsafe { kernels.look_up(stream, Launch::over(4), &mut items, 4)? };
    stream.download(&items)
}

pub fn constants_start_as_declared_and_can_be_set<B: GpuBackend>(rig: &Rig<B>) -> Result<()> {
    let device = rig.device()?;
    let (stream, kernels) = (device.stream(), variables::load(&device)?);
    let (scale, table) = (kernels.scale()?, kernels.module().symbol::<[u32]>("table")?);
    assert_eq!(stream.read_symbol(&scale)?, 3);
    assert_eq!(look_up(&kernels, stream)?, [3; 4]);

    stream.write_symbol(&scale, &10)?;
    stream.write_symbol(&table, &[1, 2, 3, 4])?;
    stream.write_symbol(&table, &[8])?;
    assert_eq!(stream.download_symbol(&table)?, [8, 2, 3, 4]);
    assert_eq!(look_up(&kernels, stream)?, [90, 30, 40, 50]);
    Ok(())
}

pub fn writes_are_ordered_against_launches<B: GpuBackend>(rig: &Rig<B>) -> Result<()> {
    let device = rig.device()?;
    let (writer, launcher) = (device.new_stream()?, device.new_stream()?);
    let kernels = variables::load(&device)?;
    let (scale, mut items) = (kernels.scale()?, launcher.zeros::<u32>(50)?);
    for round in 0..50 {
        writer.write_symbol(&scale, &(round as u32))?;
        // SAFETY: the view has one item.
        unsafe { kernels.look_up(&launcher, Launch::over(1), items.slice_mut(round..=round)?, 1)? };
    }
    assert_eq!(writer.download(&items)?, (0..50).collect::<Vec<_>>());
    Ok(())
}

pub fn each_load_has_its_own_variables<B: GpuBackend>(rig: &Rig<B>) -> Result<()> {
    let device = rig.device()?;
    let (stream, other) = (device.stream(), device.new_stream()?);
    let (first, second) = (variables::load(&device)?, variables::load(&device)?);
    stream.write_symbol(&first.scale()?, &5)?;
    // SAFETY: the kernel touches only its counter.
    unsafe { first.clone().count(stream, Launch::new(3, 100))? };
    assert_eq!(other.read_symbol(&first.counter()?)?, 300);
    assert_eq!(other.read_symbol(&second.counter()?)?, 0);
    assert_eq!((look_up(&first, stream)?, look_up(&second, stream)?), (vec![5; 4], vec![3; 4]));
    Ok(())
}

pub fn template_instances_share_the_variables<B: GpuBackend>(rig: &Rig<B>) -> Result<()> {
    let device = rig.device()?;
    let (stream, other, kernels) =
        (device.stream(), device.new_stream()?, variables::load(&device)?);
    let (scale, counter, one) = (kernels.scale()?, kernels.counter()?, Launch::new(1, 1));
    // One write comes before the instance that reads it is loaded, and one after.
    stream.write_symbol(&scale, &10)?;
    stream.write_symbol(&counter, &5000)?;
    // SAFETY: the kernels touch only their variables, atomically.
    unsafe {
        kernels.count_by::<f64>(&other, one, 2, true)?;
        kernels.count(stream, one)?;
        kernels.count_by::<u8>(stream, one, 7, false)?;
        other.write_symbol(&scale, &1000)?;
        kernels.module().kernel("count_by<double, 2, true>")?.launch(stream, one, ())?;
    }
    assert_eq!(other.read_symbol(&counter)?, 5000 + 160 + 1 + 7 + 16_000);
    Ok(())
}

pub fn graphs_of_instances_share_the_variables<B: GpuBackend>(rig: &Rig<B>) -> Result<()> {
    let device = rig.device()?;
    let (stream, kernels, one) = (device.stream(), variables::load(&device)?, Launch::new(1, 1));
    // SAFETY: the kernels touch only their variables, atomically.
    unsafe {
        let graph = stream.capture(|stream| {
            kernels.count(stream, one)?;
            kernels.count_by::<f64>(stream, one, 2, true)
        })?;
        graph.replay(stream)?;
        stream.write_symbol(&kernels.scale()?, &100)?;
        graph.replay(stream)?;
    }
    assert_eq!(stream.read_symbol(&kernels.counter()?)?, 1 + 48 + 1 + 1600);
    Ok(())
}

pub fn an_instance_loses_no_write_of_another_thread<B: GpuBackend>(rig: &Rig<B>) -> Result<()> {
    const LAUNCHES: u32 = 500;
    let device = rig.device()?;
    let (stream, kernels, one) = (device.stream(), variables::load(&device)?, Launch::new(1, 1));
    // SAFETY: the kernels touch only their variables, atomically.
    let (plain, instance) = unsafe {
        (|_| kernels.count(stream, one), |_| kernels.count_by::<f64>(stream, one, 2, true))
    };
    instance(0)?;
    std::thread::scope(|scope| {
        let other = scope.spawn(|| (0..LAUNCHES).try_for_each(plain));
        (1..LAUNCHES).try_for_each(instance).and(other.join().expect("a launch panicked"))
    })?;
    assert_eq!(stream.read_symbol(&kernels.counter()?)?, LAUNCHES * (1 + 48));
    Ok(())
}

pub fn padding_is_written_as_zeros<B: GpuBackend>(rig: &Rig<B>) -> Result<()> {
    const SOURCE: &str = "
        struct Padded { unsigned char flag; unsigned number; };
        __device__ Padded padded;
        __global__ void bytes(unsigned char* out) {
            out[threadIdx.x] = reinterpret_cast<const unsigned char*>(&padded)[threadIdx.x];
        }";

    #[derive(Clone, Copy, DeviceCopy)]
    #[device_copy(crate = gpu_core)]
    #[repr(C)]
    struct Padded {
        flag: u8,
        number: u32,
    }

    let device = rig.device()?;
    let (stream, module) = (device.stream(), Module::compile(&device, SOURCE)?);
    let (mut value, mut bytes) = (MaybeUninit::<Padded>::uninit(), stream.zeros::<u8>(8)?);
    // SAFETY: any bytes are a valid value, and the kernel copies its eight.
    unsafe {
        value.as_mut_ptr().write_bytes(7, 1);
        stream.write_symbol(&module.symbol::<Padded>("padded")?, value.assume_init_ref())?;
        module.kernel("bytes")?.launch(stream, Launch::new(1, 8), (&mut bytes,))?;
    }
    assert_eq!(stream.download(&bytes)?, [7, 0, 0, 0, 7, 7, 7, 7]);
    Ok(())
}
