//! Opaque `Copy` handles. They own nothing, and hold the vendor's own value where there is one.

use std::ffi::c_void;
use std::fmt;

macro_rules! handles {
    ($($(#[$doc:meta])* $name:ident;)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
        #[repr(transparent)]
        pub struct $name(usize);

        impl $name {
            /// Wraps the back end's own value.
            #[inline]
            pub fn from_raw<T>(raw: *mut T) -> Self {
                Self(raw.expose_provenance())
            }

            /// The back end's own value.
            #[inline]
            pub fn as_raw<T>(self) -> *mut T {
                std::ptr::with_exposed_provenance_mut(self.0)
            }
        }

        impl fmt::Debug for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                write!(f, "{:#x}", self.0)
            }
        }
    )*};
}

handles! {
    /// An untyped address: of device, managed, pinned or plain host memory.
    DevicePtr;
    /// A back end's stream: a `CUstream` or a `hipStream_t`.
    StreamHandle;
    /// A back end's event: a `CUevent` or a `hipEvent_t`.
    EventHandle;
    /// A loaded binary: a `CUmodule` or a `hipModule_t`.
    ModuleHandle;
    /// A kernel of a loaded binary: a `CUfunction` or a `hipFunction_t`.
    KernelHandle;
    /// A graph that is ready to launch.
    GraphHandle;
    /// Texels in the layout of a device's texture units: a `CUarray`.
    ArrayHandle;
}

impl DevicePtr {
    /// The null pointer.
    pub const NULL: Self = Self(0);

    /// The pointer with this address.
    #[inline]
    pub const fn from_address(address: usize) -> Self {
        Self(address)
    }

    /// The address as a number.
    #[inline]
    pub const fn address(self) -> usize {
        self.0
    }

    /// Whether this is [`DevicePtr::NULL`].
    #[inline]
    pub const fn is_null(self) -> bool {
        self.0 == 0
    }

    /// The address `bytes` further on. It wraps, and is not checked against any allocation.
    #[inline]
    #[must_use]
    pub const fn byte_add(self, bytes: usize) -> Self {
        Self(self.0.wrapping_add(bytes))
    }
}

impl Default for DevicePtr {
    fn default() -> Self {
        Self::NULL
    }
}

impl<T> From<*const T> for DevicePtr {
    #[inline]
    fn from(pointer: *const T) -> Self {
        Self::from_raw(pointer.cast_mut())
    }
}

impl<T> From<*mut T> for DevicePtr {
    #[inline]
    fn from(pointer: *mut T) -> Self {
        Self::from_raw(pointer)
    }
}

impl From<DevicePtr> for *mut c_void {
    #[inline]
    fn from(pointer: DevicePtr) -> Self {
        pointer.as_raw()
    }
}
