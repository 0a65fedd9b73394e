//! Textures and surfaces give the values that CUDA documents, and are ordered as buffers are.

use anygpu::prelude::*;
use anygpu::texture::{AddressMode, Array, ArrayShape, Linear, Sampling, Texture};
use anygpu::vector::Float4;
use anygpu::{Result, Source};

on_every_device! {
    quick: [textures_and_surfaces_work],
    slow: [],
}

/// The function that `sample` calls.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Read {
    Fetch,
    Line,
    Plane,
    Volume,
    Lines,
    Planes,
    Cube,
    Cubes,
    Gather,
    Level,
}

pub struct Sampler<B: GpuBackend> {
    pub stream: Stream<B>,
    module: Module<B>,
}

impl<B: GpuBackend> Sampler<B> {
    pub fn new(device: &Device<B>) -> Result<Self> {
        let module = Module::compile(device, include_str!("textures.cu"))?;
        Ok(Self { stream: device.stream().clone(), module })
    }

    /// The texel at each point, whose last number is a layer, a channel or a level.
    pub fn texels(
        &self,
        from: &Texture<B>,
        read: Read,
        points: &[[f32; 4]],
    ) -> Result<Vec<[f32; 4]>> {
        let stream = &self.stream;
        let points = stream.upload(&Vec::from_iter(points.iter().copied().map(Float4::from)))?;
        let (kernel, mut found) =
            (self.module.kernel("sample")?, stream.zeros::<Float4>(points.len())?);
        let launch = Launch::over(points.len());
        // SAFETY: the kernel stays within its spans.
        unsafe { kernel.launch(stream, launch, (from, read as i32, &points, &mut found))? };
        Ok(stream.download(&found)?.into_iter().map(Into::into).collect())
    }

    /// The first channel at one point.
    fn at(&self, from: &Texture<B>, read: Read, point: [f32; 4]) -> Result<f32> {
        Ok(self.texels(from, read, &[point])?[0][0])
    }

    /// The first channel at points of a line.
    fn along<const N: usize>(
        &self,
        from: &Texture<B>,
        read: Read,
        x: [f32; N],
    ) -> Result<Vec<f32>> {
        let texels = self.texels(from, read, &x.map(|x| [x, 0.0, 0.0, 0.0]))?;
        Ok(texels.iter().map(|texel| texel[0]).collect())
    }

    /// An array of the numbers from 1 on.
    fn counting(&self, shape: ArrayShape) -> Result<Array<f32, B>> {
        let numbers = (1..).map(|number| number as f32).take(shape.extent().iter().product());
        Array::upload(&self.stream, shape, &Vec::from_iter(numbers))
    }
}

/// One compilation serves all the parts.
fn textures_and_surfaces_work<B: GpuBackend>(device: &Device<B>) -> Result<()> {
    let sampler = Sampler::new(device)?;
    address_modes(&sampler)?;
    shapes(&sampler)?;
    filters(&sampler)?;
    linear_memory(&sampler)?;
    surfaces(&sampler)?;
    order_and_lifetime(&sampler)
}

fn address_modes<B: GpuBackend>(sampler: &Sampler<B>) -> Result<()> {
    let (line, point) = (sampler.counting(ArrayShape::Line(4))?, Sampling::new());
    let in_texels = [-0.5, 0.0, 0.99, 1.0, 3.5, 4.0];
    let clamped = sampler.along(&line.texture(point)?, Read::Line, in_texels)?;
    assert_eq!(clamped, [1.0, 1.0, 1.0, 2.0, 4.0, 4.0]);
    for (mode, expected) in [
        (AddressMode::Clamp, [1.0, 2.0, 4.0, 4.0]),
        (AddressMode::Border, [0.0, 2.0, 0.0, 0.0]),
        (AddressMode::Wrap, [3.0, 2.0, 1.0, 2.0]),
        (AddressMode::Mirror, [2.0, 2.0, 4.0, 2.0]),
    ] {
        let texture = line.texture(point.normalized_coordinates(true).address(mode))?;
        assert_eq!(
            sampler.along(&texture, Read::Line, [-0.3, 0.3, 1.1, 2.3])?,
            expected,
            "{mode:?}"
        );
    }
    let mut mixed = point;
    mixed.address[1] = AddressMode::Border;
    let plane = sampler.counting(ArrayShape::Plane(3, 2))?.texture(mixed)?;
    assert_eq!(sampler.at(&plane, Read::Plane, [9.0, 1.0, 0.0, 0.0])?, 6.0);
    assert_eq!(sampler.at(&plane, Read::Plane, [1.0, 9.0, 0.0, 0.0])?, 0.0);
    Ok(())
}

