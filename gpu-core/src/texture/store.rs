//! The owner of some texels, and of the textures and the surface that were made of them.
//!
//! Those are parts of the texels' allocation, so one history orders them all and one share keeps
//! them all. Each is made once, however often it is asked for.

use std::sync::Arc;

use super::limits::check_sampling;
use super::object::Object;
use crate::Result;
use crate::backend::{
    AddressMode, ArrayHandle, ArrayShape, ChannelKind, DevicePtr, MemcpyKind, MemoryType, Outcome,
    Sampling, TexelFormat, TextureResource, TextureSource, TextureUnits,
};
use crate::context::DeviceCall;
use crate::error::Site;
use crate::lock::Lock;
use crate::order::Region;
use crate::pool::Owned;
use crate::state::Resource;
use crate::stream::StreamCore;

/// What a handle points to on a device with no texture units. Its twin is in `texels.h`.
#[repr(C)]
struct TextureLayout {
    texels: DevicePtr,
    row_bytes: usize,
    size: [i32; 3],
    address: [AddressMode; 3],
    kind: ChannelKind,
    channels: u8,
    channel_bytes: u8,
    coordinate_bits: u8,
    filters: bool,
    has_normalized_coordinates: bool,
    has_normalized_reads: bool,
    padding: [u8; 2],
}

/// One way to see the texels.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Aspect {
    pub source: TextureSource,
    /// Texels in a row, rows in a plane, and planes.
    pub extent: [usize; 3],
    pub row_bytes: usize,
    /// None for a surface.
    pub sampling: Option<Sampling>,
}

pub(super) struct Store {
    /// For an array of the hardware's, the address is its handle.
    pub region: Region,
    pub units: Option<Arc<dyn TextureUnits>>,
    format: TexelFormat,
    handles: Lock<Vec<(Aspect, u64)>>,
    owner: Owned,
}

impl Store {
    /// Uninitialised room for `len` texels: an array of `shape`, or with none linear memory.
    ///
    /// The pool cannot serve it, as NVIDIA's textures need more alignment than its blocks have.
    pub fn allocate(
        stream: &StreamCore,
        site: Site,
        format: TexelFormat,
        len: usize,
        shape: Option<ArrayShape>,
    ) -> Result<Self> {
        let (call, _) = stream.live(site, "the making of a texture's memory")?;
        let units =
            call.context.info.has_texture_units.then(|| call.texture_units()).transpose()?;
        let bytes = len.saturating_mul(format.bytes());
        let (ptr, resource) = match units.clone().zip(shape) {
            Some((units, shape)) => {
                let create = || checked(call, "create_array", units.create_array(shape, format));
                let array = call.make_room_for(MemoryType::Device, bytes, || {
                    create()
                        .map_err(|error| call.explain_if_short(error, MemoryType::Device, bytes))
                })?;
                (
                    array.as_raw::<()>().into(),
                    Resource::Texture(units, TextureResource::Array(array)),
                )
            }
            None => {
                let ptr = call.allocate_unpooled(MemoryType::Device, bytes.max(1))?;
                (ptr, Resource::Memory(ptr))
            }
        };
        let owner = Owned::adopt(&stream.home, site, ptr, bytes, resource);
        // SAFETY: the region lives beside its owner.
        let region = unsafe { owner.region(ptr, len, bytes) };
        Ok(Self { region, units, format, handles: Lock::default(), owner })
    }

    pub fn at(&self, site: Site) -> DeviceCall<'_> {
        self.owner.home.context.at(site)
    }

    /// The array, if the texels are in one of the hardware's.
    pub fn array(&self) -> ArrayHandle {
        ArrayHandle::from_raw(self.region.ptr.as_raw::<()>())
    }

    /// The texture or the surface of `aspect`, which lies within the texels.
    pub fn object(&self, call: DeviceCall<'_>, aspect: Aspect) -> Result<Object> {
        call.usable()?;
        let sampling = aspect.sampling.unwrap_or_default();
        check_sampling(sampling, self.format).map_err(|reason| call.invalid(reason))?;
        let mut handles = self.handles.lock();
        let known = handles.iter().find(|(known, _)| *known == aspect).map(|(_, handle)| *handle);
        let handle = match (known, &self.units) {
            (Some(handle), _) => handle,
            (None, Some(units)) => self.create_in_hardware(call, units, aspect)?,
            (None, None) => self.create_in_software(call, aspect)?,
        };
        if known.is_none() {
            handles.push((aspect, handle));
        }
        Ok(Object::new(handle, &self.region, &self.owner))
    }

    fn create_in_hardware(
        &self,
        call: DeviceCall<'_>,
        units: &Arc<dyn TextureUnits>,
        aspect: Aspect,
    ) -> Result<u64> {
        let (handle, resource): (_, fn(u64) -> TextureResource) = match aspect.sampling {
            Some(sampling) => {
                // SAFETY: the source is these texels, which are destroyed after their parts.
                let created = unsafe { units.create_texture(aspect.source, self.format, sampling) };
                (checked(call, "create_texture", created)?, TextureResource::Texture)
            }
            None => {
                // SAFETY: as above, and only an array asks for a surface.
                let created = unsafe { units.create_surface(self.array()) };
                (checked(call, "create_surface", created)?, TextureResource::Surface)
            }
        };
        self.owner.attach(Resource::Texture(Arc::clone(units), resource(handle)));
        Ok(handle)
    }

    fn create_in_software(&self, call: DeviceCall<'_>, aspect: Aspect) -> Result<u64> {
        const BYTES: usize = size_of::<TextureLayout>();
        let sampling = aspect.sampling.unwrap_or_default();
        let layout = TextureLayout {
            texels: self.region.ptr,
            row_bytes: aspect.row_bytes,
            size: aspect.extent.map(|texels| texels as i32),
            address: sampling.address,
            kind: self.format.kind,
            channels: self.format.channels,
            channel_bytes: self.format.channel_bytes,
            coordinate_bits: coordinate_bits(aspect.extent),
            filters: sampling.linear_filter,
            has_normalized_coordinates: sampling.normalized_coordinates,
            has_normalized_reads: sampling.normalized_reads,
            padding: [0; 2],
        };
        let ptr = call.allocate_unpooled(MemoryType::Device, BYTES)?;
        self.owner.attach(Resource::Memory(ptr));
        // SAFETY: both have that size, and nothing else knows the new memory.
        unsafe { call.memcpy(ptr, (&raw const layout).into(), BYTES, MemcpyKind::HostToDevice)? };
        Ok(ptr.address() as u64)
    }
}

/// The bits after the point that an H200 keeps of a normalized coordinate, on each axis.
fn coordinate_bits(extent: [usize; 3]) -> u8 {
    match extent.into_iter().max() {
        None | Some(..=8192) => 21,
        Some(..=65536) => 22,
        Some(_) => 23,
    }
}

/// Turns the status of the texture units' call `name` into an error.
pub(super) fn checked<T>(call: DeviceCall<'_>, name: &str, outcome: Outcome<T>) -> Result<T> {
    outcome.map_err(|status| call.failed(status, format!("{name}()")))
}
