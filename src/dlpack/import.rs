//! Takes memory from another library, and calls its deleter once the work on it is over.

use std::fmt;
use std::ops::Deref;

use dlpark::ffi::{DLDevice, DLDeviceType};
use dlpark::{AllocationDeleter, DlpackFlags, Managed, ManagedTensorBase};
use gpu_core::OuterCall;

use super::{Element, number_of, place};
use crate::element::grid_shape;
use crate::loops::AsGrid;
use crate::{
    Borrowed, DeviceInfo, DevicePtr, Error, ErrorKind, GpuBackend, GridView, GridViewMut,
    MemoryType, Result, Slice, Stream,
};

const CALL: &str = "dlpack::import";

/// Another library's tensor as a grid, from [`import()`]. It dereferences to the [`Slice`] of its
/// cells, and any stream of the device may use it.
///
/// **Dropping it waits** for the work on the cells and for the stream that imported it, and then
/// calls the tensor's deleter. [`release`](Self::release) does not wait.
pub struct Imported<T, const N: usize, B: GpuBackend> {
    /// It drops first, which puts the stream behind all uses of the cells.
    memory: Borrowed<T, B>,
    owner: Owner<B>,
    shape: [usize; N],
    is_read_only: bool,
}

/// Calls the deleter once the stream has finished.
struct Owner<B: GpuBackend> {
    deleter: Option<AllocationDeleter>,
    stream: Stream<B>,
}

impl<B: GpuBackend> Drop for Owner<B> {
    fn drop(&mut self) {
        // After a failed wait the work may still run, so the tensor is leaked.
        if self.deleter.is_some() && self.stream.synchronize().is_err() {
            std::mem::forget(self.deleter.take());
        }
    }
}

/// Takes over a tensor of `T` with `N` axes, in either form of DLPack. It does not wait.
///
/// The uses of its cells, on any stream, are ordered behind the work that `stream` has so far. In
/// Python, pass that stream's [`raw_handle`](Stream::raw_handle) to `__dlpack__`. The tensor must be
/// row-major with no gaps. One with no axes becomes one cell on one axis.
///
/// # Safety
/// - The tensor tells the truth: its memory holds that many initialised numbers on that device, can
///   be written unless it is marked read-only, and stays valid until the deleter is called.
/// - The other library's work on that memory is finished, or `stream` is behind it.
/// - While the result lives, nothing else writes the memory, nor reads it if it is written here.
///   That includes a second import of it.
/// - A tensor of booleans, which arrives as `u8`, is given no other values than 0 and 1.
/// - The deleter may be called on the thread that drops the result.
///
/// # Errors
/// `InvalidArgument` for another type, rank or device, which names both; for other strides or a
/// misaligned address; for another library's memory in the CPU's strict mode; or in a capture. The
/// tensor's deleter has then been called.
#[track_caller]
pub unsafe fn import<T: Element, const N: usize, B: GpuBackend>(
    stream: &Stream<B>,
    tensor: Managed<impl ManagedTensorBase>,
) -> Result<Imported<T, N, B>> {
    let _outer = OuterCall::enter(CALL);
    let (first, shape, len) = match cells_of::<T, N>(&tensor, stream.device().info()) {
        Ok(cells) => cells,
        Err(reason) => {
            return Err(Error::new(
                ErrorKind::InvalidArgument,
                CALL,
                format!("the tensor {reason}"),
            ));
        }
    };
    // SAFETY: the owner keeps the memory until the borrow has dropped and the stream has finished,
    // and leaks it if that wait fails. The caller vouches for the rest.
    let memory = unsafe { stream.borrow_memory(first, len)? };
    memory.grid(shape)?;
    let is_read_only = tensor.flags().contains(DlpackFlags::READ_ONLY);
    let owner = Owner { deleter: Some(tensor.into_deleter()), stream: stream.clone() };
    Ok(Imported { memory, owner, shape, is_read_only })
}

