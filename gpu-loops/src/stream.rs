//! The loops, as methods of a stream.

use gpu_core::{Error, GpuBackend, Result, Stream};

use crate::launch::Call;
use crate::reduce::Destination;
use crate::team::TeamItem;
use crate::{Closure, Code, Producer, Reducer, Scalar, Scratch, Shape, Value};

/// The loops of a [`Stream`]. The prelude brings them into scope.
///
/// Each is ordered against other work by the memory that its producers and captures name. A kernel
/// is translated and compiled at its first launch, and later launches allocate nothing.
///
/// # Errors
/// Each loop gives `InvalidArgument` if its producers' shapes differ, or for memory of another
/// device; and `Compile` for a kernel that recurses, or if there is no compiler. A panic in a kernel
/// is a fault, which a later call reports with the kernel's line.
pub trait Loops: sealed::Sealed {
    /// Runs `kernel` on the item of `producers` at each of their points, in no set order.
    ///
    /// ```
    /// # use gpu_core::{Buffer, GpuBackend, Result, Stream};
    /// # use gpu_loops::{Loops, kernel};
    /// fn ramp<B: GpuBackend>(stream: &Stream<B>, x: &mut Buffer<f32, B>) -> Result<()> {
    ///     let n = x.len();
    ///     stream.for_each((x, 0..n), kernel!(|(x, i)| *x = i as f32 / n as f32))
    /// }
    /// ```
    fn for_each<const N: usize, P: Producer<N>, K: Code>(
        &self,
        producers: P,
        kernel: Closure<P::Item, (), K>,
    ) -> Result<()>;

    /// As [`for_each`](Self::for_each), and combines what `kernel` returns. It waits for the answer,
    /// so it cannot be captured in a graph.
    ///
    /// ```
    /// # use gpu_core::{Buffer, GpuBackend, Result, Stream};
    /// # use gpu_loops::{Loops, Max, Sum, kernel};
    /// fn norms<B: GpuBackend>(stream: &Stream<B>, x: &Buffer<f64, B>) -> Result<(f64, f64)> {
    ///     stream.reduce(x, (Sum, Max), kernel!(|x| (x * x, x.abs())))
    /// }
    /// ```
    fn reduce<const N: usize, P: Producer<N>, T: Value, O: Reducer<T>, K: Code>(
        &self,
        producers: P,
        reducer: O,
        kernel: Closure<P::Item, T, K>,
    ) -> Result<T>;

