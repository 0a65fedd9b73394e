//! One thread's share of a launch, and the calls that the kernel's runtime makes back to it.

use std::cell::RefCell;

use gpu_core::ErrorKind;
use gpu_core::backend::{FaultDetail, Status};

use super::abi::{self, Entry, Finding, Worker};
use super::arena::Arena;
use super::pool::Pieces;
use super::{Launch, switch};
use crate::context::Context;

thread_local! {
    static ARENA: RefCell<Option<Arena>> = const { RefCell::new(None) };
}

/// The worker comes first, so that a callback finds the rest from its address.
#[repr(C)]
struct Shift<'a> {
    worker: Worker,
    launch: &'a Launch,
    context: &'a Context,
    arena: &'a mut Arena,
}

fn no_stacks() -> Status {
    Status::new(ErrorKind::OutOfMemory, "there is no address space left for the threads' stacks")
}

/// Runs blocks until none are left.
pub(super) fn work(launch: &Launch, context: &Context, pieces: &Pieces) {
    ARENA.with_borrow_mut(|arena| {
        if arena.is_none() {
            *arena = Arena::new();
        }
        match arena {
            Some(arena) => Shift::new(launch, context, arena).run(pieces),
            None => context.kill(no_stacks()),
        }
    });
}

impl<'a> Shift<'a> {
    fn new(launch: &'a Launch, context: &'a Context, arena: &'a mut Arena) -> Self {
        let worker = Worker {
            grid: launch.grid,
            block: launch.block,
            first_block: 0,
            end_block: 0,
            run_threads: launch.base + launch.kernel,
            arguments: launch.arguments.as_ptr().cast(),
            dynamic_shared: arena.shared.range.start,
            scratch: arena.scratch.range.start,
            lead_stack: arena.lead.tops[0],
            device_is_dead: &context.dead,
            seed: context.settings.seed,
            switch_stack: switch::switch_stack,
            start_stack: switch::start_stack,
            fiber_stacks,
            report,
            rest: abi::rest,
            nanoseconds: abi::nanoseconds,
            block_index: [0; 3],
            thread_index: [0; 3],
            home: std::ptr::null_mut(),
        };
        Self { worker, launch, context, arena }
    }

    fn run(&mut self, pieces: &Pieces) {
        let entry = self.launch.base + self.launch.module.entry;
        let entry = std::ptr::with_exposed_provenance::<()>(entry);
        // SAFETY: that is `anygpu_enter`, in a library that the launch keeps open.
        let enter = unsafe { std::mem::transmute::<*const (), Entry>(entry) };
        for blocks in pieces {
            self.worker.first_block = blocks.start;
            self.worker.end_block = blocks.end;
            // SAFETY: the worker is complete, and whoever made the launch vouched for the kernel.
            unsafe { enter(std::ptr::from_mut(self).cast()) };
        }
    }

    fn fault(&self, message: String) {
        let mut detail = FaultDetail::default();
        detail.launch = Some((self.launch.stream, self.launch.tag));
        detail.thread = Some((self.worker.block_index, self.worker.thread_index));
        self.context.kill(Status::new(ErrorKind::KernelFault, message).with_detail(detail));
    }
}

unsafe extern "C" fn fiber_stacks(worker: *mut Worker) -> *const usize {
    // SAFETY: the library passes back the pointer that `run` gave it.
    let shift = unsafe { &mut *worker.cast::<Shift<'_>>() };
    let [x, y, z] = shift.launch.block;
    shift.arena.fiber_stacks((x * y * z) as usize).map_or(std::ptr::null(), <[usize]>::as_ptr)
}

unsafe extern "C" fn report(worker: *mut Worker, finding: Finding, _code: usize, _detail: u64) {
    // SAFETY: the library passes back the pointer that `run` gave it.
    let shift = unsafe { &mut *worker.cast::<Shift<'_>>() };
    match finding {
        Finding::NoStacks => shift.context.kill(no_stacks()),
        _ => shift.fault("trap".to_owned()),
    }
}
