//! One thread's share of a launch, and the calls that the kernel's runtime makes back to it.

use std::cell::RefCell;
use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

use gpu_core::ErrorKind;
use gpu_core::backend::{DevicePtr, FaultDetail, MemoryType, Status};

use super::abi::{self, Evidence, Finding, Permit, Range, Worker};
use super::arena::Arena;
use super::pool::Pieces;
use super::{Launch, crash, switch};
use crate::context::Context;
use crate::strict::{self, Order, Verdict};

/// How long a fault waits for the launch's other blocks to stop. One of them may be writing the
/// report of a failed assert.
const GRACE: Duration = Duration::from_millis(500);

thread_local! {
    static ARENA: RefCell<Option<Arena>> = const { RefCell::new(None) };
}

/// The worker comes first, so that a callback finds the rest from its address.
#[repr(C)]
pub(crate) struct Shift<'a> {
    pub(crate) worker: Worker,
    pub(crate) launch: &'a Launch,
    pub(crate) arena: &'a mut Arena,
    context: &'a Context,
}

fn no_stacks() -> Status {
    Status::new(ErrorKind::OutOfMemory, "there is no address space left for the threads' stacks")
}

/// Runs blocks until none are left.
pub(super) fn work(launch: &Launch, context: &Context, pieces: &Pieces) {
    launch.workers.fetch_add(1, Ordering::Relaxed);
    ARENA.with_borrow_mut(|arena| {
        if arena.is_none() {
            *arena = Arena::new();
        }
        match arena.as_mut().and_then(|arena| Shift::new(launch, context, arena)) {
            Some(mut shift) => crash::blaming(launch.stream, launch.tag, || shift.run(pieces)),
            None => drop(launch.fault.set(no_stacks())),
        }
    });
    launch.workers.fetch_sub(1, Ordering::Release);
    if let Some(fault) = launch.fault.get() {
        let deadline = Instant::now() + GRACE;
        while launch.workers.load(Ordering::Acquire) != 0 && Instant::now() < deadline {
            std::thread::sleep(Duration::from_micros(100));
        }
        context.kill(fault.clone());
    }
}

impl<'a> Shift<'a> {
    fn new(launch: &'a Launch, context: &'a Context, arena: &'a mut Arena) -> Option<Self> {
        // SAFETY: the launch keeps its library open.
        let static_shared = unsafe { launch.module.image.thread_storage(launch.base) };
        if context.settings.target.strict {
            arena.reserve_shadow(static_shared.size + launch.shared_bytes)?;
        }
        let worker = Worker {
            grid: launch.grid,
            block: launch.block,
            first_block: 0,
            end_block: 0,
            run_threads: launch.base + launch.kernel().image.address,
            arguments: launch.arguments.as_ptr().cast(),
            static_shared,
            dynamic_shared: Range { start: arena.dynamic_shared(), size: launch.shared_bytes },
            scratch: arena.scratch.range.start,
            lead_stack: arena.lead.tops[0],
            device_is_dead: &context.dead,
            random: 0,
            time: arena.time,
            is_new: true,
            switch_stack: switch::switch_stack,
            start_stack: switch::start_stack,
            fiber_stacks,
            report,
            permit,
            allocate,
            release,
            rest: abi::rest,
            nanoseconds: abi::nanoseconds,
            block_index: [0; 3],
            thread_index: [0; 3],
            home: std::ptr::null_mut(),
        };
        Some(Self { worker, launch, context, arena })
    }

    fn run(&mut self, pieces: &Pieces) {
        let (context, launch) = (self.context, self.launch);
        let alive = || !context.dead.load(Ordering::Relaxed);
        let pieces = pieces.take_while(|_| alive());
        if !context.settings.target.strict {
            return pieces.for_each(|blocks| self.enter(blocks));
        }
        let order = Order::new(launch.blocks(), context.settings.seed, launch.tag);
        for position in pieces.flatten().take_while(|_| alive()) {
            let block = order.block_at(position);
            self.worker.random = order.seed_of(block);
            strict::poison_shared_memory(self);
            self.enter(block..block + 1);
        }
        self.arena.time = self.worker.time;
    }

