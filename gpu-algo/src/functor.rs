//! `for_each`: a struct with an `operator()`, called at each point of a range.

use std::fmt;
use std::mem::MaybeUninit;

use gpu_core::{Buffer, CppType, DeviceCopy, GpuBackend, Launch, Layout, Result, Stream, Tracked};

use crate::Extent;
use crate::call::Call;
use crate::code::Snippet;
use crate::source::{File, Recipe, UserText, Value, kernel_file};

const FILE: File = kernel_file!("functor.cu");
const STORE_PIECE: File = kernel_file!("store_piece.cu");

/// Room for the arguments that stand beside a functor.
const OTHER_ARGUMENT_BYTES: usize = 64;
const PIECE_BYTES: usize = 2048;
/// What every buffer is aligned to.
const BUFFER_ALIGNMENT: usize = 256;

type Declaration<'a> = Box<dyn Fn(Launch<'a>) -> Launch<'a> + 'a>;

/// A struct that [`for_each`] calls, with the C++ that defines it and the memory that it points to.
#[must_use]
pub struct Functor<'a, F> {
    value: &'a F,
    source: Snippet<'a>,
    declarations: Vec<Declaration<'a>>,
}

impl<'a, F: CppType> Functor<'a, F> {
    /// `source` defines the C++ twin of `F`, with a `const` `operator()` that takes a `size_t` for
    /// each dimension.
    #[track_caller]
    pub fn new(value: &'a F, source: &'a str) -> Self {
        Self { value, source: Snippet::new(source), declarations: Vec::new() }
    }

    /// Declares memory that it reads through a [`Ptr`](gpu_core::Ptr), as [`Launch::reads`] does.
    pub fn reads(mut self, memory: &'a (impl Tracked + ?Sized)) -> Self {
        self.declarations.push(Box::new(move |launch| launch.reads(memory)));
        self
    }

    /// Declares memory that it may write too, as [`Launch::writes`] does.
    pub fn writes(mut self, memory: &'a (impl Tracked + ?Sized)) -> Self {
        self.declarations.push(Box::new(move |launch| launch.writes(memory)));
        self
    }
}

impl<F> fmt::Debug for Functor<'_, F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Functor({})", std::any::type_name::<F>())
    }
}

/// Some bytes of a value, padding and all. Its twin is in `store_piece.cu`.
#[derive(Clone, Copy)]
#[repr(transparent)]
struct Piece([MaybeUninit<u8>; PIECE_BYTES]);

// SAFETY: it is an array of bytes.
unsafe impl DeviceCopy for Piece {
    fn layout() -> Layout {
        <[u8; PIECE_BYTES]>::layout()
    }
}

impl<B: GpuBackend> Call<'_, B> {
    /// Queues a copy of `value` to new device memory.
    #[track_caller]
    fn store<F: DeviceCopy>(&self, value: &F) -> Result<Buffer<u8, B>> {
        let user = &UserText::default();
        let kernel = self.kernel(Recipe {
            file: &STORE_PIECE,
            kernel: "algo::store_piece",
            settings: &[],
            user,
        })?;
        // SAFETY: any value may be seen as bytes that might be uninitialised.
        let bytes: &[MaybeUninit<u8>] =
            unsafe { std::slice::from_raw_parts(std::ptr::from_ref(value).cast(), size_of::<F>()) };
        // SAFETY: the pieces cover it.
        let mut stored = unsafe { self.stream.uninit(bytes.len())? };
        for (number, bytes) in bytes.chunks(PIECE_BYTES).enumerate() {
            let mut piece = Piece([MaybeUninit::zeroed(); PIECE_BYTES]);
            piece.0[..bytes.len()].copy_from_slice(bytes);
            let start = number * PIECE_BYTES;
            let target = stored.slice_mut(start..start + bytes.len())?;
            // SAFETY: the kernel fills its span, which is no longer than a piece.
            unsafe { kernel.launch(self.stream, Launch::over(bytes.len()), (target, piece))? };
        }
        Ok(stored)
    }
}

/// Calls `functor` once for each point of `extent`. It does not wait, and can be captured.
///
/// The struct is copied at the call: among the launch's arguments, or to device memory if it is too
/// large for those.
///
/// # Safety
/// The functor is C++, and Rust's compiler does not check it. You promise that:
/// - it stays within the memory that its pointers point to, and reads nothing uninitialised;
/// - it writes only what is declared as writable, which no host slice, other thread or other
///   library is borrowing;
/// - no point writes what another reads or writes, except with atomics;
/// - memory that is not declared stays alive until the loop has finished, and you order its other
///   uses yourself.
///
/// # Errors
/// `Compile`, naming the source's line; `InvalidArgument` if the struct differs from its C++ twin
/// or is aligned to over 256 bytes, or if the range is too large for the device's grid.
#[track_caller]
pub unsafe fn for_each<F: CppType, E: Extent, B: GpuBackend>(
    stream: &Stream<B>,
    extent: E,
    functor: &Functor<'_, F>,
) -> Result<()> {
    let call = Call::new("for_each", stream)?;
    if align_of::<F>() > BUFFER_ALIGNMENT {
        let (name, align) = (std::any::type_name::<F>(), align_of::<F>());
        return Err(call.invalid(format!(
            "`{name}` is aligned to {align} bytes, and a functor may be to at most {BUFFER_ALIGNMENT}"
        )));
    }
    let argument_bytes = size_of::<F>() + align_of::<F>() + OTHER_ARGUMENT_BYTES;
    let is_by_value = argument_bytes <= call.info().max_argument_bytes;
    let settings = &[
        ("Functor", Value::of::<F>()),
        ("axes", Value::Number(E::AXES)),
        ("is_by_value", Value::Switch(is_by_value)),
    ];
    let user = &UserText { definitions: functor.source.placed(), ..UserText::default() };
    let kernel = call.kernel(Recipe { file: &FILE, kernel: "algo::for_each", settings, user })?;
    let [nx, ny, nz] = extent.counts();
    let launch =
        functor.declarations.iter().fold(Launch::over(extent), |launch, declare| declare(launch));
    if is_by_value {
        // SAFETY: passed on to the caller.
        return unsafe { kernel.launch(stream, launch, (*functor.value, nx, ny, nz)) };
    }
    let stored = call.store(functor.value)?;
    // SAFETY: the stored copy is declared, and the caller vouches for the rest.
    unsafe { kernel.launch(stream, launch.reads(&stored), (stored.ptr().cast::<F>(), nx, ny, nz)) }
}
