//! Typed `__constant__` and `__device__` variables, read and written in stream order.

use std::fmt;
use std::marker::PhantomData;
use std::ops::Range;
use std::sync::Arc;

use bytemuck::Pod;
use gpu_source::{Layout, Shape};

use super::binaries::ModuleBinaries;
use crate::compile::mismatch;
use crate::error::Site;
use crate::order::Region;
use crate::stream::StreamCore;
use crate::{DeviceCopy, GpuBackend, Result, Stream, Tracked, host_memory};

/// A variable of a module. Writes to it are ordered against the module's launches, on every stream.
///
/// Launches that write it are not ordered against each other across streams, unless they declare
/// it with [`Launch::writes`](crate::Launch::writes).
pub struct Symbol<T: ?Sized, B> {
    region: Region,
    variable: usize,
    layout: Arc<Layout>,
    binaries: Arc<ModuleBinaries>,
    types: PhantomData<fn(&T) -> B>,
}

/// What a [`Symbol`] can hold: a [`DeviceCopy`] value, or a slice of them for an array whose length
/// only the compiler knows.
pub trait SymbolValue: sealed::Sealed {}

impl<T: DeviceCopy> SymbolValue for T {}
impl<T: DeviceCopy> SymbolValue for [T] {}

mod sealed {
    use super::*;

    pub trait Sealed {
        /// The layout of a value that is meant to fill `bytes`.
        fn layout_filling(bytes: usize) -> Layout;
    }

    impl<T: DeviceCopy> Sealed for T {
        fn layout_filling(_: usize) -> Layout {
            T::layout()
        }
    }

    impl<T: DeviceCopy> Sealed for [T] {
        fn layout_filling(bytes: usize) -> Layout {
            let item = T::layout();
            let len = bytes.checked_div(item.size).unwrap_or(0);
            let name = format!("[{}; {len}]", item.name);
            Layout::new(name, len * item.size, item.align, Shape::Array(Box::new(item)))
        }
    }
}

impl<T: SymbolValue + ?Sized, B> Symbol<T, B> {
    pub(super) fn find(site: Site, binaries: &Arc<ModuleBinaries>, name: &str) -> Result<Self> {
        let (variable, region) = locate(site, binaries, name, T::layout_filling)?;
        let (layout, binaries) = (Arc::new(T::layout_filling(region.bytes)), Arc::clone(binaries));
        Ok(Self { region, variable, layout, binaries, types: PhantomData })
    }
}

impl<T: ?Sized, B> Symbol<T, B> {
    /// Has `write` set the variable on `stream`, and passes the new value on to the instances.
    pub(crate) fn write_with(
        &self,
        stream: &StreamCore,
        site: Site,
        write: impl FnOnce() -> Result<()>,
    ) -> Result<()> {
        self.binaries.write(stream, site, self.variable, write)
    }
}

fn has_padding(layout: &Layout) -> bool {
    match &layout.shape {
        Shape::Struct(fields) => {
            let ends = fields.iter().map(|field| field.offset + field.layout.size);
            let starts = fields.iter().map(|field| field.offset).chain([layout.size]);
            !starts.eq([0].into_iter().chain(ends))
                || fields.iter().any(|field| has_padding(&field.layout))
        }
        Shape::Array(item) => has_padding(item),
        _ => false,
    }
}

/// Visits the bytes that hold data in a value at `offset`, as far as `end`.
fn each_field(layout: &Layout, offset: usize, end: usize, visit: &mut impl FnMut(Range<usize>)) {
    let end = end.min(offset + layout.size);
    match &layout.shape {
        Shape::Struct(fields) => {
            for field in fields {
                each_field(&field.layout, offset + field.offset, end, visit);
            }
        }
        Shape::Array(item) if has_padding(item) => {
            for start in (offset..end).step_by(item.size.max(1)) {
                each_field(item, start, end, visit);
            }
        }
        _ => visit(offset.min(end)..end),
    }
}

/// The region is valid for as long as `binaries` is held.
fn locate(
    site: Site,
    binaries: &ModuleBinaries,
    name: &str,
    layout_filling: fn(usize) -> Layout,
) -> Result<(usize, Region)> {
    let call = binaries.at(site);
    call.usable()?;
    let Some(index) =
        binaries.variables.iter().position(|known| known.name == name || known.lowered == name)
    else {
        let names: Vec<_> =
            binaries.variables.iter().map(|known| format!("`{}`", known.name)).collect();
        let known = if names.is_empty() { "none".to_owned() } else { names.join(", ") };
        return Err(call.invalid(format!("there is no symbol `{name}`; the module has {known}")));
    };
    let variable = &binaries.variables[index];
    let rust = layout_filling(variable.bytes);
    let reason = variable.layout.as_ref().and_then(|cpp| mismatch(&rust, cpp)).or_else(|| {
        (rust.size != variable.bytes).then(|| {
            format!("`{}` has {} bytes, and the symbol {}", rust.name, rust.size, variable.bytes)
        })
    });
    if let Some(reason) = reason {
        return Err(call.invalid(format!("wrong type for symbol `{name}`: {reason}")));
    }
    // SAFETY: the caller keeps `binaries`, and so the anchor, beside the region.
    Ok((index, unsafe { binaries.anchor.region(variable.home, variable.bytes, variable.bytes) }))
}

