//! Textures and surfaces as the arguments of kernels.

use std::fmt;
use std::marker::PhantomData;

use crate::order::Region;
use crate::pool::Owned;
use crate::{Arg, KernelArg, Tracked};

/// A handle, and a share in the texels behind it.
pub(super) struct Object {
    handle: u64,
    region: Region,
    owner: Owned,
}

impl Object {
    /// `region` is of `owner`, which has the handle among its parts.
    pub fn new(handle: u64, region: &Region, owner: &Owned) -> Self {
        // SAFETY: the region lives beside a share in its allocation.
        let region = unsafe { owner.region(region.ptr, region.len, region.bytes) };
        Self { handle, region, owner: owner.clone() }
    }
}

macro_rules! object {
    ($(#[$doc:meta])* $name:ident, $argument:ident, $cpp:literal, writes: $writes:literal) => {
        $(#[$doc])*
        pub struct $name<B> {
            object: Object,
            backend: PhantomData<fn() -> B>,
        }

        impl<B> $name<B> {
            pub(super) fn new(object: Object) -> Self {
                Self { object, backend: PhantomData }
            }

            #[doc = concat!("The `", $cpp, "`, for a field of a struct or for a symbol. A launch")]
            /// that uses it so declares `self` with [`reads`](crate::Launch::reads) or
            /// [`writes`](crate::Launch::writes).
            pub fn handle(&self) -> u64 {
                self.object.handle
            }
        }

        #[doc = concat!("An argument for `", $cpp, "`: `&` of a [`", stringify!($name), "`], or a")]
        /// handle.
        pub trait $argument<B>: KernelArg<B> {}

        impl<B> $argument<B> for &$name<B> {}
        impl<B> $argument<B> for u64 {}

        impl<B> KernelArg<B> for &$name<B> {
            #[inline]
            fn arg(&self) -> Arg<'_, B> {
                Arg::handle(&self.object.handle, self.object.region.access($writes))
            }
        }

        impl<B> Tracked for $name<B> {
            fn region(&self) -> &Region {
                &self.object.region
            }
        }

        impl<B> Clone for $name<B> {
            fn clone(&self) -> Self {
                let Object { handle, region, owner } = &self.object;
                Self::new(Object::new(*handle, region, owner))
            }
        }

        impl<B> fmt::Debug for $name<B> {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                write!(f, "{}({:#x})", stringify!($name), self.object.handle)
            }
        }
    };
}

object! {
    /// A way for kernels to sample some texels, which it keeps alive. A launch that takes it counts
    /// as a read of them, and must not write them by any other way.
    Texture, TextureArg, "cudaTextureObject_t", writes: false
}

object! {
    /// A way for kernels to read and write an [`Array`](super::Array), which it keeps alive. A launch
    /// that takes it counts as a write of the array.
    Surface, SurfaceArg, "cudaSurfaceObject_t", writes: true
}
