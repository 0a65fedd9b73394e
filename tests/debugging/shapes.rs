//! A launch whose dimensions do not suit its kernel.

use anygpu::prelude::*;
use anygpu::{Result, Source};

use crate::warnings::{assert_warns, warnings, with_check};

const ONE_DIMENSION: &str = "__global__ void first(int* x) { x[gpu::index()] = 0; }
    __global__ void whole(int*) { dim3 at = threadIdx; (void)at; (void)blockIdx.x; }";

pub fn a_launch_with_too_few_dimensions_is_named<B: GpuBackend>() {
    with_check("ANYGPU_GUARD", "1", || {
        let launches = [Launch::over(40), Launch::over((40, 1)), Launch::new((1, 1, 1), 32)];
        let kernels = [
            ("two_by_index", 2, "`index_y()`"),
            ("two_by_block", 2, "`blockIdx.y`"),
            ("two_by_macro", 2, "| #define ROW"),
            ("two_inside_a_bounds_check", 2, "| use(gpu::index_y());"),
            ("cube::three_by_helper", 3, "`index_z()`"),
            ("any_by_folding", 1, ""),
            ("any_by_folding_later", 1, ""),
            ("any_with_a_helpers_name", 1, ""),
            ("any_by_striding", 1, ""),
            ("any_by_electing", 1, ""),
            ("any_by_a_setting", 1, ""),
        ];
        for (dimensions, launch) in (1..).zip(launches) {
            let found = warnings::<B>(|bench| {
                let source = Source::named("shapes.cu", 1, include_str!("shapes.cu"));
                let module = Module::compile(&bench.stream.device(), source)?;
                // The second launch of each is no news.
                kernels.iter().chain(&kernels).try_for_each(|(name, ..)| -> Result<()> {
                    // SAFETY: the kernels touch no memory.
                    unsafe { module.kernel(name)?.launch(&bench.stream, launch, ()) }
                })
            });
            let expected = kernels.iter().filter(|(_, needed, _)| *needed > dimensions);
            assert_eq!(found.len(), expected.clone().count());
            for (warning, (name, _, words)) in found.iter().zip(expected) {
                assert!(warning.starts_with(&format!("kernel `{name}`: wrong launch shape")));
                assert!(warning.contains(words), "{warning}");
            }
        }
    });
}

pub fn a_launch_with_an_axis_that_is_never_read_is_named<B: GpuBackend>() {
    with_check("ANYGPU_CHECK", "1", || {
        assert_warns::<B>(&["kernel `first`", "no y index, so the 8 threads"], |bench| {
            let (stream, mut x) = (&bench.stream, bench.stream.zeros::<i32>(32)?);
            let module = Module::compile(&stream.device(), ONE_DIMENSION)?;
            let launches = [("whole", (32, 8)), ("first", (32, 1)), ("first", (32, 8))];
            launches.into_iter().try_for_each(|(name, block)| {
                // SAFETY: the threads write equal values to the 32 items.
                unsafe { module.kernel(name)?.launch(stream, Launch::new(1, block), (&mut x,)) }
            })
        });
    });
}
