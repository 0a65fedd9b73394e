//! One value that stays on the device between kernels.

use std::fmt;
use std::marker::PhantomData;

use gpu_core::{Buffer, Error, GpuBackend, OuterCall, Pod, Result, Stream, View, ViewMut};
use gpu_translate::describe::Value;

use crate::closure::{Capture, InMemory};
use crate::launch::{Arguments, Space};
use crate::memory::{Items, ItemsMut};
use crate::producer::Producer;

/// A value in device memory, which kernels pass to each other with no wait on the host.
///
/// A kernel that captures a `Scalar<T>` sees the `T` that it holds when the kernel runs. To write
/// one, give `&mut` of it to [`reduce_into`](crate::Loops::reduce_into) or
/// [`reduce_then`](crate::Loops::reduce_then), or to a loop as a producer with one point.
///
/// ```
/// # use gpu_core::{Buffer, GpuBackend, Result, Stream};
/// # use gpu_loops::{Loops, Scalar, Sum, kernel};
/// fn normalise<B: GpuBackend>(stream: &Stream<B>, x: &mut Buffer<f64, B>) -> Result<()> {
///     let mut squares = Scalar::new(stream, 0.0f64)?;
///     stream.reduce_into(&mut squares, &*x, Sum, kernel!(|x| x * x))?;
///     stream.for_each(x, kernel!(|x| *x /= squares.sqrt()))
/// }
/// ```
pub struct Scalar<T, B> {
    /// The value as a device lays it out. Only a `Pod` value's words are ever lent as such.
    words: Buffer<u32, B>,
    value: PhantomData<T>,
}

impl<T: Value, B: GpuBackend> Scalar<T, B> {
    const WORDS: usize = {
        assert!(T::ANYGPU_EXTENT.align <= 256, "a scalar may be aligned to at most 256 bytes");
        T::ANYGPU_EXTENT.size.div_ceil(size_of::<u32>())
    };

    /// Allocates a scalar that holds `value`. It does not wait.
    ///
    /// # Errors
    /// `OutOfMemory`.
    #[track_caller]
    pub fn new(stream: &Stream<B>, value: T) -> Result<Self> {
        let _outer = OuterCall::enter("Scalar::new");
        Ok(Self { words: stream.allocate_words(&Self::words_of(value))?, value: PhantomData })
    }

    fn words_of(value: T) -> Vec<u32> {
        let mut words = vec![0; Self::WORDS];
        T::anygpu_pack(&value, &mut bytemuck::cast_slice_mut(&mut words)[..T::ANYGPU_EXTENT.size]);
        words
    }

    /// Sets the value, in the order of `stream`. It does not wait.
    ///
    /// # Errors
    /// `InvalidArgument` if the scalar is of another device.
    #[track_caller]
    pub fn set(&mut self, stream: &Stream<B>, value: T) -> Result<()> {
        let _outer = OuterCall::enter("Scalar::set");
        stream.set_words(&mut self.words, &Self::words_of(value))
    }

    /// Waits for the work that writes the scalar, and gives its value.
    ///
    /// # Errors
    /// As for [`Stream::download`].
    #[track_caller]
    pub fn get(&self, stream: &Stream<B>) -> Result<T> {
        let _outer = OuterCall::enter("Scalar::get");
        let words = stream.download(&self.words)?;
        Ok(T::anygpu_unpack(&bytemuck::cast_slice(&words)[..T::ANYGPU_EXTENT.size]))
    }
}

impl<T: Value + Pod, B: GpuBackend> Scalar<T, B> {
    const FILLS_ITS_WORDS: () = assert!(
        T::ANYGPU_EXTENT.is_native && size_of::<T>().is_multiple_of(size_of::<u32>()),
        "a scalar has a view only if its type is `#[repr(C)]`, with a multiple of four bytes"
    );

    /// The scalar as a buffer of one item, for C++ kernels, copies and other ranks. The size of `T`
    /// must be a multiple of four bytes.
    pub fn view(&self) -> View<'_, T, B> {
        let () = Self::FILLS_ITS_WORDS;
        self.words.cast().expect("the words are one aligned item")
    }

    /// As [`view`](Self::view), and writable.
    pub fn view_mut(&mut self) -> ViewMut<'_, T, B> {
        let () = Self::FILLS_ITS_WORDS;
        self.words.cast_mut().expect("the words are one aligned item")
    }
}

impl<T, B> fmt::Debug for Scalar<T, B> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Scalar<{}> at {:?}", std::any::type_name::<T>(), self.words.device_ptr())
    }
}

/// A scalar, or a reference to one.
pub trait HoldsScalar {
    type Value: Value;

    fn pack<'s>(&'s self, arguments: &mut Arguments<'s>, write: bool);
}

impl<T: Value, B> HoldsScalar for Scalar<T, B> {
    type Value = T;

    #[inline]
    fn pack<'s>(&'s self, arguments: &mut Arguments<'s>, write: bool) {
        arguments.memory(&self.words, 0, write);
    }
}

macro_rules! references {
    ($($reference:ty),*) => {$(
        impl<S: HoldsScalar> HoldsScalar for $reference {
            type Value = S::Value;

            #[inline]
            fn pack<'s>(&'s self, arguments: &mut Arguments<'s>, write: bool) {
                S::pack(self, arguments, write);
            }
        }
    )*};
}

references!(&S, &mut S);

#[derive(Debug)]
pub enum AsScalar {}

#[diagnostic::do_not_recommend]
impl<S: HoldsScalar> Capture<AsScalar> for S {
    type Seen<'a>
        = S::Value
    where
        Self: 'a;
    type Passed = InMemory;

    #[inline]
    fn pack<'a>(&'a self, arguments: &mut Arguments<'a>) {
        HoldsScalar::pack(self, arguments, false);
    }
}

macro_rules! producers {
    ($($producer:ty => $item:ty, $cursor:ty, $write:literal;)*) => {$(
        #[diagnostic::do_not_recommend]
        impl<'a, T: Value, B> Producer<1> for $producer {
            type Item = $item;
            type Cursor = $cursor;

            #[inline]
            fn pack<'s>(&'s self, space: &mut Space<1>, arguments: &mut Arguments<'s>) {
                space.meet([1]);
                HoldsScalar::pack(self, arguments, $write);
            }
        }
    )*};
}

producers! {
    &'a Scalar<T, B> => T, Items<T>, false;
    &'a mut Scalar<T, B> => &'a mut T, ItemsMut<'a, T>, true;
}

/// The body of [`Loops::repeat_until`](crate::Loops::repeat_until).
#[track_caller]
pub(crate) fn repeat_until<B: GpuBackend, E: From<Error>>(
    stream: &Stream<B>,
    done: &mut Scalar<bool, B>,
    most: usize,
    body: impl FnMut(&Stream<B>, &mut Scalar<bool, B>) -> Result<(), E>,
) -> Result<Scalar<usize, B>, E> {
    // SAFETY: the loop writes it, or else it is dropped.
    let words = unsafe { stream.uninit(Scalar::<usize, B>::WORDS) };
    let mut rounds =
        Scalar { words: words.map_err(|error| error.renamed("repeat_until"))?, value: PhantomData };
    stream.repeat_recorded(done, |done| &done.words, (&mut rounds.words, most as u64), body)?;
    Ok(rounds)
}
