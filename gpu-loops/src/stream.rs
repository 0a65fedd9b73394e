//! The loops, as methods of a stream.

use gpu_core::{Error, GpuBackend, Result, Stream};

use crate::launch::Call;
use crate::reduce::Destination;
use crate::team::TeamItem;
use crate::{Closure, ClosureCode, Producer, Reducer, Scalar, Scratch, Shape, Value};

/// The loops of a [`Stream`]. The prelude brings them into scope.
///
/// A loop zips its [producers](Producer), such as buffers, grids and ranges, and runs a closure
/// from [`kernel!`](crate::kernel) at each of their points. A `&mut` buffer gives the kernel a
/// `&mut` of one item, and a `&` buffer gives it a copy of one.
///
/// A loop waits for earlier work on the memory that it is given or captures, on whichever stream
/// that work is. A kernel is translated and compiled at its first launch, and later launches
/// allocate nothing.
///
/// # Errors
/// Each loop gives `InvalidArgument` if its producers' shapes differ, or for memory of another
/// device; and `Compile` for a kernel that recurses, or if there is no compiler. A panic in a kernel
/// is a fault, which a later call reports with the kernel's line.
pub trait Loops: sealed::Sealed {
    /// Runs `kernel` on the item of `producers` at each of their points, in no set order.
    ///
    /// ```
    /// use anygpu::prelude::*;
    ///
    /// let device = anygpu::open()?;
    /// let stream = device.stream();
    /// let x = stream.upload(&[1.0f32, 2.0, 3.0])?;
    /// let mut y = stream.upload(&[10.0f32, 20.0, 30.0])?;
    ///
    /// stream.for_each((&mut y, &x), kernel!(|(y, x)| *y += 2.0 * x))?;
    /// assert_eq!(stream.download(&y)?, [12.0, 24.0, 36.0]);
    /// # Ok::<(), anygpu::Error>(())
    /// ```
    fn for_each<const N: usize, P: Producer<N>, K: ClosureCode>(
        &self,
        producers: P,
        kernel: Closure<P::Item, (), K>,
    ) -> Result<()>;

    /// As [`for_each`](Self::for_each), and combines what `kernel` returns. It waits for the answer,
    /// so it cannot be captured in a graph.
    ///
    /// ```
    /// use anygpu::loops::{Max, Sum};
    /// use anygpu::prelude::*;
    ///
    /// let device = anygpu::open()?;
    /// let stream = device.stream();
    /// let x = stream.upload(&[3.0f64, -4.0])?;
    ///
    /// let (squares, largest) = stream.reduce(&x, (Sum, Max), kernel!(|x| (x * x, x.abs())))?;
    /// assert_eq!((squares, largest), (25.0, 4.0));
    /// # Ok::<(), anygpu::Error>(())
    /// ```
    fn reduce<const N: usize, P: Producer<N>, T: Value, O: Reducer<T>, K: ClosureCode>(
        &self,
        producers: P,
        reducer: O,
        kernel: Closure<P::Item, T, K>,
    ) -> Result<T>;

    /// As [`reduce`](Self::reduce), but leaves the answer on the device and does not wait.
    ///
    /// `result` is `&mut` of a [`Scalar`] or of a buffer of one item, or for a tuple of results a tuple
    /// of those.
    ///
    /// ```
    /// use anygpu::loops::{Scalar, Sum};
    /// use anygpu::prelude::*;
    ///
    /// let device = anygpu::open()?;
    /// let stream = device.stream();
    /// let x = stream.upload(&[3.0f64, -4.0])?;
    /// let mut squares = Scalar::new(stream, 0.0f64)?;
    ///
    /// stream.reduce_into(&mut squares, &x, Sum, kernel!(|x| x * x))?;
    /// assert_eq!(squares.get(stream)?, 25.0);
    /// # Ok::<(), anygpu::Error>(())
    /// ```
    fn reduce_into<const N: usize, P: Producer<N>, T: Value, O: Reducer<T>, K: ClosureCode, D>(
        &self,
        result: D,
        producers: P,
        reducer: O,
        kernel: Closure<P::Item, T, K>,
    ) -> Result<()>
    where
        D: Producer<1, Item: Destination<T>>;

