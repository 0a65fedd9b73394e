//! The memory of textures: its copies, its limits and its lifetime.

use gpu_core::texture::{AddressMode, Array, ArrayShape, Linear, Sampling};
use gpu_core::*;

use crate::support::{Arithmetic, Rig, counting, error_of};

pub fn arrays_of_every_shape_keep_their_texels<B: GpuBackend>(rig: &Rig<B>) -> Result<()> {
    let device = rig.device()?;
    let (stream, other) = (device.stream(), device.new_stream()?);
    for shape in [
        ArrayShape::Line(7),
        ArrayShape::Plane(7, 1),
        ArrayShape::Plane(70, 3),
        ArrayShape::Volume(7, 3, 2),
        ArrayShape::Lines(7, 3),
        ArrayShape::Planes(7, 3, 2),
        ArrayShape::Cube(3),
        ArrayShape::Cubes(3, 2),
    ] {
        let texels = counting(1, shape.extent().iter().product());
        let (full, mut empty) =
            (Array::upload(stream, shape, &texels)?, Array::zeros(stream, shape)?);
        assert_eq!(empty.download(&other)?, vec![0; texels.len()], "{shape:?}");
        let mut between = stream.zeros::<u32>(texels.len())?;
        full.copy_to(&other, &mut between)?;
        empty.copy_from(stream, &between)?;
        assert_eq!((empty.shape(), empty.download(&other)?), (shape, texels));
    }
    Ok(())
}

pub fn texels_live_until_their_last_texture_drops<B: GpuBackend>(rig: &Rig<B>) -> Result<()> {
    let (device, faults) = rig.faulty()?;
    let stream = device.stream();
    let array = Array::<f32, _>::zeros(stream, ArrayShape::Plane(8, 8))?;
    let (texture, surface) = (array.texture(Sampling::new())?, array.surface()?);
    assert_eq!(array.texture(Sampling::new())?.handle(), texture.handle());
    assert_ne!(array.texture(Sampling::new().linear_filter(true))?.handle(), texture.handle());
    let mut linear = Linear::upload(stream, &[1u32, 2])?;
    linear.texture(Sampling::new())?;
    Arithmetic::load(&device)?.affine(stream, &mut linear, 3, 0)?;
    assert_eq!(stream.download(&linear)?, [3, 6]);

    drop((array, linear, surface));
    let sizes = || Vec::from_iter(device.memory_report().buffers.iter().map(BufferInfo::bytes));
    assert_eq!(sizes(), [256]);
    drop(texture);
    assert_eq!(sizes(), []);
    drop(device);
    assert_eq!(faults.outstanding(), 0);
    Ok(())
}

pub fn a_bad_shape_or_sampling_is_refused<B: GpuBackend>(rig: &Rig<B>) -> Result<()> {
    let (device, other) = (rig.device()?, rig.other_device()?);
    let (stream, point) = (device.stream(), Sampling::new());
    let (line, huge) = (ArrayShape::Line(4), ArrayShape::Cubes(1, usize::MAX));
    error_of(Array::<u8, B>::zeros(stream, ArrayShape::Plane(4, 0))).refuses("has no texels");
    error_of(Array::<u8, B>::zeros(stream, huge)).refuses("the limit is Cubes(32768, 341)");
    error_of(Array::upload(stream, line, &[0u8; 3])).refuses("has 4 texels, and the slice 3");
    error_of(Linear::<u32, B>::zeros(stream, usize::MAX)).is(ErrorKind::OutOfMemory);

    let mut array = Array::<u32, B>::zeros(stream, line)?;
    error_of(array.texture(point.linear_filter(true))).refuses("needs texels that are floats");
    error_of(array.texture(point.normalized_reads(true))).refuses("8 or 16 bits");
    error_of(array.texture(point.address(AddressMode::Wrap))).refuses("need normalized");
    error_of(array.copy_from(stream, &stream.zeros(5)?)).refuses("and the slice 5");
    error_of(array.download(other.stream())).refuses("belongs to another device");
    stream.capture(|recording| {
        error_of(array.download(recording)).refuses("cannot be captured");
        error_of(Linear::<u8, B>::zeros(recording, 1)).refuses("cannot be captured");
        Ok::<_, Error>(())
    })?;

    let linear = Linear::<f32, B>::zeros(stream, 32)?;
    error_of(Linear::<u8, B>::zeros(stream, 0)?.texture(point)).refuses("texels, not 0");
    error_of(linear.texture(point.linear_filter(true))).refuses("has no filter");
    error_of(linear.pitched_texture((4, 2), 4, point)).refuses("32 bytes apart");
    error_of(linear.pitched_texture((4, 5), 8, point)).refuses("do not fit a length of 32");
    error_of(linear.pitched_texture((9, 2), 8, point)).refuses("do not fit");
    error_of(linear.pitched_texture((4, 0), 8, point)).refuses("not 0 of 4");
    Ok(())
}
