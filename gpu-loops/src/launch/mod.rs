//! The way from a loop to a launch: its arguments, its shape, and its compiled kernel.

mod arguments;
mod bundles;
mod geometry;
pub(crate) mod kept;
mod library;
mod recording;
mod scratch;
mod space;
mod table;
mod tuning;

pub use arguments::Arguments;
pub use bundles::{compile_options, use_bundle};
pub(crate) use geometry::Geometry;
use gpu_core::{Dimensions, Error, ErrorKind, GpuBackend, Launch, OuterCall, Result, Stream};
use gpu_translate::describe::Value;
pub(crate) use library::{Program, Recipe, entry_of};
pub use recording::Recorded;
pub(crate) use scratch::Scratch;
pub use space::Space;
pub(crate) use tuning::{Family, Variant};
pub use tuning::{Tuning, tune};

/// One call of a loop.
pub(crate) struct Call<'a, B> {
    /// The public method, for errors.
    name: &'static str,
    pub stream: &'a Stream<B>,
    pub scratch: &'a Scratch<B>,
    _outer: OuterCall,
}

impl<'a, B: GpuBackend> Call<'a, B> {
    #[inline]
    #[track_caller]
    pub fn new(name: &'static str, stream: &'a Stream<B>) -> Result<Self> {
        let _outer = OuterCall::enter(name);
        // SAFETY: a call resets nothing, and no other thread may while the device is in use.
        Ok(Self { name, stream, scratch: unsafe { Scratch::of(stream)? }, _outer })
    }

    #[cold]
    #[track_caller]
    pub fn invalid(&self, message: String) -> Error {
        Error::new(ErrorKind::InvalidArgument, self.name, message)
    }

    /// `result`, with a reason as an error of this call.
    #[inline]
    #[track_caller]
    pub fn checked<T>(&self, result: Result<T, String>) -> Result<T> {
        match result {
            Ok(value) => Ok(value),
            Err(reason) => Err(self.invalid(reason)),
        }
    }

    #[inline]
    pub fn tuning(&self) -> &Tuning {
        self.scratch.library.tuning()
    }

    /// The translation of a loop's entry.
    #[inline]
    #[track_caller]
    pub fn program(&self, recipe: Recipe) -> Result<&Program> {
        self.scratch.library.program(recipe)
    }

    /// The variant and the tiles for the points that the producers agree on.
    #[inline]
    #[track_caller]
    pub fn plan<const N: usize>(
        &self,
        program: &Program,
        space: &mut Space<N>,
    ) -> Result<(Variant, Geometry<N>)> {
        let (shape, tuning) = (self.checked(space.shape())?, self.tuning());
        let variant = tuning.variant(program, shape);
        Ok((
            variant,
            self.checked(Geometry::new(shape, space.parity, variant, tuning, program.is_light))?,
        ))
    }

    /// Waits for the answer of the work that `queue` starts. That gets the pieces of an
    /// `ItemsMut<T>` with one item, and must have a kernel write it.
    #[track_caller]
    pub fn with_answer<T: Value>(
        &self,
        queue: impl FnOnce(&Arguments<'_>) -> Result<()>,
    ) -> Result<T> {
        let mailboxes = &self.scratch.mailboxes;
        let mailbox = mailboxes.take(self.name, self.stream, T::ANYGPU_EXTENT.size)?;
        let mut answer = Arguments::default();
        answer.memory(&mailbox, 0, true);
        queue(&answer)?;
        drop(answer);
        mailboxes.receive(self.stream, mailbox, T::anygpu_unpack)
    }

    /// Launches a variant of `program` with `blocks` blocks.
    ///
    /// # Safety
    /// `arguments` are the pieces of the entry's parameters, and keep to its contract.
    #[inline]
    #[track_caller]
    pub unsafe fn launch(
        &self,
        program: &Program,
        variant: Variant,
        blocks: impl Dimensions,
        arguments: &Arguments<'_>,
    ) -> Result<()> {
        let mut list = arguments::List::new();
        self.checked(arguments.fill(&mut list))?;
        let kernel = &self.scratch.library.kernel(self.stream, program, variant)?.kernel;
        // SAFETY: passed on to the caller.
        unsafe { kernel.launch_args(self.stream, Launch::new(blocks, variant.threads), &list) }
    }
}
