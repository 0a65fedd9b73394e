//! One thread's share of a launch, and the calls that the kernel's runtime makes back to it.

use std::cell::RefCell;
use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

use gpu_core::ErrorKind;
use gpu_core::backend::{DevicePtr, FaultDetail, MemoryType, Status, report_finding};

use super::abi::{self, Evidence, Finding, Permit, Range, Worker};
use super::thread_memory::ThreadMemory;
use super::{QueuedLaunch, crash, switch};
use crate::context::Context;
use crate::strict::{self, BlockShuffle, Shadow, Verdict};
use crate::sync::lock;

/// How long a fault waits for the launch's other blocks to stop. One of them may be writing the
/// report of a failed assert.
const GRACE: Duration = Duration::from_millis(500);

thread_local! {
    static MEMORY: RefCell<Option<ThreadMemory>> = const { RefCell::new(None) };
}

/// The worker comes first, so that a callback finds the rest from its address.
#[repr(C)]
pub(crate) struct BlockRunner<'a> {
    pub(crate) worker: Worker,
    pub(crate) launch: &'a QueuedLaunch,
    pub(crate) memory: &'a mut ThreadMemory,
    context: &'a Context,
    /// The records that its permits point to, which must outlive a buffer that is freed meanwhile.
    shadows: HashMap<usize, Arc<Shadow>>,
}

fn no_stacks() -> Status {
    Status::new(ErrorKind::OutOfMemory, "there is no address space left for the threads' stacks")
}

