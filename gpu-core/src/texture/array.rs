//! Texels in the device's own layout, and the copies to and from them.

use std::fmt;
use std::marker::PhantomData;

use super::store::{Aspect, Store, checked};
use super::texel::format_of;
use super::{AddressMode, ArrayShape, Sampling, Surface, Texel, Texture, limits};
use crate::backend::{DevicePtr, MemcpyKind, MemoryType, PitchedCopy, TextureSource};
use crate::error::Site;
use crate::order::{Operation, Region};
use crate::stream::StreamCore;
use crate::trace::Activity;
use crate::{Buffer, GpuBackend, Result, Slice, Stream, Tracked};

/// Texels in whatever layout the device samples best: CUDA's `cudaArray_t`.
///
/// Kernels reach it only through its textures and its surface. Copies take the whole array, with x
/// the fastest axis, and cannot be captured. Dropping it never waits.
pub struct Array<T, B> {
    store: Store,
    shape: ArrayShape,
    types: PhantomData<(T, fn() -> B)>,
}

impl<T: Texel, B: GpuBackend> Array<T, B> {
    /// Allocates an array whose bits are all zero.
    ///
    /// # Errors
    /// `InvalidArgument` for a shape that is empty or past a limit, or in a capture; `OutOfMemory`.
    #[track_caller]
    pub fn zeros(stream: &Stream<B>, shape: ArrayShape) -> Result<Self> {
        let (site, stream) = (Site::caller("Array::zeros"), stream.core());
        Self::filled(stream, site, shape, |texels| stream.zero(site, texels))
    }

    /// Allocates a copy of `texels`. The call is finished with the slice when it returns.
    ///
    /// # Errors
    /// As for [`zeros`](Self::zeros), and `InvalidArgument` if the slice does not fill the shape.
    #[track_caller]
    pub fn upload(stream: &Stream<B>, shape: ArrayShape, texels: &[T]) -> Result<Self> {
        let (site, stream) = (Site::caller("Array::upload"), stream.core());
        require_len(stream, site, shape, texels.len())?;
        let bytes = bytemuck::cast_slice(texels);
        Self::filled(stream, site, shape, |region| stream.write(site, region, bytes))
    }

    /// Has `fill` set the texels in a buffer, from which they are copied.
    fn filled(
        stream: &StreamCore,
        site: Site,
        shape: ArrayShape,
        fill: impl FnOnce(&Region) -> Result<()>,
    ) -> Result<Self> {
        let len = len_of(stream, site, shape)?;
        let store = Store::allocate(stream, site, format_of::<T>(), len, Some(shape))?;
        let array = Self { store, shape, types: PhantomData };
        let texels = Buffer::<T, B>::allocate(stream, site, MemoryType::Device, len)?;
        fill(texels.region())?;
        array.copy(stream, site, texels.region(), true)?;
        Ok(array)
    }

    /// The shape that it was made with.
    pub fn shape(&self) -> ArrayShape {
        self.shape
    }

    /// Queues a copy of `texels` to the array.
    ///
    /// # Errors
    /// `InvalidArgument` if the lengths differ, either is of another device, or in a capture.
    #[track_caller]
    pub fn copy_from(&mut self, stream: &Stream<B>, texels: &Slice<T, B>) -> Result<()> {
        self.copy(stream.core(), Site::caller("copy_from"), texels.region(), true)
    }

    /// Queues a copy of the array to `texels`.
    ///
    /// # Errors
    /// As for [`copy_from`](Self::copy_from).
    #[track_caller]
    pub fn copy_to(&self, stream: &Stream<B>, texels: &mut Slice<T, B>) -> Result<()> {
        self.copy(stream.core(), Site::caller("copy_to"), Slice::region(texels), false)
    }

