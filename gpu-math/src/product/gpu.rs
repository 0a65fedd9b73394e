//! Products on a GPU: one handle for each device, and one workspace for each stream.

use gpu_core::{Access, Buffer, GpuBackend, Result};

use super::Products;
use crate::call::{Call, checked};
use crate::vendor::{Owned, Vendor, blas};

/// What cuBLAS asks for on its newest GPUs, and rocBLAS's default.
const WORKSPACE_BYTES: usize = 32 << 20;

/// Products on different streams may run at once, so they cannot share one.
struct Workspace<B>(Buffer<u8, B>);

impl<B: GpuBackend> Call<'_, B> {
    /// # Safety
    /// The products stay within the accesses of the output and of the two factors.
    #[track_caller]
    pub(super) unsafe fn multiply_on_gpu(
        &self,
        vendor: Vendor,
        [out, a, b]: [Access<'_>; 3],
        products: &Products,
    ) -> Result<()> {
        let (stream, library) = (self.stream, checked(vendor.blas())?);
        // SAFETY: the device is current while the handle is made.
        let create = || Owned::create(stream, || unsafe { blas::Handle::new(library) });
        let handle = stream.device().local(create)?;
        let workspace = stream.local(|| {
            // SAFETY: the library writes it before it reads it.
            let memory = unsafe { stream.uninit(WORKSPACE_BYTES)? };
            Ok(Workspace(memory.with_label("workspace of matrix products")))
        })?;
        let (scratch, place) = (Access::new(&workspace.0, true), workspace.0.device_ptr());
        // SAFETY: the caller's promise. The handle is given its stream anew before each use.
        unsafe {
            stream.library_call(&[out, a, b, scratch], &mut |raw| {
                handle.lock().queue(raw, (place, WORKSPACE_BYTES), products)
            })
        }
    }
}
