//! The account of a fault on the device: who may have caused it, and how sure that is.

use std::fmt;
use std::panic::Location;

use super::{BufferInfo, Excerpt, Site};
use crate::backend::FaultDetail;

/// Suspects past this many are counted, not listed.
const LISTED: usize = 8;

/// What is known about a fault that killed the device.
#[derive(Clone, Debug)]
pub struct Fault {
    pub(crate) suspects: Vec<Suspect>,
    pub(crate) certain: bool,
    pub(crate) verdict: Verdict,
    /// Whether a check found it, and no kernel was stopped.
    pub(crate) is_finding: bool,
    pub(crate) source: Option<(String, u32)>,
    /// The other access of a race.
    pub(crate) other_source: Option<(String, u32)>,
    pub(crate) thread: Option<([u32; 3], [u32; 3])>,
    pub(crate) buffer: Option<BufferInfo>,
    /// The text of its lines, where that was at hand.
    pub(crate) excerpts: Vec<Excerpt>,
    /// The call that first met the fault; none if the process is dying of it.
    pub(crate) noticed: Option<Site>,
}

/// What became of the work.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Verdict {
    Faulted,
    /// It is still running.
    Hangs,
    /// A check found a mistake, and the work went on.
    Warned,
}

/// A piece of queued work that may have caused a fault.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Suspect {
    pub(crate) name: &'static str,
    pub(crate) location: &'static Location<'static>,
    pub(crate) stream: usize,
    /// Grid and block; none for work that is not a kernel.
    pub(crate) shape: Option<([u32; 3], [u32; 3])>,
    pub(crate) replayed_at: Option<&'static Location<'static>>,
}

impl Fault {
    /// A fault with no suspect yet.
    pub(crate) fn new(detail: &FaultDetail, noticed: Option<Site>) -> Self {
        Self {
            suspects: Vec::new(),
            certain: false,
            verdict: Verdict::Faulted,
            is_finding: detail.is_finding,
            source: detail.source.clone(),
            other_source: detail.other_source.clone(),
            thread: detail.thread,
            buffer: None,
            excerpts: Vec::new(),
            noticed,
        }
    }

    /// The work that may have faulted, likeliest first. It is empty if the fault came from work
    /// that anygpu did not queue.
    pub fn suspects(&self) -> &[Suspect] {
        &self.suspects
    }

    /// Whether there is exactly one suspect, and nothing else could have faulted.
    pub fn is_certain(&self) -> bool {
        self.certain
    }

    /// The first suspect's kernel, or `<unknown>` if there is none.
    pub fn kernel(&self) -> &str {
        self.suspects.first().map_or("<unknown>", Suspect::kernel)
    }

    /// Where the first suspect was launched, or where the fault was noticed if there is none.
    #[track_caller]
    pub fn launched_at(&self) -> &'static Location<'static> {
        match (self.suspects.first(), self.noticed) {
            (Some(suspect), _) => suspect.location,
            (None, Some(site)) => site.location,
            (None, None) => Location::caller(),
        }
    }

    /// The file and line in the kernel's source, for a failed check and in strict mode.
    pub fn source_line(&self) -> Option<(&str, u32)> {
        self.source.as_ref().map(|(file, line)| (file.as_str(), *line))
    }

    /// The file and line of the other access, for a race.
    pub fn other_source_line(&self) -> Option<(&str, u32)> {
        self.other_source.as_ref().map(|(file, line)| (file.as_str(), *line))
    }

    /// The block and the thread, for a failed check and in strict mode.
    pub fn block_and_thread(&self) -> Option<([u32; 3], [u32; 3])> {
        self.thread
    }

    /// The buffer that was misused, for a span out of bounds and in strict mode.
    pub fn buffer(&self) -> Option<&BufferInfo> {
        self.buffer.as_ref()
    }

    /// The index in that [`buffer`](Self::buffer) of the item that a race, a NaN or a read of
    /// unwritten memory concerns. It counts items of the type that the buffer was allocated with.
    pub fn item(&self) -> Option<usize> {
        self.buffer.as_ref()?.item()
    }

