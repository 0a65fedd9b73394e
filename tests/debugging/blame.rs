//! A fault names its launch, wherever that stands among others.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::time::Duration;

use anygpu::Result;
use anygpu::prelude::*;
use gpu_conformance::Gate;

use crate::rig::{Bug, Lane, isolated, line_of, numbered};

/// Makes 1,000 launches, no two of the same shape and no neighbours from the same line.
fn thousand_launches<B: GpuBackend>(
    lane: &Lane<'_, B>,
    bug_at: impl Fn(u32) -> Option<Bug>,
) -> Result<()> {
    for first in (0..1000).step_by(8) {
        lane.step(first, bug_at(first))?;
        lane.step(first + 1, bug_at(first + 1))?;
        lane.step(first + 2, bug_at(first + 2))?;
        lane.step(first + 3, bug_at(first + 3))?;
        lane.step(first + 4, bug_at(first + 4))?;
        lane.step(first + 5, bug_at(first + 5))?;
        lane.step(first + 6, bug_at(first + 6))?;
        lane.step(first + 7, bug_at(first + 7))?;
    }
    Ok(())
}

fn among_a_thousand<B: GpuBackend>(bug: Bug, place: u32) {
    let needs_strict = matches!(bug, Bug::IllegalAddress | Bug::MisalignedAddress);
    isolated::<B>(&[("ANYGPU_STRICT", if needs_strict { "1" } else { "0" })], |rig| {
        let lane = rig.lane(rig.device.stream());
        let bug_at = |number| (number == place).then_some(bug);
        let error = lane.fault_of(|| thousand_launches(&lane, bug_at));
        let fault = rig.assert_blamed(&error);
        match bug {
            Bug::MisalignedAddress => assert!(error.message().contains("misaligned")),
            Bug::Assert => {
                let (grid, block) = numbered(place);
                assert_eq!(error.message(), "assertion `stop != by_assert` failed");
                assert_eq!(fault.source_line(), Some(line_of(" assert(")));
                assert_eq!(fault.block_and_thread(), Some(([grid - 1, 0, 0], [block - 1, 0, 0])));
            }
            _ => assert!(!error.message().contains("assertion")),
        }
    });
}

macro_rules! first_midway_last {
    ($($name:ident: $bug:ident,)*) => { pastey::paste! {$(
        pub fn [<$name _first>]<B: GpuBackend>() {
            among_a_thousand::<B>(Bug::$bug, 0);
        }

        pub fn [<$name _midway>]<B: GpuBackend>() {
            among_a_thousand::<B>(Bug::$bug, 500);
        }

        pub fn [<$name _last>]<B: GpuBackend>() {
            among_a_thousand::<B>(Bug::$bug, 999);
        }
    )*}};
}

first_midway_last! {
    an_illegal_address: IllegalAddress,
    a_misaligned_address: MisalignedAddress,
    a_trap: Trap,
    a_failed_assert: Assert,
}

pub fn one_of_four_streams<B: GpuBackend>() {
    isolated::<B>(&[], |rig| {
        let lanes = [(); 4].map(|()| rig.lane(&rig.device.new_stream().unwrap()));
        let error = lanes[2].fault_of(|| {
            for number in 0..250 {
                lanes[0].step(number, None)?;
                lanes[1].step(number, None)?;
                lanes[2].step(number, (number == 125).then_some(rig.usual_bug()))?;
                lanes[3].step(number, None)?;
            }
            Ok(())
        });
        let suspects = rig.assert_suspected(&error).suspects();
        for lane in &lanes {
            let on_lane = suspects.iter().filter(|suspect| suspect.stream() == lane.stream.id());
            assert!(on_lane.count() <= 1);
        }
    });
}

/// The threads share one stream, so blame is certain only if numbers follow the order of queueing.
pub fn one_of_four_threads<B: GpuBackend>() {
    isolated::<B>(&[], |rig| {
        let lanes = [(); 4].map(|()| rig.lane(rig.device.stream()));
        std::thread::scope(|scope| {
            for lane in &lanes[1..] {
                scope.spawn(|| {
                    let error = (0..).find_map(|number| lane.step(number % 64, None).err());
                    rig.assert_blamed(&error.unwrap());
                });
            }
            let bug_at = |number| (number == 300).then_some(rig.usual_bug());
            rig.assert_blamed(&lanes[0].fault_of(|| thousand_launches(&lanes[0], bug_at)));
        });
    });
}

