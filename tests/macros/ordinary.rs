//! Source as people write it: what can be typed has a launcher, and the rest is reached by name.

use anygpu::{Launch, Module, Result, Source};

use crate::device;

anygpu::kernels!(mod ordinary, file = "tests/macros/kernels/ordinary.cu");

fn one() -> Launch<'static> {
    Launch::new(1, 1)
}

#[test]
fn everyday_forms_have_launchers_and_mentions_have_none() -> Result<()> {
    let device = device();
    let (stream, kernels) = (device.stream(), ordinary::load(&device)?);
    let (mut out, three) = (stream.zeros::<i32>(1)?, stream.upload(&[3])?);
    // SAFETY: each kernel touches one item of each buffer.
    unsafe {
        kernels.declared(stream, one(), &mut out, 1)?;
        kernels.quotes(stream, one(), &mut out)?;
        kernels.single(stream, one(), &mut out, &three)?;
        kernels.in_block(stream, one(), &mut out)?;
        kernels.nested(stream, one(), &mut out)?;
        kernels.adorned(stream, one(), &mut out, 0)?;
        kernels.chosen(stream, one(), &mut out)?;
        kernels.norm(stream, one(), &mut out)?;
    }
    assert_eq!(stream.download(&out)?, [12_345_678]);
    for name in ["commented", "quoted", "raw"] {
        assert!(kernels.module().kernel(name).unwrap_err().message().contains("has no kernel"));
    }
    Ok(())
}

#[test]
fn crlf_and_a_byte_order_mark_are_taken() -> Result<()> {
    anygpu::kernels!(mod windows, source = "\u{feff}#define SEVEN \\\r\n 7\r\n\
        // A comment.\r\n__global__ void set(int* out)\r\n{ *out = SEVEN; }\r\n");
    let device = device();
    let stream = device.stream();
    let mut out = stream.zeros::<i32>(1)?;
    // SAFETY: the kernel writes one item.
    unsafe { windows::load(&device)?.set(stream, one(), &mut out)? };
    assert_eq!(stream.download(&out)?, [7]);
    Ok(())
}

/// `tests/ui/untyped_kernels.rs` has the warnings.
#[test]
fn what_has_no_launcher_is_launched_by_name() -> Result<()> {
    anygpu::kernels!(#[allow(deprecated)] mod untyped, source = r#"
        __device__ void append(int* out, int digit) { *out = *out * 10 + digit; }

        __global__ void reference(int& out, const int& digit) { append(&out, digit); }

        template <class... Digits>
        __global__ void pack(int* out, Digits... digits) { (append(out, digits), ...); }

        __global__ void divided(int* out
        #ifndef FIXED
            , int digit
        #endif
        ) { append(out, digit); }

        #define MAKE(name) __global__ void name(int* out, int digit) { append(out, digit); }
        MAKE(made)

        #ifndef PLAIN_CPP
        #define KERNEL __global__
        #endif
        KERNEL void marked(int* out, int digit) { append(out, digit); }

        __global__ void (enclosed)(int* out, int digit) { append(out, digit); }
    "#);
    let device = device();
    let (stream, untyped) = (device.stream(), untyped::load(&device)?);
    let (mut out, first) = (stream.zeros::<i32>(1)?, stream.upload(&[1])?);
    let kernel = |name| untyped.module().kernel(name);
    // SAFETY: each kernel touches one item of each buffer.
    unsafe {
        kernel("reference")?.launch(stream, one(), (&mut out, &first))?;
        assert!(kernel("reference")?.launch(stream, one(), (&mut out, 1)).is_err());
        kernel("pack<int, int>")?.launch(stream, one(), (&mut out, 2, 3))?;
        for (name, digit) in [("divided", 4), ("made", 5), ("marked", 6), ("enclosed", 7)] {
            kernel(name)?.launch(stream, one(), (&mut out, digit))?;
        }
    }
    assert_eq!(stream.download(&out)?, [1_234_567]);
    Ok(())
}

#[test]
fn a_source_over_the_limit_is_refused_before_it_is_compiled() {
    let error = Module::compile(&device(), "?".repeat(Source::MAX_BYTES + 1)).unwrap_err();
    assert!(error.message().contains("over the limit of 16 MiB"), "{error}");
}
