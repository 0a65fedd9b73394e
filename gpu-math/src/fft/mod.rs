//! Fourier transforms over the last one to three axes of a grid.

mod cpu;
mod gpu;
mod passes;
mod transform;

use gpu_core::{GpuBackend, OuterCall, Real, Result, Stream};
use gpu_loops::{GridView, GridViewMut};
use num_complex::Complex;
pub(crate) use transform::Kind;
use transform::Transform;

use crate::call::{Call, Processor, checked};
use crate::cells::Cells;

/// Which direction of a transform is divided by its number of points. The names are NumPy's.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Norm {
    /// The inverse is.
    #[default]
    Backward,
    /// Both are divided by the square root, so that they keep a signal's energy.
    Ortho,
    /// The forward transform is.
    Forward,
}

/// Fourier transforms with a choice of axes and of scaling. It holds no plan, so it is free to make.
///
/// ```
/// # use gpu_core::Device;
/// # use gpu_loops::Grid;
/// # use gpu_math::{Fft, Norm};
/// # use num_complex::Complex;
/// # let device = Device::<gpu_host::Host>::open(0)?;
/// # let stream = device.stream();
/// // Each row is a signal of its own, and its first coefficient is its mean.
/// let rows = Grid::upload(stream, [2, 2], &[1.0f32, 3.0, 10.0, 10.0])?;
/// let mut spectra = Grid::zeros(stream, [2, 2])?;
/// Fft::new().last_axes(1).norm(Norm::Forward).real_forward(stream, &mut spectra, &rows)?;
/// assert_eq!(stream.download(&spectra)?, [2.0, -1.0, 10.0, 0.0].map(Complex::from));
/// # Ok::<(), gpu_core::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Fft {
    last_axes: Option<usize>,
    norm: Norm,
}

impl Fft {
    /// Transforms over all the axes, with [`Norm::Backward`].
    pub fn new() -> Self {
        Self::default()
    }

    /// Transforms only the last `count` axes, from 1 to 3. Those before them count separate signals.
    /// NumPy's `fft` has a count of 1, and its `fft2` of 2.
    #[must_use]
    pub fn last_axes(self, count: usize) -> Self {
        Self { last_axes: Some(count), ..self }
    }

    /// Scales as `norm` says.
    #[must_use]
    pub fn norm(self, norm: Norm) -> Self {
        Self { norm, ..self }
    }

