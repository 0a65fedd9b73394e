//! Who holds a device's memory: live buffers by label, size and allocation site, and the peak.

use std::cmp::Reverse;
use std::collections::{HashMap, VecDeque};
use std::fmt;
use std::panic::Location;
use std::sync::Arc;

use super::{Context, DeviceCall};
use crate::backend::{DevicePtr, MemoryType};
use crate::error::BufferRecord;
use crate::lock::Lock;
use crate::state::{Queue, QueueBuffers};
use crate::units::Bytes;
use crate::{BufferInfo, Error};

/// Freed buffers that the checking modes can still name.
const REMEMBERED: usize = 4096;
/// Sites in an out-of-memory error.
const LARGEST_SITES: usize = 5;

/// A device's live allocations at one moment. It prints as a table.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct MemoryReport {
    /// Every buffer and every `device_malloc*` allocation, largest first.
    pub buffers: Vec<BufferInfo>,
    /// Their bytes of device and managed memory.
    pub in_use: usize,
    /// The most that `in_use` has been.
    pub peak: usize,
}

impl MemoryReport {
    /// The largest live buffer with this label.
    pub fn find(&self, label: &str) -> Option<&BufferInfo> {
        self.buffers.iter().find(|buffer| buffer.label() == Some(label))
    }

    /// One line for each allocation site, largest first.
    fn sites(&self) -> Vec<String> {
        let mut by_site: HashMap<_, Vec<&BufferInfo>> = HashMap::new();
        for buffer in &self.buffers {
            by_site.entry(buffer.allocated_at()).or_default().push(buffer);
        }
        let total =
            |buffers: &[&BufferInfo]| buffers.iter().map(|buffer| buffer.bytes()).sum::<usize>();
        let mut sites: Vec<_> = by_site.into_iter().collect();
        gpu_source::sort::by_key(&mut sites, |(location, buffers)| {
            (Reverse(total(buffers)), *location)
        });
        let line = |(location, buffers): (&Location<'_>, Vec<&BufferInfo>)| {
            let count = match buffers.len() {
                1 => "1 buffer".to_owned(),
                count => format!("{count} buffers"),
            };
            let label = buffers.iter().find_map(|buffer| buffer.label());
            let label = label.map(|label| format!(" ({label:?})")).unwrap_or_default();
            format!("{} in {count}{label} allocated at {location}", Bytes(total(&buffers)))
        };
        sites.into_iter().map(line).collect()
    }
}

impl fmt::Display for MemoryReport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} in use, at the peak {}", Bytes(self.in_use), Bytes(self.peak))?;
        let width = self
            .buffers
            .iter()
            .filter_map(|buffer| Some(buffer.label()?.chars().count()))
            .max()
            .unwrap_or(1);
        for buffer in &self.buffers {
            let (size, label) = (Bytes(buffer.bytes()).to_string(), buffer.label().unwrap_or("-"));
            write!(f, "\n{size:>10}  {label:width$}  {}", buffer.allocated_at())?;
        }
        Ok(())
    }
}

/// What a device knows of its memory beyond each stream's list of buffers.
#[derive(Default)]
pub(crate) struct MemoryLedger {
    peak: Lock<Peak>,
    freed: Lock<VecDeque<BufferRecord>>,
    /// The place, in the default stream's list, of each `device_malloc*` allocation.
    pub raw: Lock<HashMap<DevicePtr, usize>>,
}

#[derive(Default)]
struct Peak {
    bytes: usize,
    /// The sum of all queues' allowances.
    allowed: usize,
}

impl Peak {
    /// Makes a queue's allowance exactly what it uses.
    fn fit_allowance(&mut self, buffers: &mut QueueBuffers) {
        self.allowed = self.allowed - buffers.allowance + buffers.live;
        buffers.allowance = buffers.live;
    }
}

