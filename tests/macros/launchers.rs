//! The type map, run on the CPU.

use anygpu::vector::Float4;
use anygpu::{CompileOptions, DevicePtr, ErrorKind, Host, Launch, Result};

use crate::device;

anygpu::kernels!(mod map, source = r#"
    typedef unsigned long long counter;

    __global__ void scalars(double* out, bool a, char b, unsigned char c, short d, unsigned e,
                            long f, counter g, size_t h, ptrdiff_t i, float j, float4 k) {
        double all[] = {double(a), double(b), double(c), double(d), double(e), double(f),
                        double(g), double(h), double(i), j, k.w};
        for (int at = 0; at < 11; ++at) out[at] = all[at];
    }

    __global__ void pointers(const float rows[][2], bool* flags, const void* raw, int* none) {
        flags[0] = rows[1][0] == *static_cast<const float*>(raw) + 2;
        flags[1] = none != nullptr;
    }

    __global__ void spans(gpu::Span<const int> in, gpu::Span<int> out, int add = 1) {
        size_t i = gpu::index();
        if (i < out.size()) out[i] = in[in.size() - 1 - i] + add;
    }

    __global__ void nothing(void) {}

    #ifdef OPTIONAL
    __global__ void optional(int* out) { *out = OPTIONAL; }
    #endif
"#);

#[test]
fn every_scalar_arrives() -> Result<()> {
    let device = device();
    let (stream, map) = (device.stream(), map::load(&device)?);
    let mut out = stream.zeros::<f64>(11)?;
    let (one, vector) = (Launch::new(1, 1), Float4::new(0.0, 0.0, 0.0, 11.0));
    // SAFETY: the kernel writes 11 items.
    unsafe { map.scalars(stream, one, &mut out, true, 2, 3, -4, 5, -6, 7, 8, -9, 10.5, vector)? };
    let expected = [1.0, 2.0, 3.0, -4.0, 5.0, -6.0, 7.0, 8.0, -9.0, 10.5, 11.0];
    assert_eq!(stream.download(&out)?, expected);
    Ok(())
}

#[test]
fn pointers_take_buffers_and_addresses() -> Result<()> {
    let device = device();
    let (stream, map) = (device.stream(), map::load(&device)?);
    let rows = stream.upload(&[[1.0f32, 2.0], [3.0, 4.0]])?;
    let mut flags = stream.upload(&[0u8, 1])?;
    // SAFETY: the kernel reads two rows, writes two flags, and does not follow `none`.
    unsafe { map.pointers(stream, Launch::new(1, 1), &rows, &mut flags, &rows, DevicePtr::NULL)? };
    assert_eq!(stream.download(&flags)?, [1, 0]);
    Ok(())
}

#[test]
fn spans_carry_the_lengths_of_views() -> Result<()> {
    let device = device();
    let (stream, map) = (device.stream(), map::load(&device)?);
    let input = stream.upload(&[1, 2, 3, 4])?;
    let mut out = stream.zeros::<i32>(3)?;
    // SAFETY: the kernel stays within both spans, and `out` is the shorter.
    unsafe {
        map.spans(stream, Launch::over(4), &input.slice(..3)?, &mut out.slice_mut(1..)?, 10)?
    };
    assert_eq!(stream.download(&out)?, [0, 13, 12]);
    Ok(())
}

#[test]
fn a_kernel_under_an_if_exists_only_with_its_define() -> Result<()> {
    let device = device();
    let stream = device.stream();
    let mut out = stream.zeros::<i32>(1)?;
    let (without, one) = (map::load(&device)?, || Launch::new(1, 1));
    // SAFETY: the kernel writes one item.
    let (error, line) =
        (unsafe { without.optional(stream, one(), &mut out) }.unwrap_err(), line!());
    assert_eq!(error.kind(), ErrorKind::InvalidArgument);
    assert_eq!((error.location().file(), error.location().line()), (file!(), line));

    let with = map::load_with(&device, CompileOptions::new().define("OPTIONAL", 7))?;
    // SAFETY: the kernel writes one item.
    unsafe { with.optional(stream, one(), &mut out)? };
    assert_eq!(stream.download(&out)?, [7]);
    Ok(())
}

#[test]
fn a_refused_launch_names_the_callers_line() -> Result<()> {
    let device = device();
    let (map, too_wide) = (map::load(&device)?, Launch::new(1, 1 << 20));
    // SAFETY: the kernel does nothing.
    let (result, line) = (unsafe { map.nothing(device.stream(), too_wide) }, line!());
    let location = result.unwrap_err().location();
    assert_eq!((location.file(), location.line()), (file!(), line));
    Ok(())
}

#[test]
fn kernels_can_be_shared_between_threads() -> Result<()> {
    let device = device();
    let map: map::Kernels<Host> = map::load(&device)?;
    let clone = map.clone();
    let kernel = std::thread::spawn(move || clone.nothing_kernel()).join().unwrap()?;
    assert_eq!(kernel.name(), "nothing");
    assert!(format!("{map:?}").starts_with("Kernels("));
    Ok(())
}