impl<B: GpuBackend> Stream<B> {
    /// Sets `symbol`, behind the module's earlier launches and ahead of its later ones. The call is
    /// finished with `value` when it returns. A slice may be shorter than the array, and sets its front.
    ///
    /// # Errors
    /// `InvalidArgument` if a slice is too long, the symbol is of another device, or in a capture;
    /// `OutOfMemory` if the host has no room for a copy of the value.
    #[track_caller]
    pub fn write_symbol<T: SymbolValue + ?Sized>(
        &self,
        symbol: &Symbol<T, B>,
        value: &T,
    ) -> Result<()> {
        let (site, bytes) = (Site::caller("write_symbol"), size_of_val(value));
        let (call, _) = self.core().live(site, "a write to a symbol")?;
        if bytes > symbol.region.bytes {
            let message =
                format!("the value has {bytes} bytes, and the symbol only {}", symbol.region.bytes);
            return Err(call.invalid(message));
        }
        // Padding goes as zeros, since the variable may be read back as another type.
        let mut plain = host_memory::zeros(bytes).map_err(|status| call.error(status))?;
        each_field(&symbol.layout, 0, bytes, &mut |field| {
            // SAFETY: these bytes lie in `value`, and its layout says that they are no padding.
            plain[field.clone()].copy_from_slice(unsafe {
                let start = std::ptr::from_ref(value).cast::<u8>().add(field.start);
                std::slice::from_raw_parts(start, field.len())
            });
        });
        // SAFETY: the part lies in the symbol, and ends with this call.
        let front = unsafe { symbol.region.part(0, bytes, bytes) };
        let write = || self.core().write(site, &front, &plain);
        symbol.write_with(self.core(), site, write)
    }

    /// Waits for the stream and for the module's launches, and reads `symbol`.
    ///
    /// # Errors
    /// Any fault in that work; `InvalidArgument` if the symbol is of another device, or in a capture.
    #[track_caller]
    pub fn read_symbol<T: DeviceCopy + Pod>(&self, symbol: &Symbol<T, B>) -> Result<T> {
        let items = self.fetch::<T>(Site::caller("read_symbol"), &symbol.region)?;
        Ok(items.first().copied().unwrap_or_else(T::zeroed))
    }

    /// As [`read_symbol`](Self::read_symbol), for an array whose length only the compiler knows.
    ///
    /// # Errors
    /// As for [`read_symbol`](Self::read_symbol).
    #[track_caller]
    pub fn download_symbol<T: DeviceCopy + Pod>(&self, symbol: &Symbol<[T], B>) -> Result<Vec<T>> {
        self.fetch(Site::caller("download_symbol"), &symbol.region)
    }

    fn fetch<T: Pod>(&self, site: Site, region: &Region) -> Result<Vec<T>> {
        let (call, queue) = self.core().live(site, "a read of a symbol")?;
        region.check_device(call)?;
        // Launches count as reads of their module, so only a write is ordered behind them.
        queue.order(call, &[region.writing()])?;
        self.core().download(site, region, region.bytes.checked_div(size_of::<T>()).unwrap_or(0))
    }
}

impl<T: ?Sized, B> Tracked for Symbol<T, B> {
    fn region(&self) -> &Region {
        &self.region
    }
}

impl<T: ?Sized, B> Clone for Symbol<T, B> {
    fn clone(&self) -> Self {
        // SAFETY: the clone holds the same `ModuleBinaries`.
        let region = unsafe { self.region.part(0, self.region.len, self.region.bytes) };
        let (layout, binaries) = (Arc::clone(&self.layout), Arc::clone(&self.binaries));
        Self { region, variable: self.variable, layout, binaries, types: PhantomData }
    }
}

impl<T: ?Sized, B> fmt::Debug for Symbol<T, B> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Symbol({})", self.binaries.variables[self.variable].name)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn padding_is_not_a_field() {
        #[derive(Clone, Copy, crate::DeviceCopy)]
        #[device_copy(crate = crate)]
        #[repr(C)]
        struct Padded {
            flag: u8,
            numbers: [u32; 2],
        }
        let mut ranges = Vec::new();
        each_field(&<[Padded; 3]>::layout(), 0, 24, &mut |range| ranges.push(range));
        assert_eq!(ranges, [0..1, 4..12, 12..13, 16..24]);
    }
}
