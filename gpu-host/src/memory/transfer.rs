//! Copies and fills: checked when they are queued, and spread over the cores when they are large.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use gpu_core::backend::{
    DevicePtr, FaultDetail, MemcpyKind, MemoryType, Outcome, PitchedCopy, Status,
};
use gpu_core::{ErrorKind, host_memory};

use super::registry::{self, Content, Region};
use crate::module::Module;
use crate::run::pool;
use crate::strict::Shadow;

/// The bytes that one core takes at a time. Less is not worth waking a thread for.
const PIECE: usize = 1 << 20;

/// One end of a transfer.
pub(crate) struct Span {
    start: DevicePtr,
    bytes: usize,
    /// The module and the number of the variable, if `start` is a variable's stand-in.
    variable: Option<(Arc<Module>, usize)>,
    shadow: Option<Arc<Shadow>>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Role {
    Source,
    Destination,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Side {
    Host,
    Device,
    Either,
    /// Any memory that the device knows, as a fill needs.
    Registered,
}

impl Span {
    fn new(start: DevicePtr, bytes: usize, role: Role, side: Side, strict: bool) -> Outcome<Self> {
        let region = registry::find(start.address()).filter(|_| bytes != 0);
        if strict && bytes != 0 {
            check(start, bytes, role, side, region.as_ref())?;
        }
        let (content, shadow) = region.map(|region| (region.content, region.shadow)).unzip();
        let variable = match content {
            Some(Content::Variable(module, index)) => module.upgrade().zip(Some(index)),
            _ => None,
        };
        if let Some((module, index)) = &variable {
            module.check_access(*index, start, bytes, role == Role::Destination)?;
        }
        Ok(Self { start, bytes, variable, shadow: shadow.flatten() })
    }

    fn note_write(&self) {
        if let Some(shadow) = &self.shadow {
            shadow.note_write(self.start.address(), self.bytes);
        }
    }

    /// Tells strict mode of a copy from a part of `src` to a part of this.
    fn note_copy(&self, to: DevicePtr, src: &Self, from: DevicePtr, bytes: usize) {
        if let Some(shadow) = &self.shadow {
            shadow.note_copy(to.address(), src.shadow.as_deref(), from.address(), bytes);
        }
    }

    /// Calls `access` with the address that the bytes have now.
    fn with_address(&self, role: Role, access: impl FnOnce(DevicePtr)) {
        match &self.variable {
            None => access(self.start),
            Some((module, index)) => {
                let written = if role == Role::Destination { self.bytes } else { 0 };
                module.with_variable(*index, self.start, written, access);
            }
        }
    }
}

/// Strict mode's check of one end of a transfer.
fn check(
    start: DevicePtr,
    bytes: usize,
    role: Role,
    side: Side,
    region: Option<&Region>,
) -> Outcome<()> {
    let kind = region.map_or(MemoryType::Unregistered, Region::memory_type);
    let problem = match (region, kind, side) {
        (Some(Region { content: Content::Freed, .. }), ..) => "is freed memory".to_owned(),
        (Some(region), ..) if !region.holds(start.address(), bytes) => {
            let offset = start.address().wrapping_sub(region.start) as isize;
            format!("is out of range: offset {offset} in an allocation of {} bytes", region.size)
        }
        _ if start.is_null() => "is a null pointer".to_owned(),
        (_, MemoryType::Device, Side::Host) => {
            "is device memory, not host memory: the copy is in the wrong direction".to_owned()
        }
        (_, MemoryType::Unregistered | MemoryType::Host, Side::Device) => {
            "is host memory, not device memory: the copy is in the wrong direction".to_owned()
        }
        (_, MemoryType::Unregistered, Side::Registered) => "is plain host memory".to_owned(),
        _ => return Ok(()),
    };
    let role = if role == Role::Source { "source" } else { "destination" };
    let mut detail = FaultDetail::default();
    detail.allocation = region.map(|region| DevicePtr::from_address(region.start));
    let message = format!("the {role}, {bytes} bytes at {start:?}, {problem}");
    Err(Status::new(ErrorKind::KernelFault, message).with_detail(detail))
}

/// A checked copy or fill. Whoever makes one promises that its ranges stay valid until it has run.
pub(crate) enum Transfer {
    Copy {
        dst: Span,
        src: Span,
    },
    /// Foreign code may write the range from now on.
    Lend(Span),
    Rows(Vec<Transfer>),
    Pitched(PitchedCopy, Box<[Span; 2]>),
    Fill {
        dst: Span,
        pattern: [u8; 4],
    },
    Store {
        dst: DevicePtr,
        value: u64,
    },
}

fn sides(kind: MemcpyKind) -> (Side, Side) {
    match kind {
        MemcpyKind::HostToDevice => (Side::Device, Side::Host),
        MemcpyKind::DeviceToHost => (Side::Host, Side::Device),
        MemcpyKind::DeviceToDevice => (Side::Device, Side::Device),
        MemcpyKind::HostToHost => (Side::Host, Side::Host),
        _ => (Side::Either, Side::Either),
    }
}

impl Transfer {
    pub(crate) fn copy(
        dst: DevicePtr,
        src: DevicePtr,
        bytes: usize,
        kind: MemcpyKind,
        strict: bool,
    ) -> Outcome<Self> {
        let (dst_side, src_side) = sides(kind);
        Ok(Self::Copy {
            dst: Span::new(dst, bytes, Role::Destination, dst_side, strict)?,
            src: Span::new(src, bytes, Role::Source, src_side, strict)?,
        })
    }

    pub(crate) fn pitched(copy: &PitchedCopy, strict: bool) -> Outcome<Self> {
        let [row, rows, planes] = copy.extent;
        let reach = |pitch: [usize; 2]| row + (rows - 1) * pitch[0] + (planes - 1) * pitch[1];
        let (dst_side, src_side) = sides(copy.kind);
        let dst = Span::new(copy.dst, reach(copy.dst_pitch), Role::Destination, dst_side, strict)?;
        let src = Span::new(copy.src, reach(copy.src_pitch), Role::Source, src_side, strict)?;
        if dst.variable.is_none() && src.variable.is_none() {
            return Ok(Self::Pitched(*copy, Box::new([dst, src])));
        }
        let mut copies = host_memory::with_capacity(rows * planes)?;
        for (dst, src) in copy.rows() {
            copies.push(Self::copy(dst, src, row, copy.kind, strict)?);
        }
        Ok(Self::Rows(copies))
    }

    /// Repeats `pattern`, whose bytes are all the same unless `dst` and `bytes` are whole words.
    pub(crate) fn fill(
        dst: DevicePtr,
        pattern: [u8; 4],
        bytes: usize,
        strict: bool,
    ) -> Outcome<Self> {
        let dst = Span::new(dst, bytes, Role::Destination, Side::Registered, strict)?;
        Ok(Self::Fill { dst, pattern })
    }

    pub(crate) fn lend(start: DevicePtr, bytes: usize) -> Outcome<Self> {
        Span::new(start, bytes, Role::Source, Side::Either, false).map(Self::Lend)
    }

    pub(crate) fn run(self) {
        match self {
            Self::Copy { dst, src } if dst.variable.is_some() && src.variable.is_some() => {
                // Going through the host keeps from holding two modules' locks, or one twice.
                let mut staged = [0u8; 16 << 10];
                let between = DevicePtr::from(staged.as_mut_ptr());
                for offset in (0..src.bytes).step_by(staged.len()) {
                    let bytes = staged.len().min(src.bytes - offset);
                    let read = |from: DevicePtr| copy_bytes(between, from.byte_add(offset), bytes);
                    let write = |to: DevicePtr| copy_bytes(to.byte_add(offset), between, bytes);
                    src.with_address(Role::Source, read);
                    dst.with_address(Role::Destination, write);
                }
            }
            Self::Copy { dst, src } => dst.with_address(Role::Destination, |to| {
                src.with_address(Role::Source, |from| copy_bytes(to, from, src.bytes));
                dst.note_copy(dst.start, &src, src.start, src.bytes);
            }),
            Self::Rows(rows) => rows.into_iter().for_each(Self::run),
            Self::Lend(span) => span.note_write(),
            Self::Pitched(copy, spans) => {
                let [dst, src] = &*spans;
                for (to, from) in copy.rows() {
                    copy_bytes(to, from, copy.extent[0]);
                    dst.note_copy(to, src, from, copy.extent[0]);
                }
            }
            Self::Fill { dst, pattern } => dst.with_address(Role::Destination, |to| {
                in_pieces(dst.bytes, |offset, bytes| {
                    fill_bytes(to.byte_add(offset), pattern, bytes)
                });
                dst.note_write();
            }),
            Self::Store { dst, value } => {
                // SAFETY: the contract of `stream_write` makes it valid and aligned.
                unsafe { AtomicU64::from_ptr(dst.as_raw()) }.store(value, Ordering::Release);
            }
        }
    }
}

/// Calls `work` with the offset and the length of each piece of `bytes`.
fn in_pieces(bytes: usize, work: impl Fn(usize, usize) + Sync) {
    match bytes {
        0 => {}
        1..=PIECE => work(0, bytes),
        _ => pool::share(0..bytes.div_ceil(PIECE) as u64, 1, pool::Order::Any, |pieces| {
            for offset in pieces.flatten().map(|number| number as usize * PIECE) {
                work(offset, PIECE.min(bytes - offset));
            }
        }),
    }
}

fn copy_bytes(dst: DevicePtr, src: DevicePtr, bytes: usize) {
    in_pieces(bytes, |offset, bytes| {
        let (dst, src) = (dst.byte_add(offset).as_raw::<u8>(), src.byte_add(offset).as_raw());
        // SAFETY: whoever made the transfer promised that both ranges are valid.
        unsafe { dst.copy_from(src, bytes) };
    });
}

fn fill_bytes(dst: DevicePtr, pattern: [u8; 4], bytes: usize) {
    /// How much of the start is copied at a time, so that the source stays in the first cache.
    const RUN: usize = 16 << 10;
    let dst = dst.as_raw::<u8>();
    // SAFETY: whoever made the transfer promised that the range is valid. Each copy reads only
    // the part that is already filled, and writes after it.
    unsafe {
        if pattern == [pattern[0]; 4] {
            return dst.write_bytes(pattern[0], bytes);
        }
        // Doubling leaves the work to `memcpy`, which is fast in an unoptimised build too.
        dst.cast::<[u8; 4]>().write(pattern);
        let mut filled = pattern.len();
        while filled < bytes {
            let step = filled.min(RUN).min(bytes - filled);
            dst.add(filled).copy_from_nonoverlapping(dst, step);
            filled += step;
        }
    }
}