    /// As [`reduce`](Self::reduce), but leaves the answer on the device and does not wait.
    ///
    /// `result` is `&mut` of a [`Scalar`] or of a buffer of one item, or for a tuple of results a tuple
    /// of those.
    fn reduce_into<const N: usize, P: Producer<N>, T: Value, O: Reducer<T>, K: Code, D>(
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
    /// # use gpu_core::{Buffer, GpuBackend, Result, Stream};
    /// # use gpu_loops::{Loops, Scalar, Sum, kernel};
    /// fn step_length<B: GpuBackend>(
    ///     stream: &Stream<B>,
    ///     alpha: &mut Scalar<f64, B>,
    ///     rr: &Scalar<f64, B>,
    ///     (p, ap): (&Buffer<f64, B>, &Buffer<f64, B>),
    /// ) -> Result<()> {
    ///     let product = kernel!(|(p, ap)| p * ap);
    ///     stream.reduce_then((p, ap), Sum, product, alpha, kernel!(|(pap, alpha)| *alpha = rr / pap))
    /// }
    /// ```
    fn reduce_then<const N: usize, P: Producer<N>, T: Value, O: Reducer<T>, K: Code, D, L>(
        &self,
        producers: P,
        reducer: O,
        kernel: Closure<P::Item, T, K>,
        results: D,
        finish: Closure<(T, D::Item), (), L>,
    ) -> Result<()>
    where
        D: Producer<1>,
        L: Code;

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
    /// # use gpu_core::{Buffer, GpuBackend, Result, Stream};
    /// # use gpu_loops::{Loops, Max, Scalar, kernel};
    /// /// Newton's method. It gives the number of steps.
    /// fn square_roots<B: GpuBackend>(
    ///     stream: &Stream<B>,
    ///     roots: &mut Buffer<f64, B>,
    ///     squares: &Buffer<f64, B>,
    /// ) -> Result<usize> {
    ///     let rounds = stream.repeat_until(&mut Scalar::new(stream, false)?, 100, |stream, done| {
    ///         stream.reduce_then(
    ///             (&mut *roots, squares),
    ///             Max,
    ///             kernel!(|(root, square)| {
    ///                 *root = 0.5 * (*root + square / *root);
    ///                 (*root * *root - square).abs()
    ///             }),
    ///             done,
    ///             kernel!(|(error, done)| *done = error < 1e-12),
    ///         )
    ///     })?;
    ///     rounds.get(stream)
    /// }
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
    /// # use gpu_core::{Buffer, GpuBackend, Result, Stream};
    /// # use gpu_loops::{Line, Loops, kernel, shared};
    /// /// Reverses each 64 items.
    /// fn mirror<B: GpuBackend>(stream: &Stream<B>, x: &mut Buffer<u32, B>) -> Result<()> {
    ///     stream.for_each_team(Line::<64>, x, shared(0), kernel!(|(team, x, copy)| {
    ///         team.each((x.own(), copy.own()), |_, (x, copy)| *copy = *x);
    ///         team.each((x.own(), copy.all()), |[lane], (x, copy)| *x = copy[63 - lane]);
    ///     }))
    /// }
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
        K: Code;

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
    /// # use gpu_core::{Buffer, GpuBackend, Result, Stream};
    /// # use gpu_loops::{Loops, Max, kernel};
    /// fn peaks_so_far<B: GpuBackend>(
    ///     stream: &Stream<B>,
    ///     peaks: &mut Buffer<f32, B>,
    ///     signal: &Buffer<f32, B>,
    /// ) -> Result<()> {
    ///     stream.inclusive_scan(peaks, signal, Max, kernel!(|sample| sample.abs()))
    /// }
    /// ```
    fn inclusive_scan<P: Producer<1>, T: Value, O: Reducer<T>, K: Code, D>(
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
    /// # use gpu_core::{Buffer, GpuBackend, Result, Stream};
    /// # use gpu_loops::{Loops, Sum, kernel};
    /// /// Finds where each cell's particles start, and clears the counts for the next step.
    /// fn cell_starts<B: GpuBackend>(
    ///     stream: &Stream<B>,
    ///     starts: &mut Buffer<u32, B>,
    ///     counts: &mut Buffer<u32, B>,
    /// ) -> Result<()> {
    ///     stream.exclusive_scan(starts, counts, Sum, kernel!(|count| std::mem::replace(count, 0)))
    /// }
    /// ```
    fn exclusive_scan<P: Producer<1>, T: Value, O: Reducer<T>, K: Code, D>(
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
    /// # use gpu_core::{Buffer, GpuBackend, Result, Stream};
    /// # use gpu_loops::{Loops, kernel};
    /// fn hot_cells<B: GpuBackend>(
    ///     stream: &Stream<B>,
    ///     cells: &mut Buffer<usize, B>,
    ///     heat: &Buffer<f32, B>,
    /// ) -> Result<usize> {
    ///     let all = 0..heat.len();
    ///     stream.select(cells, (heat, all), kernel!(|(heat, cell)| (heat > 900.0).then_some(cell)))
    /// }
    /// ```
    ///
    /// # Errors
    /// `InvalidArgument`, with the number that was chosen, if they do not fit in `out`. The kernel
    /// has then run at every point, and `out` is full of the first ones.
    fn select<P: Producer<1>, T: Value, K: Code, D>(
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
    /// # use gpu_core::{Buffer, GpuBackend, Result, Stream};
    /// # use gpu_loops::{Loops, kernel};
    /// fn square_roots<B: GpuBackend>(
    ///     stream: &Stream<B>,
    ///     count: &mut Buffer<usize, B>,
    ///     roots: &mut Buffer<f64, B>,
    ///     x: &Buffer<f64, B>,
    /// ) -> Result<()> {
    ///     stream.select_into(count, roots, x, kernel!(|x| (x >= 0.0).then(|| x.sqrt())))
    /// }
    /// ```
    ///
    /// # Errors
    /// `InvalidArgument`, before anything runs, unless `out` has room for every point. With no wait,
    /// nothing could report later that it was too short.
    fn select_into<P: Producer<1>, T: Value, K: Code, C, D>(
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
    fn for_each<const N: usize, P: Producer<N>, K: Code>(
        &self,
        producers: P,
        kernel: Closure<P::Item, (), K>,
    ) -> Result<()> {
        Call::new("for_each", self)?.for_each(&producers, &kernel)
    }

    #[track_caller]
    fn reduce<const N: usize, P: Producer<N>, T: Value, O: Reducer<T>, K: Code>(
        &self,
        producers: P,
        reducer: O,
        kernel: Closure<P::Item, T, K>,
    ) -> Result<T> {
        Call::new("reduce", self)?.reduce((&producers, &reducer, &kernel))
    }

    #[track_caller]
    fn reduce_into<const N: usize, P: Producer<N>, T: Value, O: Reducer<T>, K: Code, D>(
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
    fn reduce_then<const N: usize, P: Producer<N>, T: Value, O: Reducer<T>, K: Code, D, L>(
        &self,
        producers: P,
        reducer: O,
        kernel: Closure<P::Item, T, K>,
        results: D,
        finish: Closure<(T, D::Item), (), L>,
    ) -> Result<()>
    where
        D: Producer<1>,
        L: Code,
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
        K: Code,
    {
        Call::new("for_each_team", self)?
            .for_each_team::<N, S, P, M, K>(&producers, &scratch, &kernel)
    }

    #[track_caller]
    fn inclusive_scan<P: Producer<1>, T: Value, O: Reducer<T>, K: Code, D>(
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
    fn exclusive_scan<P: Producer<1>, T: Value, O: Reducer<T>, K: Code, D>(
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
    fn select<P: Producer<1>, T: Value, K: Code, D>(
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
    fn select_into<P: Producer<1>, T: Value, K: Code, C, D>(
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
