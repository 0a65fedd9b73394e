//! Arrays, textures and surfaces. "The caller's promise" is the one that `TextureUnits` asks for.

use std::ffi::c_uint;

use gpu_core::backend::{
    AddressMode, ArrayHandle, ArrayShape, ChannelKind, Outcome, PitchedCopy, Sampling, Status,
    StreamHandle, TexelFormat, TextureResource, TextureSource, TextureUnits,
};
use gpu_vendor::device::Vendor;

use crate::device::Nvidia;
use crate::params;
use crate::sys::{self, CUDA_ARRAY3D_DESCRIPTOR, CUDA_RESOURCE_DESC, CUDA_TEXTURE_DESC};

// SAFETY: each call enters the device, and tests compare the tables with NVIDIA's headers.
unsafe impl TextureUnits for Nvidia {
    fn create_array(&self, shape: ArrayShape, format: TexelFormat) -> Outcome<ArrayHandle> {
        let array = array(shape, format)?;
        // SAFETY: the call reads one struct and writes one handle.
        self.entered(|| unsafe { Self::output(|out| self.calls().cuArray3DCreate_v2(out, &array)) })
    }

    unsafe fn copy_array(
        &self,
        array: ArrayHandle,
        copy: &PitchedCopy,
        stream: StreamHandle,
    ) -> Outcome<()> {
        let mut described = params::copy(copy);
        let (kind, handle) = match copy.dst.is_null() {
            true => (&mut described.dstMemoryType, &mut described.dstArray),
            false => (&mut described.srcMemoryType, &mut described.srcArray),
        };
        (*kind, *handle) = (sys::CU_MEMORYTYPE_ARRAY, array.as_raw());
        // SAFETY: the caller's promise.
        self.entered(|| Self::check(unsafe { self.calls().cuMemcpy3DAsync_v2(&described, stream) }))
    }

    unsafe fn create_texture(
        &self,
        source: TextureSource,
        format: TexelFormat,
        sampling: Sampling,
    ) -> Outcome<u64> {
        let (resource, sampler) = (resource(source, format)?, sampler(sampling)?);
        let no_view = std::ptr::null();
        // SAFETY: the caller's promise; the call writes one handle.
        self.entered(|| unsafe {
            Self::output(|out| self.calls().cuTexObjectCreate(out, &resource, &sampler, no_view))
        })
    }

    unsafe fn create_surface(&self, array: ArrayHandle) -> Outcome<u64> {
        let resource = array_resource(array);
        // SAFETY: the caller's promise; the call writes one handle.
        self.entered(|| unsafe {
            Self::output(|out| self.calls().cuSurfObjectCreate(out, &resource))
        })
    }

    unsafe fn destroy(&self, resource: TextureResource) -> Outcome<()> {
        // SAFETY: the caller's promise.
        let destroy = || unsafe {
            match resource {
                TextureResource::Array(array) => self.calls().cuArrayDestroy(array),
                TextureResource::Texture(texture) => self.calls().cuTexObjectDestroy(texture),
                TextureResource::Surface(surface) => self.calls().cuSurfObjectDestroy(surface),
                _ => Err(Status::unsupported("that kind of texture")),
            }
        };
        Self::released(self.entered(|| Self::check(destroy())))
    }
}

fn channel(format: TexelFormat) -> Outcome<c_uint> {
    Ok(match (format.kind, format.channel_bytes) {
        (ChannelKind::Unsigned, 1) => sys::CU_AD_FORMAT_UNSIGNED_INT8,
        (ChannelKind::Unsigned, 2) => sys::CU_AD_FORMAT_UNSIGNED_INT16,
        (ChannelKind::Unsigned, 4) => sys::CU_AD_FORMAT_UNSIGNED_INT32,
        (ChannelKind::Signed, 1) => sys::CU_AD_FORMAT_SIGNED_INT8,
        (ChannelKind::Signed, 2) => sys::CU_AD_FORMAT_SIGNED_INT16,
        (ChannelKind::Signed, 4) => sys::CU_AD_FORMAT_SIGNED_INT32,
        (ChannelKind::Float, 2) => sys::CU_AD_FORMAT_HALF,
        (ChannelKind::Float, 4) => sys::CU_AD_FORMAT_FLOAT,
        _ => return Err(Status::unsupported("that format of texel")),
    })
}

