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
use crate::graph::{Capture, LaunchNode, Node};
use crate::memory::Access;
use crate::order::{Operation, Ticket};
use crate::stream::StreamCore;

const INLINE_ARGUMENTS: usize = 64;

impl Function {
    /// # Safety
    /// As for `Kernel::launch`.
    pub(super) unsafe fn launch<'a>(
        self: &'a Arc<Self>,
        stream: &StreamCore,
        site: Site,
        launch: &Launch<'a>,
        arguments: &[RawArg<'a>],
    ) -> Result<()> {
        let driver = stream.driver(site);
        driver.usable()?;
        let most_bytes = driver.context.info.max_argument_bytes;
        if let Some(signature) = &self.signature
            && !signature.knows(arguments)
            && let Some(message) = signature.refuse(self.name, arguments, most_bytes)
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
        self.code.everything.check_device(driver)?;
        let mut accesses: SmallVec<[Access<'_>; INLINE_ARGUMENTS]> = SmallVec::new();
        // With no variables a module has nothing to order, and only a graph needs a share in it.
        if !self.code.variables.is_empty() || stream.capture.is_some() {
            // An instance that borrows the variables has them to itself meanwhile.
            accesses.push(self.code.everything.access(!self.replicas.is_empty()));
        }
        let mut add =
            |access: Access<'a>| access.region.check_device(driver).map(|()| accesses.push(access));
        arguments.iter().filter_map(|argument| argument.access).try_for_each(&mut add)?;
        launch.accesses().try_for_each(add)?;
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
        if let Some(capture) = &stream.capture {
            let node = LaunchNode::new(Arc::clone(self), step, shared_bytes, arguments);
            return self.record(capture, driver, accesses, node);
        }
        if context.info.is_strict {
            free_dropped_buffers(driver)?;
        }
        let stream_announces =
            context.settings.blame_binaries && !self.instrumented && !context.info.is_cpu;
        let work = Work::Single(Step { announces: step.announces || stream_announces, ..step });
        let operation = Operation { work: Some(&work), ..Operation::on(accesses) };
        let submitted = stream.lane.queue.submit(driver, operation, |ticket| {
            let Ticket { stream, position, slot } = ticket;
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
                if stream_announces || !self.replicas.is_empty() {
                    self.enqueue_with_extras(driver, &request, ticket, stream_announces)
                } else {
                    driver.launch(&request, stream)
                }
            }
        });
        submitted.map(drop)
    }

    /// A launch that borrows the module's variables, or that its stream announces.
    ///
    /// # Safety
    /// As for `GpuBackend::launch`, and the launch is ordered as a write of the module.
    #[cold]
    unsafe fn enqueue_with_extras(
        &self,
        driver: Driver<'_>,
        request: &LaunchRequest<'_>,
        ticket: Ticket,
        stream_announces: bool,
    ) -> Result<()> {
        let Ticket { stream, position, slot } = ticket;
        let mut loans = self.code.loans(&self.replicas);
        // SAFETY: passed on to the caller; the slot outlives the queue's work.
        unsafe {
            loans.clone().try_for_each(|[lend, _]| driver.enqueue_copy(&lend, stream))?;
            if stream_announces {
                driver.stream_write(stream, slot, position)?;
            }
            driver.launch(request, stream)?;
            loans.try_for_each(|[_, take_back]| driver.enqueue_copy(&take_back, stream))
        }
    }

    #[cold]
    fn record(
        &self,
        capture: &Capture,
        driver: Driver<'_>,
        accesses: &[Access<'_>],
        node: LaunchNode,
    ) -> Result<()> {
        let copies =
            |side: usize| self.code.loans(&self.replicas).map(move |loan| Node::Copy(loan[side]));
        capture.record(driver, accesses, copies(0).chain([Node::Launch(node)]).chain(copies(1)))
    }
}

/// A strict back end can catch a stale pointer only if its buffer is really freed by now.
#[cold]
fn free_dropped_buffers(driver: Driver<'_>) -> Result<()> {
    driver.wait_for(&driver.context.graveyard.memory_fences())?;
    driver.reap_where(|remains| matches!(remains, Remains::Memory(_)));
    Ok(())
}
