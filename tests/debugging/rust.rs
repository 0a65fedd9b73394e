//! Rust kernels: what their faults say, what they print, and how the tools name them.

use std::sync::Mutex;

use anygpu::loops::{Colour, Line, Sum, atomic, private};
use anygpu::prelude::*;
use anygpu::{Error, Grid, Recorder, Result, kernel_println};

use crate::child;
use crate::timeline::Trace;

/// The number of the line of this file whose comment is `mark`.
fn line_of(mark: &str) -> u32 {
    let mut lines = (1..).zip(include_str!("rust.rs").lines());
    lines.find(|(_, line)| line.ends_with(&format!("// {mark}"))).unwrap().0
}

#[track_caller]
fn assert_fault(error: &Error, mark: &str, message: &str) {
    eprintln!("{error}");
    assert_eq!(error.kind(), ErrorKind::KernelFault);
    assert_eq!(error.message(), message);
    assert_eq!(error.fault().unwrap().source_line(), Some((file!(), line_of(mark))));
}

/// One kernel with many faults, so that the tests wait for one compile. Each needs a `cause` from
/// the host, which no compiler can fold away.
#[rustfmt::skip]
fn misbehave<B: GpuBackend>(stream: &Stream<B>, cause: usize) -> Result<()> {
    let (table, mut bins) = (stream.upload(&[1, 2, 3])?, stream.zeros::<u32>(4)?);
    let field = Grid::<i32, 2, B>::zeros(stream, [5, 6])?;
    let mut board = Grid::<i32, 2, B>::zeros(stream, [5, 6])?;
    let mut lines = Grid::<i32, 2, B>::zeros(stream, [3, 8])?;
    let reach = Grid::<i32, 2, B>::zeros(stream, [5, 10])?;
    let (zero, none) = (0usize, None::<i32>);
    stream.for_each( // launch
        (
            board.view_mut().colour(Colour::Red),
            field.view().windows::<1>(),
            reach.view().windows::<1>().runs(1, 2)?,
            lines.view_mut().runs(1, 2)?,
            atomic(&mut bins),
        ),
        kernel!(|((cell, others), window, run, mut written, bins)| { // kernel
            let signed = zero as isize;
            match cause {
                0 => *cell = table[zero + 7], // slice
                1 => *cell = table[zero.wrapping_sub(1)], // wrapped
                2 => *cell = [1, 2][zero + 2], // array
                3 => *cell = table[1..zero + 5][0], // range
                4 => *cell = table[zero + 2..zero + 1][0], // backwards
                5 => *cell = field[[4, zero + 6]], // field
                6 => *cell = run[signed - 2], // run
                7 => written[signed + 2] = 1, // written run
                8 => bins.add(zero + 4, 1), // atomics
                9 => *cell = window[[0, signed - 2]], // window
                10 => *cell = others[[1, signed + 1]], // colour
                11 => panic!("100% \"{{index}}\" lost"), // panic
                12 => assert!(zero > 0), // assert
                13 => assert_eq!(zero, 1, "the count is off"), // message
                14 => *cell = none.unwrap(), // unwrap
                15 => *cell = 1 / zero as i32, // division
                16 => *cell = 1 % zero as i32, // remainder
                17 => *cell = i32::MIN / (zero as i32 - 1), // quotient
                18 => *cell = third(&table[..zero + 1]),
                19 => *cell = tracked_third(&table[..zero + 1]), // caller
                _ => *cell = 1 + (i32::MAX - zero as i32), // overflow
            }
        }),
    )?;
    stream.synchronize()
}

#[device]
fn third(items: &[i32]) -> i32 {
    items[2] // callee
}

#[device]
#[track_caller]
fn tracked_third(items: &[i32]) -> i32 {
    items[2]
}