    /// Writes the text of its lines, which follows the rest of a report.
    pub(crate) fn write_excerpts(&self, f: &mut dyn fmt::Write) -> fmt::Result {
        self.excerpts.iter().try_for_each(|excerpt| write!(f, "{excerpt}"))
    }

    /// Writes the report around its `cause`, all but who noticed.
    pub(crate) fn write(&self, f: &mut dyn fmt::Write, cause: &dyn fmt::Display) -> fmt::Result {
        let subject = match self.suspects.first() {
            Some(only) if self.certain => only.subject(),
            _ => "work on the device".to_owned(),
        };
        match self.verdict {
            Verdict::Faulted => write!(f, "{subject} faulted: {cause}")?,
            Verdict::Hangs => write!(f, "{subject} hangs: {cause}")?,
            Verdict::Warned => write!(f, "warning: {subject}: {cause}")?,
        }
        if let Some((file, line)) = &self.source {
            write!(f, "\n  at {file}:{line}")?;
        }
        if let Some((block, thread)) = self.thread {
            let lead = if self.source.is_some() { "," } else { "\n  in" };
            write!(f, "{lead} block {}, thread {}", Index(block), Index(thread))?;
        }
        if let Some((file, line)) = &self.other_source {
            write!(f, "\n  the other access is at {file}:{line}")?;
        }
        if let Some(buffer) = &self.buffer {
            write!(f, "\n  the memory is {buffer}")?;
        }
        for suspect in self.suspects.iter().take(LISTED) {
            f.write_str("\n  ")?;
            if !self.certain {
                write!(f, "suspect: {}, ", suspect.subject())?;
            }
            suspect.write_launch(f)?;
        }
        match self.suspects.len() {
            0 if !self.is_finding => f.write_str("\n  no launch of anygpu's was running"),
            count if count > LISTED => write!(f, "\n  and {} more suspects", count - LISTED),
            _ => Ok(()),
        }
    }
}

impl Suspect {
    /// The kernel's name; for other work, the name of the call that queued it.
    pub fn kernel(&self) -> &str {
        self.name
    }

    /// The user's launch. For a graph, that is the launch inside the capture.
    pub fn launched_at(&self) -> &'static Location<'static> {
        self.location
    }

    /// The [`Stream::id`](crate::Stream::id) that it ran on.
    pub fn stream(&self) -> usize {
        self.stream
    }

    /// The launch's grid and block; none for work that is not a kernel.
    pub fn grid_and_block(&self) -> Option<([u32; 3], [u32; 3])> {
        self.shape
    }

    /// The graph's replay, if it ran in a graph and only one line can have replayed it.
    pub fn replayed_at(&self) -> Option<&'static Location<'static>> {
        self.replayed_at
    }

    pub(crate) fn subject(&self) -> String {
        format!("{}`{}`", if self.shape.is_some() { "kernel " } else { "" }, self.name)
    }

    pub(crate) fn write_launch(&self, f: &mut dyn fmt::Write) -> fmt::Result {
        write!(f, "launched at {} (stream {}", self.location, self.stream)?;
        if let Some((grid, block)) = self.shape {
            write!(f, ", grid {}, block {}", Extent(grid), Extent(block))?;
        }
        f.write_str(")")?;
        match self.replayed_at {
            Some(replay) => write!(f, "\n    in a graph replayed at {replay}"),
            None => Ok(()),
        }
    }
}

/// Prints `64x64`, without trailing axes of 1.
pub(crate) struct Extent(pub [u32; 3]);

impl fmt::Display for Extent {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0 {
            [x, 1, 1] => write!(f, "{x}"),
            [x, y, 1] => write!(f, "{x}x{y}"),
            [x, y, z] => write!(f, "{x}x{y}x{z}"),
        }
    }
}

struct Index([u32; 3]);

impl fmt::Display for Index {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [x, y, z] = self.0;
        write!(f, "({x}, {y}, {z})")
    }
}
