//! Words for what a kernel's library has found.

use std::ffi::CStr;

use gpu_core::backend::DevicePtr;

use super::access::shared_array_near;
use super::{Verdict, source_line};
use crate::memory::registry;
use crate::run::Shift;
use crate::run::abi::{Evidence, Finding};

pub(crate) fn explain(shift: &Shift<'_>, evidence: &Evidence) -> Verdict {
    let Evidence { address, number, .. } = *evidence;
    let message = match evidence.finding {
        Finding::Trap | Finding::NoStacks => "trap".to_owned(),
        Finding::DivisionByZero => "integer division by zero".to_owned(),
        Finding::OutOfStep => "a `volatile` kernel parameter points to shared memory; use a local \
                               `volatile` pointer, so that the CPU runs each warp in lockstep"
            .to_owned(),
        Finding::BarriersDiffer => format!(
            "threads of a block wait at different barriers: {} is at another{}",
            other_thread(shift, evidence),
            other_line(shift, evidence),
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
        Finding::ReadAfterWrite => race(shift, evidence, "reads", "wrote"),
        Finding::WriteAfterRead => race(shift, evidence, "writes", "read"),
        Finding::WriteAfterWrite => race(shift, evidence, "writes", "wrote"),
    };
    let allocation = registry::find(address).map(|region| DevicePtr::from_address(region.start));
    Verdict { message, allocation }
}

fn race(shift: &Shift<'_>, evidence: &Evidence, does: &str, did: &str) -> String {
    let place = shared_array_near(shift, evidence.address).map_or_else(String::new, |array| {
        format!(" byte {} of {}", evidence.address - array.range.start, array.title())
    });
    format!(
        "race on shared memory: a thread {does}{place}, which {} {did}{} with no barrier between",
        other_thread(shift, evidence),
        other_line(shift, evidence),
    )
}

fn other_thread(shift: &Shift<'_>, evidence: &Evidence) -> String {
    let ([width, height, _], rank) = (shift.worker.block, evidence.other_thread);
    format!("thread ({}, {}, {})", rank % width, rank / width % height, rank / width / height)
}

fn other_line(shift: &Shift<'_>, evidence: &Evidence) -> String {
    let line = source_line(shift.launch, evidence.other_code);
    line.map_or_else(String::new, |(file, line)| format!(" ({file}:{line})"))
}

fn type_name(evidence: &Evidence) -> String {
    // SAFETY: the findings that call this carry the compiler's name for a type, in the library.
    unsafe { CStr::from_ptr(evidence.text) }.to_string_lossy().trim_matches('\'').to_owned()
}
