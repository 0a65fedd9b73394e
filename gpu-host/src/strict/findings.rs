//! Words for what a kernel's library has found.

use std::ffi::CStr;

use gpu_core::backend::DevicePtr;

use super::access::shared_array_near;
use super::warnings::{global_race, never_written};
use super::{Verdict, coordinates, source_line};
use crate::memory::registry;
use crate::run::BlockRunner;
use crate::run::abi::{Evidence, Finding};

pub(crate) fn explain(runner: &BlockRunner<'_>, evidence: &Evidence) -> Verdict {
    let Evidence { address, number, .. } = *evidence;
    let region = registry::find(address);
    let on_memory = |verdict| Verdict {
        allocation: region.as_ref().map(|region| DevicePtr::from_address(region.start)),
        address: region.as_ref().map(|_| DevicePtr::from_address(address)),
        ..verdict
    };
    let message = match evidence.finding {
        Finding::GlobalReadRaces | Finding::GlobalWriteRaces => {
            return on_memory(global_race(runner, evidence));
        }
        Finding::NeverWritten => return on_memory(never_written(runner, evidence)),
        Finding::Trap | Finding::NoStacks => "trap".to_owned(),
        Finding::DivisionByZero => "integer division by zero".to_owned(),
        Finding::OutOfStep => "a `volatile` kernel parameter points to shared memory; use a local \
                               `volatile` pointer, so that the CPU runs each warp in lockstep"
            .to_owned(),
        Finding::WaitsWhenSplit => "a kernel that was split into loops waits in a way that anygpu \
                                    did not foresee; define `ANYGPU_NO_SPLIT` to run it on fibers"
            .to_owned(),
        Finding::BarriersDiffer => format!(
            "threads of a block wait at different barriers: {} is at another{}",
            other_thread(runner, evidence),
            other_line(runner, evidence),
        ),
        Finding::LanesMissing => format!(
            "a warp operation waits for lanes {number:#x}, which wait at a different barrier"
        ),
        Finding::IndexOutOfBounds => {
            // The compiler passes a 32-bit index without its sign.
            let index =
                u32::try_from(number).map_or(number as i64, |narrow| (narrow as i32).into());
            format!("out of bounds: index {index} of an array of type `{}`", type_name(evidence))
        }
        Finding::Misaligned => format!(
            "misaligned address: `{}` needs a multiple of {number}, but is at {address:#x}",
            type_name(evidence)
        ),
        Finding::ReadAfterWrite => race(runner, evidence, "reads", "wrote"),
        Finding::WriteAfterRead => race(runner, evidence, "writes", "read"),
        Finding::WriteAfterWrite => race(runner, evidence, "writes", "wrote"),
    };
    on_memory(Verdict::new(message))
}

fn race(runner: &BlockRunner<'_>, evidence: &Evidence, does: &str, did: &str) -> String {
    let place = shared_array_near(runner, evidence.address).map_or_else(String::new, |array| {
        format!(" byte {} of {}", evidence.address - array.range.start, array.title())
    });
    format!(
        "race on shared memory: a thread {does}{place}, which {} {did}{} with no barrier between",
        other_thread(runner, evidence),
        other_line(runner, evidence),
    )
}

fn other_thread(runner: &BlockRunner<'_>, evidence: &Evidence) -> String {
    let [x, y, z] = coordinates(evidence.other_thread, runner.worker.block);
    format!("thread ({x}, {y}, {z})")
}

fn other_line(runner: &BlockRunner<'_>, evidence: &Evidence) -> String {
    let line = source_line(runner.launch, evidence.other_code);
    line.map_or_else(String::new, |(file, line)| format!(" ({file}:{line})"))
}

fn type_name(evidence: &Evidence) -> String {
    // SAFETY: the findings that call this carry the compiler's name for a type, in the library.
    unsafe { CStr::from_ptr(evidence.text) }.to_string_lossy().trim_matches('\'').to_owned()
}
