//! The hatch to raw pointers: a [`Ptr`] that a kernel captures, or finds in a buffer.

use std::marker::PhantomData;

use gpu_core::Ptr;
use gpu_translate::describe::probe::never;
use gpu_translate::describe::{DeviceType, Header, Value};

use crate::device;

const POINTERS: Header = Header::new("loops/pointers.h", include_str!("kernels/pointers.h"));

/// Lets a kernel read and write through a [`Ptr`], with no checks. Its `add`, `cast`, `is_null` and
/// `==` work there too.
///
/// Rust must lay `T` out as a device does, so `T` is a number, a `#[repr(C)]` struct or an array of
/// those. Any other type does not compile. These methods exist only on a device, and panic on the
/// host.
///
/// ```
/// # use gpu_core::{Buffer, GpuBackend, Result, Stream};
/// # use gpu_loops::{Loops, PtrAccess, kernel};
/// /// # Safety
/// /// `places` are distinct and within `out`, which no other stream is using.
/// unsafe fn scatter<B: GpuBackend>(
///     stream: &Stream<B>,
///     out: &mut Buffer<f32, B>,
///     (values, places): (&Buffer<f32, B>, &Buffer<usize, B>),
/// ) -> Result<()> {
///     let start = out.ptr();
///     // SAFETY: no two points write one item, and `out` is borrowed until the kernel has finished.
///     let put = kernel!(|(value, place): (f32, usize)| unsafe { start.add(place).write(value) });
///     stream.for_each((values, places), put)?;
///     stream.synchronize()
/// }
/// ```
#[device]
pub trait PtrAccess<T>: Value + sealed::Sealed {
    /// The item that it points to.
    ///
    /// # Safety
    /// It points to a valid, aligned `T` that the device can reach, and nothing writes that item while
    /// the kernel runs, but for this same point. The loop does not know of this memory, so the caller
    /// keeps it alive until the kernel has finished, and orders other streams' and the host's use of
    /// it.
    unsafe fn read(self) -> T;

    /// Sets the item that it points to.
    ///
    /// # Safety
    /// - It points to a valid, aligned `T` that the device can write, and that lies in none of the
    ///   loop's producers or captured buffers.
    /// - No other point reads or writes the item while the kernel runs. Points may race for an item
    ///   only if the kernel calls [`allow_races`](crate::allow_races), and any mix of their bytes
    ///   is a valid `T`.
    /// - The loop does not know of this memory, so the caller keeps it alive until the kernel has
    ///   finished, and orders other streams' and the host's use of it.
    unsafe fn write(self, value: T);
}

mod sealed {
    pub trait Sealed {}

    impl<T> Sealed for gpu_core::Ptr<T> {}
}

#[device]
impl<T: Value> PtrAccess<T> for Ptr<T> {
    unsafe fn read(self) -> T {
        // SAFETY: passed on to the caller.
        unsafe { *raw(self) }
    }

    unsafe fn write(self, value: T) {
        // SAFETY: passed on to the caller.
        unsafe { *raw(self) = value };
    }
}

#[device]
fn raw<T: Value>(pointer: Ptr<T>) -> *mut T {
    const { assert!(T::ANYGPU_EXTENT.is_native, "make the type behind this `Ptr` `#[repr(C)]`") };
    // SAFETY: the C++ only casts the address.
    unsafe { typed(pointer, PhantomData) }
}

/// The device's versions of the methods that `Ptr` has of its own, which a call on the host finds
/// first.
#[device]
#[allow(missing_docs, reason = "it is not public API")]
pub trait PtrTwins<T>: Value {
    fn add(self, items: usize) -> Self;
    fn cast<U>(self) -> Ptr<U>;
    #[allow(clippy::wrong_self_convention, reason = "it has the signature of `Ptr::is_null`")]
    fn is_null(self) -> bool;
}

#[device]
impl<T: DeviceType + 'static> PtrTwins<T> for Ptr<T> {
    fn add(self, items: usize) -> Self {
        // SAFETY: the C++ only adds to the address.
        unsafe { moved(self, items.wrapping_mul(const { size_of::<T>() })) }
    }

    fn cast<U>(self) -> Ptr<U> {
        // SAFETY: the C++ only adds to the address, and every `Ptr` is one type there.
        unsafe { moved(self, 0) }
    }

    fn is_null(self) -> bool {
        self == const { Ptr::null() }
    }
}

#[device]
#[unsafe(cpp = "pointers::typed")]
#[unsafe(header = POINTERS)]
unsafe fn typed<T>(_: Ptr<T>, _: PhantomData<T>) -> *mut T {
    never()
}

#[device]
#[unsafe(cpp = "pointers::moved")]
#[unsafe(header = POINTERS)]
unsafe fn moved<T, U>(_: Ptr<T>, _bytes: usize) -> Ptr<U> {
    never()
}
