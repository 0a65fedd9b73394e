//! Batches: they give the results of the plain loop, and hold nothing back for long.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicU32, Ordering};
use std::time::{Duration, Instant};

use gpu_core::backend::{Call, GraphNode};
use gpu_core::*;

use crate::support::{Arithmetic, Rig, assert_same, block_on, counting, error_of, has_graphs};

struct Setting<B: GpuBackend> {
    device: Device<Faulty<B>>,
    faults: Faults,
    kernels: Arithmetic<Faulty<B>>,
    has_graphs: bool,
}

impl<B: GpuBackend> Setting<B> {
    /// Each kernel has run, as only then may a batch hold it.
    fn new(rig: &Rig<B>) -> Result<Self> {
        let (device, faults) = rig.faulty()?;
        let (stream, kernels) = (device.stream(), Arithmetic::load(&device)?);
        let (mut a, b) = (stream.zeros(1)?, stream.zeros(1)?);
        kernels.affine(stream, &mut a, 1, 1)?;
        kernels.accumulate(stream, &mut a, &b)?;
        let has_graphs = has_graphs(&device, &faults)?;
        device.synchronize()?;
        Ok(Self { device, faults, kernels, has_graphs })
    }

    /// Takes steps of five commands, whose scalars, buffers and lengths change, and checks the result.
    fn take_steps(&self, stream: &Stream<Faulty<B>>, steps: u32) -> Result<()> {
        const LEN: usize = 3000;
        let mut model = counting(0, LEN);
        let (mut now, mut next) = (stream.upload(&model)?, stream.zeros(LEN)?);
        stream.batch(|stream| {
            for step in 0..steps {
                let len = LEN - step as usize % 7 * 150;
                let mut temporary = stream.zeros(len)?;
                stream.fill(&mut *temporary.slice_mut(step as usize % 3..)?, step)?;
                stream.copy(&mut next, &now)?;
                self.kernels.accumulate(stream, &mut next, &temporary)?;
                self.kernels.affine(stream, &mut next, 3, step)?;
                std::mem::swap(&mut now, &mut next);
            }
            Ok::<_, Error>(())
        })?;
        for step in 0..steps {
            let added = step as usize % 3..LEN - step as usize % 7 * 150;
            model[added].iter_mut().for_each(|item| *item = item.wrapping_add(step));
            model.iter_mut().for_each(|item| *item = item.wrapping_mul(3).wrapping_add(step));
        }
        assert_same(&stream.download(&now)?, &model);
        Ok(())
    }

    /// The launches that the back end has been given, singly or in a graph.
    fn sendings(&self) -> u64 {
        self.faults.calls_of(Call::Launch) + self.faults.calls_of(Call::GraphLaunch)
    }
}

/// Whether the back end can change a fill in one of its graphs.
fn replaces_nodes<B: GpuBackend>(device: &Device<B>) -> Result<bool> {
    let (backend, byte) = (device.backend(), device.stream().zeros::<u8>(1)?);
    let fill = |value| GraphNode::Fill { dst: byte.device_ptr(), value, unit: 1, count: 1 };
    // SAFETY: the fill is of a live buffer, and the graph is never launched.
    unsafe {
        let graph = backend.graph_create(&[fill(0)]).expect("it has graphs");
        let replaced = backend.graph_replace(graph, 0, &fill(1));
        backend.graph_destroy(graph).expect("the graph is live");
        Ok(replaced.is_ok())
    }
}

pub fn work_that_repeats_goes_out_as_graphs<B: GpuBackend>(rig: &Rig<B>) -> Result<()> {
    let setting = Setting::new(rig)?;
    setting.take_steps(setting.device.stream(), 500)?;
    let calls = [Call::GraphLaunch, Call::GraphCreate];
    let [launches, built] = calls.map(|it| setting.faults.calls_of(it));
    if setting.has_graphs {
        assert!(launches > 10, "{launches} graphs were launched");
        // With the pool off, each temporary is freed, which retires the graphs that fill or copy.
        if setting.device.pool_statistics().peak_held > 0 && replaces_nodes(&setting.device)? {
            assert!(built < launches, "{built} graphs were built");
        }
    } else {
        assert_eq!((launches, setting.sendings()), (0, 2 + 2 * 500));
    }
    Ok(())
}

