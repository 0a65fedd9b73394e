//! Names that Rust cannot take as they are, and kernels that cannot be typed.

use anygpu::{DeviceCopy, Launch, Result};

use crate::device;

#[test]
fn keywords_clashes_and_local_types_work_inside_a_function() -> Result<()> {
    const N: i32 = 1;

    #[derive(Clone, Copy, DeviceCopy)]
    #[repr(C)]
    struct B {
        digit: i32,
    }

    anygpu::kernels!(#[allow(deprecated)] mod odd, source = r#"
        struct B { int digit; };
        __device__ void push(int* out, int digit) { *out = *out * 10 + digit; }

        __global__ void move(int* self, int N, int n, int) { push(self, N + n); }
        __global__ void module(int* stream, B launch) { push(stream, launch.digit); }
        namespace up { __global__ void stepOnce(int* ref) { push(ref, 3); } }
        namespace down { __global__ void stepOnce(int* in) { push(in, 4); } }
        __global__ void move_kernel(int* out) { push(out, 5); }
        __global__ void untyped(int* out, decltype(1) digit) { push(out, digit); }
    "#);

    let device = device();
    let (stream, odd) = (device.stream(), odd::load(&device)?);
    let mut out = stream.zeros::<i32>(1)?;
    let one = || Launch::new(1, 1);
    // SAFETY: each kernel updates one item.
    unsafe {
        odd.r#move(stream, one(), &mut out, N, 0, 0)?;
        odd.module_(stream, one(), &mut out, B { digit: 2 })?;
        odd.up_stepOnce(stream, one(), &mut out)?;
        odd.down_stepOnce(stream, one(), &mut out)?;
        odd.move_kernel(stream, one(), &mut out)?;
        odd.module().kernel("untyped")?.launch(stream, one(), (&mut out, 6))?;
    }
    assert_eq!(stream.download(&out)?, [123_456]);
    assert_eq!(odd.move_kernel_()?.name(), "move");
    Ok(())
}
