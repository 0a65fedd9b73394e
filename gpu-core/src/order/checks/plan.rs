//! Works out which memory a launch reaches, and what type its items have.

use std::sync::Arc;

use gpu_source::{Layout, Shape};

use crate::backend::{DevicePtr, MemoryType};
use crate::context::DeviceCall;
use crate::error::BufferRecord;
use crate::order::{Access, ArgKind, KernelLaunch, RawArg};
use crate::state::{FloatArray, Floats, POISON, Watch};

/// What strict mode fills new memory with.
const STRICT_POISON: u32 = u32::MAX;
/// How the loops and the primitives start the labels of their own buffers.
const OWN_LABEL: &str = "anygpu::";

/// A pointer among the arguments.
struct Pointer {
    address: DevicePtr,
    item: Option<Layout>,
    is_mutable: bool,
    /// Its parameter, if it is the whole of that and the user named it.
    name: Option<String>,
    /// The tracked memory that its argument came with.
    region: Option<DevicePtr>,
}

/// A range of memory that the launch reaches.
struct Reached<'a> {
    ptr: DevicePtr,
    bytes: usize,
    is_written: bool,
    pointer: Option<&'a Pointer>,
    record: Option<BufferRecord>,
}

impl KernelLaunch<'_> {
    /// What to check around the launch, if anything. With `is_queued_now`, that includes the
    /// `device_malloc` memory behind its pointers, which a graph would not keep alive.
    #[cold]
    pub fn watch(
        &self,
        call: DeviceCall<'_>,
        accesses: &[Access<'_>],
        is_queued_now: bool,
    ) -> Option<Arc<Watch>> {
        let (context, checks) = (call.context, call.context.settings.checks);
        if !checks.watches_memory() {
            return None;
        }
        let pointers = self.pointers();
        let tracked = accesses.iter().filter_map(|access| tracked(access, &pointers));
        let untracked = pointers.iter().filter(|it| is_queued_now && it.region.is_none());
        let mut watch =
            Watch { kernel: self.entry.kernel.name, arrays: Vec::new(), guards: Vec::new() };
        let poison = if context.info.is_strict { STRICT_POISON } else { POISON };
        for reached in tracked.chain(untracked.filter_map(|pointer| raw(call, pointer, &pointers)))
        {
            if let Some(record) = &reached.record
                && let Some(guard) = context.watch.guards.lock().get(&record.ptr)
                && watch.guards.iter().all(|(known, _)| known.ptr != guard.ptr)
            {
                watch.guards.push((*guard, record.item.map(|item| item.size)));
            }
            if checks.nan {
                watch.arrays.extend(reached.floats(checks.infinity, poison));
            }
        }
        let has_work = !watch.guards.is_empty() || watch.arrays.iter().any(|it| it.is_written);
        has_work.then(|| Arc::new(watch))
    }

    fn pointers(&self) -> Vec<Pointer> {
        let mut pointers = Vec::new();
        for (index, argument) in self.arguments.iter().enumerate() {
            let parameter = self.entry.signature.as_ref().map(|it| &it.parameters[index]);
            let name = parameter.map(|it| it.name.clone()).filter(|name| !name.is_empty());
            let region = argument.accesses().first().map(|access| access.region.ptr);
            let mut add = |offset, item: Option<&Layout>, is_mutable, name| {
                let (address, item) = (address_in(argument, offset), item.cloned());
                pointers.push(Pointer { address, item, is_mutable, name, region });
            };
            let layout = (argument.layout)();
            let declared = parameter.map(|parameter| &parameter.layout);
            // Only C++ knows what an untyped pointer or packed bytes lead to.
            let (layout, name) = match (argument.kind, &layout.shape, declared) {
                (ArgKind::Memory(access), ..) => {
                    add(0, Some(&layout), access.write, name);
                    continue;
                }
                (ArgKind::Packed(_), _, Some(declared)) => (with_rust_names(declared), None),
                (_, Shape::Pointer { .. }, Some(declared)) => (declared.clone(), name),
                _ => (layout, None),
            };
            each_pointer(&layout, 0, &mut |offset, item, is_mutable| {
                add(offset, item, is_mutable, name.clone());
            });
        }
        pointers
    }
}