    /// As [`reduce_into`](Self::reduce_into), and then one thread runs `finish` on the answer and the
    /// items of `results`, in the same launch. So scalars are combined at no cost.
    ///
    /// `results` are producers with one point, such as `&mut` of a [`Scalar`].
    ///
    /// ```
    /// use anygpu::loops::{Scalar, Sum};
    /// use anygpu::prelude::*;
    ///
    /// let device = anygpu::open()?;
    /// let stream = device.stream();
    /// let x = stream.upload(&[3.0f64, -4.0])?;
    /// let mut length = Scalar::new(stream, 0.0f64)?;
    ///
    /// stream.reduce_then(
    ///     &x,
    ///     Sum,
    ///     kernel!(|x| x * x),
    ///     &mut length,
    ///     kernel!(|(squares, length)| *length = squares.sqrt()),
    /// )?;
    /// assert_eq!(length.get(stream)?, 5.0);
    /// # Ok::<(), anygpu::Error>(())
    /// ```
    fn reduce_then<const N: usize, P: Producer<N>, T: Value, O: Reducer<T>, K: ClosureCode, D, L>(
        &self,
        producers: P,
        reducer: O,
        kernel: Closure<P::Item, T, K>,
        results: D,
        finish: Closure<(T, D::Item), (), L>,
    ) -> Result<()>
    where
        D: Producer<1>,
        L: ClosureCode;

    /// Has the device repeat the work of `body` until a kernel sets `done`, or for `most` rounds, and
    /// gives the number of rounds. `done` is tested before each round, the first too.
    ///
    /// `body` is recorded, and not run for each round. So it must queue the same work whenever it is
    /// called, on the stream that it is given, and whatever changes between rounds must be on the
    /// device. It is called twice to check that. It may not wait, nor use pinned, managed or borrowed
    /// memory. A buffer that it allocates is the same one in each round.
    ///
    /// From CUDA 12.3 on, the call returns at once. Elsewhere it waits for `done` after each round,
    /// with the same result.
    ///
    /// ```
    /// use anygpu::loops::{Max, Scalar};
    /// use anygpu::prelude::*;
    ///
    /// let device = anygpu::open()?;
    /// let stream = device.stream();
    /// let mut x = stream.upload(&[40.0f32, 8.0])?;
    /// let mut done = Scalar::new(stream, false)?;
    ///
    /// // Halve every item until the largest is below 1.
    /// let rounds = stream.repeat_until(&mut done, 100, |stream, done| {
    ///     let halve = kernel!(|x: &mut f32| {
    ///         *x *= 0.5;
    ///         *x
    ///     });
    ///     stream.reduce_then(&mut x, Max, halve, done, kernel!(|(most, done)| *done = most < 1.0))
    /// })?;
    /// assert_eq!(rounds.get(stream)?, 6);
    /// assert_eq!(stream.download(&x)?, [0.625, 0.125]);
    /// # Ok::<(), anygpu::Error>(())
    /// ```
    ///
    /// # Errors
    /// Those of `body`; `InvalidArgument` if it breaks the rules above or queues nothing, or in a
    /// capture. No round has run then.
    fn repeat_until<E: From<Error>>(
        &self,
        done: &mut Scalar<bool, Self::Backend>,
        most: usize,
        body: impl FnMut(&Self, &mut Scalar<bool, Self::Backend>) -> Result<(), E>,
    ) -> Result<Scalar<usize, Self::Backend>, E>;

