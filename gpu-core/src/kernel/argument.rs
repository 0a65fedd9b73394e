//! What may be passed to a kernel: plain data by value, and memory by reference.

use std::fmt;
use std::marker::PhantomData;

use crate::backend::DevicePtr;
use crate::order::{Access, RawArg};
use crate::{
    Alias, Borrowed, Buffer, DeviceCopy, Managed, Pinned, Ptr, Slice, Tracked, View, ViewMut,
};

/// One argument of a launch, with its type erased. It comes from [`KernelArg::arg`].
#[repr(transparent)]
pub struct Arg<'a, B> {
    raw: RawArg<'a>,
    backend: PhantomData<fn() -> B>,
}

impl<'a, B> Arg<'a, B> {
    #[inline]
    pub(super) fn new(raw: RawArg<'a>) -> Self {
        Self { raw, backend: PhantomData }
    }

    /// The bytes `value` as one argument, for a kernel whose source was generated to match them.
    /// They hold the addresses of the memory in `accesses`, which is ordered and kept alive as any
    /// other argument is. The launch checks only that the parameter has their size.
    #[doc(hidden)]
    #[inline]
    pub fn packed(value: &'a [u8], accesses: &'a [Access<'a>]) -> Self {
        Self::new(RawArg::packed(value, accesses))
    }

    #[inline]
    pub(crate) fn erase<'s>(arguments: &'s [Self]) -> &'s [RawArg<'a>] {
        // SAFETY: `Arg` is a transparent wrapper of `RawArg`.
        unsafe { std::slice::from_raw_parts(arguments.as_ptr().cast(), arguments.len()) }
    }
}

impl<B> Clone for Arg<'_, B> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<B> Copy for Arg<'_, B> {}

impl<B> fmt::Debug for Arg<'_, B> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Arg")
            .field("type", &(self.raw.layout)().name)
            .field("memory", &self.raw.accesses())
            .finish()
    }
}

/// A value that a kernel can take: any [`DeviceCopy`] value, a reference to a buffer or a view, an
/// [`Alias`], or a grid.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be passed to a kernel on this back end",
    note = "pass a `DeviceCopy` value, a reference to a buffer or a view, or `buffer.alias()`"
)]
pub trait KernelArg<B> {
    /// The value as an argument.
    fn arg(&self) -> Arg<'_, B>;
}

impl<T: DeviceCopy, B> KernelArg<B> for T {
    #[inline]
    fn arg(&self) -> Arg<'_, B> {
        Arg::new(RawArg::value(self))
    }
}

/// An argument for `const T*`: any memory of `T`, a `Ptr<T>` or a `DevicePtr`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be passed to a kernel's `const` pointer to `{T}`",
    label = "expected `&` of a buffer or a view of `{T}`, an alias or a pointer"
)]
pub trait ConstPointer<T, B>: KernelArg<B> {}

/// An argument for `T*`: `&mut` of memory of `T`, an [`Alias`], a `Ptr<T>` or a `DevicePtr`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be passed to a kernel's writable pointer to `{T}`",
    label = "expected `&mut` of a buffer or a view of `{T}`, an alias or a pointer"
)]
pub trait MutPointer<T, B>: KernelArg<B> {}

/// An argument for `gpu::Span<const T>`: any memory of `T`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be passed to a kernel's span of `const` `{T}`",
    label = "expected `&` of a buffer or a view of `{T}`, or an alias"
)]
pub trait ConstSpan<T, B>: KernelArg<B> {}

/// An argument for `gpu::Span<T>`: `&mut` of memory of `T`, or an [`Alias`].
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be passed to a kernel's writable span of `{T}`",
    label = "expected `&mut` of a buffer or a view of `{T}`, or an alias"
)]
pub trait MutSpan<T, B>: KernelArg<B> {}

impl<T, B> ConstPointer<T, B> for DevicePtr {}
impl<T, B> MutPointer<T, B> for DevicePtr {}
impl<T: DeviceCopy, B> ConstPointer<T, B> for Ptr<T> {}
impl<T: DeviceCopy, B> MutPointer<T, B> for Ptr<T> {}

macro_rules! memory_arguments {
    (read: $($memory:ty),*) => {$(memory_arguments!(@one $memory, false, ConstPointer, ConstSpan);)*};
    (write: $($memory:ty),*) => {$(
        memory_arguments!(@one $memory, true, ConstPointer, ConstSpan, MutPointer, MutSpan);
    )*};
    (@one $memory:ty, $write:literal, $($role:ident),*) => {
        impl<T: DeviceCopy, B> KernelArg<B> for $memory {
            #[inline]
            fn arg(&self) -> Arg<'_, B> {
                Arg::new(RawArg::memory::<T>(self.region(), $write))
            }
        }
        $(
            #[diagnostic::do_not_recommend]
            impl<T: DeviceCopy, B> $role<T, B> for $memory {}
        )*
    };
}

memory_arguments!(read: &Slice<T, B>, &Buffer<T, B>, &Pinned<T, B>, &Managed<T, B>);
memory_arguments!(read: &Borrowed<T, B>);
memory_arguments!(write: &mut Borrowed<T, B>);
memory_arguments!(read: &View<'_, T, B>, &ViewMut<'_, T, B>, View<'_, T, B>);
memory_arguments!(write: &mut Slice<T, B>, &mut Buffer<T, B>, &mut Pinned<T, B>, &mut Managed<T, B>);
memory_arguments!(write: &mut ViewMut<'_, T, B>, ViewMut<'_, T, B>, Alias<'_, T, B>);

/// All the arguments of a launch: a tuple of up to 24 [`KernelArg`]s, or a slice of [`Arg`].
pub trait KernelArgs<B> {
    /// Calls `with` on the arguments, in order.
    fn with_args<R>(&self, with: impl FnOnce(&[Arg<'_, B>]) -> R) -> R;
}

impl<B> KernelArgs<B> for &[Arg<'_, B>] {
    #[inline]
    fn with_args<R>(&self, with: impl FnOnce(&[Arg<'_, B>]) -> R) -> R {
        with(self)
    }
}

macro_rules! tuples {
    () => { tuples!(@one); };
    ($first:literal $($rest:literal)*) => { tuples!(@one $first $($rest)*); tuples!($($rest)*); };
    (@one $($index:literal)*) => { pastey::paste! {
        impl<B, $([<A $index>]: KernelArg<B>),*> KernelArgs<B> for ($([<A $index>],)*) {
            #[inline]
            fn with_args<R>(&self, with: impl FnOnce(&[Arg<'_, B>]) -> R) -> R {
                let ($([<argument $index>],)*) = self;
                with(&[$([<argument $index>].arg()),*])
            }
        }
    }};
}

tuples!(24 23 22 21 20 19 18 17 16 15 14 13 12 11 10 9 8 7 6 5 4 3 2 1);
