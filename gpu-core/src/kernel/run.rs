//! Checks a launch and turns it into a command. Once warm, it does not allocate.

use smallvec::SmallVec;

use super::launch::MOST_DECLARED;
use super::shape::LaunchShape;
use super::{Function, Launch};
use crate::Result;
use crate::context::DeviceCall;
use crate::error::Site;
use crate::order::{Access, Action, Command, KernelLaunch, MOST_ARGUMENTS, RawArg};
use crate::state::LaunchSize;
use crate::stream::StreamCore;

/// Room on the stack for an access by each argument and each declaration. Only packed arguments
/// can bring more.
type Accesses<'a> = SmallVec<[Access<'a>; 512]>;

impl Function {
    /// # Safety
    /// As for `Kernel::launch`.
    pub(crate) unsafe fn launch(
        &self,
        stream: &StreamCore,
        site: Site,
        launch: &Launch<'_>,
        arguments: &[RawArg<'_>],
    ) -> Result<()> {
        let call = stream.at(site);
        let entry = &self.entry;
        call.usable()?;
        let is_known = entry.signature.as_ref().is_none_or(|signature| signature.knows(arguments));
        if !is_known || arguments.len() >= self.unchecked_below || launch.declared > MOST_DECLARED {
            self.check_anew(call, stream, launch, arguments)?;
        }
        self.binaries.everything.check_device(call)?;
        let LaunchShape { grid, block } = self.shape(call, launch)?;

        let mut accesses = Accesses::new();
        // With no variables a module has nothing to order, and only a graph needs a share in it.
        if !self.binaries.variables.is_empty() || stream.capture.is_some() {
            // An instance that borrows the variables has them to itself meanwhile.
            accesses.push(self.binaries.everything.access(!entry.loans.is_empty()));
        }
        for argument in arguments {
            for access in argument.accesses() {
                accesses.push(*access);
            }
        }
        if launch.declared > 0 {
            accesses.extend(launch.accesses());
        }
        let (shared_bytes, is_cooperative) =
            (launch.shared_bytes as u32, self.is_cooperative(launch));
        let size = LaunchSize { grid, block, shared_bytes, is_cooperative };
        let action = Action::Launch(&KernelLaunch { entry, size, arguments });
        // SAFETY: the types are checked, the module is unloaded only behind all work, and the caller
        // vouches for the kernel.
        unsafe { stream.issue(call, Command { action, accesses: &accesses }) }
    }

    /// Checks arguments that have not passed before, and the lengths of the lists. In a checking
    /// mode every launch comes here.
    #[cold]
    fn check_anew(
        &self,
        call: DeviceCall<'_>,
        stream: &StreamCore,
        launch: &Launch<'_>,
        arguments: &[RawArg<'_>],
    ) -> Result<()> {
        let most_bytes = call.context.info.max_argument_bytes;
        let signature = self.entry.signature.as_ref();
        if let Some(message) =
            signature.and_then(|known| known.refuse(self.entry.kernel.name, arguments, most_bytes))
        {
            return Err(call.invalid(message));
        }
        let lists = [
            (arguments.len(), "arguments", MOST_ARGUMENTS),
            (launch.declared, "declared reads and writes", MOST_DECLARED),
        ];
        if let Some((count, what, limit)) = lists.into_iter().find(|(count, _, most)| count > most)
        {
            let reason = format!("it has {count} {what}, and the limit is {limit}");
            return Err(self.refusal(call, &reason));
        }
        let (settings, queue) = (call.context.settings, &stream.home.queue);
        if settings.checks.watches_memory() {
            queue.watch_launches();
        }
        if settings.is_checking {
            self.binaries.everything.check_device(call)?;
            self.check_axes(call, queue, launch)?;
        }
        Ok(())
    }
}