fn array(shape: ArrayShape, format: TexelFormat) -> Outcome<CUDA_ARRAY3D_DESCRIPTOR> {
    const LAYERED: c_uint = sys::CUDA_ARRAY3D_LAYERED;
    const CUBE: c_uint = sys::CUDA_ARRAY3D_CUBEMAP;
    let [width, height, planes] = shape.extent();
    // An axis that the array lacks has a size of 0.
    let (height, depth, flags) = match shape {
        ArrayShape::Line(..) => (0, 0, 0),
        ArrayShape::Plane(..) => (height, 0, 0),
        ArrayShape::Volume(..) => (height, planes, 0),
        ArrayShape::Lines(..) => (0, planes, LAYERED),
        ArrayShape::Planes(..) => (height, planes, LAYERED),
        ArrayShape::Cube(..) => (height, planes, CUBE),
        ArrayShape::Cubes(..) => (height, planes, CUBE | LAYERED),
        _ => return Err(Status::unsupported("that shape of array")),
    };
    Ok(CUDA_ARRAY3D_DESCRIPTOR {
        Width: width,
        Height: height,
        Depth: depth,
        Format: channel(format)?,
        NumChannels: format.channels.into(),
        Flags: flags | sys::CUDA_ARRAY3D_SURFACE_LDST,
    })
}

fn array_resource(array: ArrayHandle) -> CUDA_RESOURCE_DESC {
    // SAFETY: all zeros are the description of a null array.
    let mut resource: CUDA_RESOURCE_DESC = unsafe { std::mem::zeroed() };
    resource.res.array.hArray = array.as_raw();
    resource
}

fn resource(source: TextureSource, format: TexelFormat) -> Outcome<CUDA_RESOURCE_DESC> {
    let mut resource = array_resource(ArrayHandle::from_raw(std::ptr::null_mut::<()>()));
    let (channel, channels) = (channel(format)?, format.channels.into());
    match source {
        TextureSource::Array(array) => return Ok(array_resource(array)),
        TextureSource::Linear { start, len } => {
            resource.resType = sys::CU_RESOURCE_TYPE_LINEAR;
            resource.res.linear.devPtr = start;
            resource.res.linear.format = channel;
            resource.res.linear.numChannels = channels;
            resource.res.linear.sizeInBytes = len * format.bytes();
        }
        TextureSource::Rows { start, size: [width, height], pitch } => {
            resource.resType = sys::CU_RESOURCE_TYPE_PITCH2D;
            resource.res.pitch2D.devPtr = start;
            resource.res.pitch2D.format = channel;
            resource.res.pitch2D.numChannels = channels;
            resource.res.pitch2D.width = width;
            resource.res.pitch2D.height = height;
            resource.res.pitch2D.pitchInBytes = pitch;
        }
        _ => return Err(Status::unsupported("that source of a texture")),
    }
    Ok(resource)
}

fn sampler(sampling: Sampling) -> Outcome<CUDA_TEXTURE_DESC> {
    // SAFETY: all zeros are valid for each of its numbers.
    let mut sampler: CUDA_TEXTURE_DESC = unsafe { std::mem::zeroed() };
    for (mode, wanted) in sampler.addressMode.iter_mut().zip(sampling.address) {
        *mode = match wanted {
            AddressMode::Wrap => sys::CU_TR_ADDRESS_MODE_WRAP,
            AddressMode::Clamp => sys::CU_TR_ADDRESS_MODE_CLAMP,
            AddressMode::Mirror => sys::CU_TR_ADDRESS_MODE_MIRROR,
            AddressMode::Border => sys::CU_TR_ADDRESS_MODE_BORDER,
            _ => return Err(Status::unsupported("that address mode")),
        };
    }
    if sampling.linear_filter {
        sampler.filterMode = sys::CU_TR_FILTER_MODE_LINEAR;
    }
    if sampling.normalized_coordinates {
        sampler.flags |= sys::CU_TRSF_NORMALIZED_COORDINATES;
    }
    if !sampling.normalized_reads {
        sampler.flags |= sys::CU_TRSF_READ_AS_INTEGER;
    }
    Ok(sampler)
}
