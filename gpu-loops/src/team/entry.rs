//! The launch of teams.

use std::marker::PhantomData;

use gpu_core::{GpuBackend, Result};
use gpu_translate::describe::Callee;
use gpu_translate::describe::probe::never;

use super::scratch::Seed;
use super::{Points, Scratch, Shape, Team, foreign};
use crate::closure::Callable;
use crate::launch::{Arguments, Call, Family, Geometry, Recipe, Space};
use crate::producer::{Cursor, Producer};
use crate::{Closure, ClosureCode, device};

/// The shared memory that every GPU gives a block, and the size of an NVIDIA block's registers.
const MOST_BYTES: [usize; 2] = [48 << 10, 256 << 10];

/// What the kernel of a team gets.
pub(crate) type TeamItem<'a, S, P, const N: usize, M> =
    (&'a mut Team<S>, &'a mut Points<<P as Producer<N>>::Cursor, N>, <M as Scratch<'a, S>>::Item);

/// The geometry has a point for each team.
#[device]
#[allow(dead_code, reason = "only a device runs it")]
unsafe fn entry<'a, const N: usize, S, C, M, F>(
    cursor: C,
    seed: M,
    kernel: F,
    shape: [usize; N],
    geometry: &Geometry<N>,
) where
    S: Shape<Index = [usize; N]>,
    C: Cursor<N> + 'a,
    M: Seed<'a, S>,
    F: Callable<(&'a mut Team<S>, &'a mut Points<C, N>, M::Item), Output = ()>,
{
    // SAFETY: the references are the kernel's alone, and it can keep none of them. Each team has a
    // tile of its own, and the barrier follows the planting.
    unsafe {
        foreign::walk(geometry.tiles, geometry.blocks, PhantomData, |tile, shared, local| {
            let number = geometry.place(tile);
            let origin = std::array::from_fn(|axis| number[axis].wrapping_mul(S::EXTENTS[axis]));
            let mut team = Team::<S> { origin, number };
            let mut points = Points { cursor: (&cursor as *const C).read(), origin, shape };
            let scratch = seed.plant(shared, local);
            foreign::barrier();
            let (team, points): (*mut _, *mut _) = (&mut team, &mut points);
            kernel.call((&mut *team, &mut *points, scratch));
        });
    }
}

impl<B: GpuBackend> Call<'_, B> {
    #[track_caller]
    pub fn for_each_team<'a, const N: usize, S, P, M, K>(
        &self,
        producers: &P,
        scratch: &M,
        kernel: &Closure<TeamItem<'a, S, P, N, M>, (), K>,
    ) -> Result<()>
    where
        S: Shape<Index = [usize; N]>,
        P: Producer<N, Cursor: 'a>,
        M: Scratch<'a, S>,
        K: ClosureCode,
    {
        const {
            assert!(!P::Cursor::IS_COLOURED, "teams cannot loop over one colour");
            assert!(M::BYTES[0] <= MOST_BYTES[0], "a team has at most 48 KiB of shared memory");
            assert!(M::BYTES[1] <= MOST_BYTES[1], "a team has at most 256 KiB of private values");
        };
        let (mut space, mut arguments) = (Space::default(), Arguments::default());
        producers.pack(&mut space, &mut arguments);
        scratch.pack(&mut arguments);
        kernel.pack(&mut arguments);
        let shape = self.checked(space.shape())?;
        let teams = std::array::from_fn(|axis| shape[axis].div_ceil(S::EXTENTS[axis]));
        let geometry = self.checked(Geometry::<N>::of_teams(teams))?;
        arguments.value(&shape);
        arguments.value(&geometry);
        // SAFETY: the twin is never called.
        let twin = || unsafe {
            entry::on_device::<N, S, P::Cursor, M::Seed, _>(
                never(),
                never(),
                *kernel,
                never(),
                never(),
            )
        };
        let name = Closure::<TeamItem<'a, S, P, N, M>, (), K>::name;
        let family = Family::Team(S::LANES as u32);
        let program = self.program(Recipe { entry: Callee::of_twin(twin), name, family })?;
        let variant = self.scratch.library.tuning().variant(program, shape);
        // SAFETY: the pieces are in the entry's order, and the block has the team's lanes.
        unsafe { self.launch(program, variant, geometry.blocks, &arguments) }
    }
}