pub fn a_back_end_need_not_update_its_graphs<B: GpuBackend>(rig: &Rig<B>) -> Result<()> {
    for call in [Call::GraphUpdate, Call::GraphReplace, Call::GraphLaunch] {
        let setting = Setting::new(rig)?;
        setting.faults.fail_each(call, ErrorKind::Unsupported);
        setting.take_steps(setting.device.stream(), 100)?;
    }
    Ok(())
}

pub fn whatever_waits_or_asks_sends_first<B: GpuBackend>(rig: &Rig<B>) -> Result<()> {
    let setting = Setting::new(rig)?;
    let Setting { device, kernels, .. } = &setting;
    let (stream, side) = (device.new_stream()?, device.new_stream()?);
    let (mut count, mut copy) = (stream.pinned::<u32>(1)?, side.zeros(1)?);
    let event = side.record()?;
    for way in 0..13 {
        stream.batch(|stream| {
            let before = setting.sendings();
            kernels.affine(stream, &mut count, 1, 1)?;
            match way {
                0 => stream.synchronize()?,
                1 => drop(stream.is_idle()?),
                2 => drop(stream.record()?),
                3 => stream.wait(&event)?,
                4 => block_on(stream.finished())?,
                5 => device.synchronize()?,
                6 => device_last_error(device, "in a batch")?,
                7 => assert_eq!(count.as_slice()?, [way + 1]),
                8 => assert_eq!(stream.download(&count)?, [way + 1]),
                9 => assert_eq!(side.download(&count)?, [way + 1]),
                10 => side.copy(&mut copy, &count)?,
                11 => std::thread::scope(|scope| scope.spawn(|| stream.is_idle().map(drop)).join())
                    .expect("the thread does not panic")?,
                _ => drop(stream.raw_handle()?),
            }
            assert_eq!(setting.sendings(), before + 1, "way {way} has left the launch held");
            Ok::<_, Error>(())
        })?;
    }
    assert_eq!(side.download(&copy)?, [11]);
    Ok(())
}

pub fn held_work_goes_out_while_the_closure_blocks<B: GpuBackend>(rig: &Rig<B>) -> Result<()> {
    let Setting { device, kernels, .. } = Setting::new(rig)?;
    let mut count = device.stream().pinned::<u32>(1)?;
    // SAFETY: the memory is aligned and pinned, and the host reaches it in no other way.
    let seen = unsafe { AtomicU32::from_ptr(count.device_ptr().as_raw()) };
    // The last rest is long enough for the thread that watches the time to end.
    for (round, rest) in (1..).zip([0, 5, 300]) {
        std::thread::sleep(Duration::from_millis(rest));
        device.stream().batch(|stream| {
            (0..round).try_for_each(|_| kernels.affine(stream, &mut count, 1, 1))?;
            let start = Instant::now();
            while seen.load(Ordering::Acquire) != round * (round + 1) / 2 {
                assert!(start.elapsed() < Duration::from_secs(10), "the launch is still held");
                std::thread::sleep(Duration::from_micros(100));
            }
            Ok::<_, Error>(())
        })?;
    }
    device.synchronize()
}

pub fn an_error_or_a_panic_ends_the_batch_and_loses_nothing<B: GpuBackend>(
    rig: &Rig<B>,
) -> Result<()> {
    let setting = Setting::new(rig)?;
    let (stream, kernels) = (setting.device.stream(), &setting.kernels);
    let (mut count, before) = (stream.zeros::<u32>(1)?, setting.sendings());
    let failed = stream.batch(|stream| {
        kernels.affine(stream, &mut count, 1, 1)?;
        error_of(stream.write(&mut count, &[1, 2])).refuses("lengths differ");
        Err::<(), Box<dyn std::error::Error>>("it gave up".into())
    });
    assert_eq!(failed.expect_err("it was to fail").to_string(), "it gave up");
    let panicked = catch_unwind(AssertUnwindSafe(|| {
        stream.batch(|stream| -> Result<()> {
            stream.batch(|stream| kernels.affine(stream, &mut count, 1, 10))?;
            std::panic::resume_unwind(Box::new(()))
        })
    }));
    kernels.affine(stream, &mut count, 1, 100)?;
    assert_eq!((panicked.is_err(), setting.sendings()), (true, before + 3));
    assert_eq!(stream.download(&count)?, [111]);
    Ok(())
}