    /// As [`fftn`], with these choices.
    ///
    /// # Errors
    /// As for [`fftn`].
    #[track_caller]
    pub fn forward<'a, T: Real, const N: usize, B: GpuBackend>(
        self,
        stream: &Stream<B>,
        out: impl Into<GridViewMut<'a, Complex<T>, N, B>>,
        input: impl Into<GridView<'a, Complex<T>, N, B>>,
    ) -> Result<()> {
        let call = Call::begin("Fft::forward", stream)?;
        self.complex(&call, Kind::Forward, Cells::of_mut(&mut out.into()), Cells::of(input.into()))
    }

    /// As [`ifftn`], with these choices.
    ///
    /// # Errors
    /// As for [`fftn`].
    #[track_caller]
    pub fn inverse<'a, T: Real, const N: usize, B: GpuBackend>(
        self,
        stream: &Stream<B>,
        out: impl Into<GridViewMut<'a, Complex<T>, N, B>>,
        input: impl Into<GridView<'a, Complex<T>, N, B>>,
    ) -> Result<()> {
        let call = Call::begin("Fft::inverse", stream)?;
        self.complex(&call, Kind::Inverse, Cells::of_mut(&mut out.into()), Cells::of(input.into()))
    }

    /// As [`forward`](Self::forward), and the result replaces the input.
    ///
    /// # Errors
    /// As for [`fftn`].
    #[track_caller]
    pub fn forward_in_place<'a, T: Real, const N: usize, B: GpuBackend>(
        self,
        stream: &Stream<B>,
        grid: impl Into<GridViewMut<'a, Complex<T>, N, B>>,
    ) -> Result<()> {
        let (call, mut grid) = (Call::begin("Fft::forward_in_place", stream)?, grid.into());
        let cells = Cells::of_mut(&mut grid);
        self.complex(&call, Kind::Forward, cells, cells)
    }

    /// As [`inverse`](Self::inverse), and the result replaces the input.
    ///
    /// # Errors
    /// As for [`fftn`].
    #[track_caller]
    pub fn inverse_in_place<'a, T: Real, const N: usize, B: GpuBackend>(
        self,
        stream: &Stream<B>,
        grid: impl Into<GridViewMut<'a, Complex<T>, N, B>>,
    ) -> Result<()> {
        let (call, mut grid) = (Call::begin("Fft::inverse_in_place", stream)?, grid.into());
        let cells = Cells::of_mut(&mut grid);
        self.complex(&call, Kind::Inverse, cells, cells)
    }

    /// As [`rfftn`], with these choices.
    ///
    /// # Errors
    /// As for [`fftn`].
    #[track_caller]
    pub fn real_forward<'a, T: Real, const N: usize, B: GpuBackend>(
        self,
        stream: &Stream<B>,
        out: impl Into<GridViewMut<'a, Complex<T>, N, B>>,
        input: impl Into<GridView<'a, T, N, B>>,
    ) -> Result<()> {
        let (call, mut out) = (Call::begin("Fft::real_forward", stream)?, out.into());
        let (out, input) = (Cells::of_mut(&mut out), Cells::of(input.into()));
        let transform = Transform::new::<T>(self, Kind::RealForward, input.shape(), out.shape())?;
        call.transform(&transform, out, input, |gpu| gpu.real_forward::<T>(out, input))
    }

    /// As [`irfftn`], with these choices.
    ///
    /// # Errors
    /// As for [`fftn`].
    #[track_caller]
    pub fn real_inverse<'a, T: Real, const N: usize, B: GpuBackend>(
        self,
        stream: &Stream<B>,
        out: impl Into<GridViewMut<'a, T, N, B>>,
        input: impl Into<GridView<'a, Complex<T>, N, B>>,
    ) -> Result<()> {
        let (call, mut out) = (Call::begin("Fft::real_inverse", stream)?, out.into());
        let (out, input) = (Cells::of_mut(&mut out), Cells::of(input.into()));
        let transform = Transform::new::<T>(self, Kind::RealInverse, out.shape(), input.shape())?;
        call.transform(&transform, out, input, |gpu| gpu.real_inverse::<T>(out, input))
    }

    #[track_caller]
    fn complex<T: Real, B: GpuBackend>(
        self,
        call: &Call<'_, B>,
        kind: Kind,
        out: Cells<'_, Complex<T>, B>,
        input: Cells<'_, Complex<T>, B>,
    ) -> Result<()> {
        let transform = Transform::new::<T>(self, kind, input.shape(), out.shape())?;
        call.transform(&transform, out, input, |gpu| gpu.complex::<T>(out, input))
    }
}

impl<B: GpuBackend> Call<'_, B> {
    /// `out` and `input` have the shapes and the items that `transform` is for.
    #[track_caller]
    fn transform<O, I>(
        &self,
        transform: &Transform,
        out: Cells<'_, O, B>,
        input: Cells<'_, I, B>,
        on_gpu: impl FnOnce(gpu::Job<'_, B>) -> Result<()>,
    ) -> Result<()> {
        out.require_aligned("the output")?;
        input.require_aligned("the input")?;
        let (stream, accesses) = (self.stream, [out.writing(), input.reading()]);
        if out.count() == 0 {
            return stream.order_accesses(&accesses);
        }
        match self.processor {
            Processor::Gpu(vendor) => {
                on_gpu(gpu::Job { stream, library: checked(vendor.fourier())?, transform })
            }
            Processor::Cpu { threads } => {
                self.wait_for(&accesses)?;
                // SAFETY: no queued work uses the cells, and the output is ours alone.
                checked(unsafe { cpu::transform(transform, out.frame, input.frame, threads) })
            }
        }
    }
}

