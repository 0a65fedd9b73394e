//! Recording a graph, or the body of a device loop. The core records, not the driver, so a capture
//! disturbs no other thread and a refused call leaves it whole.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::{Fingerprint, StreamCore};
use crate::context::DeviceCall;
use crate::lock::Lock;
use crate::order::{Access, Action, Command, EntryPoint, LoopRecording, Region};
use crate::pool::Owned;
use crate::state::{GraphSteps, Lendings, Sequence};
use crate::{MemoryType, Result, host_memory};

/// Memory that a graph touches, with a share in its allocation.
pub(crate) struct CapturedRegion {
    pub region: Region,
    /// The index of the last command that writes it.
    pub last_write: Option<usize>,
    /// As they were when it was first recorded.
    pub lendings: Lendings,
    _owner: Owned,
}

impl CapturedRegion {
    pub fn access(&self) -> Access<'_> {
        self.region.access(self.last_write.is_some())
    }
}

/// What is needed to check a new argument for a launch.
pub(crate) struct CapturedLaunch {
    /// Its place in the sequence.
    pub index: usize,
    pub entry: Arc<EntryPoint>,
    pub is_memory: Box<[bool]>,
}

#[derive(Default)]
pub(crate) struct Recording {
    pub sequence: Sequence,
    pub launches: Vec<CapturedLaunch>,
    /// By allocation, address and size.
    pub held: BTreeMap<(usize, usize, usize), CapturedRegion>,
}

pub(crate) struct Capture {
    parent: Arc<StreamCore>,
    /// None once the closure has returned: a clone of its stream may have escaped.
    recording: Lock<Option<Recording>>,
    /// Only the body of a loop has one.
    pub fingerprint: Option<Lock<Fingerprint>>,
}

impl Capture {
    pub fn new(parent: Arc<StreamCore>, is_loop: bool) -> Self {
        let (recording, fingerprint) = (Some(Recording::default()), is_loop.then(Lock::default));
        Self { parent, recording: Lock::new(recording), fingerprint }
    }

    /// The error for `what`, which cannot be recorded.
    #[cold]
    pub fn refusal(&self, call: DeviceCall<'_>, what: &str) -> crate::Error {
        call.invalid(match self.fingerprint {
            None => format!("{what} cannot be captured in a graph"),
            Some(_) => format!("{what} cannot be in the body of a loop that the device runs"),
        })
    }

    /// Has `write` give new memory its first contents, at once and on the real stream.
    pub fn initialise(
        &self,
        region: &Region,
        write: impl FnOnce(&StreamCore) -> Result<()>,
    ) -> Result<()> {
        if let Some(fingerprint) = &self.fingerprint {
            fingerprint.lock().note_temporary(region);
        }
        LoopRecording::suspended(&self.parent.home.queue, || write(&self.parent))
    }

    /// Notes bytes that decide what the recorded work does, though no command holds them.
    pub fn note_input(&self, bytes: &[u8]) {
        if let Some(fingerprint) = &self.fingerprint {
            fingerprint.lock().add_bytes(bytes);
        }
    }

    /// Adds a command that is not empty, and whose memory is of this device.
    #[cold]
    pub fn record(&self, call: DeviceCall<'_>, command: Command<'_>) -> Result<()> {
        call.usable()?;
        let mut recording = self.recording.lock();
        let Some(Recording { sequence, launches, held }) = recording.as_mut() else {
            return Err(call.invalid("this stream belongs to a capture that has ended".to_owned()));
        };
        if sequence.len() >= GraphSteps::MOST_STEPS {
            return Err(
                call.invalid(format!("a graph holds at most {} steps", GraphSteps::MOST_STEPS))
            );
        }
        if let Some(fingerprint) = &self.fingerprint {
            // The body's borrows end before the loop runs, so the host could hold a slice of such
            // memory by then, or its owner could have freed it.
            let is_reachable = |access: &Access<'_>| {
                let allocation = access.region.allocation();
                allocation.kind != MemoryType::Device || allocation.is_borrowed()
            };
            if command.accesses.iter().any(is_reachable) {
                return Err(self.refusal(call, "pinned, managed or borrowed memory"));
            }
            fingerprint.lock().add(call.site, command);
        }
        if launches.try_reserve(1).is_err() {
            return Err(call.error(host_memory::shortage::<CapturedLaunch>(2 * launches.len())));
        }
        let mut index = sequence.len();
        sequence.push(call.site, command.action).map_err(|status| call.error(status))?;
        if let Action::Launch(launch) = command.action {
            index += launch.entry.loans.len();
            sequence
                .watches
                .extend(launch.watch(call, command.accesses, false).map(|it| (index, it)));
            let is_memory = launch.arguments.iter().map(|it| !it.accesses().is_empty()).collect();
            launches.push(CapturedLaunch { index, entry: Arc::clone(launch.entry), is_memory });
        }
        for Access { region, write, .. } in command.accesses {
            let key = (region.allocation_ptr().addr().get(), region.ptr.address(), region.bytes);
            let captured = held.entry(key).or_insert_with(|| {
                let owner = Owned::share(region, &self.parent.home);
                // SAFETY: the region lives beside its owner.
                let region = unsafe { owner.region(region.ptr, region.len, region.bytes) };
                let lendings = owner.allocation().lendings();
                CapturedRegion { region, last_write: None, lendings, _owner: owner }
            });
            captured.last_write = write.then_some(index).or(captured.last_write);
        }
        Ok(())
    }

    /// Drops what was recorded, and goes on recording.
    pub fn restart(&self) {
        let recorded = self.recording.lock().replace(Recording::default());
        drop(recorded);
    }

    pub fn end(&self) -> Recording {
        self.recording.lock().take().unwrap_or_default()
    }
}

/// Ends a stream's capture when it drops, on an error or a panic too.
pub(crate) struct CaptureGuard<'a>(pub &'a StreamCore);

impl Drop for CaptureGuard<'_> {
    fn drop(&mut self) {
        self.0.capture.as_ref().map(Capture::end);
    }
}
