//! Asking about a kernel, and launching it. "The caller's promise" is the one that the trait asks for.

use std::ffi::c_int;
use std::ptr;

use gpu_core::backend::{KernelAttributes, KernelHandle, LaunchRequest, Outcome, StreamHandle};

use super::{Vendor, VendorDevice};

impl<V: Vendor> VendorDevice<V> {
    /// # Safety
    /// As for `GpuBackend::kernel_attributes`.
    pub(super) unsafe fn attributes_of(&self, kernel: KernelHandle) -> Outcome<KernelAttributes> {
        let get = |attribute| {
            // SAFETY: the caller's promise; the call writes one number.
            unsafe { self.output(|value| self.calls.kernel_attribute(value, attribute, kernel)) }
                .map(c_int::cast_unsigned)
        };
        let mut attributes = KernelAttributes::default();
        attributes.max_threads_per_block = get(V::NUMBERS.kernel_max_threads)?;
        attributes.registers = get(V::NUMBERS.kernel_registers)?;
        attributes.static_shared_bytes = get(V::NUMBERS.kernel_shared_bytes)? as usize;
        attributes.local_bytes = get(V::NUMBERS.kernel_local_bytes)? as usize;
        Ok(attributes)
    }

    /// # Safety
    /// As for `GpuBackend::launch`.
    #[inline]
    pub(super) unsafe fn queue_kernel(
        &self,
        request: &LaunchRequest<'_>,
        stream: StreamHandle,
    ) -> Outcome<()> {
        let [grid_x, grid_y, grid_z] = request.grid;
        let [block_x, block_y, block_z] = request.block;
        // SAFETY: the caller's promise. The driver only reads the arguments.
        let launch = || unsafe {
            self.calls.launch(
                request.kernel,
                grid_x,
                grid_y,
                grid_z,
                block_x,
                block_y,
                block_z,
                request.shared_bytes,
                stream,
                super::argument_list(request),
                ptr::null_mut(),
            )
        };
        // A launch that fails has queued nothing, so it can be tried again with the device current.
        if V::LAUNCH_FOLLOWS_STREAM && launch() == 0 { Ok(()) } else { self.call(launch) }
    }

    /// # Safety
    /// As for `GpuBackend::launch_cooperative`.
    pub(super) unsafe fn queue_resident_kernel(
        &self,
        request: &LaunchRequest<'_>,
        stream: StreamHandle,
    ) -> Outcome<()> {
        let LaunchRequest { kernel, grid: [x, y, z], block: [width, height, depth], .. } = *request;
        let (shared, arguments) = (request.shared_bytes, super::argument_list(request));
        // SAFETY: the caller's promise. The driver only reads the arguments.
        self.call(|| unsafe {
            let calls = self.calls;
            calls.launch_cooperative(
                kernel, x, y, z, width, height, depth, shared, stream, arguments,
            )
        })
    }
}