pub fn a_launch_in_a_graph<B: GpuBackend>() {
    isolated::<B>(&[], |rig| {
        let lane = rig.lane(rig.device.stream());
        let capture = |bug| {
            lane.stream.capture(|stream| {
                lane.launch(&rig.step, stream, numbered(0), None)?;
                lane.launch(&rig.step, stream, numbered(1), bug)?;
                lane.launch(&rig.step, stream, numbered(2), None)
            })
        };
        let (sound, faulty) = (capture(None).unwrap(), capture(Some(rig.usual_bug())).unwrap());
        let mut replayed_at = 0;
        // SAFETY: the launches are sound, but for the fault that is wanted.
        let error = lane.fault_of(|| unsafe {
            (0..10).try_for_each(|_| sound.replay(&lane.stream))?;
            replayed_at = line!() + 1;
            faulty.replay(&lane.stream)?;
            sound.replay(&lane.stream)?;
            lane.step(3, None)
        });
        let suspect = &rig.assert_blamed(&error).suspects()[0];
        assert_eq!(suspect.replayed_at().map(|at| at.line()), Some(replayed_at));
    });
}

/// The launch that faults is a node of a graph that has run many times, with other arguments.
pub fn a_launch_in_a_batch<B: GpuBackend>() {
    isolated::<B>(&[], |rig| {
        let lane = rig.lane(rig.device.stream());
        let error = lane.fault_of(|| {
            lane.stream.batch(|_| {
                (0..1000).try_for_each(|round| {
                    lane.step(0, None)?;
                    lane.step(1, (round == 900).then(|| rig.usual_bug()))?;
                    lane.step(2, None)
                })
            })
        });
        assert_eq!(rig.assert_blamed(&error).suspects()[0].replayed_at(), None);
    });
}

pub fn a_launch_in_a_loop_that_the_device_runs<B: GpuBackend>() {
    isolated::<B>(&[], |rig| {
        let lane = rig.lane(rig.device.stream());
        let mut done = anygpu::loops::Scalar::new(&lane.stream, false).unwrap();
        let error = lane.fault_of(|| {
            let looped = lane.stream.repeat_until(&mut done, 5, |stream, _| {
                lane.launch(&rig.step, stream, numbered(0), None)?;
                lane.launch(&rig.step, stream, numbered(1), Some(rig.usual_bug()))?;
                lane.launch(&rig.step, stream, numbered(2), None)
            });
            looped.map(drop)
        });
        rig.assert_blamed(&error);
    });
}

/// A GPU's queue is short, so there a later launch meets the fault. The CPU's is not, and is held
/// until all are queued.
pub fn a_launch_100_000_back<B: GpuBackend>() {
    isolated::<B>(&[], |rig| {
        let lane = rig.lane(rig.device.stream());
        (0..5).try_for_each(|_| thousand_launches(&lane, |_| None)).unwrap();
        let is_held = rig.device.info().backend == "host";
        let gate = is_held.then(|| Gate::close(&lane.stream).unwrap());
        let error = lane.fault_of(|| {
            lane.step(7, Some(rig.usual_bug()))?;
            let queued = (0..100).try_for_each(|_| thousand_launches(&lane, |_| None));
            gate.iter().for_each(Gate::open_soon);
            queued
        });
        rig.assert_blamed(&error);
    });
}

pub fn a_late_block_of_a_huge_grid<B: GpuBackend>() {
    isolated::<B>(&[], |rig| {
        let lane = rig.lane(rig.device.stream());
        let blocks = if rig.device.info().backend == "host" { 1 << 18 } else { 1 << 24 };
        let error = lane.fault_of(|| {
            lane.launch(&rig.step, &lane.stream, (blocks, 64), None)?;
            lane.launch(&rig.step, &lane.stream, (blocks, 64), Some(rig.usual_bug()))?;
            lane.launch(&rig.step, &lane.stream, (blocks, 64), None)
        });
        rig.assert_blamed(&error);
    });
}

