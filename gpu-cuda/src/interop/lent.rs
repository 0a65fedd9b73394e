//! anygpu's memory in the shape that cudarc's copies, launches and libraries take.

use std::fmt;
use std::marker::PhantomData;
use std::sync::Arc;

use cudarc::driver::sys::CUdeviceptr;
use cudarc::driver::{
    CudaStream, DevicePtr, DevicePtrMut, DeviceSlice, LaunchArgs, PushKernelArg, SyncOnDrop,
};

/// Memory that cudarc may read, from [`Scope::lend`](super::Scope::lend).
///
/// It is meant for the bridge's stream. A copy or a library on another stream is ordered too, but
/// then waits on the host. A launch that takes it must be on the bridge's stream. A copy to another
/// context must be waited for within the scope, since cudarc does not tell its source about it.
pub struct Lent<'scope, T> {
    pub(super) address: CUdeviceptr,
    pub(super) len: usize,
    pub(super) stream: &'scope Arc<CudaStream>,
    pub(super) items: PhantomData<&'scope [T]>,
}

/// As [`Lent`], and cudarc may write it. It comes from [`Scope::lend_mut`](super::Scope::lend_mut).
pub struct LentMut<'scope, T>(pub(super) Lent<'scope, T>);

/// Waits for `stream`, where it cannot be ordered. cudarc's call fails without waiting if an earlier
/// failure was left in its context, which clears that; after it, only a dead context fails.
pub(super) fn wait_for(stream: &CudaStream) {
    let _ = stream.synchronize().or_else(|_| stream.synchronize());
}

impl<T> Lent<'_, T> {
    /// The address, for a use on `stream`.
    fn on<'a>(&self, stream: &'a CudaStream) -> (CUdeviceptr, SyncOnDrop<'a>) {
        if *stream == **self.stream {
            return (self.address, SyncOnDrop::Sync(None));
        }
        if stream.join(self.stream).is_err() {
            wait_for(self.stream);
        }
        (self.address, SyncOnDrop::sync_stream(stream))
    }
}

macro_rules! readable {
    ($name:ident, $this:ident => $lent:expr) => {
        impl<T> DeviceSlice<T> for $name<'_, T> {
            fn len(&self) -> usize {
                let $this = self;
                $lent.len
            }

            fn stream(&self) -> &Arc<CudaStream> {
                let $this = self;
                $lent.stream
            }
        }

        impl<T> DevicePtr<T> for $name<'_, T> {
            fn device_ptr<'a>(&'a self, stream: &'a CudaStream) -> (CUdeviceptr, SyncOnDrop<'a>) {
                let $this = self;
                $lent.on(stream)
            }
        }

        // SAFETY: the argument is the address, which outlives the launch's builder.
        unsafe impl<'a, 'b: 'a, T> PushKernelArg<&'b $name<'_, T>> for LaunchArgs<'a> {
            fn arg(&mut self, $this: &'b $name<'_, T>) -> &mut Self {
                self.arg(&$lent.address)
            }
        }

        impl<T> fmt::Debug for $name<'_, T> {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                let $this = self;
                write!(f, "{}({} items at {:#x})", stringify!($name), $lent.len, $lent.address)
            }
        }
    };
}

readable!(Lent, lent => lent);
readable!(LentMut, lent => lent.0);

impl<T> DevicePtrMut<T> for LentMut<'_, T> {
    fn device_ptr_mut<'a>(&'a mut self, stream: &'a CudaStream) -> (CUdeviceptr, SyncOnDrop<'a>) {
        self.0.on(stream)
    }
}

// SAFETY: as for a shared borrow.
unsafe impl<'a, 'b: 'a, 'scope, T> PushKernelArg<&'b mut LentMut<'scope, T>> for LaunchArgs<'a> {
    fn arg(&mut self, lent: &'b mut LentMut<'scope, T>) -> &mut Self {
        self.arg(&lent.0.address)
    }
}
