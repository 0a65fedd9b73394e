//! The kernel that tells, at the speed of a GPU's memory, whether the NaNs of an array have changed.
//!
//! Its answer is a hash of their places, and 0 if there are none. The host downloads an array only
//! for a hash that it has not met. With no compiler there is no kernel, and it always downloads.

use std::sync::Arc;

use gpu_source::Source;

use crate::Result;
use crate::backend::{CompileOptions, DevicePtr, LaunchRequest, MemcpyKind, StreamHandle};
use crate::compile::{Hidden, Program};
use crate::context::DeviceCall;
use crate::state::{DigestKernel, Flagged, FloatArray, Mask, Resource, Scanner, WORD_BYTES};

const THREADS: u32 = 256;
const BLOCKS_PER_MULTIPROCESSOR: u32 = 8;
/// The longest period of masks. The kernel needs a thread for each.
const MOST_MASKS: usize = THREADS as usize;
/// Digests whose floats are remembered.
const MOST_KNOWN: usize = 64;

/// As in `digest.cu`.
#[repr(C)]
struct Request {
    array: DevicePtr,
    bytes: usize,
    masks: DevicePtr,
    period: usize,
    poison: u64,
    counts_infinity: u64,
    digest: DevicePtr,
}

impl DeviceCall<'_> {
    /// The digest of `array`, if the device can work it out.
    ///
    /// # Safety
    /// The array is alive, and `stream` is an idle stream of this device.
    pub(super) unsafe fn digest(
        self,
        array: &FloatArray,
        stream: StreamHandle,
    ) -> Result<Option<u64>> {
        // Strict mode would object to the reading of memory that was never written.
        if array.floats.masks.len() > MOST_MASKS || self.context.info.is_strict {
            return Ok(None);
        }
        let scanner = &mut *self.context.watch.scanner.lock();
        if !std::mem::replace(&mut scanner.has_tried_to_load, true) {
            scanner.digest = self.load_digest_kernel()?;
        }
        // SAFETY: passed on to the caller. The lock gives this thread the scratch memory.
        scanner.digest.as_mut().map(|it| unsafe { self.run_digest(it, array, stream) }).transpose()
    }

    /// The floats that `digest` stands for, which `scan` finds if they are not remembered.
    pub(super) fn flagged_behind(
        self,
        digest: u64,
        scan: impl FnOnce() -> Result<Arc<Flagged>>,
    ) -> Result<Arc<Flagged>> {
        let known = &mut self.context.watch.scanner.lock().known;
        if let Some(flagged) = known.get(&digest) {
            return Ok(Arc::clone(flagged));
        }
        if known.len() == MOST_KNOWN {
            known.clear();
        }
        Ok(Arc::clone(known.entry(digest).or_insert(scan()?)))
    }

    /// Destroys the kernel, when the device closes or is reset.
    pub fn release_scanner(self) {
        let Scanner { digest, .. } = std::mem::take(&mut *self.context.watch.scanner.lock());
        if let Some(DigestKernel { module, scratch, .. }) = digest {
            self.destroy(Resource::Module(module));
            self.destroy(Resource::Memory(scratch));
        }
    }

    fn load_digest_kernel(self) -> Result<Option<DigestKernel>> {
        let source = Source::named("anygpu/digest.cu", 1, include_str!("digest.cu"));
        let (options, target) = (CompileOptions::default(), &self.context.info.architecture);
        let built = Program::new(source, options.clone(), None)
            .and_then(|program| program.build(&*self.backend().compiler(), target, true, None));
        let Ok(image) = built else { return Ok(None) };
        let [entry] = &image.kernels[..] else { return Ok(None) };
        // SAFETY: the binary is this device's compiler's.
        let module = unsafe { self.module_load(&image.binary, &options)? };
        // SAFETY: the module is loaded.
        let loaded = unsafe { self.module_kernel(module, &entry.lowered) }.and_then(|kernel| {
            let scratch = self.malloc(WORD_BYTES + MOST_MASKS * size_of::<Mask>())?;
            let (instrumented, masks) = (entry.instrumented, Vec::new());
            Ok(Some(DigestKernel { module, kernel, instrumented, scratch, masks }))
        });
        loaded.inspect_err(|_| self.destroy(Resource::Module(module)))
    }

    /// # Safety
    /// As for [`digest`](Self::digest), and the array has at most `MOST_MASKS`.
    unsafe fn run_digest(
        self,
        kernel: &mut DigestKernel,
        FloatArray { ptr, bytes, floats, .. }: &FloatArray,
        stream: StreamHandle,
    ) -> Result<u64> {
        let request = Request {
            array: *ptr,
            bytes: *bytes,
            masks: kernel.scratch.byte_add(WORD_BYTES),
            period: floats.masks.len(),
            poison: floats.poison,
            counts_infinity: floats.counts_infinity.into(),
            digest: kernel.scratch,
        };
        let resident = self.context.info.multiprocessors.max(1) * BLOCKS_PER_MULTIPROCESSOR;
        let blocks = bytes.div_ceil(WORD_BYTES * THREADS as usize).min(resident as usize) as u32;
        let hidden = Hidden::default();
        let arguments = [(&raw const hidden).cast(), (&raw const request).cast()];
        let arguments = &arguments[usize::from(!kernel.instrumented)..];
        let launch = LaunchRequest::new(kernel.kernel, [blocks, 1, 1], [THREADS, 1, 1], arguments);
        let mut digest = 0u64;
        // SAFETY: the scratch memory holds the digest and the masks, the kernel reads nothing else
        // but the array, and each copy of the host's memory is done on return.
        unsafe {
            if kernel.masks != floats.masks {
                kernel.masks.clear();
                let (masks, size) = (floats.masks.as_ptr().into(), size_of_val(&*floats.masks));
                self.memcpy(request.masks, masks, size, MemcpyKind::HostToDevice)?;
                kernel.masks.clone_from(&floats.masks);
            }
            self.memset_async(request.digest, 0, WORD_BYTES, stream)?;
            self.launch(&launch, stream)?;
            self.stream_sync(stream)?;
            let answer = (&raw mut digest).into();
            self.memcpy(answer, request.digest, WORD_BYTES, MemcpyKind::DeviceToHost)?;
        }
        Ok(digest)
    }
}
