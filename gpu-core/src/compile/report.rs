//! The two structs that instrumented kernels share with the host. Their C++ twins are in the common
//! prelude, and bundles hold kernels compiled against them, so their layouts never change.

/// The hidden first parameter of an instrumented kernel, whose first thread stores `number` at
/// `slot`.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Hidden {
    /// The address of a `u64` that the device can write, or 0 for no store.
    pub slot: usize,
    /// The launch's number.
    pub number: u64,
}

const TEXT_BYTES: usize = 256;
const FAILED_ASSERT: u32 = 1;
const FAILED_BOUNDS: u32 = 2;

/// Where a kernel describes the check that it failed. It lives in pinned memory, which can still be
/// read after a fault. All zeros means that no check has failed.
#[repr(C)]
#[derive(Debug)]
pub struct Report {
    kind: u32,
    line: u32,
    block: [u32; 3],
    thread: [u32; 3],
    index: i64,
    length: u64,
    address: u64,
    file: [u8; TEXT_BYTES],
    condition: [u8; TEXT_BYTES],
}

impl Report {
    /// The check that failed, if one has.
    ///
    /// # Safety
    /// `at` is aligned and points to initialised memory of the size of a `Report`.
    pub unsafe fn read(at: *const Report) -> Option<FailedCheck> {
        // SAFETY: passed on to the caller.
        unsafe { Self::read_with_axis(at) }.map(|(check, _)| check)
    }

    /// As [`read`](Self::read), and with the axis if the check was of a grid's bounds.
    ///
    /// # Safety
    /// As for [`read`](Self::read).
    pub(crate) unsafe fn read_with_axis(at: *const Report) -> Option<(FailedCheck, Option<u32>)> {
        // SAFETY: the caller vouches for the memory. The device writes `kind` last and only once.
        let kind = unsafe { (&raw const (*at).kind).read_volatile() };
        if kind != FAILED_ASSERT && kind != FAILED_BOUNDS {
            return None;
        }
        std::sync::atomic::fence(std::sync::atomic::Ordering::Acquire);
        // SAFETY: the device has finished writing, and any bytes are a valid `Report`.
        let report = unsafe { at.read() };
        let condition = report.condition();
        // `gpu::Grid` gives its axis in place of a condition.
        let axis = condition.strip_prefix("axis: ").and_then(|axis| axis.parse().ok());
        let what = if kind == FAILED_ASSERT && axis.is_none() {
            Check::Assert { condition }
        } else {
            let Report { index, length, address, .. } = report;
            Check::Bounds { index, length, address: address as usize }
        };
        let Report { line, block, thread, .. } = report;
        Some((FailedCheck { file: text(&report.file), line, block, thread, what }, axis))
    }

    /// The text of a failed assert. A Rust kernel's may have places for the report's numbers.
    fn condition(&self) -> String {
        let condition = text(&self.condition);
        let Some(message) = condition.strip_prefix("panicked with numbers: ") else {
            return condition;
        };
        format!("panicked: {message}")
            .replace("{index}", &self.index.cast_unsigned().to_string())
            .replace("{offset}", &self.index.to_string())
            .replace("{length}", &self.length.to_string())
            .replace("{other}", &self.address.to_string())
    }
}

fn text(bytes: &[u8]) -> String {
    let length = bytes.iter().position(|&byte| byte == 0).unwrap_or(bytes.len());
    String::from_utf8_lossy(&bytes[..length]).into_owned()
}

/// A check that failed inside a kernel.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FailedCheck {
    /// The kernel source's file.
    pub file: String,
    /// The line in that file.
    pub line: u32,
    /// The block that failed it first.
    pub block: [u32; 3],
    /// The thread within that block.
    pub thread: [u32; 3],
    /// Which check it was.
    pub what: Check,
}

/// The kinds of check inside a kernel.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Check {
    /// `GPU_ASSERT` or `assert`.
    Assert {
        /// The condition as written.
        condition: String,
    },
    /// An index outside a `gpu::Span`, or outside an axis of a `gpu::Grid`.
    Bounds {
        /// The index.
        index: i64,
        /// The span's items.
        length: u64,
        /// The span's start.
        address: usize,
    },
}