    /// Waits for the stream and for all writes to the array, and gives its texels.
    ///
    /// # Errors
    /// Any fault in that work; `OutOfMemory`; otherwise as for [`copy_from`](Self::copy_from).
    #[track_caller]
    pub fn download(&self, stream: &Stream<B>) -> Result<Vec<T>> {
        let (site, stream, len) = (Site::caller("download"), stream.core(), self.store.region.len);
        stream.live(site, "a copy of an array")?;
        let texels = Buffer::<T, B>::allocate(stream, site, MemoryType::Device, len)?;
        self.copy(stream, site, texels.region(), false)?;
        stream.download(site, texels.region(), len)
    }

    /// A texture that samples the array in this way.
    ///
    /// # Errors
    /// `InvalidArgument` if `sampling` does not suit `T`, or repeats with coordinates in texels.
    #[track_caller]
    pub fn texture(&self, mut sampling: Sampling) -> Result<Texture<B>> {
        match self.shape {
            // NVIDIA samples a line at the edge of its one row, where a border would halve it.
            ArrayShape::Line(..) => sampling.address[1..].fill(AddressMode::Clamp),
            // A direction always gives a place on its face from 0 to 1.
            ArrayShape::Cube(..) | ArrayShape::Cubes(..) => sampling.normalized_coordinates = true,
            _ => {}
        }
        let call = self.store.at(Site::caller("texture"));
        self.store.object(call, self.aspect(Some(sampling))).map(Texture::new)
    }

    /// The surface through which kernels write the array.
    ///
    /// # Errors
    /// Those of the driver.
    #[track_caller]
    pub fn surface(&self) -> Result<Surface<B>> {
        let call = self.store.at(Site::caller("surface"));
        self.store.object(call, self.aspect(None)).map(Surface::new)
    }

    fn aspect(&self, sampling: Option<Sampling>) -> Aspect {
        let (source, extent) = (TextureSource::Array(self.store.array()), self.shape.extent());
        Aspect { source, extent, row_bytes: extent[0] * size_of::<T>(), sampling }
    }

    fn copy(&self, stream: &StreamCore, site: Site, texels: &Region, to_array: bool) -> Result<()> {
        let (call, queue) = stream.live(site, "a copy of an array")?;
        require_len(stream, site, self.shape, texels.len)?;
        let Store { region, units, .. } = &self.store;
        region.check_device(call)?;
        texels.check_device(call)?;
        let Some(units) = units else {
            let (dst, src) = if to_array { (region, texels) } else { (texels, region) };
            return stream.copy(site, dst, src);
        };
        let Aspect { extent: [_, rows, planes], row_bytes, .. } = self.aspect(None);
        let (pitch, extent) = ([row_bytes, row_bytes * rows], [row_bytes, rows, planes]);
        let (dst, src) =
            if to_array { (DevicePtr::NULL, texels.ptr) } else { (texels.ptr, DevicePtr::NULL) };
        let kind = MemcpyKind::DeviceToDevice;
        let copy = PitchedCopy { dst, dst_pitch: pitch, src, src_pitch: pitch, extent, kind };
        let accesses = [region.access(to_array), texels.access(!to_array)];
        let activity = Activity::copy(kind, region.bytes);
        let submitted =
            queue.submit(call, Operation::on(&accesses).shown_as(&activity), |ticket| {
                // SAFETY: the two are equally large, and their histories order them and keep them.
                let queued = unsafe { units.copy_array(self.store.array(), &copy, ticket.stream) };
                checked(call, "copy_array", queued)
            });
        submitted.map(drop)
    }
}

fn len_of(stream: &StreamCore, site: Site, shape: ArrayShape) -> Result<usize> {
    limits::array_len(shape).map_err(|reason| stream.at(site).invalid(reason))
}

fn require_len(stream: &StreamCore, site: Site, shape: ArrayShape, len: usize) -> Result<()> {
    let needed = len_of(stream, site, shape)?;
    if len == needed {
        return Ok(());
    }
    let message = format!("an array of {shape:?} has {needed} texels, and the slice {len}");
    Err(stream.at(site).invalid(message))
}

impl<T, B> fmt::Debug for Array<T, B> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Array({:?} of {})", self.shape, std::any::type_name::<T>())
    }
}