/// For each `cause`, the mark on its line and what follows `panicked: `.
const FAULTS: [(&str, &str); 20] = [
    ("slice", "index out of bounds: the len is 3 but the index is 7"),
    ("wrapped", "index out of bounds: the len is 3 but the index is 18446744073709551615"),
    ("array", "index out of bounds: the len is 2 but the index is 2"),
    ("range", "range end index 5 out of range for slice of length 3"),
    ("backwards", "slice index starts at 2 but ends at 1"),
    ("field", "index out of bounds: the len of axis 1 is 6 but the index is 6"),
    ("run", "index out of bounds: the run's len is 2 and its reach is 1 but the place is -2"),
    (
        "written run",
        "index out of bounds: the run's len is 2 and its reach is 0 but the place is 2",
    ),
    ("atomics", "index out of bounds: the len is 4 but the index is 4"),
    ("window", "index out of bounds: the window's radius is 1 but the offset on axis 1 is -2"),
    ("colour", "the offset leads to the colour that is being written"),
    ("panic", "100% \"{index}\" lost"),
    ("assert", "assertion failed: zero > 0"),
    ("message", "the count is off"),
    ("unwrap", "called `Option::unwrap()` on a `None` value"),
    ("division", "attempt to divide by zero"),
    ("remainder", "attempt to calculate the remainder with a divisor of zero"),
    ("quotient", "attempt to divide with overflow"),
    ("callee", "index out of bounds: the len is 1 but the index is 2"),
    ("caller", "index out of bounds: the len is 1 but the index is 2"),
];

fn assert_blamed<B: GpuBackend>(device: &Device<B>, cause: usize) {
    let error = misbehave(device.stream(), cause).unwrap_err();
    let (mark, message) = FAULTS[cause];
    assert_fault(&error, mark, &format!("panicked: {message}"));
    let fault = error.fault().unwrap();
    assert_eq!(fault.kernel(), format!("misbehave_line_{}", line_of("kernel")));
    assert_eq!((fault.is_certain(), fault.launched_at().line()), (true, line_of("launch")));
}

fn fresh_cpu() -> Device<Host> {
    Device::new(Host::builder().open(0).unwrap()).unwrap()
}

#[test]
fn each_fault_names_its_rust_line_and_its_numbers() {
    for cause in 0..FAULTS.len() {
        assert_blamed(&fresh_cpu(), cause);
    }
}

/// `tests/suite/outside.rs` tries the other build profiles.
#[test]
fn overflow_faults_if_it_does_on_the_host() {
    let host_panics = std::panic::catch_unwind(|| std::hint::black_box(i32::MAX) + 1).is_err();
    let result = misbehave(fresh_cpu().stream(), FAULTS.len());
    assert_eq!(result.is_err(), host_panics);
    if let Err(error) = result {
        assert_fault(&error, "overflow", "panicked: attempt to add with overflow");
    }
}

#[test]
fn a_team_has_no_lane_past_its_last() -> Result<()> {
    let (device, lane) = (fresh_cpu(), 8);
    let stream = device.stream();
    let queued = stream.for_each_team(
        Line::<8>,
        0..8,
        private(0),
        kernel!(|(team, _, values)| {
            team.broadcast(values, lane); // lane
        }),
    );
    let error = queued.and_then(|()| stream.synchronize()).unwrap_err();
    assert_fault(&error, "lane", "panicked: index out of bounds: the len is 8 but the index is 8");
    Ok(())
}

/// A unit test of a device function sees the words that a kernel's fault has.
#[test]
fn the_host_panics_in_the_same_words() {
    use anygpu::loops::{Field, Run, Window};

    let cases: [(usize, fn() -> i32); 3] = [
        (5, || Field::new(&[0; 30], [5, 6])[[4, 6]]),
        (6, || Run::<_, 1>::new(&[0; 4])[-2]),
        (9, || Window::<_, 2, 1>::new(&[0; 9], [3, 3], [1, 1])[[0, -2]]),
    ];
    for (cause, index) in cases {
        let panic = std::panic::catch_unwind(index).unwrap_err();
        assert_eq!(panic.downcast_ref::<String>().unwrap(), FAULTS[cause].1);
    }
}

/// A fault kills a GPU, so each has a process of its own.
fn in_a_child<B: GpuBackend>(mark: &str) {
    let cause = FAULTS.iter().position(|(known, _)| *known == mark).unwrap();
    let body = || assert_blamed(&Device::<B>::open(0).unwrap(), cause);
    let Some(ending) = child::run(&[], body) else { return };
    if ending.died_of(libc::SIGABRT) && device_info::<B>(0).unwrap().aborts_on_fault {
        let place = format!("{}:{}", file!(), line_of(mark));
        assert!(ending.stderr.contains(FAULTS[cause].1) && ending.stderr.contains(&place));
    } else {
        ending.assert_passed();
    }
}

