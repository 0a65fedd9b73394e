//! Kernel templates, whose instances are chosen from Rust.

use anygpu::{DeviceCopy, Launch, Real, Result};

use crate::device;

#[derive(Clone, Copy, DeviceCopy)]
#[repr(i32)]
enum Edge {
    Low = -1,
    High = 4,
}

anygpu::kernels!(mod generic, source = r#"
    namespace flow {
    enum class Edge { Low = -1, High = 4 };

    template <typename B, int N, bool Negate, Edge Side, class = void>
    __global__ void describe(B* out, B scale) {
        B value = scale * (100 * sizeof(B) + 10 * N + int(Side));
        *out = Negate ? -value : value;
    }
    }
"#);

fn describe<T: Real>(count: i32, negate: bool, edge: Edge) -> Result<f64> {
    let device = device();
    let (stream, generic) = (device.stream(), generic::load(&device)?);
    let mut out = stream.zeros::<T>(1)?;
    let (one, half) = (Launch::new(1, 1), T::from_f64(0.5));
    // SAFETY: the kernel writes one item.
    unsafe { generic.describe(stream, one, count, negate, edge, &mut out, half)? };
    Ok(stream.download(&out)?[0].to_f64())
}

#[test]
fn types_are_generics_and_values_are_arguments() -> Result<()> {
    assert_eq!(describe::<f32>(3, false, Edge::High)?, 217.0);
    assert_eq!(describe::<f64>(2, true, Edge::Low)?, -409.5);
    Ok(())
}

#[test]
fn a_variable_that_starts_with_an_address_is_not_shared_wrongly() -> Result<()> {
    let source = "__device__ int table[4];
        __device__ int* cursor = table;
        template <class T> __global__ void peek(T* out) { *out = *cursor; }";
    let error = anygpu::Module::compile(&device(), source)?.kernel("peek<int>").unwrap_err();
    assert_eq!(error.kind(), anygpu::ErrorKind::Unsupported);
    assert!(error.message().contains("`cursor` starts with an address"), "{error}");
    Ok(())
}
