//! The path of a launch, from its arguments to the back end. Once warm, it does not allocate.

use std::sync::Arc;

use smallvec::SmallVec;

use super::launch::MOST_DECLARED;
use super::shape::LaunchShape;
use super::{Function, Launch, RawArg};
use crate::Result;
use crate::backend::LaunchRequest;
use crate::blame::{Step, Work};
use crate::compile::Hidden;
use crate::context::{Driver, Remains};
use crate::error::Site;
use crate::graph::{LaunchNode, Node};
use crate::memory::Access;
use crate::order::{Operation, Ticket};
use crate::stream::StreamCore;

const INLINE_ARGUMENTS: usize = 64;

impl Function {
    /// # Safety
    /// As for `Kernel::launch`.
    pub(super) unsafe fn launch(
        self: &Arc<Self>,
        stream: &StreamCore,
        site: Site,
        launch: &Launch<'_>,
        arguments: &[RawArg<'_>],
    ) -> Result<()> {
        let driver = stream.driver(site);
        driver.usable()?;
        let most_bytes = driver.context.info.max_argument_bytes;
        if let Some(message) = self
            .signature
            .as_ref()
            .and_then(|signature| signature.refuse(self.name, arguments, most_bytes))
        {
            return Err(driver.invalid(message));
        }
        if launch.declared > MOST_DECLARED {
            let reason = format!(
                "it declares {} reads and writes, and the limit is {MOST_DECLARED}",
                launch.declared
            );
            return Err(self.refusal(driver, &reason));
        }
        let mut accesses: SmallVec<[Access<'_>; INLINE_ARGUMENTS]> = SmallVec::new();
        // An instance that borrows the module's variables has them to itself meanwhile.
        accesses.push(self.code.everything.access(!self.replicas.is_empty()));
        for access in arguments.iter().filter_map(|argument| argument.access) {
            accesses.push(access);
        }
        for access in launch.accesses() {
            accesses.push(access);
        }
        accesses.iter().try_for_each(|access| access.region.check_device(driver))?;
        let shape = self.shape(driver, launch)?;
        if shape.grid.contains(&0) {
            return Ok(());
        }
        // SAFETY: passed on to the caller.
        unsafe {
            self.enqueue(stream, driver, shape, launch.shared_bytes as u32, arguments, &accesses)
        }
    }

    /// # Safety
    /// As for `Kernel::launch`, and all is checked.
    #[inline]
    unsafe fn enqueue(
        self: &Arc<Self>,
        stream: &StreamCore,
        driver: Driver<'_>,
        LaunchShape { grid, block }: LaunchShape,
        shared_bytes: u32,
        arguments: &[RawArg<'_>],
        accesses: &[Access<'_>],
    ) -> Result<()> {
        let context = driver.context;
        let (name, location) = (self.name, driver.site.location);
        let step =
            Step { name, location, shape: Some((grid, block)), announces: self.instrumented };
        let mut loans = self.code.loans(&self.replicas);
        if let Some(capture) = &stream.capture {
            let node = LaunchNode::new(Arc::clone(self), step, shared_bytes, arguments);
            let copies = |side: usize| loans.clone().map(move |loan| Node::Copy(loan[side]));
            let nodes = copies(0).chain([Node::Launch(node)]).chain(copies(1));
            return capture.record(driver, accesses, nodes);
        }
        if context.info.is_strict {
            free_dropped_buffers(driver)?;
        }
        let stream_announces =
            context.settings.blame_binaries && !self.instrumented && !context.info.is_cpu;
        let work = Work::Single(Step { announces: step.announces || stream_announces, ..step });
        let operation = Operation { work: Some(&work), ..Operation::on(accesses) };
        let submitted =
            stream.lane.queue.submit(driver, operation, |Ticket { stream, position, slot }| {
                let hidden = Hidden { slot: slot.address(), number: position };
                let mut addresses: SmallVec<[*const u8; INLINE_ARGUMENTS]> = SmallVec::new();
                if self.instrumented {
                    addresses.push((&raw const hidden).cast());
                }
                for argument in arguments {
                    addresses.push(argument.address);
                }
                let request = LaunchRequest {
                    kernel: self.handle,
                    grid,
                    block,
                    shared_bytes,
                    arguments: &addresses,
                    tag: position,
                };
                // SAFETY: the slot outlives the queue's work; the types are checked; the histories keep
                // and order the module and the memory; and the caller vouches for the kernel.
                unsafe {
                    loans.clone().try_for_each(|[lend, _]| driver.enqueue_copy(&lend, stream))?;
                    if stream_announces {
                        driver.stream_write(stream, slot, position)?;
                    }
                    driver.launch(&request, stream)?;
                    loans.try_for_each(|[_, take_back]| driver.enqueue_copy(&take_back, stream))
                }
            });
        submitted.map(drop)
    }
}

/// A strict back end can catch a stale pointer only if its buffer is really freed by now.
#[cold]
fn free_dropped_buffers(driver: Driver<'_>) -> Result<()> {
    driver.wait_for(&driver.context.graveyard.memory_fences())?;
    driver.reap_where(|remains| matches!(remains, Remains::Memory(_)));
    Ok(())
}
