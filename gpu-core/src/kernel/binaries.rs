//! The loaded binaries of one module, and the variables that they share.
//!
//! A template instance is a binary of its own, with its own copy of each variable, yet the user sees
//! one. The first binary's copy is the true one. A constant is written to every copy, and an
//! instance's launch borrows the writable variables: copied in before it, and out after it.

use std::collections::{BTreeSet, HashSet};
use std::sync::Arc;

use gpu_source::Layout;

use crate::backend::{CompileOptions, DevicePtr, MemcpyKind, ModuleHandle, PitchedCopy};
use crate::compile::{Image, SymbolImage, kernels_that_sync_grids, kernels_that_wait_first};
use crate::context::{DeviceCall, LiveHandle};
use crate::error::Site;
use crate::lock::Lock;
use crate::order::{LoopRecording, Region};
use crate::pool::Owned;
use crate::state::{Fence, Resource, Transfer};
use crate::stream::StreamCore;
use crate::{Result, fork};

pub(super) struct LoadedBinary {
    pub handle: ModuleHandle,
    /// The names in it of the kernels that begin by waiting for the kernel before them.
    pub waiting_kernels: HashSet<String>,
    /// The names of those that synchronise their grid.
    pub syncing_kernels: HashSet<String>,
}

pub(super) struct Variable {
    pub name: String,
    pub lowered: String,
    pub layout: Option<Layout>,
    is_constant: bool,
    pub bytes: usize,
    pub home: DevicePtr,
}

/// A variable's copy in an instance.
#[derive(Clone, Copy)]
pub(super) struct Replica {
    variable: usize,
    ptr: DevicePtr,
}

#[derive(Default)]
struct Constants {
    replicas: Vec<Replica>,
    /// The variables that the host has written, which a new instance must catch up on.
    written: BTreeSet<usize>,
}

pub(crate) struct ModuleBinaries {
    /// If there are variables, every launch reads this, and every access to one writes it.
    pub(super) everything: Region,
    pub(super) anchor: Owned,
    pub(super) variables: Vec<Variable>,
    constants: Lock<Constants>,
    _alive: LiveHandle,
}

impl ModuleBinaries {
    /// Loads a module's first binary.
    ///
    /// # Safety
    /// As for `GpuBackend::module_load`.
    pub(super) unsafe fn load(
        stream: &StreamCore,
        site: Site,
        image: &Image,
        options: &CompileOptions,
    ) -> Result<(Arc<Self>, LoadedBinary)> {
        let (call, anchor) = (stream.at(site), Owned::anchor(&stream.home, site));
        // SAFETY: passed on to the caller.
        let binary = unsafe { load_binary(call, &anchor, image, options)? };
        let mut variables = Vec::new();
        for symbol in &image.symbols {
            // SAFETY: the anchor keeps the module loaded.
            let (home, bytes) = unsafe { call.module_symbol(binary.handle, &symbol.lowered)? };
            let SymbolImage { name, lowered, layout, is_constant, .. } = symbol.clone();
            variables.push(Variable { name, lowered, layout, is_constant, bytes, home });
        }
        // SAFETY: the region lives beside its anchor.
        let everything = unsafe { anchor.everything() };
        let (constants, _alive) = (Lock::default(), LiveHandle::new(&stream.home.context));
        Ok((Arc::new(Self { everything, anchor, variables, constants, _alive }), binary))
    }

    /// Loads an instance, and returns it with its copies of the writable variables.
    ///
    /// # Safety
    /// As for `GpuBackend::module_load`.
    pub(super) unsafe fn load_instance(
        &self,
        site: Site,
        image: &Image,
        options: &CompileOptions,
    ) -> Result<(LoadedBinary, Vec<Replica>)> {
        let call = self.at(site);
        // SAFETY: passed on to the caller.
        let binary = unsafe { load_binary(call, &self.anchor, image, options)? };
        let mut replicas = Vec::new();
        for symbol in &image.symbols {
            let Some(variable) = self.variables.iter().position(|known| known.name == symbol.name)
            else {
                continue;
            };
            // SAFETY: the anchor keeps the module loaded.
            let (ptr, bytes) = unsafe { call.module_symbol(binary.handle, &symbol.lowered)? };
            if bytes == self.variables[variable].bytes {
                replicas.push(Replica { variable, ptr });
            }
        }
        let (fixed, writable): (Vec<_>, _) =
            replicas.into_iter().partition(|replica| self.variables[replica.variable].is_constant);
        let mut constants = self.constants.lock();
        let stream = StreamCore::on_queue(&self.anchor.home);
        for &variable in &constants.written {
            let refresh = || self.refresh(&stream, site, variable, &fixed);
            LoopRecording::suspended(&stream.home.queue, refresh)?;
        }
        constants.replicas.extend(fixed);
        Ok((binary, writable))
    }

