//! The time in which each library may use the other's memory.
//!
//! It is a closure's, not a guard's, since a guard could be forgotten: each side must learn of the
//! other's work before it touches or frees the memory again.

use std::any::Any;
use std::cell::RefCell;
use std::fmt;
use std::marker::PhantomData;
use std::sync::Arc;

use cudarc::driver::{CudaStream, CudaView, CudaViewMut, DeviceSlice, SyncOnDrop, sys};
use gpu_core::{
    Access, Borrowed, DevicePtr, ErrorKind, GpuBackend, Pod, Result, Slice, View, ViewMut,
};

use super::lent::wait_for;
use super::{Bridge, Lent, LentMut, checked, require_context};

/// What [`Bridge::scope`] hands its closure. Memory stays borrowed until that returns.
pub struct Scope<'env, B: GpuBackend> {
    bridge: &'env Bridge<B>,
    lent: RefCell<Vec<Access<'env>>>,
    borrowed: RefCell<Vec<Loan<'env>>>,
}

/// Memory of cudarc's that anygpu has.
struct Loan<'env> {
    /// A [`Borrowed`], whose drop puts the shared stream behind its uses.
    memory: Box<dyn Any>,
    /// Tells cudarc of the use, when it drops. It is for `home`, since the context of the shared
    /// stream may be another value than the memory's, and track nothing.
    notice: SyncOnDrop<'env>,
    /// The stream that will free the memory.
    home: &'env CudaStream,
}

impl<'env, B: GpuBackend> Scope<'env, B> {
    pub(super) fn new(bridge: &'env Bridge<B>) -> Self {
        Self { bridge, lent: RefCell::default(), borrowed: RefCell::default() }
    }

    /// Lets cudarc read `memory`.
    ///
    /// # Errors
    /// `InvalidArgument` if it is of another device.
    #[track_caller]
    pub fn lend<T: Pod>(&self, memory: &'env Slice<T, B>) -> Result<Lent<'_, T>> {
        let lent = self.describe(memory);
        self.note(Access::read(memory))?;
        Ok(lent)
    }

    /// Lets cudarc read and write `memory`.
    ///
    /// # Errors
    /// As for [`lend`](Self::lend).
    #[track_caller]
    pub fn lend_mut<T: Pod>(&self, memory: &'env mut Slice<T, B>) -> Result<LentMut<'_, T>> {
        let lent = self.describe(memory);
        self.note(Access::write(memory))?;
        Ok(LentMut(lent))
    }

    fn describe<T>(&self, memory: &Slice<T, B>) -> Lent<'_, T> {
        let (address, len) = (memory.device_ptr().address() as sys::CUdeviceptr, memory.len());
        Lent { address, len, stream: self.bridge.cudarc_stream(), items: PhantomData }
    }

    #[track_caller]
    fn note(&self, access: Access<'env>) -> Result<()> {
        self.bridge.stream().order_accesses(&[access])?;
        self.lent.borrow_mut().push(access);
        Ok(())
    }

    /// Lets any stream of the device read cudarc's `view`, such as `slice.as_view()`.
    ///
    /// # Errors
    /// `InvalidArgument` if it is of another context.
    #[track_caller]
    pub fn borrow<T: Pod>(&self, view: CudaView<'env, T>) -> Result<View<'_, T, B>> {
        // SAFETY: the view borrows its stream and its memory for `'env`, and the result only reads.
        unsafe {
            let (home, len) = (self.accept(view.stream())?, view.len());
            self.adopt(view.view_ptr(home), len, home)?.slice(..)
        }
    }

    /// Lets any stream of the device read and write cudarc's `view`, such as `slice.as_view_mut()`.
    ///
    /// # Errors
    /// As for [`borrow`](Self::borrow).
    #[track_caller]
    pub fn borrow_mut<T: Pod>(&self, view: CudaViewMut<'env, T>) -> Result<ViewMut<'_, T, B>> {
        // SAFETY: the view borrows its stream for `'env`, and its memory exclusively.
        unsafe {
            let (home, len) = (self.accept(view.stream())?, view.len());
            self.adopt(view.view_ptr_mut(home), len, home)?.slice_mut(..)
        }
    }

    /// `home`, if it is of the bridge's context.
    ///
    /// # Safety
    /// The stream stays alive for `'env`.
    #[track_caller]
    unsafe fn accept(&self, home: &Arc<CudaStream>) -> Result<&'env CudaStream> {
        let (device, shared) = (self.bridge.stream().device(), self.bridge.cudarc_stream());
        require_context(&device, shared.context(), home.context())?;
        // With a failure left in its context, cudarc would skip its waits in silence.
        checked(&device, home.context().check_err())?;
        // SAFETY: the caller's promise.
        Ok(unsafe { &*Arc::as_ptr(home) })
    }

    /// # Safety
    /// The `len` items at the address are valid for `'env`, and `home` is behind their conflicting
    /// uses.
    #[track_caller]
    #[allow(clippy::mut_from_ref, reason = "each call gives a box of its own")]
    unsafe fn adopt<T: Pod>(
        &self,
        (address, notice): (sys::CUdeviceptr, SyncOnDrop<'env>),
        len: usize,
        home: &'env CudaStream,
    ) -> Result<&mut Borrowed<T, B>> {
        self.join(self.bridge.cudarc_stream(), home)?;
        let ptr = DevicePtr::from_address(address as usize);
        // SAFETY: the caller's promise, and `close` orders cudarc's later work and its free.
        let memory = Box::new(unsafe { self.bridge.stream().borrow_memory::<T>(ptr, len)? });
        let mut borrowed = self.borrowed.borrow_mut();
        borrowed.push(Loan { memory, notice, home });
        let memory = borrowed.last_mut().and_then(|loan| loan.memory.downcast_mut());
        // SAFETY: the box lives until `close`, which no borrow of the scope outlasts. Callers take
        // a view at once, which points to the allocation's record and not into the box.
        Ok(unsafe { &mut *std::ptr::from_mut(memory.expect("it was pushed above")) })
    }

    /// Puts `waiter` behind the work that `other` has so far.
    #[track_caller]
    fn join(&self, waiter: &CudaStream, other: &CudaStream) -> Result<()> {
        if waiter == other {
            return Ok(());
        }
        checked(&self.bridge.stream().device(), waiter.join(other))
    }

    /// Tells each side of the other's work. If that fails, it waits for the work.
    #[track_caller]
    pub(super) fn close(&self) -> Result<()> {
        let (stream, shared) = (self.bridge.stream(), self.bridge.cudarc_stream());
        let lent = self.lent.take();
        let closed = if lent.is_empty() { Ok(()) } else { stream.order_accesses(&lent) };
        // A device that hangs reuses none of its memory, and a wait for it might never end.
        let is_unordered = closed.as_ref().is_err_and(|error| error.kind() != ErrorKind::Timeout);
        let mut returned = Ok(());
        for Loan { memory, notice, home } in self.borrowed.take() {
            drop(memory);
            returned = returned.and(self.join(home, shared));
            drop(notice);
            returned = returned.and(checked(&stream.device(), home.context().check_err()));
        }
        if is_unordered || returned.is_err() {
            wait_for(shared);
        }
        closed.and(returned)
    }
}

impl<B: GpuBackend> Drop for Scope<'_, B> {
    /// After a panic in the closure, this is what closes the scope.
    fn drop(&mut self) {
        let _ = self.close();
    }
}

impl<B: GpuBackend> fmt::Debug for Scope<'_, B> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Scope").field(self.bridge.stream()).finish()
    }
}