pub fn a_bad_index_in_rust<B: GpuBackend>() {
    in_a_child::<B>("slice");
}

pub fn a_bad_offset_in_rust<B: GpuBackend>() {
    in_a_child::<B>("window");
}

pub fn a_panic_in_rust<B: GpuBackend>() {
    in_a_child::<B>("panic");
}

pub fn a_division_by_zero_in_rust<B: GpuBackend>() {
    in_a_child::<B>("division");
}

#[device]
#[derive(Clone, Copy, Debug)]
struct Point {
    id: u8,
    place: [i16; 2],
}

pub fn rust_kernels_print<B: GpuBackend>() {
    let print = || -> Result<()> {
        let device = Device::<B>::open(0)?;
        let (point, half) = (Point { id: 200, place: [-1, 2] }, 0.5f32);
        device.stream().for_each(
            0..1,
            kernel!(|index| {
                kernel_println!("100%d %s %n {{0}} \"\\ ??/ größe");
                kernel_println!("{index} {half} {:6.2} {1:4}|{0:.1}", 2.25f64 + 0.25, -3);
                kernel_println!("{:?} {point:?} {} {}", (true, 1u8), u64::MAX, i64::MIN);
                kernel_println!();
            }),
        )?;
        device.synchronize()
    };
    let Some(ending) = child::run(&[], || print().unwrap()) else { return };
    ending.assert_passed();
    let expected = "100%d %s %n {0} \"\\ ??/ größe\n\
                    0 0.5   2.50   -3|2.5\n\
                    (true, 1) Point { id: 200, place: [-1, 2] } 18446744073709551615 -9223372036854775808\n\n";
    assert!(ending.stdout.contains(expected), "{}", ending.stdout);
}

struct Solver<T>(Mutex<T>);

trait Step {
    fn step<B: GpuBackend>(&self, stream: &Stream<B>) -> Result<usize>;
}

impl<T> Step for Solver<fn(T) -> T> {
    fn step<B: GpuBackend>(&self, stream: &Stream<B>) -> Result<usize> {
        let _turn = self.0.lock().unwrap();
        let sum = || stream.reduce(0..10, Sum, kernel!(|index| index)); // method
        sum()
    }
}

pub fn the_timeline_names_rust_kernels<B: GpuBackend>() {
    let record = || -> Result<()> {
        let (device, folder) = (Device::<B>::open(0)?, tempfile::tempdir().unwrap());
        let recorder = Recorder::start_to_file(folder.path().join("run.json"))?;
        assert_eq!(Solver::<fn(u8) -> u8>(Mutex::new(|it| it)).step(device.stream())?, 45);
        let name = format!("step_line_{}", line_of("method"));
        assert_eq!(recorder.stop()?.kernel(&name).map(|row| row.calls), Some(1));
        let trace = Trace::read(&folder.path().join("run.json"));
        let launch = trace.of("kernel")[0];
        assert_eq!((&launch.name, launch.line()), (&name, line_of("method")));
        Ok(())
    };
    if let Some(ending) = child::run(&[], || record().unwrap()) {
        ending.assert_passed();
    }
}

#[test]
fn strict_mode_names_the_rust_line_of_a_stray_read() -> Result<()> {
    let device = Device::new(Host::builder().pedantic().open(0)?)?;
    let stream = device.stream();
    let (table, mut out) = (stream.zeros::<f32>(3)?.with_label("table"), stream.zeros::<f32>(4)?);
    let queued = stream.for_each(
        (0..4, &mut out),
        // SAFETY: strict mode stops the read that is past the end.
        kernel!(|(index, out)| *out = unsafe { *table.get_unchecked(index) }), // stray
    );
    let error = queued.and_then(|()| stream.synchronize()).unwrap_err();
    let message =
        "out of bounds: read of 4 bytes at offset 12, past the end of a buffer of 12 bytes";
    assert_fault(&error, "stray", message);
    let fault = error.fault().unwrap();
    assert!(fault.kernel().ends_with(&format!("stray_read_line_{}", line_of("stray"))));
    assert_eq!(fault.buffer().unwrap().label(), Some("table"));
    Ok(())
}
