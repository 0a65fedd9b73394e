//! Kernels that macros make, and overloaded ones.

use anygpu::{GpuBackend, Launch, Result};

use crate::device;

anygpu::kernels!(mod made, source = r#"
    __device__ void push(int* out, int digit) { *out = *out * 10 + digit; }

    #define PUSH(TYPE, NAME, DIGIT) \
        extern "C" __global__ void NAME(int* out, TYPE x) { push(out, DIGIT); }
    #define TYPED(TYPE) PUSH(TYPE, push_##TYPE, x)
    TYPED(float)
    #if NEVER
    TYPED(double)
    #endif

    // Rust has no twin of this.
    struct Digit { int value; };
    PUSH(Digit, push_digit, x.value)

    namespace written { __global__ void step(int* out) { push(out, 3); } }
    PUSH(int, step, x)
    PUSH(int, own, x)

    __global__ void max(int* out, int x) { push(out, x); }
    __global__ void max(int* out, float x, float y) { push(out, x + y); }
    template <class T> __global__ void max(int* out, const T* x) { push(out, *x); }
"#);

impl<B: GpuBackend> made::Kernels<B> {
    fn own(&self) -> &'static str {
        "the program's"
    }
}

#[test]
fn they_have_launchers_that_take_no_name_from_another_method() -> Result<()> {
    let device = device();
    let (stream, made) = (device.stream(), made::load(&device)?);
    let (mut out, seven) = (stream.zeros::<i32>(1)?, stream.upload(&[7u8])?);
    let one = || Launch::new(1, 1);
    // SAFETY: each kernel touches one item of each buffer.
    unsafe {
        made.push_float(stream, one(), &mut out, 1.0)?;
        assert!(made.push_double(stream, one(), &mut out, 1.0).is_err());
        made.push_digit(stream, one(), &mut out, 2)?;
        assert!(made.push_digit(stream, one(), &mut out, 2.0f32).is_err());
        made.step(stream, one(), &mut out)?;
        made.step_(stream, one(), &mut out, 4)?;
        made.max_overload1(stream, one(), &mut out, 5)?;
        made.max_overload2(stream, one(), &mut out, 2.5, 3.5)?;
        made.max_overload3::<u8>(stream, one(), &mut out, &seven)?;
    }
    assert_eq!(stream.download(&out)?, [1_234_567]);
    assert_eq!((made.own(), made.module().log()), ("the program's", ""));
    Ok(())
}
