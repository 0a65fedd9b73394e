//! The calls in which CUDA is unlike HIP. "The caller's promise" is the one that `Vendor` asks for.

use std::ffi::{c_int, c_uint, c_void};
use std::fmt;
use std::sync::Arc;

use gpu_core::backend::{
    CachePreference, CompileOptions, Compiler, DeviceInfo, DevicePtr, GraphHandle, GraphNode,
    KernelHandle, MemoryType, ModuleHandle, Outcome, PitchedCopy, Status, StreamHandle,
    TextureUnits,
};
use gpu_vendor::device::{
    AdviceNumbers, AlignedBinary, GraphNodeHandle, GraphTemplate, LoopCondition, NodePlace,
    Numbers, Profiler, Started, Vendor,
};
use gpu_vendor::table::Code;

use crate::codes::{self, CODES};
use crate::driver::{self, Driver, PrimaryContext, Running};
use crate::graph::{self, Decider};
use crate::sys::{self, CUcontext, CUdevice, DriverCalls};
use crate::{info, module, params};

/// One device of the CUDA driver.
#[derive(Clone)]
pub struct Nvidia {
    driver: &'static Driver,
    primary: &'static PrimaryContext,
    device: CUdevice,
    ordinal: usize,
}

impl Nvidia {
    pub(crate) fn calls(&self) -> &DriverCalls {
        &self.driver.own
    }

    #[inline]
    fn context(&self) -> Outcome<CUcontext> {
        match self.primary.get() {
            Some(context) => Ok(context),
            None => self.primary.retain(&self.driver.own, self.device),
        }
    }
}

impl fmt::Debug for Nvidia {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Cuda").field(&self.ordinal).finish()
    }
}

// SAFETY: tests compare the tables and the numbers with NVIDIA's headers.
unsafe impl Vendor for Nvidia {
    const NUMBERS: Numbers = Numbers {
        invalid_value: sys::CUDA_ERROR_INVALID_VALUE,
        shutting_down: sys::CUDA_ERROR_DEINITIALIZED,
        not_ready: sys::CUDA_ERROR_NOT_READY,
        peer_already_enabled: sys::CUDA_ERROR_PEER_ACCESS_ALREADY_ENABLED,
        pinned_flags: sys::CU_MEMHOSTALLOC_PORTABLE | sys::CU_MEMHOSTALLOC_DEVICEMAP,
        managed_flags: sys::CU_MEM_ATTACH_GLOBAL,
        host_device: sys::CU_DEVICE_CPU,
        stream_non_blocking: sys::CU_STREAM_NON_BLOCKING,
        event_untimed: sys::CU_EVENT_DISABLE_TIMING,
        event_sleeping: sys::CU_EVENT_BLOCKING_SYNC,
        kernel_max_threads: sys::CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK,
        kernel_registers: sys::CU_FUNC_ATTRIBUTE_NUM_REGS,
        kernel_shared_bytes: sys::CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES,
        kernel_local_bytes: sys::CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES,
        register_flags: sys::CU_MEMHOSTREGISTER_PORTABLE | sys::CU_MEMHOSTREGISTER_DEVICEMAP,
        attributes: info::ATTRIBUTES,
        advice: AdviceNumbers {
            read_mostly: [sys::CU_MEM_ADVISE_SET_READ_MOSTLY, sys::CU_MEM_ADVISE_UNSET_READ_MOSTLY],
            preferred_location: [
                sys::CU_MEM_ADVISE_SET_PREFERRED_LOCATION,
                sys::CU_MEM_ADVISE_UNSET_PREFERRED_LOCATION,
            ],
            accessed_by: [sys::CU_MEM_ADVISE_SET_ACCESSED_BY, sys::CU_MEM_ADVISE_UNSET_ACCESSED_BY],
        },
    };

    const LAUNCH_FOLLOWS_STREAM: bool = true;

    type Binding = CUcontext;