fn shapes<B: GpuBackend>(sampler: &Sampler<B>) -> Result<()> {
    for (shape, read, point, expected) in [
        (ArrayShape::Volume(3, 2, 2), Read::Volume, [1.0, 1.0, 1.0, 0.0], 11.0),
        (ArrayShape::Plane(3, 2), Read::Level, [2.0, 1.0, 0.0, 3.0], 6.0),
        (ArrayShape::Lines(3, 2), Read::Lines, [1.0, 0.0, 0.0, 1.0], 5.0),
        (ArrayShape::Planes(3, 2, 2), Read::Planes, [0.0, 1.0, 0.0, 7.0], 10.0),
        (ArrayShape::Cube(2), Read::Cube, [1.0, 0.5, 0.5, 0.0], 1.0),
        (ArrayShape::Cube(2), Read::Cube, [0.5, -1.0, 0.5, 0.0], 14.0),
        (ArrayShape::Cubes(2, 2), Read::Cubes, [0.5, -0.5, -1.0, 1.0], 47.0),
    ] {
        let texture = sampler.counting(shape)?.texture(Sampling::new())?;
        assert_eq!(sampler.at(&texture, read, point)?, expected, "{shape:?}");
    }
    let plane = sampler.counting(ArrayShape::Plane(3, 2))?.texture(Sampling::new())?;
    assert_eq!(
        sampler.texels(&plane, Read::Gather, &[[1.0, 1.0, 0.0, 0.0]])?,
        [[4.0, 5.0, 2.0, 1.0]]
    );
    Ok(())
}

fn filters<B: GpuBackend>(sampler: &Sampler<B>) -> Result<()> {
    let (stream, linear) = (&sampler.stream, Sampling::new().linear_filter(true));
    let line = Array::upload(stream, ArrayShape::Line(2), &[0.0f32, 256.0])?;
    // A weight has eight bits, so 0.3 becomes 77 / 256.
    let blended = sampler.along(&line.texture(linear)?, Read::Line, [0.0, 0.5, 0.8, 1.0, 2.0])?;
    assert_eq!(blended, [0.0, 0.0, 77.0, 128.0, 256.0]);
    let wrapping = line.texture(linear.normalized_coordinates(true).address(AddressMode::Wrap))?;
    assert_eq!(sampler.along(&wrapping, Read::Line, [0.0, 1.125])?, [128.0, 64.0]);
    let bordered = line.texture(linear.address(AddressMode::Border))?;
    assert_eq!(sampler.along(&bordered, Read::Line, [1.5, 2.0])?, [256.0, 128.0]);
    // The corners' weights have eight bits too. NVIDIA's hardware gave these, in 256ths.
    let mut corners = [[0.0f32; 4]; 8];
    (0..4).for_each(|corner| corners[corner][corner] = 256.0);
    let corners = Array::upload(stream, ArrayShape::Volume(2, 2, 2), &corners)?.texture(linear)?;
    let point = [205.0, 180.0, 230.0, 0.0].map(|parts| 0.5 + parts / 256.0);
    assert_eq!(sampler.texels(&corners, Read::Volume, &[point])?, [[1.0, 6.0, 4.0, 15.0]]);
    let volume = sampler.counting(ArrayShape::Volume(2, 2, 2))?.texture(linear)?;
    assert_eq!(sampler.at(&volume, Read::Volume, [1.0, 0.75, 1.25, 0.0])?, 5.0);

    let reads = Sampling::new().normalized_reads(true);
    let signed = Array::upload(stream, ArrayShape::Line(1), &[[-128i8, -127, 0, 127]])?;
    assert_eq!(
        sampler.texels(&signed.texture(reads)?, Read::Line, &[[0.0; 4]])?,
        [[-1.0, -1.0, 0.0, 1.0]]
    );
    let halves = [1.5, -6e-8].map(anygpu::float16::f16::from_f32);
    let texture = Array::upload(stream, ArrayShape::Line(2), &halves)?.texture(Sampling::new())?;
    assert_eq!(sampler.along(&texture, Read::Line, [0.0, 1.0])?, halves.map(f32::from));
    Ok(())
}

