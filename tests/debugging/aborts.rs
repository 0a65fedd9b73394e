//! Last words: a fault that kills the process, or that no call meets, still names its launch.

use anygpu::{Device, GpuBackend, Host, Launch, Module};

use crate::child::{self, Ending};
use crate::rig::{Bug, Rig, assert_last_words_name_the_culprit, line_of};
use crate::simulated::Simulated;

fn die<B: GpuBackend>(bug: Bug) -> Option<Ending> {
    child::run(&[], || {
        let rig = Rig::<B>::new();
        let lane = rig.lane(rig.device.stream());
        lane.fault_of(|| {
            lane.step(0, None)?;
            lane.step(1, Some(bug))?;
            lane.step(2, None)
        });
    })
}

#[test]
fn an_abort_lists_what_was_running_as_a_suspect() {
    let Some(ending) = die::<Simulated<true>>(Bug::Trap) else { return };
    assert!(ending.died_of(libc::SIGABRT));
    assert_last_words_name_the_culprit(&ending);
    assert_eq!(ending.stderr.matches("suspect: kernel `step`").count(), 1);
}

#[test]
fn an_abort_after_a_failed_assert_is_certain() {
    let Some(ending) = die::<Simulated<true>>(Bug::Assert) else { return };
    assert!(ending.died_of(libc::SIGABRT));
    assert_last_words_name_the_culprit(&ending);
    let (file, line) = line_of(" assert(");
    assert!(ending.stderr.contains("kernel `step` faulted: assertion `stop != by_assert` failed"));
    assert!(
        ending.stderr.contains(&format!("at {file}:{line}, block (0, 0, 0), thread (1, 0, 0)"))
    );
}

#[test]
fn an_abort_with_nothing_running_blames_no_kernel() {
    let abort_when_idle = || {
        let rig = Rig::<Simulated<true>>::new();
        let lane = rig.lane(rig.device.stream());
        lane.step(0, None).unwrap();
        lane.stream.synchronize().unwrap();
        std::process::abort();
    };
    let Some(ending) = child::run(&[], abort_when_idle) else { return };
    assert!(ending.died_of(libc::SIGABRT));
    assert_eq!(ending.stderr, "");
}

#[test]
fn a_crash_on_the_cpu_names_its_launch() {
    let Some(ending) = die::<Host>(Bug::IllegalAddress) else { return };
    assert!(ending.died_of(libc::SIGSEGV) || ending.died_of(libc::SIGBUS));
    assert_last_words_name_the_culprit(&ending);
    assert!(ending.stderr.contains("kernel `step` faulted: "));
}

/// Launches a kernel that faults, and waits for it behind anygpu's back.
fn fault_unmet<B: GpuBackend>(open: impl FnOnce() -> Device<B>) {
    let launch_and_leave = || {
        let device = open();
        let module =
            Module::compile(&device, "__global__ void doomed(int, int, int) { __trap(); }");
        let kernel = module.unwrap().kernel("doomed").unwrap();
        println!("launched at {}:{}:", file!(), line!() + 2);
        // SAFETY: the kernel touches no memory.
        unsafe { kernel.launch(device.stream(), Launch::new(1, 1), (0, 0, 0)) }.unwrap();
        device.backend().sync().unwrap_err();
    };
    let Some(ending) = child::run(&[], launch_and_leave) else { return };
    ending.assert_passed();
    let report = &ending.stderr;
    assert_eq!(report.matches("anygpu: kernel `doomed` faulted: ").count(), 1, "{report}");
    let launch = ending.stdout.lines().find(|line| line.starts_with("launched at")).unwrap();
    assert!(report.contains(launch), "{report}");
}

pub fn a_fault_that_no_call_meets_is_printed_at_exit<B: GpuBackend>() {
    fault_unmet(|| Device::<B>::open(0).unwrap());
}

#[test]
fn a_fault_that_no_call_meets_is_printed_when_its_device_closes() {
    fault_unmet(|| Device::new(Host::open(0).unwrap()).unwrap());
}
