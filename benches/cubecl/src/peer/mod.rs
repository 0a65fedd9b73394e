//! CubeCL's side: each method queues one piece of work on its CUDA runtime.

mod kernels;

pub use cubecl::prelude::Float;

use cubecl::calculate_cube_count_elemwise;
use cubecl::cuda::{CudaDevice, CudaRuntime};
use cubecl::future::block_on;
use cubecl::ir::{ElemType, FloatKind};
use cubecl::prelude::*;
use cubecl::server::Handle;
use cubek_reduce::components::instructions::ReduceOperationConfig;
use cubek_reduce::launch::{ReduceStrategy, RoutineStrategy, VectorizationStrategy};
use cubek_reduce::routines::BlueprintStrategy;
use cubek_reduce::routines::cube::CubeStrategy;

use crate::support::Result;

const F32: ElemType = ElemType::Float(FloatKind::F32);

pub struct Peer(ComputeClient<CudaRuntime>);

/// An allocation of `len` items.
pub struct Memory {
    handle: Handle,
    pub len: usize,
}

/// Whether CubeCL checks each index, as it does under `launch` and not under `launch_unchecked`.
#[derive(Clone, Copy, Debug)]
pub enum Mode {
    Checked,
    Unchecked,
}

/// Launches a kernel in the given mode.
macro_rules! launch {
    ($mode:expr, $kernel:ident $(::<$float:ty>)?($($argument:expr),* $(,)?)) => {
        match $mode {
            Mode::Checked => kernels::$kernel::launch::<$($float,)? CudaRuntime>($($argument),*),
            // SAFETY: each kernel tests its position, and is given arrays of the size that it takes.
            Mode::Unchecked => unsafe {
                kernels::$kernel::launch_unchecked::<$($float,)? CudaRuntime>($($argument),*)
            },
        }
    };
}

impl Memory {
    fn array(&self) -> ArrayArg<CudaRuntime> {
        // SAFETY: that is the allocation's length.
        unsafe { ArrayArg::from_raw_parts(self.handle.clone(), self.len) }
    }

    fn matrix(&self, rows: usize) -> TensorBinding<CudaRuntime> {
        let columns = self.len / rows;
        // SAFETY: the rows are dense, and together no longer than the allocation.
        unsafe {
            TensorBinding::from_raw_parts(
                self.handle.clone(),
                [columns, 1].into(),
                [rows, columns].into(),
            )
        }
    }
}

impl Peer {
    pub fn open() -> Self {
        Self(CudaRuntime::client(&CudaDevice::default()))
    }

    pub fn allocate<T>(&self, len: usize) -> Memory {
        Memory { handle: self.0.empty(len * size_of::<T>()), len }
    }

    pub fn upload(&self, items: &[f32]) -> Memory {
        Memory { handle: self.0.create_from_slice(f32::as_bytes(items)), len: items.len() }
    }

    pub fn download(&self, memory: &Memory) -> Result<Vec<f32>> {
        Ok(f32::from_bytes(&self.0.read_one(memory.handle.clone())?).to_vec())
    }

    pub fn address(&self, memory: &Memory) -> Result<usize> {
        Ok(self.0.get_resource(memory.handle.clone())?.resource().ptr.try_into()?)
    }

    pub fn finish(&self) -> Result {
        Ok(block_on(self.0.sync())?)
    }

    pub fn saxpy(&self, mode: Mode, a: f32, x: &Memory, y: &Memory) {
        let units = CubeDim::new_1d(256);
        let cubes = calculate_cube_count_elemwise(&self.0, y.len, units);
        launch!(mode, saxpy(&self.0, cubes, units, a, x.array(), y.array()));
    }

    /// Each cube has `units` units, and each unit takes a vector of `width` items.
    pub fn triad(
        &self,
        mode: Mode,
        (width, units): (usize, u32),
        [a, b, c]: [&Memory; 3],
        scale: f64,
    ) {
        let units = CubeDim::new_1d(units);
        let cubes = calculate_cube_count_elemwise(&self.0, a.len / width, units);
        launch!(mode, triad(&self.0, cubes, units, width, a.array(), b.array(), c.array(), scale));
    }

    /// Each cube has `across` x `down` units, each of which takes `width` cells in `depth` planes.
    pub fn stencil<F: Float>(
        &self,
        mode: Mode,
        [across, down, width, depth]: [usize; 4],
        [next, u]: [&Memory; 2],
        side: usize,
    ) {
        let units = CubeDim::new_2d(across as u32, down as u32);
        let counts =
            [side.div_ceil(width * across), side.div_ceil(down), (side - 2).div_ceil(depth)];
        let [x, y, z] = counts.map(|count| count as u32);
        let cubes = CubeCount::new_3d(x, y, z);
        launch!(
            mode,
            stencil::<F>(&self.0, cubes, units, width, next.array(), u.array(), side, width, depth)
        );
    }

    /// The library's sum of a whole tensor, which adds to `total` with an atomic from each cube.
    pub fn shared_sum(&self, total: &Memory, items: &Memory, cubes: u32) -> Result {
        let (one_cube, one_unit) = (CubeCount::new_single(), CubeDim::new_single());
        // SAFETY: the kernel writes the first item only.
        unsafe { kernels::clear::launch_unchecked(&self.0, one_cube, one_unit, total.array()) };
        Ok(cubek_reduce::shared_sum(&self.0, items.matrix(1), total.matrix(1), cubes, F32)?)
    }

    /// The library's reduction along an axis: it sums as many rows as `sums` has items, a cube each.
    pub fn sum_rows(&self, sums: &Memory, items: &Memory) -> Result {
        let routine = BlueprintStrategy::Inferred(CubeStrategy { use_planes: true });
        let strategy = ReduceStrategy {
            routine: RoutineStrategy::Cube(routine),
            vectorization: VectorizationStrategy { parallel_output_vectorization: false },
        };
        let (input, output) = (items.matrix(sums.len), sums.matrix(sums.len));
        let sum = ReduceOperationConfig::Sum;
        Ok(cubek_reduce::reduce(
            &self.0,
            input,
            output,
            1,
            strategy,
            sum,
            sum.precision(F32, None),
        )?)
    }
}
