//! Gives memory to another library, which hands it back by calling the tensor's deleter.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use dlpark::ffi::DLTensor;
use dlpark::{DlpackFlags, Managed, ManagedTensorBase, legacy, versioned};
use gpu_core::OuterCall;

use super::{Element, Imported, data_type, place};
use crate::element::array_shape;
use crate::{Access, Buffer, Error, ErrorKind, GpuBackend, Grid, Result, Slice, Stream};

/// What a tensor can own: a [`Grid`], a [`Buffer`] or an [`Imported`]. An `Arc` of one is shared,
/// and gives a read-only tensor. The trait is sealed.
#[diagnostic::on_unimplemented(
    note = "a tensor owns its memory, so pass a grid or a buffer by value, or in an `Arc`"
)]
pub trait Export<T, B>: Sealed<T, B> {}

pub trait Sealed<T, B>: Send + Sync + 'static {
    fn memory(&self) -> &Slice<T, B>;

    fn extents(&self) -> Vec<usize>;

    fn is_writable(&self) -> bool {
        true
    }
}

impl<T, B, Owner: Sealed<T, B>> Export<T, B> for Owner {}

impl<T: Element, B: GpuBackend> Sealed<T, B> for Buffer<T, B> {
    fn memory(&self) -> &Slice<T, B> {
        self
    }

    fn extents(&self) -> Vec<usize> {
        vec![self.len()]
    }
}

impl<T: Element, const N: usize, B: GpuBackend> Sealed<T, B> for Grid<T, N, B> {
    fn memory(&self) -> &Slice<T, B> {
        self
    }

    fn extents(&self) -> Vec<usize> {
        self.shape().to_vec()
    }
}

impl<T: Element, const N: usize, B: GpuBackend> Sealed<T, B> for Imported<T, N, B> {
    fn memory(&self) -> &Slice<T, B> {
        self
    }

    fn extents(&self) -> Vec<usize> {
        self.shape().to_vec()
    }

    fn is_writable(&self) -> bool {
        !self.is_read_only()
    }
}

impl<T, B, Owner: Sealed<T, B>> Sealed<T, B> for Arc<Owner> {
    fn memory(&self) -> &Slice<T, B> {
        Owner::memory(self)
    }

    fn extents(&self) -> Vec<usize> {
        Owner::extents(self)
    }

    fn is_writable(&self) -> bool {
        false
    }
}

/// Makes a tensor of DLPack 1.x that owns `cells`, for a library that works on `stream`.
///
/// That stream is put behind the work on the cells so far, on any stream. On a GPU the host does not
/// wait. On the CPU it does, since libraries there have no streams.
///
/// The tensor's deleter drops `cells`, on any thread. It does not wait either: the memory is used
/// again only behind the work that `stream` has by then. The tensor holds a clone of `stream`, so a
/// [borrowed](crate::Device::borrow_stream) one must stay alive for as long. Dropping an
/// [`Imported`] does wait, here as anywhere.
///
/// # Errors
/// `InvalidArgument` for memory of another device, or in a capture; `Unsupported` for a back end
/// that DLPack has no name for. The cells are then dropped.
#[track_caller]
pub fn export<T: Element, B: GpuBackend>(
    stream: &Stream<B>,
    cells: impl Export<T, B>,
) -> Result<versioned::Dlpack> {
    tensor_of("dlpack::export", stream, Box::new(cells))
}

/// As [`export()`], in the form from before DLPack 1.0, for a library that knows no other.
///
/// # Errors
/// Those of [`export()`]; `InvalidArgument` for read-only cells, which that form cannot mark.
#[track_caller]
pub fn export_legacy<T: Element, B: GpuBackend>(
    stream: &Stream<B>,
    cells: impl Export<T, B>,
) -> Result<legacy::Dlpack> {
    const CALL: &str = "dlpack::export_legacy";
    if !cells.is_writable() {
        let message = "the cells are read-only, which only a tensor from `dlpack::export` can say";
        return Err(Error::new(ErrorKind::InvalidArgument, CALL, message));
    }
    tensor_of(CALL, stream, Box::new(cells))
}

