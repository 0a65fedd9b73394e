//! `parallel_for` and `map`: a line of code at each point of a range.

use gpu_core::{Arg, CppType, GpuBackend, Items, KernelArg, Launch, Ptr, Result, Slice, Stream};

use crate::Code;
use crate::call::Call;
use crate::code::{self, Form, WITH_CODE};
use crate::source::{File, Recipe, Value, kernel_file};

const FILE: File = kernel_file!("parallel_for.cu");

/// The size of a range of 1, 2 or 3 dimensions: a `usize`, or a tuple of them. Neighbouring threads
/// differ in the first. The trait is sealed.
pub trait Extent: Items + Copy + sealed::Axes {}

pub(crate) mod sealed {
    pub trait Axes {
        const AXES: usize;
    }
}

macro_rules! extents {
    ($($extent:ty = $axes:literal),*) => {$(
        impl Extent for $extent {}

        impl sealed::Axes for $extent {
            const AXES: usize = $axes;
        }
    )*};
}

extents!(usize = 1, (usize, usize) = 2, (usize, usize, usize) = 3);

/// The parameters of the user's line. The indices that the range lacks have no name.
fn indices(index: &str, axes: usize) -> String {
    let [j, k] = [if axes > 1 { " j" } else { "" }, if axes > 2 { " k" } else { "" }];
    format!("{index} i, {index}{j}, {index}{k}")
}

impl<B: GpuBackend> Call<'_, B> {
    /// Runs `code` at each point. With an `output`, it is an expression of that C++ type.
    ///
    /// # Safety
    /// The code is sound, and any output has an item for each point.
    #[track_caller]
    unsafe fn queue_loop<E: Extent>(
        &self,
        extent: E,
        code: &Code<'_, B>,
        output: Option<(Arg<'_, B>, &'static str)>,
    ) -> Result<()> {
        let returns = output.map(|(_, item)| item);
        let user = &code.text(self, Form { returns, parameters: &indices(code.index, E::AXES) })?;
        let settings = &[
            ("Item", Value::Type(returns.unwrap_or(u8::CPP_NAME))),
            WITH_CODE,
            ("axes", Value::Number(E::AXES)),
            ("has_output", Value::Switch(output.is_some())),
        ];
        let kernel =
            self.kernel(Recipe { file: &FILE, kernel: "algo::parallel_for", settings, user })?;
        let (null, [nx, ny, nz]) = (Ptr::<u8>::null(), extent.counts());
        let own = [output.map_or(null.arg(), |(items, _)| items), nx.arg(), ny.arg(), nz.arg()];
        // SAFETY: passed on to the caller.
        unsafe {
            kernel.launch_args(
                self.stream,
                Launch::over(extent),
                &code::arguments(&own, Some(code)),
            )
        }
    }
}

/// Runs the statements of `code` once for each point of `extent`, whose indices are `i`, `j` and `k`.
/// It does not wait, and can be captured.
///
/// The indices are unsigned, so `i - 1` is never negative, unless the code asks for
/// [`signed_indices`](Code::signed_indices).
///
/// # Safety
/// The code is C++, and Rust's compiler does not check it. At every point it must:
/// - stay within its arrays, and read nothing uninitialised;
/// - write nothing that another point reads or writes, except with atomics.
///
/// # Errors
/// `Compile`, naming the code's line; `InvalidArgument` for an argument's name that cannot be used, a
/// type that differs from its C++ twin, or a range too large for the device's grid.
#[track_caller]
pub unsafe fn parallel_for<B: GpuBackend>(
    stream: &Stream<B>,
    extent: impl Extent,
    code: &Code<'_, B>,
) -> Result<()> {
    // SAFETY: passed on to the caller.
    unsafe { Call::new("parallel_for", stream)?.queue_loop(extent, code, None) }
}

/// As [`parallel_for`], for an expression, whose value goes to `out[i + nx * (j + ny * k)]`.
///
/// # Safety
/// The code is C++, and Rust's compiler does not check it. At every point it must:
/// - stay within its arrays, and read nothing uninitialised;
/// - write nothing that another point reads or writes, except with atomics.
///
/// # Errors
/// `InvalidArgument` unless `out` has one item for each point; otherwise as for [`parallel_for`].
#[track_caller]
pub unsafe fn map<T: CppType, B: GpuBackend>(
    stream: &Stream<B>,
    out: &mut Slice<T, B>,
    extent: impl Extent,
    code: &Code<'_, B>,
) -> Result<()> {
    let call = Call::new("map", stream)?;
    call.check_len("`out`", out.len(), extent.counts().into_iter().fold(1, usize::saturating_mul))?;
    // SAFETY: the length is checked, and the caller vouches for the code.
    unsafe { call.queue_loop(extent, code, Some((out.arg(), T::CPP_NAME))) }
}