fn linear_memory<B: GpuBackend>(sampler: &Sampler<B>) -> Result<()> {
    let (stream, point) = (&sampler.stream, Sampling::new());
    let mut numbers = Linear::<f32, B>::zeros(stream, 16)?;
    let (fetched, rows) = (numbers.texture(point)?, numbers.pitched_texture((3, 2), 8, point)?);
    stream.write(&mut numbers, &Vec::from_iter((1..=16).map(|number| number as f32)))?;
    assert_eq!(
        sampler.along(&fetched, Read::Fetch, [-1.0, 0.0, 15.0, 16.0])?,
        [0.0, 1.0, 16.0, 0.0]
    );
    assert_eq!(sampler.at(&rows, Read::Plane, [7.0, 1.0, 0.0, 0.0])?, 11.0);

    let bytes = Linear::upload(stream, &[[1u8, 2, 3, 4], [200, 6, 7, 8]])?.texture(point)?;
    let shorts = Linear::upload(stream, &[1i16, -300])?.texture(point)?;
    let (kernel, mut found) = (sampler.module.kernel("integers")?, stream.zeros::<i32>(2)?);
    // SAFETY: the kernel writes two items.
    unsafe { kernel.launch(stream, Launch::new(1, 1), (&bytes, &shorts, &mut found))? };
    assert_eq!(stream.download(&found)?, [8200, -300]);
    Ok(())
}

fn surfaces<B: GpuBackend>(Sampler { stream, module }: &Sampler<B>) -> Result<()> {
    let numbers = [1, 2, 3, 4, 5, 6, 7, 8];
    let line = Array::upload(stream, ArrayShape::Line(2), &numbers[..2])?;
    let volume = Array::upload(stream, ArrayShape::Volume(2, 2, 2), &numbers)?;
    let planes = Array::upload(stream, ArrayShape::Planes(2, 2, 2), &numbers)?;
    let mut found = stream.zeros::<i32>(5)?;
    let arguments = (&line.surface()?, &volume.surface()?, &planes.surface()?, &mut found);
    // SAFETY: the kernel writes five items.
    unsafe { module.kernel("edges")?.launch(stream, Launch::new(1, 1), arguments)? };
    assert_eq!(stream.download(&found)?, [2, 1, 0, 6, 7]);
    assert_eq!(line.download(stream)?, [1, 2]);
    assert_eq!(volume.download(stream)?, [1, 2, -2, 4, 5, 6, 7, 8]);
    assert_eq!(planes.download(stream)?, [1, 2, 3, 4, 5, -3, 7, 8]);
    Ok(())
}