/// Runs blocks until none are left.
pub(super) fn work(
    launch: &QueuedLaunch,
    context: &Context,
    pieces: impl Iterator<Item = std::ops::Range<u64>>,
) {
    launch.workers.fetch_add(1, Ordering::Relaxed);
    MEMORY.with_borrow_mut(|memory| {
        if memory.is_none() {
            *memory = ThreadMemory::new();
        }
        match memory.as_mut().and_then(|memory| BlockRunner::new(launch, context, memory)) {
            Some(mut runner) => crash::blaming(launch.stream, launch.tag, || runner.run(pieces)),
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

impl<'a> BlockRunner<'a> {
    fn new(
        launch: &'a QueuedLaunch,
        context: &'a Context,
        memory: &'a mut ThreadMemory,
    ) -> Option<Self> {
        // SAFETY: the launch keeps its library open.
        let static_shared = unsafe { launch.module.image.thread_storage(launch.base) };
        if context.settings.target.checks_accesses() {
            memory.reserve_shadow(static_shared.size + launch.shared_bytes)?;
        }
        let mut worker = Worker {
            grid: launch.grid,
            block: launch.block,
            first_block: 0,
            end_block: 0,
            run_threads: launch.base + launch.kernel().image.address,
            arguments: launch.arguments.as_ptr().cast(),
            static_shared,
            dynamic_shared: Range { start: memory.dynamic_shared(), size: launch.shared_bytes },
            scratch: memory.scratch.range.start,
            lead_stack: memory.lead.tops[0],
            device_is_dead: &context.dead,
            random: 0,
            time: memory.time,
            is_new: true,
            threads_per_block: 0,
            threads: 0,
            site_origin: 0,
            signals: std::ptr::null(),
            launch_has_fenced: std::ptr::null(),
            barrier_phases: 0,
            grid_barriers: 0,
            switch_stack: switch::switch_stack,
            start_stack: switch::start_stack,
            fiber_stacks,
            report,
            permit,
            warn,
            is_before,
            computes,
            allocate,
            release,
            rest: abi::rest,
            nanoseconds: abi::nanoseconds,
            block_index: [0; 3],
            thread_index: [0; 3],
            home: std::ptr::null_mut(),
        };
        if let Some(watched) = &launch.watched {
            let record = &*watched.record;
            (worker.threads_per_block, worker.threads) = (record.threads_per_block, record.threads);
            worker.site_origin = launch.base.wrapping_add(record.site_origin);
            worker.signals = watched.signals().as_ptr();
            worker.launch_has_fenced = &record.has_fenced;
        }
        Some(Self { worker, launch, context, memory, shadows: HashMap::new() })
    }

    fn run(&mut self, pieces: impl Iterator<Item = std::ops::Range<u64>>) {
        let (context, launch) = (self.context, self.launch);
        let alive = || !context.dead.load(Ordering::Relaxed);
        let pieces = pieces.take_while(|_| alive());
        if launch.watched.is_none() {
            return pieces.for_each(|blocks| self.enter(blocks));
        }
        if context.settings.target.lenient {
            let blocks = pieces.flatten().take_while(|_| alive());
            return blocks.for_each(|block| self.enter(block..block + 1));
        }
        let shuffle = BlockShuffle::new(launch.blocks(), context.settings.seed, launch.tag);
        for position in pieces.flatten().take_while(|_| alive()) {
            let block = shuffle.block_at(position);
            self.worker.random = shuffle.seed_of(block);
            strict::poison_shared_memory(self);
            self.enter(block..block + 1);
        }
        self.memory.time = self.worker.time;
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

    /// Completes a verdict on the thread that made the call which returns to `code`.
    fn status(&self, code: usize, verdict: Verdict) -> Status {
        let mut detail = FaultDetail::default();
        detail.launch = Some((self.launch.stream, self.launch.tag));
        detail.thread = Some((self.worker.block_index, self.worker.thread_index));
        detail.source = strict::source_line(self.launch, code);
        detail.other_source = verdict.other_source;
        detail.allocation = verdict.allocation;
        detail.address = verdict.address;
        Status::new(ErrorKind::KernelFault, verdict.message).with_detail(detail)
    }

    /// Stops the launch's other blocks. The device learns of it when this thread leaves.
    fn stop(&self, fault: impl FnOnce() -> Status) {
        self.launch.fault.get_or_init(fault);
        self.context.dead.store(true, Ordering::SeqCst);
    }

    fn fault(&self, code: usize, verdict: impl FnOnce() -> Verdict) {
        self.stop(|| self.status(code, verdict()));
    }

    /// # Safety
    /// `worker` is the pointer that `enter` gave to the library, which is calling back.
    pub(super) unsafe fn of(worker: *mut Worker) -> &'a mut Self {
        // SAFETY: the worker is the first field, and `enter` does not use the shift meanwhile.
        unsafe { &mut *worker.cast() }
    }
}

unsafe extern "C" fn fiber_stacks(worker: *mut Worker) -> *const usize {
    // SAFETY: the library passes its worker back.
    let runner = unsafe { BlockRunner::of(worker) };
    let [x, y, z] = runner.launch.block;
    runner.memory.fiber_stacks((x * y * z) as usize).map_or(std::ptr::null(), <[usize]>::as_ptr)
}

unsafe extern "C" fn report(worker: *mut Worker, evidence: &Evidence) {
    // SAFETY: the library passes its worker back.
    let runner = unsafe { BlockRunner::of(worker) };
    if evidence.finding == Finding::NoStacks {
        drop(runner.launch.fault.set(no_stacks()));
    }
    runner.fault(evidence.code, || strict::explain(runner, evidence));
}

unsafe extern "C" fn permit(
    worker: *mut Worker,
    access: &Range,
    writes: bool,
    code: usize,
    permit: *mut Permit,
) -> bool {
    // SAFETY: the library passes its worker back.
    let runner = unsafe { BlockRunner::of(worker) };
    let judgement = if runner.context.settings.target.lenient {
        Ok(strict::allow(runner, *access))
    } else {
        strict::judge(runner, *access, writes)
    };
    let granted = judgement.map(|(granted, shadow)| {
        runner.shadows.extend(shadow.map(|shadow| (Arc::as_ptr(&shadow).addr(), shadow)));
        // SAFETY: the library passes room for a permit.
        unsafe { permit.write(granted) };
    });
    granted.map_err(|verdict| runner.fault(code, || verdict)).is_ok()
}

unsafe extern "C" fn warn(worker: *mut Worker, evidence: &Evidence) -> bool {
    // SAFETY: the library passes its worker back.
    let runner = unsafe { BlockRunner::of(worker) };
    if !strict::is_news(runner, evidence) {
        return true;
    }
    runner.worker.thread_index = strict::coordinates(evidence.other_thread, runner.worker.block);
    let finding = runner.status(evidence.code, strict::explain(runner, evidence));
    let outcome =
        if runner.context.settings.pedantic { Err(finding) } else { report_finding(finding) };
    outcome.map_err(|fault| runner.stop(|| fault)).is_ok()
}

unsafe extern "C" fn is_before(
    worker: *mut Worker,
    address: usize,
    thread: u32,
    threads: *mut Range,
) -> bool {
    // SAFETY: the library passes its worker back.
    let runner = unsafe { BlockRunner::of(worker) };
    let (answer, alike) = strict::is_before(runner.launch, address, thread);
    // SAFETY: the library passes room for a range.
    unsafe { threads.write(alike) };
    answer
}

unsafe extern "C" fn computes(worker: *mut Worker, from: usize, to: usize) -> bool {
    // SAFETY: the library passes its worker back.
    let launch = unsafe { BlockRunner::of(worker) }.launch;
    let path = (from - launch.base, to - launch.base);
    let mut known = lock(&launch.module.watched.computes);
    *known.entry(path).or_insert_with(|| strict::computes(&launch.module.file, path.0, path.1))
}

unsafe extern "C" fn allocate(worker: *mut Worker, bytes: usize) -> usize {
    // SAFETY: the library passes its worker back.
    let runner = unsafe { BlockRunner::of(worker) };
    runner.context.heap.allocate(bytes, MemoryType::Device).map_or(0, DevicePtr::address)
}

unsafe extern "C" fn release(worker: *mut Worker, address: usize, code: usize) -> bool {
    // SAFETY: the library passes its worker back.
    let runner = unsafe { BlockRunner::of(worker) };
    // The library drops its permits next.
    runner.shadows.clear();
    let Err(refusal) = runner.context.free(DevicePtr::from_address(address)) else {
        return true;
    };
    runner.fault(code, || Verdict::new(refusal.message().to_owned()));
    false
}
