//! A whole CUDA program, with `as_cuda`, an include folder and defines.

use anygpu::{CompileOptions, Device, Host, Launch, Result, launch};

anygpu::kernels!(
    mod program,
    file = "tests/macros/kernels/program.cu",
    as_cuda = true,
    include = ["tests/macros/kernels/include"],
    defines = { REAL = double, FACTOR = 2, WITH_OFFSET },
);

#[test]
fn the_macros_options_settle_the_types_and_hold_at_the_load() -> Result<()> {
    let device = Device::new(Host::builder().warp_size(64).open(0)?)?;
    let stream = device.stream();
    let program = program::load_with(&device, CompileOptions::new().define("FACTOR", 3))?;
    let (x, mut sums) = (stream.upload(&[1.0f64; 64])?, stream.zeros::<f64>(2)?);
    let block = Launch::new(1, 64);
    // SAFETY: the kernel reads one item a thread, and writes one a warp.
    unsafe { launch!(program.sum_warps(stream, block, &x, &mut sums, sums.len() as f64))? };
    assert_eq!(stream.download(&sums)?, [3.0 * 32.0 + 2.0; 2]);
    Ok(())
}

#[test]
fn an_error_in_launch_names_the_callers_line() {
    struct Located;

    impl Located {
        #[track_caller]
        fn call(&self, _: (&mut Vec<u8>, usize), count: usize) -> (u32, usize) {
            (std::panic::Location::caller().line(), count)
        }
    }

    let (mut y, length_0) = (vec![0; 3], 10);
    let found = launch!(Located.call((&mut y, y.len()), length_0 + y.len()));
    assert_eq!(found, (line!() - 1, 13));
}