fn order_and_lifetime<B: GpuBackend>(sampler: &Sampler<B>) -> Result<()> {
    let (Sampler { stream, module }, shape) = (sampler, ArrayShape::Plane(2, 1));
    let (other, kernel) = (stream.device().new_stream()?, module.kernel("add_twice")?);
    let add_twice = |stream: &Stream<B>, from: &Array<f32, B>, to: &Array<f32, B>| {
        let arguments = (&from.texture(Sampling::new())?, &to.surface()?);
        // SAFETY: the two arrays differ, and each thread has its own texel.
        unsafe { kernel.launch(stream, Launch::new(1, (2, 1)), arguments) }
    };
    let (even, odd) = (sampler.counting(shape)?, Array::zeros(stream, shape)?);
    let mut expected = [1.0f32, 0.0];
    for _ in 0..5 {
        add_twice(stream, &even, &odd)?;
        add_twice(&other, &odd, &even)?;
        expected[1] += 2.0 * expected[0];
        expected[0] += 2.0 * expected[1];
    }
    assert_eq!(even.download(stream)?, [expected[0], 2.0 * expected[0]]);

    // Each source is dropped while the batch or the graph still holds its launch.
    let total = Array::zeros(stream, shape)?;
    let sources = Vec::from_iter((0..200).map(|_| sampler.counting(shape)));
    stream.batch(|stream| {
        sources.into_iter().try_for_each(|from| add_twice(stream, &from?, &total))
    })?;
    let from = sampler.counting(shape)?;
    let graph = stream.capture(|stream| add_twice(stream, &from, &total))?;
    drop(from);
    stream.device().synchronize()?;
    // SAFETY: as for the launch.
    unsafe { graph.replay(&other)? };
    assert_eq!(total.download(stream)?, [402.0, 804.0]);

    let (texture, mut found) = (total.texture(Sampling::new())?, other.zeros::<f32>(1)?);
    let (kernel, launch) = (module.kernel("through_a_struct")?, Launch::new(1, 1).reads(&texture));
    // SAFETY: the launch declares the texture, and the kernel writes one item.
    unsafe { kernel.launch(&other, launch, (Scene { texture: texture.handle() }, &mut found))? };
    assert_eq!(other.download(&found)?, [804.0]);
    Ok(())
}

#[derive(Clone, Copy, DeviceCopy)]
#[repr(C)]
struct Scene {
    texture: u64,
}

#[test]
#[ignore = "slow"]
fn strict_mode_finds_nothing_wrong() -> Result<()> {
    textures_and_surfaces_work(&Device::new(Host::builder().pedantic().open(0)?)?)
}

#[test]
#[ignore = "slow"]
fn a_surface_faults_outside_itself_on_the_cpu() -> Result<()> {
    let Sampler { stream, module } = Sampler::new(&crate::rig::cpu(32)?)?;
    let array = |width| Array::<f32, _>::zeros(&stream, ArrayShape::Plane(width, 1));
    let arguments = (&array(3)?.texture(Sampling::new())?, &array(2)?.surface()?);
    // SAFETY: the third thread faults before it touches anything.
    unsafe { module.kernel("add_twice")?.launch(&stream, Launch::new(1, (3, 1)), arguments)? };
    assert_eq!(stream.synchronize().unwrap_err().kind(), ErrorKind::KernelFault);
    Ok(())
}

#[test]
#[ignore = "needs NVRTC and hipRTC"]
fn both_vendors_compile_them_and_a_sources_own_function_wins() -> Result<()> {
    let own = "template <class T> __device__ constexpr T tex1Dfetch(const T* items, int at) { return items[at]; }
        constexpr int items[] = {4, 5};
        static_assert(tex1Dfetch(items, 1) == 5);";
    let source = Source::new([include_str!("textures.cu"), own].concat());
    for target in ["sm_90", "gfx942", "host"] {
        assert_eq!(anygpu::check(source.clone(), target)?.kernels().len(), 5, "{target}");
    }
    Ok(())
}

#[test]
#[ignore = "needs hipRTC"]
fn a_source_may_define_cudas_handle_as_hips() -> Result<()> {
    let source = "typedef hipTextureObject_t cudaTextureObject_t;
        __global__ void k(cudaTextureObject_t from, float* to) { *to = tex1Dfetch<float>(from, 1); }";
    for target in ["gfx90a", "gfx942"] {
        assert_eq!(anygpu::check(source, target)?.kernels().len(), 1, "{target}");
    }
    Ok(())
}