impl Context {
    pub fn enlist(&self, queue: &Queue, record: BufferRecord) -> usize {
        let mut buffers = queue.buffers.lock();
        let index = buffers.insert(record);
        let grew = buffers.live > buffers.allowance;
        drop(buffers);
        if grew {
            self.note_growth(queue);
        }
        index
    }

    pub fn delist(&self, queue: &Arc<Queue>, index: usize) {
        let mut buffers = queue.buffers.lock();
        let record = buffers.remove(index);
        if buffers.is_closed {
            drop(buffers);
            self.account_for_closed(queue);
        } else {
            self.queues.note_drop(queue.id, &mut buffers);
            drop(buffers);
        }
        if let Some(record) = record.filter(|_| self.settings.is_checking && !self.settings.pool) {
            let mut freed = self.ledger.freed.lock();
            freed.truncate(REMEMBERED);
            freed.push_front(record);
        }
    }

    /// Updates the peak, after `grown` passed its allowance. The allowances never add up to more
    /// than the peak, so no stream that stays within its own can set a new one.
    #[cold]
    pub fn note_growth(&self, grown: &Queue) {
        let mut peak = self.ledger.peak.lock();
        peak.fit_allowance(&mut grown.buffers.lock());
        if peak.allowed > peak.bytes {
            for queue in self.queues.take_with_slack() {
                let mut buffers = queue.buffers.lock();
                buffers.is_indexed = false;
                peak.fit_allowance(&mut buffers);
            }
            peak.bytes = peak.bytes.max(peak.allowed);
        }
    }

    /// Takes back the spare allowance of a closed queue, and forgets the queue if it lists nothing.
    pub fn account_for_closed(&self, queue: &Arc<Queue>) {
        let (mut peak, mut buffers) = (self.ledger.peak.lock(), queue.buffers.lock());
        peak.fit_allowance(&mut buffers);
        self.queues.close(queue, &buffers);
    }

    /// Largest first.
    pub fn live_buffers(&self) -> Vec<BufferInfo> {
        let mut records = Vec::new();
        for queue in self.queues.with_buffers() {
            records.extend(queue.buffers.lock().records().cloned());
        }
        gpu_source::sort::by_key(&mut records, |record| (Reverse(record.bytes), record.location));
        records.into_iter().map(|record| BufferInfo::new(record, false)).collect()
    }

    /// The allocation that holds `ptr`: a live one, or else one that a checking mode remembers.
    pub fn buffer_at(&self, ptr: DevicePtr) -> Option<BufferInfo> {
        let holds =
            |record: &BufferRecord| ptr.address().wrapping_sub(record.ptr.address()) < record.bytes;
        self.live_buffers().into_iter().find(|buffer| holds(&buffer.record)).or_else(|| {
            let record = self.ledger.freed.lock().iter().find(|record| holds(record))?.clone();
            Some(BufferInfo::new(record, true))
        })
    }

    pub fn memory_report(&self) -> MemoryReport {
        let buffers = self.live_buffers();
        let in_use = buffers.iter().map(|buffer| buffer.record.device_bytes()).sum();
        MemoryReport { buffers, in_use, peak: self.ledger.peak.lock().bytes.max(in_use) }
    }
}

impl DeviceCall<'_> {
    /// Puts an out-of-memory `error` in the words of every back end, and says who holds the memory.
    pub fn explain_shortage(self, error: Error, kind: MemoryType, bytes: usize) -> Error {
        let asked = format!("out of memory: asked for {}", Bytes(bytes));
        let message = match self.backend().memory_info() {
            _ if kind == MemoryType::Host => format!("{asked} of pinned host memory"),
            Ok(memory) => {
                format!("{asked}, with {} free of {}", Bytes(memory.free), Bytes(memory.total))
            }
            Err(_) => asked,
        };
        self.list_largest_sites(error.reworded(message))
    }

    pub fn list_largest_sites(self, error: Error) -> Error {
        self.context
            .memory_report()
            .sites()
            .into_iter()
            .take(LARGEST_SITES)
            .fold(error, Error::note)
    }
}