/// `layout` without the prefix that the translator gives the fields of Rust's types.
fn with_rust_names(layout: &Layout) -> Layout {
    let mut renamed = layout.clone();
    match &mut renamed.shape {
        Shape::Pointer { item: Some(item), .. } | Shape::Array(item) => {
            **item = with_rust_names(item);
        }
        Shape::Struct(fields) => {
            for field in fields {
                field.name = field.name.strip_prefix("f_").unwrap_or(&field.name).to_owned();
                field.layout = with_rust_names(&field.layout);
            }
        }
        _ => {}
    }
    renamed
}

fn address_in(argument: &RawArg<'_>, offset: usize) -> DevicePtr {
    let bytes = &argument.bytes()[offset..][..size_of::<usize>()];
    // SAFETY: the argument's layout has a pointer there, so these bytes are no padding.
    DevicePtr::from_address(unsafe { bytes.as_ptr().cast::<usize>().read_unaligned() })
}

/// Calls `visit` with the offset, the items and the mutability of each pointer in a value.
fn each_pointer(
    layout: &Layout,
    offset: usize,
    visit: &mut dyn FnMut(usize, Option<&Layout>, bool),
) {
    match &layout.shape {
        Shape::Pointer { item, mutable } => visit(offset, item.as_deref(), *mutable),
        Shape::Span { item, mutable } => visit(offset, Some(item), *mutable),
        Shape::Array(item) if item.size >= size_of::<usize>() => {
            for start in (0..layout.size).step_by(item.size) {
                each_pointer(item, offset + start, visit);
            }
        }
        Shape::Struct(fields) => {
            for field in fields {
                each_pointer(&field.layout, offset + field.offset, visit);
            }
        }
        _ => {}
    }
}

fn tracked<'a>(access: &Access<'_>, pointers: &'a [Pointer]) -> Option<Reached<'a>> {
    let (ptr, bytes, allocation) =
        (access.region.ptr, access.region.bytes, access.region.allocation());
    // A module's variables have no allocation that a kernel of ours could read.
    if allocation.ptr.is_null() {
        return None;
    }
    let leads_here = |pointer: &&Pointer| match pointer.region {
        Some(region) => region == ptr,
        None => pointer.address.address().wrapping_sub(ptr.address()) < bytes,
    };
    let record = |index| allocation.queue.buffers.lock().record_mut(index).cloned();
    let record = allocation.record.and_then(record);
    // Memory that is carved into arrays of several types has no one type of item.
    let mut leading = pointers.iter().filter(leads_here);
    let pointer = leading.next().filter(|first| {
        (first.region.is_some() || first.address == ptr) && leading.all(|it| it.item == first.item)
    });
    Some(Reached { ptr, bytes, is_written: access.write, pointer, record })
}

/// The `device_malloc` memory from `pointer` up to the next of `all`, or to its allocation's end.
fn raw<'a>(call: DeviceCall<'_>, pointer: &'a Pointer, all: &[Pointer]) -> Option<Reached<'a>> {
    let (context, ptr) = (call.context, pointer.address);
    if context.ledger.raw.lock().is_empty() {
        return None;
    }
    let record = context.buffer_at(ptr).filter(|buffer| !buffer.freed)?.record;
    context.ledger.raw.lock().get(&record.ptr)?;
    let later = all.iter().map(|it| it.address.address()).filter(|other| *other > ptr.address());
    let bytes = later.fold(record.ptr.address() + record.bytes, usize::min) - ptr.address();
    let (is_written, pointer) = (pointer.is_mutable, Some(pointer));
    Some(Reached { ptr, bytes, is_written, pointer, record: Some(record) })
}

impl Reached<'_> {
    fn floats(&self, counts_infinity: bool, poison: u32) -> Option<FloatArray> {
        // The identities and spare values in the libraries' scratch memory are not the user's.
        let is_scratch = |record: &BufferRecord| {
            record.kind == MemoryType::Device
                && record.label.as_ref().is_some_and(|label| label.starts_with(OWN_LABEL))
        };
        if self.record.as_ref().is_some_and(is_scratch) {
            return None;
        }
        let item = match self.pointer.and_then(|pointer| pointer.item.clone()) {
            Some(item) => item,
            None => self.record.as_ref()?.item?.float_layout()?,
        };
        let bytes = self.bytes.checked_div(item.size).filter(|count| *count > 0)? * item.size;
        let floats = Floats::of(item, counts_infinity, poison)?;
        let name = self.pointer.filter(|it| it.address == self.ptr).and_then(|it| it.name.clone());
        Some(FloatArray { ptr: self.ptr, bytes, floats, is_written: self.is_written, name })
    }
}
