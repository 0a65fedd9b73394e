//! The calls in which HIP is unlike CUDA. "The caller's promise" is the one that `Vendor` asks for.

use std::ffi::c_int;
use std::sync::Arc;
use std::{fmt, ptr};

use gpu_core::ErrorKind;
use gpu_core::backend::{
    CompileOptions, Compiler, DeviceInfo, DevicePtr, GraphHandle, GraphNode, MemoryType,
    ModuleHandle, Outcome, PitchedCopy, Status, StreamHandle,
};
use gpu_core::compile::Format;
use gpu_vendor::device::{
    AdviceNumbers, AlignedBinary, GraphNodeHandle, NodePlace, Numbers, Profiler, Started, Vendor,
};
use gpu_vendor::table::{Code, owned_text};

use crate::codes::CODES;
use crate::runtime::{self, Runtime};
use crate::{graphs, info, params, sys};

/// From this version on, a query that finds work unfinished does not set the last error.
const QUIET_QUERIES_MAJOR: c_int = 7;

/// One device of the HIP runtime.
pub struct Amd {
    runtime: &'static Runtime,
    device: c_int,
    ordinal: usize,
    graphs_are_wanted: bool,
}

impl fmt::Debug for Amd {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Hip").field(&self.ordinal).finish()
    }
}

// SAFETY: tests compare the tables and the numbers with AMD's headers.
unsafe impl Vendor for Amd {
    const NUMBERS: Numbers = Numbers {
        invalid_value: sys::hipErrorInvalidValue,
        shutting_down: sys::hipErrorDeinitialized,
        not_ready: sys::hipErrorNotReady,
        peer_already_enabled: sys::hipErrorPeerAccessAlreadyEnabled,
        // Coherent, so that a kernel's store reaches the host even if the kernel never ends.
        pinned_flags: sys::hipHostMallocPortable
            | sys::hipHostMallocMapped
            | sys::hipHostMallocCoherent,
        managed_flags: sys::hipMemAttachGlobal,
        host_device: sys::hipCpuDeviceId,
        stream_non_blocking: sys::hipStreamNonBlocking,
        event_untimed: sys::hipEventDisableTiming,
        event_sleeping: sys::hipEventBlockingSync,
        kernel_max_threads: sys::HIP_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK,
        kernel_registers: sys::HIP_FUNC_ATTRIBUTE_NUM_REGS,
        kernel_shared_bytes: sys::HIP_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES,
        kernel_local_bytes: sys::HIP_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES,
        register_flags: sys::hipHostRegisterPortable | sys::hipHostRegisterMapped,
        attributes: info::ATTRIBUTES,
        advice: AdviceNumbers {
            read_mostly: [sys::hipMemAdviseSetReadMostly, sys::hipMemAdviseUnsetReadMostly],
            preferred_location: [
                sys::hipMemAdviseSetPreferredLocation,
                sys::hipMemAdviseUnsetPreferredLocation,
            ],
            accessed_by: [sys::hipMemAdviseSetAccessedBy, sys::hipMemAdviseUnsetAccessedBy],
        },
    };

    // `hipEventSynchronize` holds the event's mutex, which queries and stream waits take too.
    const POLLS_EVENTS: bool = true;

    // Each takes device memory for its arguments, about 6 KiB, until the graph is destroyed.
    const GRAPH_UPDATES_LEAK: bool = true;

    type Binding = c_int;