    /// Cuts the points of `producers` into tiles of `shape`, and runs `kernel` once for each.
    ///
    /// The kernel gets a [`Team`](crate::Team) with a lane for each point of the tile, the tile's
    /// [`Points`](crate::Points), and what [`scratch`](Scratch) declares.
    ///
    /// ```
    /// use anygpu::loops::{Line, shared};
    /// use anygpu::prelude::*;
    ///
    /// let device = anygpu::open()?;
    /// let stream = device.stream();
    /// let mut x = stream.upload(&[0u32, 1, 2, 3, 4, 5, 6, 7])?;
    ///
    /// // Each team reverses its four items, through memory that its lanes share.
    /// stream.for_each_team(Line::<4>, &mut x, shared(0), kernel!(|(team, x, copy)| {
    ///     team.each((x.own(), copy.own()), |_, (x, copy)| *copy = *x);
    ///     team.each((x.own(), copy.all()), |[lane], (x, copy)| *x = copy[3 - lane]);
    /// }))?;
    /// assert_eq!(stream.download(&x)?, [3, 2, 1, 0, 7, 6, 5, 4]);
    /// # Ok::<(), anygpu::Error>(())
    /// ```
    fn for_each_team<'a, const N: usize, S, P, M, K>(
        &self,
        shape: S,
        producers: P,
        scratch: M,
        kernel: Closure<TeamItem<'a, S, P, N, M>, (), K>,
    ) -> Result<()>
    where
        S: Shape<Index = [usize; N]>,
        P: Producer<N, Cursor: 'a>,
        M: Scratch<'a, S>,
        K: ClosureCode;

    /// Runs `kernel` once at each point of one axis, and sets each item of `out` to the combination
    /// of what it returned up to that point and at it. It does not wait.
    ///
    /// `out` is `&mut` of a buffer with an item for each point, or for a tuple of results a tuple of
    /// those. A result has at most 128 bytes. `reducer` always gets the earlier value first, so it
    /// need not be commutative. It may combine any run of neighbouring results, so where overflow is
    /// checked, no such run may overflow. Floats give the same bits on every run on one device, and
    /// their error grows much as a tree's does.
    ///
    /// ```
    /// use anygpu::loops::Max;
    /// use anygpu::prelude::*;
    ///
    /// let device = anygpu::open()?;
    /// let stream = device.stream();
    /// let signal = stream.upload(&[1.0f32, -3.0, 2.0, 5.0])?;
    /// let mut peaks = stream.zeros::<f32>(4)?;
    ///
    /// stream.inclusive_scan(&mut peaks, &signal, Max, kernel!(|sample| sample.abs()))?;
    /// assert_eq!(stream.download(&peaks)?, [1.0, 3.0, 3.0, 5.0]);
    /// # Ok::<(), anygpu::Error>(())
    /// ```
    fn inclusive_scan<P: Producer<1>, T: Value, O: Reducer<T>, K: ClosureCode, D>(
        &self,
        out: D,
        producers: P,
        reducer: O,
        kernel: Closure<P::Item, T, K>,
    ) -> Result<()>
    where
        D: Producer<1, Item: Destination<T>>;

    /// As [`inclusive_scan`](Self::inclusive_scan), but leaves out each point's own result. The first
    /// item of `out` is the reducer's identity.
    ///
    /// ```
    /// use anygpu::loops::Sum;
    /// use anygpu::prelude::*;
    ///
    /// let device = anygpu::open()?;
    /// let stream = device.stream();
    /// let counts = stream.upload(&[2u32, 0, 3, 1])?;
    /// let mut starts = stream.zeros::<u32>(4)?;
    ///
    /// // Finds where each cell's particles start, from how many each cell has.
    /// stream.exclusive_scan(&mut starts, &counts, Sum, kernel!(|count| count))?;
    /// assert_eq!(stream.download(&starts)?, [0, 2, 2, 5]);
    /// # Ok::<(), anygpu::Error>(())
    /// ```
    fn exclusive_scan<P: Producer<1>, T: Value, O: Reducer<T>, K: ClosureCode, D>(
        &self,
        out: D,
        producers: P,
        reducer: O,
        kernel: Closure<P::Item, T, K>,
    ) -> Result<()>
    where
        D: Producer<1, Item: Destination<T>>;

    /// Runs `kernel` once at each point of one axis, puts the values that it returns in `Some` at the
    /// start of `out` in the points' order, and gives their number. It waits for that number, so it
    /// cannot be captured in a graph.
    ///
    /// `out` is `&mut` of a buffer, or for tuples a tuple of buffers of one length. The rest of it
    /// stays as it was. A value has at most 128 bytes.
    ///
    /// ```
    /// use anygpu::prelude::*;
    ///
    /// let device = anygpu::open()?;
    /// let stream = device.stream();
    /// let heat = stream.upload(&[950.0f32, 20.0, 300.0, 1200.0])?;
    /// let mut hot_cells = stream.zeros::<usize>(4)?;
    ///
    /// let count = stream.select(
    ///     &mut hot_cells,
    ///     (&heat, 0..4),
    ///     kernel!(|(heat, cell)| (heat > 900.0).then_some(cell)),
    /// )?;
    /// assert_eq!(stream.download(&hot_cells)?[..count], [0, 3]);
    /// # Ok::<(), anygpu::Error>(())
    /// ```
    ///
    /// # Errors
    /// `InvalidArgument`, with the number that was chosen, if they do not fit in `out`. The kernel
    /// has then run at every point, and `out` is full of the first ones.
    fn select<P: Producer<1>, T: Value, K: ClosureCode, D>(
        &self,
        out: D,
        producers: P,
        kernel: Closure<P::Item, Option<T>, K>,
    ) -> Result<usize>
    where
        D: Producer<1, Item: Destination<T>>;

    /// As [`select`](Self::select), but leaves the number on the device and does not wait. `count` is
    /// `&mut` of a buffer of one `usize`.
    ///
    /// ```
    /// use anygpu::prelude::*;
    ///
    /// let device = anygpu::open()?;
    /// let stream = device.stream();
    /// let x = stream.upload(&[4.0f64, -1.0, 9.0])?;
    /// let (mut count, mut roots) = (stream.zeros::<usize>(1)?, stream.zeros::<f64>(3)?);
    ///
    /// stream.select_into(&mut count, &mut roots, &x, kernel!(|x| (x >= 0.0).then(|| x.sqrt())))?;
    /// assert_eq!(stream.download(&count)?, [2]);
    /// assert_eq!(stream.download(&roots)?, [2.0, 3.0, 0.0]);
    /// # Ok::<(), anygpu::Error>(())
    /// ```
    ///
    /// # Errors
    /// `InvalidArgument`, before anything runs, unless `out` has room for every point. With no wait,
    /// nothing could report later that it was too short.
    fn select_into<P: Producer<1>, T: Value, K: ClosureCode, C, D>(
        &self,
        count: C,
        out: D,
        producers: P,
        kernel: Closure<P::Item, Option<T>, K>,
    ) -> Result<()>
    where
        C: Producer<1, Item: Destination<usize>>,
        D: Producer<1, Item: Destination<T>>;
}

