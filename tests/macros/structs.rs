//! Structs and enums as arguments and as symbols.

use anygpu::{DeviceCopy, ErrorKind, Host, Launch, Ptr, Result, Symbol};

use crate::device;

#[derive(Clone, Copy, DeviceCopy)]
#[repr(C)]
struct Params {
    negate: bool,
    input: Ptr<f32>,
    range: Range<i32>,
}

#[derive(Clone, Copy, DeviceCopy)]
#[repr(C)]
struct Range<T> {
    first: T,
    last: T,
}

/// The same size as its C++ twin, with its fields the other way round.
#[derive(Clone, Copy, DeviceCopy)]
#[repr(C)]
struct Swapped {
    second: i32,
    first: i32,
}

anygpu::kernels!(pub mod sums, types = { Lock = _ }, source = r#"
    #define TERMS 2
    template <class T> struct Range { T first, last; };
    struct Params { bool negate; const float* input; Range<int> range; };
    struct Swapped { int first, second; };
    struct Lock { int held; };

    __constant__ Params params;
    __constant__ float weights[2];
    __constant__ float offsets[TERMS];
    __device__ unsigned launches;
    __device__ Lock lock;

    __global__ void sum(Range<int> extra, float* out) {
        float total = offsets[1] + extra.last;
        for (int i = params.range.first; i <= params.range.last; ++i) {
            total += weights[i % 2] * params.input[i];
        }
        *out = params.negate ? -total : total;
        ++launches;
    }

    __global__ void swapped(Swapped) {}
"#);

#[test]
fn symbols_are_typed_and_written_in_stream_order() -> Result<()> {
    let device = device();
    let (stream, sums) = (device.stream(), sums::load(&device)?);
    let input = stream.upload(&[1.0f32, 2.0, 3.0])?;
    let mut out = stream.zeros::<f32>(1)?;
    let range = Range { first: 1, last: 2 };
    let weights: Symbol<[f32; 2], Host> = sums.weights()?;
    let offsets: Symbol<[f32], Host> = sums.offsets()?;
    stream.write_symbol(&sums.params()?, &Params { negate: true, input: input.ptr(), range })?;
    stream.write_symbol(&weights, &[10.0, 100.0])?;
    stream.write_symbol(&offsets, &[0.0, 0.5])?;
    // SAFETY: the kernel reads items 1 and 2 of `input`, and writes one of `out`.
    unsafe { sums.sum(stream, Launch::new(1, 1).reads(&input), range, &mut out)? };
    assert_eq!(stream.download(&out)?, [-232.5]);
    assert_eq!(stream.read_symbol(&sums.launches()?)?, 1u32);
    Ok(())
}

#[test]
fn a_twin_with_another_layout_is_refused() -> Result<()> {
    let device = device();
    let (sums, argument) = (sums::load(&device)?, Swapped { second: 2, first: 1 });
    // SAFETY: the kernel does nothing.
    let error = unsafe { sums.swapped(device.stream(), Launch::new(1, 1), argument) }.unwrap_err();
    assert_eq!(error.kind(), ErrorKind::InvalidArgument);
    assert!(error.to_string().contains("`first`"), "{error}");
    Ok(())
}
