//! The software form of textures against a GPU's, at seeded points.

use anygpu::Result;
use anygpu::float16::f16;
use anygpu::prelude::*;
use anygpu::texture::{AddressMode, Array, ArrayShape, Sampling, Texel};

use super::textures::{Read, Sampler};

const POINTS: usize = 4000;

const SHAPES: [(ArrayShape, Read); 14] = [
    (ArrayShape::Plane(65_536, 2), Read::Plane),
    (ArrayShape::Line(8192), Read::Line),
    (ArrayShape::Line(8193), Read::Line),
    (ArrayShape::Line(30_000), Read::Line),
    (ArrayShape::Plane(70_000, 3), Read::Plane),
    (ArrayShape::Plane(3, 20_000), Read::Plane),
    (ArrayShape::Line(1000), Read::Line),
    (ArrayShape::Plane(37, 20), Read::Plane),
    (ArrayShape::Plane(16, 5), Read::Gather),
    (ArrayShape::Volume(7, 8, 5), Read::Volume),
    (ArrayShape::Lines(13, 3), Read::Lines),
    (ArrayShape::Planes(9, 4, 3), Read::Planes),
    (ArrayShape::Cube(8), Read::Cube),
    (ArrayShape::Cubes(5, 3), Read::Cubes),
];

/// Every sampling that suits texels which are read as floats.
fn samplings(normalized_reads: bool) -> Vec<Sampling> {
    use AddressMode::*;
    let modes = [
        (Clamp, false),
        (Border, false),
        (Clamp, true),
        (Border, true),
        (Wrap, true),
        (Mirror, true),
    ];
    let each = modes.map(|(mode, normalized)| {
        let sampling = Sampling::new().address(mode).normalized_coordinates(normalized);
        [false, true]
            .map(|filter| sampling.normalized_reads(normalized_reads).linear_filter(filter))
    });
    each.concat()
}

struct Comparison<B: GpuBackend> {
    gpu: Sampler<B>,
    cpu: Sampler<Host>,
    random: fastrand::Rng,
    failures: Vec<String>,
}

impl<B: GpuBackend> Comparison<B> {
    /// Texels lie from -1 to 1, so `tolerance` is absolute.
    fn of<T: Texel>(
        &mut self,
        texel: fn(f32) -> T,
        normalized_reads: bool,
        tolerance: f32,
    ) -> Result<()> {
        for (shape, read) in SHAPES {
            let len = shape.extent().iter().product();
            let texels = Vec::from_iter((0..len).map(|_| texel(2.0 * self.random.f32() - 1.0)));
            let on_gpu = Array::upload(&self.gpu.stream, shape, &texels)?;
            let on_cpu = Array::upload(&self.cpu.stream, shape, &texels)?;
            for sampling in samplings(normalized_reads) {
                let points = self.points(shape, sampling);
                let expected = self.gpu.texels(&on_gpu.texture(sampling)?, read, &points)?;
                let found = self.cpu.texels(&on_cpu.texture(sampling)?, read, &points)?;
                let is_blend = sampling.linear_filter && read != Read::Gather;
                let differs = |at: &usize| {
                    let mut errors = (0..4).map(|it| (found[*at][it] - expected[*at][it]).abs());
                    !errors.all(|error| error <= if is_blend { tolerance } else { 0.0 })
                };
                let wrong = Vec::from_iter((0..POINTS).filter(differs));
                // The hardware's division is not exact, so a place on a cube may be a step off.
                let excused =
                    if matches!(read, Read::Cube | Read::Cubes) { POINTS / 1000 } else { 0 };
                if let Some(&at) = wrong.get(excused) {
                    let (texel, count) = (std::any::type_name::<T>(), wrong.len());
                    let (point, found, expected) = (points[at], found[at], expected[at]);
                    self.failures.push(format!(
                        "{texel}, {shape:?}, {sampling:?}: {count} differ; at {point:?}, \
                         {found:?} is not {expected:?}"
                    ));
                }
            }
        }
        Ok(())
    }

    /// Points in the array and around it, and layers in it and past it.
    fn points(&mut self, shape: ArrayShape, sampling: Sampling) -> Vec<[f32; 4]> {
        let scale = shape.extent().map(|it| if sampling.normalized_coordinates { 1 } else { it });
        let point = |_| {
            let [x, y, z] =
                scale.map(|scale| ((5.0 * self.random.f64() - 2.0) * scale as f64) as f32);
            [x, y, z, self.random.u8(..4).into()]
        };
        (0..POINTS).map(point).collect()
    }
}

fn the_cpu_samples_as_the_gpu_does<B: GpuBackend>(device: &Device<B>) -> Result<()> {
    let (gpu, cpu) = (Sampler::new(device)?, Sampler::new(&crate::rig::cpu(32)?)?);
    let mut compare =
        Comparison { gpu, cpu, random: fastrand::Rng::with_seed(5), failures: Vec::new() };
    compare.of(|it| [it, -it, it * it, 0.5], false, 2e-7)?;
    compare.of(|it| it, false, 2e-7)?;
    compare.of(|it| [it, it * it].map(f16::from_f32), false, 1.0 / 2048.0)?;
    compare.of(|it| [it, -it].map(|it| (128.0 + it * 128.0) as u8), true, 0.0)?;
    compare.of(|it| (it * 129.0) as i8, true, 3.1e-5)?;
    compare.of(|it| (32768.0 + it * 32768.0) as u16, true, 0.0)?;
    compare.of(|it| [(it * 33000.0) as i16; 4], true, 0.0)?;
    assert!(compare.failures.is_empty(), "{}", compare.failures.join("\n"));
    Ok(())
}

mod cuda {
    #[test]
    #[ignore = "needs an NVIDIA GPU"]
    fn the_cpu_samples_as_the_gpu_does() -> anygpu::Result<()> {
        super::the_cpu_samples_as_the_gpu_does(&crate::rig::cuda()?)
    }
}

mod hip {
    #[test]
    #[ignore = "needs an AMD GPU"]
    fn the_cpu_samples_as_the_gpu_does() -> anygpu::Result<()> {
        super::the_cpu_samples_as_the_gpu_does(&crate::rig::hip()?)
    }
}