/// What a tensor points to and keeps alive.
struct Loan<T, B> {
    cells: Box<dyn Sealed<T, B>>,
    stream: Stream<B>,
    shape: Vec<i64>,
    strides: Vec<i64>,
}

impl<T: 'static, B: GpuBackend> Loan<T, B> {
    /// Counts the other library's work as one use of the memory, at this point of the stream. A
    /// deleter runs at any time, so unlike `external` this must leave the current device alone.
    #[track_caller]
    fn note_use(&self) -> Result<()> {
        let access = Access::new(self.cells.memory(), self.cells.is_writable());
        self.stream.order_accesses(&[access])
    }
}

#[track_caller]
fn tensor_of<Form: ManagedTensorBase, T: Element, B: GpuBackend>(
    call: &'static str,
    stream: &Stream<B>,
    cells: Box<dyn Sealed<T, B>>,
) -> Result<Managed<Form>> {
    let (_outer, device) = (OuterCall::enter(call), stream.device());
    let Some(place) = place(device.info(), cells.memory().memory_type()) else {
        let message = format!("DLPack has no name for the back end `{}`", device.info().backend);
        return Err(Error::new(ErrorKind::Unsupported, call, message));
    };
    let extents = array_shape::<T>(&cells.extents());
    let Some((shape, strides)) = row_major(&extents) else {
        let message = format!("the shape {extents:?} is too large for a tensor");
        return Err(Error::new(ErrorKind::InvalidArgument, call, message));
    };
    let is_empty = extents.contains(&0);
    let data = if is_empty { std::ptr::null_mut() } else { cells.memory().device_ptr().as_raw() };
    let flags = if cells.is_writable() { DlpackFlags::empty() } else { DlpackFlags::READ_ONLY };

    let mut loan = Loan { cells, stream: stream.clone(), shape, strides };
    loan.note_use()?;
    // This sends what a batch holds, which the other library would overtake.
    stream.raw_handle()?;
    if device.info().is_cpu {
        stream.synchronize()?;
    }
    let tensor = DLTensor {
        data,
        device: place,
        ndim: extents.len() as i32,
        dtype: data_type(T::NUMBER),
        shape: loan.shape.as_mut_ptr(),
        strides: loan.strides.as_mut_ptr(),
        byte_offset: 0,
    };
    let loan = Box::into_raw(Box::new(loan));
    let mut form = Form::from_parts(tensor, loan.cast(), Some(delete::<Form, T, B>));
    // SAFETY: the flags claim no copy. The loan keeps the shape and the strides until the deleter,
    // which frees both boxes and does not unwind.
    let tensor = unsafe {
        form.set_flags_unchecked(flags);
        Managed::from_raw(Box::into_raw(Box::new(form)))
    };
    Ok(tensor.expect("a box is not null, and has dlpark's own version"))
}

/// The shape and the strides as DLPack counts them, unless they overflow.
fn row_major(extents: &[usize]) -> Option<(Vec<i64>, Vec<i64>)> {
    let shape: Vec<i64> =
        extents.iter().map(|&extent| extent.try_into().ok()).collect::<Option<_>>()?;
    let strides = dlpark::tensor::compact_strides(&shape).ok()?;
    Some((shape, strides))
}

/// # Safety
/// `tensor` is from [`tensor_of`] with these types, and is not used again.
unsafe extern "C" fn delete<Form: ManagedTensorBase, T: Element, B: GpuBackend>(tensor: *mut Form) {
    // SAFETY: both are boxes that `tensor_of` gave up.
    let loan = unsafe { Box::from_raw(Box::from_raw(tensor).manager_ctx().cast::<Loan<T, B>>()) };
    match catch_unwind(AssertUnwindSafe(|| loan.note_use())) {
        Ok(Ok(())) => drop(loan),
        // The other library's work may still run, so the memory cannot be used again.
        _ => std::mem::forget(loan),
    }
}