    pub(super) fn at(&self, site: Site) -> DeviceCall<'_> {
        self.anchor.home.context.at(site)
    }

    /// Has `write` set a variable, and passes the new value on to the instances.
    pub(super) fn write(
        &self,
        stream: &StreamCore,
        site: Site,
        variable: usize,
        write: impl FnOnce() -> Result<()>,
    ) -> Result<()> {
        let mut constants = self.constants.lock();
        write()?;
        constants.written.insert(variable);
        self.refresh(stream, site, variable, &constants.replicas)
    }

    /// Copies variable `index` to its replicas among `all`.
    fn refresh(
        &self,
        stream: &StreamCore,
        site: Site,
        index: usize,
        all: &[Replica],
    ) -> Result<()> {
        all.iter().filter(|replica| replica.variable == index).try_for_each(|replica| {
            let Variable { home, bytes, .. } = self.variables[replica.variable];
            // SAFETY: the regions end with this call.
            let [dst, src] =
                [replica.ptr, home].map(|ptr| unsafe { self.anchor.region(ptr, bytes, bytes) });
            stream.copy(site, &dst, &src)
        })
    }

    /// For each replica, the copy that lends it its variable and the copy that takes that back.
    pub(super) fn loans(&self, replicas: &[Replica]) -> Vec<[Transfer; 2]> {
        let loan = |replica: &Replica| {
            let Variable { home, bytes, .. } = self.variables[replica.variable];
            let (kind, extent) = (MemcpyKind::DeviceToDevice, [bytes, 1, 1]);
            let [dst_pitch, src_pitch] = [[bytes; 2]; 2];
            [(replica.ptr, home), (home, replica.ptr)].map(|(dst, src)| {
                Transfer::Copy(PitchedCopy { dst, dst_pitch, src, src_pitch, extent, kind })
            })
        };
        replicas.iter().map(loan).collect()
    }
}

impl Drop for ModuleBinaries {
    /// Not every launch is in the module's history, so it is unloaded behind all the work so far.
    fn drop(&mut self) {
        if fork::in_child() {
            return;
        }
        let (tails, access) = (self.anchor.home.context.queues.tails(), self.everything.reading());
        let mut history = access.history().lock();
        for (queue, position) in &tails {
            history.record(access.touch(), Fence { queue: queue.id, position: *position });
        }
    }
}

/// Loads `image` for as long as `anchor` is in use, and tells it where to report a failed check.
///
/// # Safety
/// As for `GpuBackend::module_load`.
unsafe fn load_binary(
    call: DeviceCall<'_>,
    anchor: &Owned,
    image: &Image,
    options: &CompileOptions,
) -> Result<LoadedBinary> {
    call.usable()?;
    call.reap_modules();
    // SAFETY: passed on to the caller.
    let handle = unsafe { call.module_load(&image.binary, options)? };
    anchor.attach(Resource::Module(handle));
    if let Some(name) = &image.report_symbol {
        let report = call.report_address()?;
        // SAFETY: the module is loaded and has not run, and the copy stays within both values.
        unsafe {
            let (symbol, bytes) = call.module_symbol(handle, name)?;
            let (value, bytes) = ((&raw const report).into(), bytes.min(size_of_val(&report)));
            call.memcpy(symbol, value, bytes, MemcpyKind::HostToDevice)?;
        }
    }
    let waiting_kernels = kernels_that_wait_first(&image.binary, call.context.info.capability);
    let syncing_kernels = kernels_that_sync_grids(&image.binary);
    Ok(LoadedBinary { handle, waiting_kernels, syncing_kernels })
}
