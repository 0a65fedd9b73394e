//! `ANYGPU_TIMEOUT`: every kind of wait gives up on a kernel that does not end, and on nothing else.
#![allow(
    clippy::undocumented_unsafe_blocks,
    reason = "each call is on memory that is made beside it"
)]

use std::pin::pin;
use std::task::{Context, Poll, Waker};
use std::time::{Duration, Instant, SystemTime};

use anygpu::backend::Call;
use anygpu::loops::Scalar;
use anygpu::prelude::*;
use anygpu::texture::{Array, ArrayShape};
use anygpu::{Result, device_memset, device_reset, device_synchronize};

use crate::caught::refused;
use crate::child;
use crate::stuck::{LATE_VALUE, Stuck, slow, stderr_up_to, wait_until};

const TIMEOUT: (&str, &str) = ("ANYGPU_TIMEOUT", "0.5");
const LIMIT: Duration = Duration::from_millis(500);
const UNTOUCHED: u32 = 7;

/// Starts `stuck`, and makes a call that has to wait for it.
type Case<B> = (&'static str, fn(&Stuck<B>) -> Result<()>);

/// Runs each case in one child. They overlap on the CPU, but the devices of one GPU share its driver.
fn in_child<T: Sync, B: GpuBackend>(
    variables: &[(&str, &str)],
    cases: &[(&str, T)],
    run: fn(&T, Stuck<B>),
) -> Option<child::Ending> {
    let ending = child::run(variables, || {
        let overlaps = Stuck::<B>::new().unwrap().device.info().backend == "host";
        std::thread::scope(|scope| {
            for (name, case) in cases {
                let thread = std::thread::Builder::new().name((*name).to_owned());
                let running = thread.spawn_scoped(scope, || run(case, Stuck::new().unwrap()));
                if !overlaps {
                    running.unwrap().join().unwrap();
                }
            }
        });
    });
    ending.inspect(child::Ending::assert_passed)
}

fn times_out<B: GpuBackend>(case: &fn(&Stuck<B>) -> Result<()>, it: Stuck<B>) {
    let start = Instant::now();
    let error = case(&it).unwrap_err();
    eprintln!("{error}");
    assert!(start.elapsed() >= LIMIT && !it.flags.has_ended());
    assert_eq!((error.kind(), error.location().file()), (ErrorKind::Timeout, file!()));
    it.assert_named(error.fault().unwrap().suspects());
    assert_eq!(it.stream.zeros::<u8>(1).unwrap_err().kind(), ErrorKind::Timeout);
    it.flags.release();
    it.device.backend().sync().unwrap();
}

fn block_on(future: impl IntoFuture<Output = Result<()>>) -> Result<()> {
    let (mut future, mut outcome) = (pin!(future.into_future()), Poll::Pending);
    wait_until(|| {
        outcome = future.as_mut().poll(&mut Context::from_waker(Waker::noop()));
        outcome.is_ready()
    });
    let Poll::Ready(outcome) = outcome else { unreachable!() };
    outcome
}

/// Has `read` copy `len` items behind the kernel, which then ends. No item may arrive that late.
fn read_too_late<B: GpuBackend>(
    it: &Stuck<B>,
    host: &mut [u32],
    read: impl FnOnce(&Stuck<B>, &Buffer<u32, B>, &mut [u32]) -> Result<()>,
) -> Result<()> {
    let source = unsafe { it.stream.uninit(host.len())? };
    host.fill(UNTOUCHED);
    it.hang_on(&it.stream, &source)?;
    let outcome = read(it, &source, host);
    assert_eq!(outcome.as_ref().unwrap_err().kind(), ErrorKind::Timeout);
    it.assert_named(outcome.unwrap_err().fault().unwrap().suspects());
    assert!(!it.flags.has_ended());
    it.flags.release();
    it.device.backend().sync().unwrap();
    assert!(it.flags.has_ended() && host == vec![UNTOUCHED; host.len()]);
    Ok(())
}

pub fn no_slice_stays_lent_after_a_timeout<B: GpuBackend>() {
    let cases: [Case<B>; 5] = [
        ("small", |it| read_too_late(it, &mut [0; 2], |it, from, to| it.stream.read(from, to))),
        ("middling", |it| {
            read_too_late(it, &mut vec![0; 1 << 20], |it, from, to| it.stream.read(from, to))
        }),
        ("large", |it| {
            read_too_late(it, &mut vec![0; 5 << 20], |it, from, to| it.stream.read(from, to))
        }),
        ("pinned", |it| {
            let mut pinned = it.stream.pinned(64)?;
            read_too_late(it, pinned.as_mut_slice()?, |it, from, to| it.stream.read(from, to))
        }),
        ("raw", |it| {
            read_too_late(it, &mut [0; 64], |it, from, to| unsafe {
                let (to, kind) = (to.as_mut_ptr().into(), MemcpyKind::DeviceToHost);
                device_memcpy_async(&it.device, to, from.device_ptr(), 256, kind, &it.stream)
            })
        }),
    ];
    in_child(&[TIMEOUT], &cases, |case, it| case(&it).unwrap());
}

fn upload_behind<B: GpuBackend>(it: &Stuck<B>, bytes: usize, times: usize) -> Result<()> {
    let (mut buffer, host) = (unsafe { it.stream.uninit::<u8>(bytes)? }, vec![1; bytes]);
    it.hang(&it.stream)?;
    (0..times).try_for_each(|_| it.stream.write(&mut buffer, &host))
}

pub fn every_wait_times_out<B: GpuBackend>() {
    let cases: &[Case<B>] = &[
        ("stream", |it| it.hang(&it.stream).and_then(|()| it.stream.synchronize())),
        ("device", |it| it.hang(&it.device.new_stream()?).and_then(|()| it.device.synchronize())),
        ("event", |it| it.hang(&it.stream).and_then(|()| it.stream.record()?.synchronize())),
        ("future", |it| it.hang(&it.stream).and_then(|()| block_on(it.stream.finished()))),
        ("awaited event", |it| {
            it.hang(&it.stream)?;
            block_on(it.stream.record()?.into_future())
        }),
        ("download", |it| {
            it.hang(&it.stream).and_then(|()| it.stream.download(&it.items)).map(drop)
        }),
        ("small uploads", |it| upload_behind(it, 64 << 10, 1000)),
        ("middling upload", |it| upload_behind(it, 1 << 20, 1)),
        ("large upload", |it| upload_behind(it, 20 << 20, 3)),
        ("pinned", |it| {
            let pinned = it.stream.pinned(1)?;
            it.hang_on(&it.stream, &pinned).and_then(|()| pinned.as_slice().map(drop))
        }),
        ("managed", |it| {
            let mut managed = it.stream.managed(1)?;
            it.hang_on(&it.stream, &managed).and_then(|()| managed.as_mut_slice().map(drop))
        }),
        ("another stream", |it| {
            let other = it.device.new_stream()?;
            it.hang(&it.stream)?;
            it.nap(&other, 0).and_then(|()| other.synchronize())
        }),
        ("a busy neighbour", |it| {
            let (other, mut bytes) = (it.device.new_stream()?, it.stream.zeros::<u8>(1)?);
            it.device.synchronize()?;
            it.hang(&it.stream)?;
            std::thread::scope(|scope| {
                let mut fill = move || other.fill(&mut bytes, 1).and_then(|()| other.synchronize());
                scope.spawn(move || wait_until(|| fill().is_err()));
                it.stream.synchronize()
            })
        }),
        ("a full queue", |it| {
            it.hang(&it.stream)?;
            (0..1000).try_for_each(|_| it.stream.record().map(drop))
        }),
        ("a batch", |it| {
            it.stream.batch(|stream| {
                it.hang(stream)?;
                (0..20_000).try_for_each(|_| it.stream.fill(&mut stream.zeros::<u8>(1)?, 1))
            })
        }),
        ("a batch of kernels", |it| {
            let naps = |count| it.stream.batch(|on| (0..count).try_for_each(|_| it.nap(on, 0)));
            naps(1000).and_then(|()| it.hang(&it.stream)).and_then(|()| naps(100_000))
        }),
        ("many loops", |it| {
            let mut done = Scalar::new(&it.stream, false)?;
            let mut repeat =
                || it.stream.repeat_until(&mut done, 1, |on, _| it.nap(on, 0)).map(drop);
            repeat().and_then(|()| it.hang(&it.stream))?;
            (0..2000).try_for_each(|_| repeat())
        }),
        ("a loop", |it| {
            let mut done = Scalar::new(&it.stream, false)?;
            it.stream.repeat_until(&mut done, 2, |stream, _| it.hang(stream))?;
            it.stream.synchronize()
        }),
        ("trim", |it| {
            let spare = unsafe { it.stream.uninit::<u32>(8 << 20)? };
            it.hang_on(&it.stream, &spare)?;
            drop(spare);
            it.device.trim()
        }),
        ("device_synchronize", |it| {
            it.hang(&it.stream).and_then(|()| device_synchronize(&it.device))
        }),
        ("device_memset", |it| {
            it.hang(&it.stream)?;
            unsafe { device_memset(&it.device, it.items.device_ptr(), 0, 4) }
        }),
        ("device_free", |it| {
            let raw = device_malloc(&it.device, 64)?;
            it.hang(&it.stream).and_then(|()| unsafe { device_free(&it.device, raw) })
        }),
        ("device_reset", |it| {
            it.hang(&it.stream)?;
            it.stream.synchronize().or_else(|_| unsafe { device_reset(&it.device) })
        }),
    ];
    in_child(&[TIMEOUT], cases, times_out);
}

/// The driver waits for the work of every `Device` that is open on the GPU.
#[cfg(feature = "cuda")]
mod cuda {
    use super::*;

    #[test]
    #[ignore = "needs an NVIDIA GPU"]
    fn a_load_beside_another_devices_hang_times_out() {
        let load = |it: &Stuck<anygpu::Cuda>| {
            it.hang(&it.stream)?;
            let loaded = slow::load(&Device::<Auto>::open(0)?).map(drop);
            loaded.inspect_err(|_| drop(it.stream.synchronize()))
        };
        in_child(&[TIMEOUT], &[("load", load as _)], times_out);
    }
}

/// These calls wait on no stream, so on the CPU they do not wait at all.
pub fn waits_inside_the_driver_time_out<B: GpuBackend>() {
    let cases: &[Case<B>] = &[
        ("a module's load", |it| {
            it.hang(&it.stream).and_then(|()| slow::load(&it.device).map(drop))
        }),
        ("new streams", |it| {
            it.hang(&it.stream)?;
            let mut streams = Vec::new();
            (0..100).try_for_each(|_| it.device.new_stream().map(|new| streams.push(new)))
        }),
        ("a large stack", |it| {
            it.kernels.deep_kernel()?;
            it.hang(&it.stream)?;
            unsafe { it.kernels.deep(&it.stream, Launch::new(1, 1), it.items.alias(), 0, 1)? };
            it.stream.synchronize()
        }),
        ("a free", |it| {
            let idle = it.stream.managed::<u8>(1)?;
            it.stream.synchronize()?;
            it.hang(&it.stream)?;
            drop(idle);
            it.stream.managed::<u8>(1).map(drop)
        }),
        ("an array's free", |it| {
            let idle = Array::<f32, B>::zeros(&it.stream, ArrayShape::Line(8))?;
            it.stream.synchronize()?;
            it.hang(&it.stream)?;
            drop(idle);
            it.device.trim()
        }),
    ];
    in_child(&[TIMEOUT], cases, times_out);
}

pub fn with_sync_the_launch_itself_times_out<B: GpuBackend>() {
    let cases: [Case<B>; 1] = [("launch", |it| it.hang(&it.stream))];
    in_child(&[TIMEOUT, ("ANYGPU_SYNC", "1")], &cases, times_out);
}

pub fn a_long_queue_of_short_kernels_is_no_hang<B: GpuBackend>() {
    const NAPS: usize = 300;
    const TICKS: i64 = 5_000_000;
    let cases: [Case<B>; 5] = [
        ("foreign work", |it| {
            let other = Device::<B>::open(0)?;
            let (kernels, items) = (slow::load(&other)?, it.items.device_ptr());
            let foreign = unsafe { other.borrow_stream(it.stream.raw_handle()?)? };
            let nap = |_| unsafe { kernels.nap(&foreign, Launch::new(1, 1), items, TICKS, 1) };
            (0..NAPS).try_for_each(|_| it.stream.external(&[], nap)?)?;
            it.stream.synchronize()
        }),
        ("one stream", |it| (0..NAPS).try_for_each(|_| it.nap(&it.stream, TICKS))),
        ("behind another stream", |it| {
            let other = it.device.new_stream()?;
            (0..NAPS).try_for_each(|_| it.nap(&other, TICKS))
        }),
        ("a batch", |it| it.stream.batch(|on| (0..NAPS).try_for_each(|_| it.nap(on, TICKS)))),
        ("a loop", |it| {
            let mut done = Scalar::new(&it.stream, false)?;
            it.stream.repeat_until(&mut done, NAPS, |stream, _| it.nap(stream, TICKS)).map(drop)
        }),
    ];
    in_child(&[TIMEOUT], &cases, |case, it| {
        let start = Instant::now();
        case(&it).unwrap();
        assert_eq!(it.stream.download(&it.items).unwrap(), [0, 1 + NAPS as u32]);
        assert!(start.elapsed() > LIMIT, "the work was too short to tell");
        // Slices take another way with a timeout, in pieces of 2 MiB.
        let items = Vec::from_iter(0..(1 << 19) + 3);
        assert!(it.stream.download(&it.stream.upload(&items).unwrap()).unwrap() == items);
    });
}

pub fn a_drop_gives_up_and_says_so<B: GpuBackend>() {
    let ending = in_child(&[TIMEOUT], &[("drop", ())], |(), it: Stuck<B>| {
        let (flags, lender) = (it.flags, Device::<B>::open(0).unwrap());
        let lent = lender.new_stream().unwrap();
        let foreign = lent.pinned::<u32>(1).unwrap();
        let stream = unsafe { it.device.borrow_stream(lent.raw_handle().unwrap()) }.unwrap();
        let borrowed = unsafe { stream.borrow_memory(foreign.device_ptr(), 1) }.unwrap();
        it.hang_on(&it.stream, &borrowed).unwrap();
        drop((borrowed, stream, it));
        assert!(!flags.has_ended());
        flags.release();
        lent.synchronize().unwrap();
        assert_eq!(foreign.as_slice().unwrap(), [LATE_VALUE]);
    });
    let Some(ending) = ending else { return };
    assert_eq!(ending.stderr.matches("anygpu: kernel `stuck` hangs: no progress").count(), 1);
}

pub fn borrowed_memory_goes_back_behind_the_hang<B: GpuBackend>() {
    in_child(&[TIMEOUT], &[("borrow", ())], |(), it: Stuck<B>| {
        let lent = Device::<B>::open(0).unwrap().new_stream().unwrap();
        let foreign = lent.pinned::<u32>(1).unwrap();
        let stream = unsafe { it.device.borrow_stream(lent.raw_handle().unwrap()) }.unwrap();
        let borrowed = unsafe { stream.borrow_memory(foreign.device_ptr(), 1) }.unwrap();
        it.hang_on(&it.stream, &borrowed).unwrap();
        assert_eq!(it.stream.synchronize().unwrap_err().kind(), ErrorKind::Timeout);
        drop((borrowed, stream));
        assert!(!lent.is_idle().unwrap());
        it.flags.release();
        lent.synchronize().unwrap();
        assert_eq!(foreign.as_slice().unwrap(), [LATE_VALUE]);
    });
}

pub fn a_hang_that_nothing_waits_for_gets_a_warning<B: GpuBackend>() {
    let ending = in_child(&[TIMEOUT], &[("elsewhere", ())], |(), it: Stuck<B>| {
        let launch = || it.hang(&it.stream).unwrap();
        let warning = stderr_up_to("runs on", launch);
        assert!(warning.starts_with("anygpu: warning: kernel `stuck` hangs: "));
        it.flags.release();
        assert_eq!(it.stream.download(&it.items).unwrap(), [LATE_VALUE, 1]);
    });
    ending.inspect(|ending| assert_eq!(ending.stderr.matches("warning").count(), 1));
}

pub fn the_process_exits_while_the_kernel_runs<B: GpuBackend>() {
    let clock = || SystemTime::UNIX_EPOCH.elapsed().unwrap().as_millis();
    let main = || {
        let it = Stuck::<B>::new()?;
        it.hang(&it.stream)?;
        println!("launched at {} ms", clock());
        it.stream.download(&it.items)
    };
    let variables = [TIMEOUT, ("ANYGPU_PROFILE", "1")];
    let Some(ending) = child::run(&variables, || assert!(main().is_err())) else { return };
    ending.assert_passed();
    let launched = ending.stdout.split_once("launched at ").unwrap().1.split(' ').next().unwrap();
    let lasted = clock() - launched.parse::<u128>().unwrap();
    assert!(lasted < 3500, "the process lived for {lasted} ms, about as long as its kernel");
}

#[test]
fn with_no_memory_to_pin_a_slice_is_still_copied_and_never_left_lent() {
    in_child(&[TIMEOUT], &[("unpinned", ())], |(), it: Stuck<Faulty<Host>>| {
        it.device.backend().faults().fail_each(Call::MallocHost, ErrorKind::OutOfMemory);
        assert_eq!(it.stream.download(&it.items).unwrap(), [0, 1]);
        read_too_late(&it, &mut [0; 2], |it, from, to| it.stream.read(from, to)).unwrap();
    });
}

#[test]
fn a_hang_on_another_device_is_named() {
    in_child(&[TIMEOUT], &[("devices", ())], |(), it: Stuck<Host>| {
        let other = Device::<Host>::open(0).unwrap();
        it.hang(&it.stream).unwrap();
        other.stream().wait(&it.stream.record().unwrap()).unwrap();
        it.assert_named(other.synchronize().unwrap_err().fault().unwrap().suspects());
    });
}

#[test]
fn an_endless_loop_joins_the_gallery() {
    let square_roots = || {
        let device = anygpu::test_device()?;
        let (stream, kernels) = (device.stream(), slow::load(&device)?);
        let mut x = stream.upload(&[4.0f32, -1.0, 9.0])?;
        unsafe { kernels.newton(stream, Launch::over(3), &mut x, 3, 1e-3)? };
        stream.download(&x)
    };
    let ending = child::run(&[TIMEOUT], || {
        refused(square_roots(), ErrorKind::Timeout, "kernel `newton` hangs").is_in_the_manual();
    });
    ending.inspect(|ending| print!("{}", ending.stdout)).inspect(child::Ending::assert_passed);
}