pub fn a_stream_whose_handle_is_out_is_not_held<B: GpuBackend>(rig: &Rig<B>) -> Result<()> {
    let setting = Setting::new(rig)?;
    let exposed = setting.device.new_stream()?;
    // SAFETY: the stream outlives the borrow.
    let borrowed = unsafe { setting.device.borrow_stream(exposed.raw_handle()?)? };
    for stream in [&borrowed, &exposed] {
        let before = setting.sendings();
        setting.take_steps(stream, 50)?;
        assert_eq!(setting.sendings(), before + 2 * 50);
    }
    Ok(())
}

pub fn captures_and_batches_nest<B: GpuBackend>(rig: &Rig<B>) -> Result<()> {
    let Setting { device, kernels, .. } = Setting::new(rig)?;
    let mut items = device.stream().upload(&[1u32])?;
    let found = device.stream().batch(|stream| {
        kernels.affine(stream, &mut items, 1, 1)?;
        let graph = stream.capture(|on| on.batch(|on| kernels.affine(on, &mut items, 10, 0)))?;
        for _ in 0..2 {
            kernels.affine(stream, &mut items, 1, 3)?;
            // SAFETY: nothing borrows the buffer.
            unsafe { graph.replay(stream)? };
        }
        stream.download(&items)
    })?;
    assert_eq!(found, [530]);
    Ok(())
}

pub fn a_late_refusal_names_its_launch_and_stops_what_follows<B: GpuBackend>(
    rig: &Rig<B>,
) -> Result<()> {
    let Setting { device, kernels, faults, .. } = Setting::new(rig)?;
    let stream = device.stream();
    let (mut count, mut fresh, mut line) = (stream.upload(&[5u32])?, None, 0);
    drop(stream.upload(&[7u32; 64])?);
    faults.fail_each(Call::Launch, ErrorKind::Driver);
    let refused = stream.batch(|stream| {
        line = line!() + 1;
        kernels.affine(stream, &mut count, 1, 1)?;
        stream.fill(&mut count, 9)?;
        fresh = Some(stream.zeros::<u32>(64)?);
        stream.synchronize()
    });
    let error = refused.expect_err("the launch was refused");
    assert_eq!((error.kind(), error.location().line()), (ErrorKind::Driver, line), "{error}");
    faults.heal();
    stream.batch(|stream| kernels.affine(stream, &mut count, 2, 0))?;
    assert_eq!(stream.download(&count)?, [10]);
    if let Some(fresh) = fresh {
        assert_eq!(stream.download(&fresh)?, [0; 64]);
    }
    Ok(())
}

pub fn a_buffer_whose_zeroing_is_refused_is_never_read<B: GpuBackend>(rig: &Rig<B>) -> Result<()> {
    let Setting { device, faults, .. } = Setting::new(rig)?;
    let mut fresh = None;
    faults.fail_each(Call::MemsetAsync, ErrorKind::Driver);
    let zeroed = device.stream().batch(|stream| stream.zeros::<u32>(8).map(|it| fresh = Some(it)));
    assert_eq!(zeroed.expect_err("the fill was refused").call(), "zeros");
    faults.heal();
    assert!(fresh.is_none_or(|fresh| device.stream().download(&fresh).is_err()));
    Ok(())
}

pub fn kept_graphs_go_with_their_module_and_their_stream<B: GpuBackend>(
    rig: &Rig<B>,
) -> Result<()> {
    let mut setting = Setting::new(rig)?;
    let live_graphs =
        |faults: &Faults| faults.calls_of(Call::GraphCreate) - faults.calls_of(Call::GraphDestroy);
    for ends_with_its_stream in [true, false].into_iter().filter(|_| setting.has_graphs) {
        let mut stream = Some(setting.device.new_stream()?);
        let mut items = setting.device.stream().zeros::<u32>(1)?;
        if let Some(stream) = &stream {
            stream.batch(|on| {
                (0..500).try_for_each(|_| setting.kernels.affine(on, &mut items, 1, 1))
            })?;
        }
        assert_ne!(live_graphs(&setting.faults), 0);
        match ends_with_its_stream {
            true => stream = None,
            false => setting.kernels = Arithmetic::load(&setting.device)?,
        }
        setting.device.synchronize()?;
        assert_eq!(live_graphs(&setting.faults), 0);
        drop(stream);
    }
    let faults = setting.faults.clone();
    setting.take_steps(setting.device.stream(), 50)?;
    drop(setting);
    assert_eq!(faults.outstanding(), 0);
    Ok(())
}
