//! Structs and enums that `kernels!` generates.

use anygpu::vector::{Double2, Float2};
use anygpu::{DeviceCopy, Launch, Result};

use crate::device;

anygpu::kernels!(mod flow, twins = true, source = r#"
    #define AXES 3
    namespace model {
        enum class Kind : unsigned char { fluid = 1, wall = fluid << 2, solid = wall, inlet };
        struct Inner { short tag; double weight; };
        struct __align__(16) Cell { bool isWet; Kind kind; float2 flux; Inner type[AXES - 1]; };
    }
    template <class T> struct Range { T low, high; };
    typedef struct { model::Cell* cells; bool isOn; model::Kind kind; Range<int> range; } Job;
    struct Unused { void (*callback)(); };

    enum Sign { negative = -1, zero, positive };
    __constant__ Sign sign;

    __global__ void mark(Job job) {
        model::Cell& cell = job.cells[threadIdx.x];
        cell.isWet = job.isOn;
        cell.kind = job.kind;
        cell.type[1].weight = cell.flux.y * sign * job.range.high;
    }
"#);

#[test]
fn twins_have_the_layout_and_the_values_of_the_source() -> Result<()> {
    let device = device();
    let (stream, flow) = (device.stream(), flow::load(&device)?);
    let inner = |weight| [Inner::new(1, 0.0), Inner::new(2, weight)];
    let flux = Float2::new(0.0, 1.5);
    let cells = stream.upload(&[Cell::new(0, 0, flux, inner(0.0)); 2])?;
    let range = Range { low: 0, high: 4 };
    let job = Job { cells: cells.ptr(), isOn: true, kind: Kind::inlet, range };
    stream.write_symbol(&flow.sign()?, &Sign::negative)?;
    // SAFETY: each thread writes its own cell, and the launch declares them.
    unsafe { flow.mark(stream, Launch::new(1, 2).writes(&cells), job)? };
    assert_eq!(stream.download(&cells)?, [Cell::new(1, 5, flux, inner(-6.0)); 2]);
    assert_eq!((Kind::solid, Sign::positive as i32), (Kind::wall, 1));
    Ok(())
}

#[test]
fn a_list_leaves_the_other_twins_to_the_program() {
    #[derive(Clone, Copy, Debug, DeviceCopy)]
    #[repr(C)]
    struct Own(i32);

    anygpu::kernels!(mod some, twins = [Outer], source = "
        struct Own { int n; };
        struct Outer { Own own; float x; };
        __global__ void k(Outer outer) {}");

    assert_eq!(format!("{:?}", Outer::new(Own(1), 2.0)), "Outer { own: Own(1), x: 2.0 }");
}

anygpu::kernels!(mod spectra, twins = true, source = r#"
    #include <cuComplex.h>
    #include <cuda_fp8.h>
    #include <thrust/complex.h>

    struct Mode { cuFloatComplex amplitude; __nv_fp8_e4m3 weight; };
    __global__ void weigh(const Mode* mode, thrust::complex<double> factor, cuDoubleComplex* out) {
        const auto product = factor * double(mode->amplitude.y * float(mode->weight));
        *out = make_cuDoubleComplex(product.real(), product.imag());
    }
"#);

#[test]
fn complex_numbers_are_vectors_and_tiny_floats_are_bytes() -> Result<()> {
    const TWO_IN_E4M3: u8 = 0x40;
    let device = device();
    let (stream, spectra) = (device.stream(), spectra::load(&device)?);
    let mode = stream.upload(&[Mode::new(Float2::new(0.0, 1.5), TWO_IN_E4M3)])?;
    let mut out = stream.zeros::<Double2>(1)?;
    // SAFETY: the kernel touches one item of each buffer.
    unsafe { spectra.weigh(stream, Launch::new(1, 1), &mode, Double2::new(1.0, -2.0), &mut out)? };
    assert_eq!(stream.download(&out)?, [Double2::new(3.0, -6.0)]);
    Ok(())
}
