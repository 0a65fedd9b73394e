//! Living beside another library's CUDA context.

use std::ffi::{c_int, c_uint, c_void};

use anygpu::prelude::*;

use crate::process::in_child;

type Context = *mut c_void;
pub type Create = unsafe extern "C" fn(*mut Context, c_uint, c_int) -> c_int;
type GetCurrent = unsafe extern "C" fn(*mut Context) -> c_int;

pub fn work_reaches_its_device_and_leaves_a_foreign_context_current<B: GpuBackend>() {
    in_child(&[], || {
        let device = Device::<B>::open(0)?;
        let source = "__global__ void bump(int* count) { ++*count; }";
        let (stream, bump) = (device.stream(), Module::compile(&device, source)?.kernel("bump")?);
        let mut count = stream.zeros::<i32>(1)?;
        let (mut foreign, mut current) = (std::ptr::null_mut(), std::ptr::null_mut());
        // SAFETY: the types are the driver's, and the kernel touches one item.
        unsafe {
            let driver = libloading::Library::new("libcuda.so.1").unwrap();
            let create = driver.get::<Create>(b"cuCtxCreate_v2").unwrap();
            assert_eq!(create(&mut foreign, 0, 0), 0);
            for _ in 0..100 {
                bump.launch(stream, Launch::new(1, 1), (&mut count,))?;
            }
            assert_eq!(stream.download(&count)?, [100]);
            assert_eq!(driver.get::<GetCurrent>(b"cuCtxGetCurrent").unwrap()(&mut current), 0);
        }
        assert_eq!(current, foreign);
        Ok(())
    });
}
