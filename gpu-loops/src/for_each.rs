//! The plain loop.

use gpu_core::{GpuBackend, Result};
use gpu_translate::describe::Header;
use gpu_translate::describe::probe::never;

use crate::closure::Callable;
use crate::launch::{Arguments, Call, Family, Geometry, Recipe, Space, entry_of};
use crate::producer::{Cursor, Producer};
use crate::{Closure, ClosureCode, device};

pub(crate) const TILES: Header = Header::new(
    "loops/rows.h",
    concat!(
        include_str!("kernels/rows.h"),
        "#line 1 \"loops/tiles.h\"\n",
        include_str!("kernels/tiles.h")
    ),
);

/// Visits each of this thread's points once.
#[device]
#[unsafe(cpp = "loops::for_each")]
#[unsafe(header = TILES)]
unsafe fn walk<const N: usize>(_: &Geometry<N>, _: impl Fn([usize; N])) {
    never()
}

#[device]
#[allow(dead_code, reason = "only a device runs it")]
unsafe fn entry<const N: usize, C: Cursor<N>, F: Callable<C::Item, Output = ()>>(
    cursor: C,
    kernel: F,
    geometry: &Geometry<N>,
) {
    // SAFETY: the geometry is the cursor's, and the walk has each point once.
    unsafe {
        walk(geometry, |index| {
            if let Some(point) = geometry.point::<C>(index) {
                kernel.call(cursor.at(point));
            }
        });
    }
}

impl<B: GpuBackend> Call<'_, B> {
    #[inline]
    #[track_caller]
    pub fn for_each<const N: usize, P: Producer<N>, K: ClosureCode>(
        &self,
        producers: &P,
        kernel: &Closure<P::Item, (), K>,
    ) -> Result<()> {
        let (mut space, mut arguments) = (Space::default(), Arguments::default());
        producers.pack(&mut space, &mut arguments);
        kernel.pack(&mut arguments);
        let entry = entry_of!(entry::on_device::<N, P::Cursor, Closure<P::Item, (), K>>, _, _, _);
        let recipe = Recipe {
            entry,
            name: Closure::<P::Item, (), K>::name,
            family: if N == 1 { Family::Line } else { Family::Box },
        };
        let program = self.program(recipe)?;
        let (variant, geometry) = self.plan(program, &mut space)?;
        arguments.value(&geometry);
        // SAFETY: the pieces are in the entry's order, and the geometry has the producers' shape.
        unsafe { self.launch(program, variant, geometry.grid(), &arguments) }
    }
}