/// Writes the Fourier transform of `input` over all its axes to `out`, as NumPy's `fftn` does.
///
/// Along an axis of `n` cells, `out[k]` is the sum of `input[j] * exp(-2πi * j * k / n)`. Any length
/// works, and those whose prime factors are at most 7 are fastest. [`Fft`] has more choices.
///
/// ```
/// # use gpu_core::Device;
/// # use gpu_math as math;
/// # use num_complex::Complex;
/// # let device = Device::<gpu_host::Host>::open(0)?;
/// # let stream = device.stream();
/// let pulse = stream.upload(&[0.0f64, 1.0, 0.0, 0.0].map(Complex::from))?;
/// let mut spectrum = stream.zeros(4)?;
/// math::fftn(stream, &mut spectrum, &pulse)?;
/// assert_eq!(stream.download(&spectrum)?[1], Complex::new(0.0, -1.0));
/// # Ok::<(), gpu_core::Error>(())
/// ```
///
/// # Errors
/// `InvalidArgument` if the shapes do not fit, if more than three axes or an empty one would be
/// transformed, if a grid is of another device, or in a capture. `Unsupported` if the vendor's
/// library is not installed. `OutOfMemory` if there is no room for scratch memory.
#[track_caller]
pub fn fftn<'a, T: Real, const N: usize, B: GpuBackend>(
    stream: &Stream<B>,
    out: impl Into<GridViewMut<'a, Complex<T>, N, B>>,
    input: impl Into<GridView<'a, Complex<T>, N, B>>,
) -> Result<()> {
    let _outer = OuterCall::enter("fftn");
    Fft::new().forward(stream, out, input)
}

/// Undoes [`fftn`], as NumPy's `ifftn` does: the exponent is positive, and the result is divided by
/// the number of cells.
///
/// # Errors
/// As for [`fftn`].
#[track_caller]
pub fn ifftn<'a, T: Real, const N: usize, B: GpuBackend>(
    stream: &Stream<B>,
    out: impl Into<GridViewMut<'a, Complex<T>, N, B>>,
    input: impl Into<GridView<'a, Complex<T>, N, B>>,
) -> Result<()> {
    let _outer = OuterCall::enter("ifftn");
    Fft::new().inverse(stream, out, input)
}

/// As [`fftn`] for a real signal, as NumPy's `rfftn` does. Where the input's last axis has `n` cells,
/// the output's has `n / 2 + 1`, since the other coefficients are conjugates of these.
///
/// ```
/// # use gpu_core::Device;
/// # use gpu_loops::Grid;
/// # use gpu_math as math;
/// # let device = Device::<gpu_host::Host>::open(0)?;
/// # let stream = device.stream();
/// let mut field = Grid::upload(stream, [2, 4], &[1.0f64; 8])?;
/// let mut spectrum = Grid::zeros(stream, [2, 3])?;
/// math::rfftn(stream, &mut spectrum, &field)?;
/// assert_eq!(stream.download(&spectrum)?[0].re, 8.0);
/// math::irfftn(stream, &mut field, &spectrum)?;
/// assert_eq!(stream.download(&field)?, [1.0; 8]);
/// # Ok::<(), gpu_core::Error>(())
/// ```
///
/// # Errors
/// As for [`fftn`].
#[track_caller]
pub fn rfftn<'a, T: Real, const N: usize, B: GpuBackend>(
    stream: &Stream<B>,
    out: impl Into<GridViewMut<'a, Complex<T>, N, B>>,
    input: impl Into<GridView<'a, T, N, B>>,
) -> Result<()> {
    let _outer = OuterCall::enter("rfftn");
    Fft::new().real_forward(stream, out, input)
}

/// Undoes [`rfftn`], as NumPy's `irfftn` does when it is given the output's shape.
///
/// The input need not be the spectrum of a real signal. As in NumPy, the parts that no real signal
/// has are ignored. With one axis, those are the imaginary parts of the first coefficient and, for an
/// even length, of the last.
///
/// # Errors
/// As for [`fftn`].
#[track_caller]
pub fn irfftn<'a, T: Real, const N: usize, B: GpuBackend>(
    stream: &Stream<B>,
    out: impl Into<GridViewMut<'a, T, N, B>>,
    input: impl Into<GridView<'a, Complex<T>, N, B>>,
) -> Result<()> {
    let _outer = OuterCall::enter("irfftn");
    Fft::new().real_inverse(stream, out, input)
}
