//! What the user says about a launch: its size, its shared memory, and the memory behind pointers
//! that its arguments do not show.

use std::fmt;
use std::mem::MaybeUninit;

use super::shape::Request;
use crate::Tracked;
use crate::order::{Access, Region};

/// Declarations that fit in a `Launch`, which is `Copy` and never allocates.
pub(super) const MOST_DECLARED: usize = 64;

/// The size of a launch, and what else it needs besides its arguments.
///
/// ```
/// # use gpu_core::Launch;
/// let per_cell = Launch::over((1920, 1080));
/// let per_item = Launch::over(100_000).block(256);
/// let by_hand = Launch::new((64, 64), (16, 16)).shared_bytes(4096);
/// ```
#[derive(Clone, Copy)]
#[must_use]
pub struct Launch<'a> {
    pub(super) request: Request,
    /// The block that the user chose, in place of the request's.
    pub(super) block: Option<[u32; 3]>,
    /// How many axes the user spelled out, which tells a range of one row from a plain count.
    pub(super) dimensions: u8,
    pub(super) is_cooperative: bool,
    pub(super) shared_bytes: usize,
    /// How many declarations were made, which may be more than fit.
    pub(super) declared: usize,
    /// A bit for each declaration that is a write.
    writes: u64,
    /// Left uninitialised past `declared`, so that a launch with none does not pay for them.
    regions: [MaybeUninit<&'a Region>; MOST_DECLARED],
}

impl<'a> Launch<'a> {
    /// A thread for every item, in 1, 2 or 3 dimensions, in blocks of the size that best fills the
    /// device. The grid is rounded up, so the kernel checks its index.
    #[inline]
    pub fn over(items: impl Items) -> Self {
        Self::of(items.anygpu_given(), Request::Over(items.counts()))
    }

    /// A grid that fills the device, for a kernel that loops over `items` by `gpu::stride()`.
    #[inline]
    pub fn strided(items: usize) -> Self {
        Self::of(1, Request::Strided(items))
    }

    /// Exactly `grid` blocks of `block` threads.
    #[inline]
    pub fn new(grid: impl Dimensions, block: impl Dimensions) -> Self {
        let dimensions = grid.anygpu_given().max(block.anygpu_given());
        Self::of(dimensions, Request::Exact { grid: grid.axes(), block: block.axes() })
    }

    #[inline]
    fn of(dimensions: u8, request: Request) -> Self {
        Self {
            request,
            block: None,
            dimensions,
            is_cooperative: false,
            shared_bytes: 0,
            declared: 0,
            writes: 0,
            regions: [MaybeUninit::uninit(); MOST_DECLARED],
        }
    }

    /// Uses blocks of exactly this size, for a kernel that assumes one. The grid of
    /// [`over`](Self::over) or [`strided`](Self::strided) follows from it.
    #[inline]
    pub fn block(mut self, threads: impl Dimensions) -> Self {
        self.dimensions = self.dimensions.max(threads.anygpu_given());
        self.block = Some(threads.axes());
        self
    }

    /// Keeps all the blocks resident at once, so that they may wait for each other. A kernel that
    /// anygpu compiled and that calls `this_grid().sync()` gets this by itself.
    ///
    /// A grid of more than [`Kernel::resident_blocks`](crate::Kernel::resident_blocks) is then an
    /// error, and [`strided`](Self::strided) chooses one that fits.
    #[inline]
    pub fn cooperative(mut self) -> Self {
        self.is_cooperative = true;
        self
    }

    /// Gives each block `bytes` of `extern __shared__` memory. The opt-in that a large amount
    /// needs is done at the launch.
    #[inline]
    pub fn shared_bytes(mut self, bytes: usize) -> Self {
        self.shared_bytes = bytes;
        self
    }

    /// Declares that the kernel reads `memory` through a [`Ptr`](crate::Ptr) in a struct or a
    /// symbol. That orders it and keeps it alive. A launch takes up to 64 declarations.
    #[inline]
    pub fn reads(self, memory: &'a (impl Tracked + ?Sized)) -> Self {
        self.declare(memory.region(), false)
    }

    /// As [`reads`](Self::reads), for memory that the kernel may write too.
    #[inline]
    pub fn writes(self, memory: &'a (impl Tracked + ?Sized)) -> Self {
        self.declare(memory.region(), true)
    }

    #[inline]
    fn declare(mut self, region: &'a Region, write: bool) -> Self {
        if let Some(place) = self.regions.get_mut(self.declared) {
            place.write(region);
            self.writes |= u64::from(write) << self.declared;
        }
        self.declared += 1;
        self
    }

    #[inline]
    pub(super) fn accesses(&self) -> impl Iterator<Item = Access<'a>> + '_ {
        self.regions.iter().take(self.declared).enumerate().map(|(index, region)| {
            // SAFETY: `declare` has set this many.
            unsafe { region.assume_init() }.access(self.writes >> index & 1 == 1)
        })
    }
}

impl fmt::Debug for Launch<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Launch")
            .field("size", &self.request)
            .field("block", &self.block)
            .field("is_cooperative", &self.is_cooperative)
            .field("shared_bytes", &self.shared_bytes)
            .field("declared", &self.accesses().collect::<Vec<_>>())
            .finish()
    }
}

macro_rules! axes {
    ($(#[$doc:meta])* $name:ident, $method:ident, $number:ty) => {
        $(#[$doc])*
        pub trait $name {
            /// The three axes; those not given are 1.
            fn $method(self) -> [$number; 3];

            /// How many axes were given.
            #[doc(hidden)]
            fn anygpu_given(&self) -> u8 {
                3
            }
        }

        axes!(@each $name, $method, $number;
            $number, x => [x, 1, 1], 1;
            ($number, $number), (x, y) => [x, y, 1], 2;
            ($number, $number, $number), (x, y, z) => [x, y, z], 3;
            [$number; 3], all => all, 3;
        );
    };
    (
        @each $name:ident, $method:ident, $number:ty;
        $($from:ty, $pattern:pat => $axes:expr, $given:literal;)*
    ) => {$(
        impl $name for $from {
            #[inline]
            fn $method(self) -> [$number; 3] {
                let $pattern = self;
                $axes
            }

            #[inline]
            fn anygpu_given(&self) -> u8 {
                $given
            }
        }
    )*};
}

axes! {
    /// A count of items: a `usize`, or a tuple of two or three.
    #[diagnostic::on_unimplemented(
        message = "`{Self}` is not a count of items",
        label = "expected a `usize`, or a tuple of two or three",
        note = "convert any other integer with `as usize`"
    )]
    Items, counts, usize
}
axes! {
    /// The size of a grid or a block: a `u32`, or a tuple of two or three.
    #[diagnostic::on_unimplemented(
        message = "`{Self}` is not the size of a grid or a block",
        note = "sizes are `u32`; for a `usize` count of items, `Launch::over` works out the grid"
    )]
    Dimensions, axes, u32
}
