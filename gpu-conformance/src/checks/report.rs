//! Who holds the memory: reports, peaks, labels and out-of-memory errors.

use gpu_core::{ErrorKind, GpuBackend, MemoryType, Result, device_free, device_malloc};

use crate::support::{KIB, Rig, error_of};

pub fn live_buffers_are_listed_by_label_size_and_site<B: GpuBackend>(rig: &Rig<B>) -> Result<()> {
    let device = rig.device()?;
    let (stream, other) = (device.stream(), device.new_stream()?);
    let (mut density, line) = (other.zeros::<f64>(256)?.with_label("draft"), line!());
    density.set_label("density");
    assert_eq!(density.label().as_deref(), Some("density"));
    let _pinned = stream.pinned::<u8>(100)?.with_label("halo");
    let raw = device_malloc(&device, 3000)?;
    drop((other, stream.zeros::<u8>(10)?.with_label("gone")));
    device.synchronize()?;

    let report = device.memory_report();
    let listed = report.buffers.iter().map(|info| (info.label(), info.bytes(), info.memory_type()));
    let expected = [
        (None, 3000, MemoryType::Device),
        (Some("density"), 2048, MemoryType::Device),
        (Some("halo"), 100, MemoryType::Host),
    ];
    assert_eq!(listed.collect::<Vec<_>>(), expected);
    assert_eq!((report.in_use, report.peak), (5048, 5058));

    let found = report.find("density").expect("the buffer is live");
    assert_eq!(found.device_ptr(), density.device_ptr());
    assert!(report.to_string().contains(&format!("2.0 KiB  density  {}:{line}:", file!())));
    assert!(report.find("gone").is_none());
    assert_eq!(stream.zeros::<u8>(10)?.label(), None, "reused memory kept its label");
    // SAFETY: nothing has used it.
    unsafe { device_free(&device, raw) }
}

pub fn the_peak_is_exact_across_streams<B: GpuBackend>(rig: &Rig<B>) -> Result<()> {
    let device = rig.device()?;
    let (streams, mut random) = (device.stream_pool(3)?, fastrand::Rng::with_seed(2));
    let (mut live, mut peak) = (Vec::new(), 0);
    for _ in 0..300 {
        if random.usize(..8) < live.len() {
            live.swap_remove(random.usize(..live.len()));
        } else {
            live.push(streams.streams()[random.usize(..3)].zeros::<u8>(100 * random.usize(1..6))?);
        }
        let in_use = live.iter().map(|buffer| buffer.len()).sum();
        peak = peak.max(in_use);
        let report = device.memory_report();
        assert_eq!((report.in_use, report.peak), (in_use, peak));
    }
    Ok(())
}

pub fn out_of_memory_lists_the_five_largest_sites<B: GpuBackend>(rig: &Rig<B>) -> Result<()> {
    let device = rig.device()?;
    let stream = device.stream();
    let tiles: Result<Vec<_>> = (0..9).map(|_| stream.zeros::<u8>(KIB)).collect();
    let _held = [
        stream.zeros::<u8>(2 * KIB)?,
        stream.zeros(6 * KIB)?.with_label("mesh"),
        stream.zeros(3 * KIB)?,
        stream.zeros(5 * KIB)?,
        stream.zeros(4 * KIB)?,
    ];
    let too_much = device.info().total_memory + 1;
    let text = error_of(stream.zeros::<u8>(too_much)).is(ErrorKind::OutOfMemory).0.to_string();
    let site = format!(" allocated at {}:", file!());
    let listed: Vec<_> = text.lines().filter_map(|line| Some(line.split_once(&site)?.0)).collect();
    let expected = [
        "  9.0 KiB in 9 buffers",
        "  6.0 KiB in 1 buffer (\"mesh\")",
        "  5.0 KiB in 1 buffer",
        "  4.0 KiB in 1 buffer",
        "  3.0 KiB in 1 buffer",
    ];
    assert_eq!(listed, expected);
    tiles.map(drop)
}