    fn enter(&mut self, blocks: std::ops::Range<u64>) {
        (self.worker.first_block, self.worker.end_block) = (blocks.start, blocks.end);
        let entry = self.launch.base + self.launch.module.image.entry;
        let entry = std::ptr::with_exposed_provenance::<()>(entry);
        // SAFETY: that is `anygpu_enter`, in a library that the launch keeps open. The worker is
        // complete, and whoever made the launch vouched for the kernel.
        unsafe {
            let enter = std::mem::transmute::<*const (), unsafe extern "C" fn(*mut Worker)>(entry);
            enter(std::ptr::from_mut(self).cast());
        }
    }

    /// Stops the launch's other blocks. The device learns of it when this thread leaves.
    fn fault(&self, code: usize, verdict: impl FnOnce() -> Verdict) {
        self.launch.fault.get_or_init(|| {
            let verdict = verdict();
            let mut detail = FaultDetail::default();
            detail.launch = Some((self.launch.stream, self.launch.tag));
            detail.thread = Some((self.worker.block_index, self.worker.thread_index));
            detail.source = strict::source_line(self.launch, code);
            detail.allocation = verdict.allocation;
            Status::new(ErrorKind::KernelFault, verdict.message).with_detail(detail)
        });
        self.context.dead.store(true, Ordering::SeqCst);
    }

    /// # Safety
    /// `worker` is the pointer that `enter` gave to the library, which is calling back.
    unsafe fn of(worker: *mut Worker) -> &'a mut Self {
        // SAFETY: the worker is the first field, and `enter` does not use the shift meanwhile.
        unsafe { &mut *worker.cast() }
    }
}

unsafe extern "C" fn fiber_stacks(worker: *mut Worker) -> *const usize {
    // SAFETY: the library passes its worker back.
    let shift = unsafe { Shift::of(worker) };
    let [x, y, z] = shift.launch.block;
    shift.arena.fiber_stacks((x * y * z) as usize).map_or(std::ptr::null(), <[usize]>::as_ptr)
}

unsafe extern "C" fn report(worker: *mut Worker, evidence: &Evidence) {
    // SAFETY: the library passes its worker back.
    let shift = unsafe { Shift::of(worker) };
    if evidence.finding == Finding::NoStacks {
        drop(shift.launch.fault.set(no_stacks()));
    }
    shift.fault(evidence.code, || strict::explain(shift, evidence));
}

unsafe extern "C" fn permit(
    worker: *mut Worker,
    access: &Range,
    writes: bool,
    code: usize,
    permit: *mut Permit,
) -> bool {
    // SAFETY: the library passes its worker back.
    let shift = unsafe { Shift::of(worker) };
    let judgement = strict::judge(shift, *access, writes);
    // SAFETY: the library passes room for a permit.
    let granted = judgement.map(|granted| unsafe { permit.write(granted) });
    granted.map_err(|verdict| shift.fault(code, || verdict)).is_ok()
}

unsafe extern "C" fn allocate(worker: *mut Worker, bytes: usize) -> usize {
    // SAFETY: the library passes its worker back.
    let shift = unsafe { Shift::of(worker) };
    shift.context.heap.allocate(bytes, MemoryType::Device).map_or(0, DevicePtr::address)
}

unsafe extern "C" fn release(worker: *mut Worker, address: usize, code: usize) -> bool {
    // SAFETY: the library passes its worker back.
    let shift = unsafe { Shift::of(worker) };
    let Err(refusal) = shift.context.free(DevicePtr::from_address(address)) else {
        return true;
    };
    shift.fault(code, || Verdict::new(refusal.message().to_owned()));
    false
}