    fn start() -> Outcome<&'static Started> {
        runtime::STARTED.as_ref().map_err(Status::clone)
    }

    fn failure(code: Code) -> Status {
        let runtime = Runtime::get().ok().inspect(|runtime| runtime.clear_last_error());
        let fault = runtime.and_then(Runtime::global_fault);
        let code = fault.unwrap_or(code);
        // SAFETY: the call takes any number, and returns static text.
        let name = || Some(unsafe { owned_text(runtime?.own.hipGetErrorName(code).ok()?) });
        let status = CODES.status(code, 0, name);
        match status.vendor_code() {
            Some((name, _)) if fault.is_some() && !status.is_fatal() => {
                let message = format!("the GPU stopped a queue: {}", status.message());
                let fault = Status::new(ErrorKind::KernelFault, message);
                fault.with_vendor_code(name.to_owned(), code).fatal()
            }
            _ => status,
        }
    }

    fn runtime_failure(code: Code) -> Status {
        Self::failure(code)
    }

    fn compiler() -> Arc<dyn Compiler> {
        crate::compiler()
    }

    fn profiler() -> Option<&'static Profiler> {
        runtime::PROFILER.as_ref().ok()
    }

    fn open(ordinal: usize) -> Outcome<Self> {
        let (device, runtime) = (Self::start()?.device(ordinal)?, Runtime::get()?);
        Ok(Self { runtime, device, ordinal, graphs_are_wanted: graphs::are_wanted()? })
    }

    fn describe(&self) -> Outcome<DeviceInfo> {
        // SAFETY: the call fills one struct of plain numbers.
        let properties = unsafe {
            Self::output(|out| self.runtime.own.hipGetDevicePropertiesR0600(out, self.device))
        }?;
        Ok(info::describe(&properties, self.ordinal, self.runtime))
    }

    #[inline]
    fn enter(&self) -> Outcome<Option<c_int>> {
        // SAFETY: the call writes one number.
        let current = unsafe { Self::output(|out| self.runtime.own.hipGetDevice(out)) }?;
        if current == self.device {
            return Ok(None);
        }
        // SAFETY: the call takes any number.
        Self::check(unsafe { self.runtime.own.hipSetDevice(self.device) })?;
        Ok(Some(current))
    }

    unsafe fn leave(&self, displaced: c_int) {
        // SAFETY: the call takes any number. The thread had this one, so it cannot be refused.
        unsafe { self.runtime.own.hipSetDevice(displaced) };
    }

    fn forget_not_ready(&self) {
        if self.runtime.release.0 < QUIET_QUERIES_MAJOR {
            self.runtime.clear_last_error();
        }
    }

    unsafe fn reset(&self) -> Outcome<()> {
        // SAFETY: the caller's promise.
        self.entered(|| Self::check(unsafe { self.runtime.own.hipDeviceReset() }))
    }

    fn memory_type(&self, address: DevicePtr) -> Outcome<MemoryType> {
        // SAFETY: the call takes any address, and fills one struct of plain numbers.
        let found =
            unsafe { Self::output(|out| self.runtime.own.hipPointerGetAttributes(out, address)) }?;
        Ok(match found.r#type {
            // Some versions call managed memory host memory, and say the rest in a flag.
            _ if found.isManaged != 0 => MemoryType::Managed,
            sys::hipMemoryTypeManaged => MemoryType::Managed,
            sys::hipMemoryTypeHost => MemoryType::Host,
            sys::hipMemoryTypeDevice => MemoryType::Device,
            _ => MemoryType::Unregistered,
        })
    }

    unsafe fn copy(&self, dst: DevicePtr, src: DevicePtr, bytes: usize, on: StreamHandle) -> Code {
        // SAFETY: the caller's promise.
        unsafe { self.runtime.own.hipMemcpyAsync(dst, src, bytes, sys::hipMemcpyDefault, on) }
    }

    unsafe fn copy_pitched(&self, copy: &PitchedCopy, on: StreamHandle) -> Outcome<Code> {
        // SAFETY: the caller's promise.
        unsafe { self.runtime.own.hipMemcpy3DAsync(&params::copy(copy), on) }
    }

    unsafe fn copy_from_peer(
        &self,
        dst: DevicePtr,
        src: DevicePtr,
        peer: &Self,
        bytes: usize,
        on: StreamHandle,
    ) -> Outcome<()> {
        let calls = &self.runtime.own;
        // SAFETY: the caller's promise.
        Self::check(unsafe {
            calls.hipMemcpyPeerAsync(dst, self.device, src, peer.device, bytes, on)
        })
    }

    unsafe fn fill32(&self, dst: DevicePtr, value: u32, count: usize, on: StreamHandle) -> Code {
        // SAFETY: the caller's promise.
        unsafe { self.runtime.own.hipMemsetD32Async(dst, value.cast_signed(), count, on) }
    }

    unsafe fn fill_pitched(
        &self,
        (dst, pitch): (DevicePtr, usize),
        value: u8,
        [width, height]: [usize; 2],
        on: StreamHandle,
    ) -> Outcome<Code> {
        // SAFETY: the caller's promise.
        unsafe { self.runtime.own.hipMemset2DAsync(dst, pitch, value.into(), width, height, on) }
    }

    fn enable_peer_access(&self, peer: &Self) -> Outcome<()> {
        // SAFETY: the call takes any number.
        Self::check(unsafe { self.runtime.own.hipDeviceEnablePeerAccess(peer.device, 0) })
    }

    // AMD has no intermediate code for options to apply to.
    unsafe fn module_load(
        &self,
        image: &AlignedBinary,
        _: &CompileOptions,
    ) -> Outcome<ModuleHandle> {
        Format::require(image.bytes(), &[Format::Elf, Format::OffloadBundle])?;
        // SAFETY: the caller's promise, and the image is whole; the call writes one handle.
        unsafe { Self::output(|out| self.runtime.own.hipModuleLoadData(out, image.as_ptr())) }
    }

    fn admit_graph(&self, nodes: &[GraphNode<'_>]) -> Outcome<()> {
        graphs::admit(self.graphs_are_wanted, self.runtime.release, nodes)
    }

    unsafe fn add_node(&self, place: NodePlace, node: &GraphNode<'_>) -> Outcome<GraphNodeHandle> {
        let NodePlace { template, after, after_count: count } = place;
        let calls = &self.runtime.own;
        let mut added = ptr::null_mut();
        let out = &raw mut added;
        // SAFETY: the caller's promise; each call copies its parameters and writes one handle.
        Self::check(unsafe {
            match *node {
                GraphNode::Launch(launch) => calls.hipGraphAddKernelNode(
                    out,
                    template,
                    after,
                    count,
                    &params::kernel(&launch),
                ),
                GraphNode::Copy(copy) => {
                    calls.hipGraphAddMemcpyNode(out, template, after, count, &params::copy(&copy))
                }
                GraphNode::Fill { dst, value, unit, count: units } => {
                    let fill = params::fill(dst, value, unit, units);
                    calls.hipGraphAddMemsetNode(out, template, after, count, &fill)
                }
                _ => return Err(Status::unsupported("that kind of graph node")),
            }
        })?;
        Ok(added)
    }

    unsafe fn replace_node(
        &self,
        graph: GraphHandle,
        node: GraphNodeHandle,
        new: &GraphNode<'_>,
    ) -> Outcome<Code> {
        let GraphNode::Launch(request) = new else {
            return Err(Status::unsupported("changing a graph's copies and fills"));
        };
        let kernel = params::kernel(request);
        // SAFETY: the caller's promise.
        unsafe { self.runtime.own.hipGraphExecKernelNodeSetParams(graph, node, &kernel) }
    }
}