mod sealed {
    pub trait Sealed {
        type Backend;
    }

    impl<B> Sealed for gpu_core::Stream<B> {
        type Backend = B;
    }
}

impl<B: GpuBackend> Loops for Stream<B> {
    #[inline]
    #[track_caller]
    fn for_each<const N: usize, P: Producer<N>, K: ClosureCode>(
        &self,
        producers: P,
        kernel: Closure<P::Item, (), K>,
    ) -> Result<()> {
        Call::new("for_each", self)?.for_each(&producers, &kernel)
    }

    #[track_caller]
    fn reduce<const N: usize, P: Producer<N>, T: Value, O: Reducer<T>, K: ClosureCode>(
        &self,
        producers: P,
        reducer: O,
        kernel: Closure<P::Item, T, K>,
    ) -> Result<T> {
        Call::new("reduce", self)?.reduce((&producers, &reducer, &kernel))
    }

    #[track_caller]
    fn reduce_into<const N: usize, P: Producer<N>, T: Value, O: Reducer<T>, K: ClosureCode, D>(
        &self,
        result: D,
        producers: P,
        reducer: O,
        kernel: Closure<P::Item, T, K>,
    ) -> Result<()>
    where
        D: Producer<1, Item: Destination<T>>,
    {
        Call::new("reduce_into", self)?.reduce_into(&result, (&producers, &reducer, &kernel))
    }