/// The stream, the buffer and the kernel all drop before any call has noticed the fault.
pub fn blame_survives_drops_in_a_panic<B: GpuBackend>() {
    isolated::<B>(&[], |rig| {
        let unwound = catch_unwind(AssertUnwindSafe(|| {
            let lane = rig.lane(&rig.device.new_stream().unwrap());
            let module = crate::rig::module(&rig.device, &CompileOptions::new());
            let kernel = module.kernel("step").unwrap();
            let _event = lane.stream.record().unwrap();
            lane.launch(&kernel, &lane.stream, numbered(40), Some(rig.usual_bug())).unwrap();
            // The back end is asked directly, so the device is dead and anygpu has not heard of it.
            assert!(rig.device.backend().sync().is_err());
            resume_unwind(Box::new("on purpose"))
        }));
        assert_eq!(unwound.unwrap_err().downcast_ref(), Some(&"on purpose"));
        rig.assert_blamed(&rig.device.synchronize().unwrap_err());
    });
}

pub fn every_later_call_returns_the_first_fault<B: GpuBackend>() {
    isolated::<B>(&[], |rig| {
        let (device, lane) = (&rig.device, rig.lane(rig.device.stream()));
        let (other, event) = (device.new_stream().unwrap(), lane.stream.record().unwrap());
        device_last_error(device, "before the bug").unwrap();
        lane.step(5, Some(rig.usual_bug())).unwrap();
        let poll = |_| {
            std::thread::sleep(Duration::from_millis(1));
            device_last_error(device, "after the bug").err()
        };
        let first = (0..60_000).find_map(poll).expect("polling finds the fault");
        rig.assert_blamed(&first);
        assert!(first.to_string().contains("checked: after the bug"));

        let later = [
            lane.step(6, None).err(),
            lane.stream.download(&lane.bytes).err(),
            other.zeros::<f32>(1).err(),
            other.synchronize().err(),
            event.is_done().err(),
            device.new_stream().err(),
            rig.module.kernel("step").err(),
            device_malloc(device, 1).err(),
            device_last_error(device, "once more").err(),
        ];
        let noticed = format!("noticed by device_last_error at {}", first.location());
        for error in later.map(Option::unwrap) {
            assert_eq!(error.message(), first.message());
            assert_eq!(error.fault().unwrap().suspects(), first.fault().unwrap().suspects());
            assert_eq!(error.location().file(), file!());
            let again = format!("returned again by {} at {}", error.call(), error.location());
            assert!(error.to_string().contains(&format!("{noticed}\n  {again}")), "{error}");
        }
    });
}

/// Faults in the second of three launches that cannot announce themselves.
fn silent_launches<B: GpuBackend>(lane: &Lane<'_, B>, silent: &Kernel<B>, bug: Bug) -> Result<()> {
    lane.step(0, None)?;
    lane.step(1, None)?;
    lane.launch(silent, &lane.stream, numbered(2), None)?;
    lane.launch(silent, &lane.stream, numbered(3), Some(bug))?;
    lane.launch(silent, &lane.stream, numbered(4), None)?;
    lane.step(5, None)
}

pub fn an_uninstrumented_kernel_gives_honest_suspects<B: GpuBackend>() {
    isolated::<B>(&[], |rig| {
        let lane = rig.lane(rig.device.stream());
        let silent = rig.module.kernel("made_by_macro").unwrap();
        let error = lane.fault_of(|| silent_launches(&lane, &silent, rig.usual_bug()));
        let fault = rig.assert_suspected(&error);
        // Only the CPU knows its launch with no announcement.
        assert_eq!(fault.is_certain(), rig.device.info().is_cpu);
        assert_eq!(error.to_string().contains("suspect: "), !fault.is_certain());
        for suspect in fault.suspects() {
            let (_, [threads, ..]) = suspect.grid_and_block().unwrap();
            assert!((numbered(1).1..=numbered(4).1).contains(&threads), "{suspect:?} is innocent");
        }
    });
}

pub fn blame_binaries_names_an_uninstrumented_kernel<B: GpuBackend>() {
    isolated::<B>(&[("ANYGPU_BLAME_BINARIES", "1")], |rig| {
        let lane = rig.lane(rig.device.stream());
        let silent = rig.module.kernel("made_by_macro").unwrap();
        rig.assert_blamed(&lane.fault_of(|| silent_launches(&lane, &silent, rig.usual_bug())));
    });
}