    fn start() -> Outcome<&'static Started> {
        Ok(&Running::get()?.started)
    }

    fn failure(code: Code) -> Status {
        CODES.status(code, codes::DRIVER, || Driver::get().ok()?.error_name(code))
    }

    fn runtime_failure(code: Code) -> Status {
        CODES.status(code, codes::RUNTIME, || None)
    }

    fn compiler() -> Arc<dyn Compiler> {
        crate::compiler()
    }

    fn profiler() -> Option<&'static Profiler> {
        driver::PROFILER.as_ref().ok()
    }

    fn open(ordinal: usize) -> Outcome<Self> {
        let running = Running::get()?;
        let device = running.started.device(ordinal)?;
        Ok(Self { driver: Driver::get()?, primary: &running.contexts[ordinal], device, ordinal })
    }

    fn describe(&self) -> Outcome<DeviceInfo> {
        info::describe(self.driver, self.device, self.ordinal)
    }

    #[inline]
    fn enter(&self) -> Outcome<Option<CUcontext>> {
        let ours = self.context()?;
        // SAFETY: the call writes one handle.
        let current = unsafe { Self::output(|out| self.driver.own.cuCtxGetCurrent(out)) }?;
        if current == ours {
            return Ok(None);
        }
        // SAFETY: the context is retained.
        Self::check(unsafe { self.driver.own.cuCtxSetCurrent(ours) })?;
        // A thread that had no context keeps ours, which spares its next call the switch.
        Ok((!current.is_null()).then_some(current))
    }

    unsafe fn leave(&self, displaced: CUcontext) {
        // SAFETY: the driver gave this handle a moment ago. If its owner has destroyed it since,
        // the call fails and there is nothing to put back.
        unsafe { self.driver.own.cuCtxSetCurrent(displaced) };
    }

    fn is_untouched(&self) -> bool {
        self.primary.get().is_none()
    }

    unsafe fn reset(&self) -> Outcome<()> {
        // SAFETY: the caller's promise.
        unsafe { self.primary.reset(&self.driver.own, self.device) }
    }

    fn texture_units(&self) -> Outcome<Arc<dyn TextureUnits>> {
        Ok(Arc::new(self.clone()))
    }

    fn memory_type(&self, address: DevicePtr) -> Outcome<MemoryType> {
        let (mut place, mut managed): (c_uint, c_uint) = (0, 0);
        let mut asked =
            [sys::CU_POINTER_ATTRIBUTE_MEMORY_TYPE, sys::CU_POINTER_ATTRIBUTE_IS_MANAGED];
        let mut answers = [&raw mut place, &raw mut managed].map(<*mut c_uint>::cast::<c_void>);
        // SAFETY: each answer fits its variable. This plural form leaves zeros for an address that
        // it does not know, where the singular one fails.
        Self::check(unsafe {
            let (count, asked) = (asked.len() as c_uint, asked.as_mut_ptr());
            self.driver.own.cuPointerGetAttributes(count, asked, answers.as_mut_ptr(), address)
        })?;
        Ok(match place {
            _ if managed != 0 => MemoryType::Managed,
            sys::CU_MEMORYTYPE_HOST => MemoryType::Host,
            sys::CU_MEMORYTYPE_DEVICE => MemoryType::Device,
            _ => MemoryType::Unregistered,
        })
    }

    unsafe fn copy(&self, dst: DevicePtr, src: DevicePtr, bytes: usize, on: StreamHandle) -> Code {
        // SAFETY: the caller's promise.
        unsafe { self.driver.own.cuMemcpyAsync(dst, src, bytes, on) }
    }

    unsafe fn copy_pitched(&self, copy: &PitchedCopy, on: StreamHandle) -> Outcome<Code> {
        // SAFETY: the caller's promise.
        unsafe { self.driver.own.cuMemcpy3DAsync_v2(&params::copy(copy), on) }
    }

    unsafe fn copy_from_peer(
        &self,
        dst: DevicePtr,
        src: DevicePtr,
        peer: &Self,
        bytes: usize,
        on: StreamHandle,
    ) -> Outcome<()> {
        let (ours, theirs) = (self.context()?, peer.context()?);
        // SAFETY: the caller's promise.
        Self::check(unsafe { self.driver.own.cuMemcpyPeerAsync(dst, ours, src, theirs, bytes, on) })
    }

    unsafe fn fill32(&self, dst: DevicePtr, value: u32, count: usize, on: StreamHandle) -> Code {
        // SAFETY: the caller's promise.
        unsafe { self.driver.own.cuMemsetD32Async(dst, value, count, on) }
    }

    unsafe fn fill_pitched(
        &self,
        (dst, pitch): (DevicePtr, usize),
        value: u8,
        [width, height]: [usize; 2],
        on: StreamHandle,
    ) -> Outcome<Code> {
        // SAFETY: the caller's promise.
        unsafe { self.driver.own.cuMemsetD2D8Async(dst, pitch, value, width, height, on) }
    }

    fn enable_peer_access(&self, peer: &Self) -> Outcome<()> {
        // SAFETY: the context is retained.
        Self::check(unsafe { self.driver.own.cuCtxEnablePeerAccess(peer.context()?, 0) })
    }

    unsafe fn module_load(
        &self,
        image: &AlignedBinary,
        options: &CompileOptions,
    ) -> Outcome<ModuleHandle> {
        // SAFETY: the caller's promise.
        unsafe { module::load(&self.driver.own, image, options) }
    }

    unsafe fn kernel_allow_shared(&self, kernel: KernelHandle, bytes: usize) -> Outcome<()> {
        let limit = sys::CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES;
        let wanted = c_int::try_from(bytes).unwrap_or(c_int::MAX);
        // SAFETY: the caller's promise; the first call writes one number.
        unsafe {
            let ask = |out| self.driver.shared.kernel_attribute(out, limit, kernel);
            // Asking for less than the kernel starts with would lower its limit.
            if wanted <= Self::output(ask)? {
                return Ok(());
            }
            Self::check(self.driver.own.cuFuncSetAttribute(kernel, limit, wanted))
        }
    }

    unsafe fn kernel_prefer(&self, kernel: KernelHandle, cache: CachePreference) -> Outcome<()> {
        let preference = match cache {
            CachePreference::Shared => sys::CU_FUNC_CACHE_PREFER_SHARED,
            CachePreference::L1 => sys::CU_FUNC_CACHE_PREFER_L1,
            CachePreference::Equal => sys::CU_FUNC_CACHE_PREFER_EQUAL,
            _ => sys::CU_FUNC_CACHE_PREFER_NONE,
        };
        // SAFETY: the caller's promise.
        Self::check(unsafe { self.driver.own.cuFuncSetCacheConfig(kernel, preference) })
    }

    unsafe fn add_node(&self, place: NodePlace, node: &GraphNode<'_>) -> Outcome<GraphNodeHandle> {
        // SAFETY: the caller's promise.
        unsafe { graph::add_node(&self.driver.own, self.context()?, place, node) }
    }

    unsafe fn replace_node(
        &self,
        graph: GraphHandle,
        node: GraphNodeHandle,
        new: &GraphNode<'_>,
    ) -> Outcome<Code> {
        // SAFETY: the caller's promise.
        unsafe { graph::replace_node(&self.driver.own, self.context()?, (graph, node), new) }
    }

    unsafe fn create_condition(&self, template: GraphTemplate) -> Outcome<LoopCondition> {
        let load = || Decider::load(self.driver, self.describe()?.capability.0);
        let decider = || self.primary.decider(load);
        // SAFETY: the caller's promise.
        unsafe { graph::create_condition(&self.driver.own, self.context()?, template, decider) }
    }

    unsafe fn add_loop(
        &self,
        place: NodePlace,
        condition: &LoopCondition,
    ) -> Outcome<GraphTemplate> {
        // SAFETY: the caller's promise.
        unsafe { graph::add_loop(&self.driver.own, self.context()?, place, condition) }
    }
}