    #[track_caller]
    fn reduce_then<const N: usize, P: Producer<N>, T: Value, O: Reducer<T>, K: ClosureCode, D, L>(
        &self,
        producers: P,
        reducer: O,
        kernel: Closure<P::Item, T, K>,
        results: D,
        finish: Closure<(T, D::Item), (), L>,
    ) -> Result<()>
    where
        D: Producer<1>,
        L: ClosureCode,
    {
        Call::new("reduce_then", self)?.reduce_then(
            (&producers, &reducer, &kernel),
            &results,
            &finish,
        )
    }

    #[track_caller]
    fn repeat_until<E: From<Error>>(
        &self,
        done: &mut Scalar<bool, B>,
        most: usize,
        body: impl FnMut(&Self, &mut Scalar<bool, B>) -> Result<(), E>,
    ) -> Result<Scalar<usize, B>, E> {
        crate::scalar::repeat_until(self, done, most, body)
    }

    #[track_caller]
    fn for_each_team<'a, const N: usize, S, P, M, K>(
        &self,
        _: S,
        producers: P,
        scratch: M,
        kernel: Closure<TeamItem<'a, S, P, N, M>, (), K>,
    ) -> Result<()>
    where
        S: Shape<Index = [usize; N]>,
        P: Producer<N, Cursor: 'a>,
        M: Scratch<'a, S>,
        K: ClosureCode,
    {
        Call::new("for_each_team", self)?
            .for_each_team::<N, S, P, M, K>(&producers, &scratch, &kernel)
    }

    #[track_caller]
    fn inclusive_scan<P: Producer<1>, T: Value, O: Reducer<T>, K: ClosureCode, D>(
        &self,
        out: D,
        producers: P,
        reducer: O,
        kernel: Closure<P::Item, T, K>,
    ) -> Result<()>
    where
        D: Producer<1, Item: Destination<T>>,
    {
        Call::new("inclusive_scan", self)?.scan(&out, (&producers, &reducer, &kernel), true)
    }

    #[track_caller]
    fn exclusive_scan<P: Producer<1>, T: Value, O: Reducer<T>, K: ClosureCode, D>(
        &self,
        out: D,
        producers: P,
        reducer: O,
        kernel: Closure<P::Item, T, K>,
    ) -> Result<()>
    where
        D: Producer<1, Item: Destination<T>>,
    {
        Call::new("exclusive_scan", self)?.scan(&out, (&producers, &reducer, &kernel), false)
    }

    #[track_caller]
    fn select<P: Producer<1>, T: Value, K: ClosureCode, D>(
        &self,
        out: D,
        producers: P,
        kernel: Closure<P::Item, Option<T>, K>,
    ) -> Result<usize>
    where
        D: Producer<1, Item: Destination<T>>,
    {
        Call::new("select", self)?.select(&out, (&producers, &kernel))
    }

    #[track_caller]
    fn select_into<P: Producer<1>, T: Value, K: ClosureCode, C, D>(
        &self,
        count: C,
        out: D,
        producers: P,
        kernel: Closure<P::Item, Option<T>, K>,
    ) -> Result<()>
    where
        C: Producer<1, Item: Destination<usize>>,
        D: Producer<1, Item: Destination<T>>,
    {
        Call::new("select_into", self)?.select_into(&count, &out, (&producers, &kernel))
    }
}