/// The address, the shape and the number of the cells, or a phrase for what is wrong.
fn cells_of<T: Element, const N: usize>(
    tensor: &Managed<impl ManagedTensorBase>,
    info: &DeviceInfo,
) -> Result<(DevicePtr, [usize; N], usize), String> {
    let tensor = tensor.validate().map_err(|cause| format!("is malformed: {cause}"))?;
    if !can_reach(info, tensor.device()) {
        let DeviceInfo { backend, ordinal, .. } = info;
        return Err(format!(
            "is on {}, but the stream is on {backend}:{ordinal}",
            name_of(tensor.device())
        ));
    }
    let (found, wanted) = (tensor.dtype(), T::NUMBER);
    match number_of(found) {
        Some(number) if wanted.accepts(number) => {}
        Some(number) => return Err(format!("holds {number}, but {wanted} was asked for")),
        None => return Err(format!("holds {found:?}, but {wanted} was asked for")),
    }
    let extents: Vec<_> = tensor.shape().iter().map(|&extent| extent as usize).collect();
    let shape = grid_shape::<T, N>(&extents)?;
    if let Some(strides) = tensor.strides().filter(|strides| !is_row_major(&extents, strides)) {
        return Err(format!(
            "has the strides {strides:?} for the shape {extents:?}, but a grid is row-major with no gaps; \
             make the tensor contiguous first"
        ));
    }
    let first = DevicePtr::from(tensor.data_ptr()).byte_add(tensor.byte_offset() as usize);
    Ok((first, shape, tensor.num_bytes() / size_of::<T>().max(1)))
}

/// The stride of an axis with one cell means nothing, and libraries put various numbers there.
fn is_row_major(shape: &[usize], strides: &[i64]) -> bool {
    let inner = |axis: usize| shape[axis + 1..].iter().product::<usize>();
    let fits = |axis: usize| shape[axis] == 1 || usize::try_from(strides[axis]) == Ok(inner(axis));
    shape.contains(&0) || (0..shape.len()).all(fits)
}

fn can_reach(info: &DeviceInfo, found: DLDevice) -> bool {
    // Only a GPU's own memory has a number that counts, and libraries differ on the others'.
    let own = place(info, MemoryType::Device).filter(|_| !info.is_cpu);
    let shared = [MemoryType::Host, MemoryType::Managed].map(|memory| place(info, memory));
    match own {
        Some(own) if own.device_type == found.device_type => own == found,
        _ => shared.into_iter().flatten().any(|place| place.device_type == found.device_type),
    }
}

fn name_of(DLDevice { device_type, device_id }: DLDevice) -> String {
    match device_type {
        DLDeviceType::CPU => "the CPU".to_owned(),
        DLDeviceType::CUDA => format!("cuda:{device_id}"),
        DLDeviceType::ROCM => format!("hip:{device_id}"),
        DLDeviceType(code) => format!("a device of DLPack's type {code}"),
    }
}

impl<T, const N: usize, B: GpuBackend> Imported<T, N, B> {
    /// The number of cells along each axis.
    pub fn shape(&self) -> [usize; N] {
        self.shape
    }

    /// Whether the other library forbids writing the cells.
    pub fn is_read_only(&self) -> bool {
        self.is_read_only
    }

    /// All the cells, to read.
    pub fn view(&self) -> GridView<'_, T, N, B> {
        self.memory.grid(self.shape).expect("the import checked the shape")
    }

    /// All the cells, to write.
    ///
    /// # Errors
    /// `InvalidArgument` if the tensor is read-only.
    #[track_caller]
    pub fn view_mut(&mut self) -> Result<GridViewMut<'_, T, N, B>> {
        let (_outer, shape) = (OuterCall::enter("view_mut"), self.shape);
        self.cells_mut()?.grid_mut(shape)
    }

    /// The cells without their shape, to write.
    ///
    /// # Errors
    /// `InvalidArgument` if the tensor is read-only.
    #[track_caller]
    pub fn cells_mut(&mut self) -> Result<&mut Slice<T, B>> {
        if self.is_read_only {
            return Err(Error::new(
                ErrorKind::InvalidArgument,
                "cells_mut",
                "the tensor is read-only",
            ));
        }
        Ok(&mut self.memory)
    }

    /// Puts the stream that imported the tensor behind all the work on it, and calls its deleter
    /// at once, with no wait.
    ///
    /// # Safety
    /// Until that work is finished, the other library uses, frees and reuses the memory only in that
    /// stream's order. PyTorch and CuPy do so with a tensor that they allocated on that stream. No
    /// library on the CPU does.
    pub unsafe fn release(self) {
        let Self { memory, mut owner, .. } = self;
        drop(memory);
        drop(owner.deleter.take());
    }
}

impl<T, const N: usize, B: GpuBackend> Deref for Imported<T, N, B> {
    type Target = Slice<T, B>;

    fn deref(&self) -> &Slice<T, B> {
        &self.memory
    }
}

impl<'a, T, const N: usize, B: GpuBackend> From<&'a Imported<T, N, B>> for GridView<'a, T, N, B> {
    fn from(tensor: &'a Imported<T, N, B>) -> Self {
        tensor.view()
    }
}

impl<T, const N: usize, B: GpuBackend> fmt::Debug for Imported<T, N, B> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Imported({:?} in {:?})", self.shape, self.memory)
    }
}
