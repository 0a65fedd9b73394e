//! Transforms on a GPU. The library gets dense, aligned arrays and does not scale, so this puts the
//! fewest passes around it that give NumPy's result and keep the input.

use std::sync::Arc;

use gpu_core::{Access, Buffer, DevicePtr, GpuBackend, Pod, Real, Result, Stream};
use num_complex::Complex;

use super::Transform;
use super::passes::Passes;
use crate::cells::Cells;
use crate::recent::Recent;
use crate::vendor::Owned;
use crate::vendor::fourier::{Fourier, Plan, Problem};

/// A plan for all of a device's streams, with the bytes of its work area.
type SharedPlan = Arc<Owned<(Box<dyn Plan>, usize)>>;

pub struct Job<'a, B> {
    pub stream: &'a Stream<B>,
    pub library: &'static dyn Fourier,
    pub transform: &'a Transform,
}

/// Whether a library can take these cells, real or complex, as they are.
fn suits_library<T: Real, I, B>(cells: Cells<'_, I, B>) -> bool {
    cells.is_dense() && cells.frame.first.is_multiple_of(size_of::<Complex<T>>())
}

impl<B: GpuBackend> Job<'_, B> {
    pub fn complex<T: Real>(
        &self,
        out: Cells<'_, Complex<T>, B>,
        input: Cells<'_, Complex<T>, B>,
    ) -> Result<()> {
        let (passes, scale) = (Passes::<T, B>::on(self.stream), self.transform.scale);
        if !out.is_dense() {
            let memory = self.scratch(out)?;
            let staged = Cells::scratch(&memory, out.frame.shape);
            passes.copy_complex(staged, input, 1.0)?;
            self.execute(staged, staged)?;
            return passes.copy_complex(out, staged, scale);
        }
        if out.frame.first == input.frame.first || input.is_dense() && self.keeps_input() {
            self.execute(out, input)?;
            return passes.scale(out, scale);
        }
        passes.copy_complex(out, input, scale)?;
        self.execute(out, out)
    }

    pub fn real_forward<T: Real>(
        &self,
        out: Cells<'_, Complex<T>, B>,
        input: Cells<'_, T, B>,
    ) -> Result<()> {
        let (passes, mut scale) = (Passes::<T, B>::on(self.stream), self.transform.scale);
        let signal;
        let mut input = input;
        if !(suits_library::<T, _, _>(input) && self.keeps_input()) {
            signal = self.scratch(input)?;
            let staged = Cells::scratch(&signal, input.frame.shape);
            passes.copy_reals(staged, input, scale)?;
            (input, scale) = (staged, 1.0);
        }
        if out.is_dense() {
            self.execute(out, input)?;
            return passes.scale(out, scale);
        }
        let spectrum = self.scratch(out)?;
        let staged = Cells::scratch(&spectrum, out.frame.shape);
        self.execute(staged, input)?;
        passes.copy_complex(out, staged, scale)
    }

    /// Both libraries overwrite the input of this one, so the pass that scales it also copies it.
    pub fn real_inverse<T: Real>(
        &self,
        out: Cells<'_, T, B>,
        input: Cells<'_, Complex<T>, B>,
    ) -> Result<()> {
        let passes = Passes::<T, B>::on(self.stream);
        let memory = self.scratch(input)?;
        let spectrum = Cells::scratch(&memory, input.frame.shape);
        passes.copy_hermitian(spectrum, input, self.transform)?;
        if suits_library::<T, _, _>(out) {
            return self.execute(out, spectrum);
        }
        let signal = self.scratch(out)?;
        let staged = Cells::scratch(&signal, out.frame.shape);
        self.execute(staged, spectrum)?;
        passes.copy_reals(out, staged, 1.0)
    }

    fn keeps_input(&self) -> bool {
        self.library.keeps_input(self.transform.kind)
    }

    fn scratch<I: Pod>(&self, like: Cells<'_, I, B>) -> Result<Buffer<I, B>> {
        // SAFETY: each caller has a pass or the library write all of it first.
        unsafe { self.stream.uninit(like.count()) }
    }

    fn plan(&self, problem: Problem) -> Result<SharedPlan> {
        let device = self.stream.device();
        let plans = device.local(|| Ok(Recent::<Problem, SharedPlan>::new()))?;
        if let Some(plan) = plans.get(&problem) {
            return Ok(plan);
        }
        // SAFETY: `Owned` has the device current for all that is done with the plan.
        let plan = Arc::new(Owned::create(self.stream, || unsafe { self.library.plan(&problem) })?);
        if let Some(_oldest) = plans.insert(problem, Arc::clone(&plan)) {
            // Its drop waits too, but only this wait can time out and blame a fault.
            device.synchronize()?;
        }
        Ok(plan)
    }

    /// Both suit the library. The input is ours to write, unless the library keeps it.
    fn execute<O, I>(&self, out: Cells<'_, O, B>, input: Cells<'_, I, B>) -> Result<()> {
        let [to, from] = [out.frame.first, input.frame.first].map(device_ptr);
        let (stream, plan) = (self.stream, self.plan(self.transform.problem(to == from))?);
        let bytes = plan.lock().1;
        // SAFETY: the library writes it before it reads it.
        let mut work = unsafe { stream.uninit::<u8>(bytes)? };
        let area = (work.device_ptr(), bytes);
        let source = if self.keeps_input() { input.reading() } else { input.writing() };
        let accesses = [out.writing(), source, Access::write(&mut work)];
        // SAFETY: the cells have the plan's sizes. The plan is given its stream anew before each use.
        unsafe {
            stream.library_call(&accesses, &mut |raw| plan.lock().0.queue(raw, to, from, area))
        }
    }
}

fn device_ptr(address: usize) -> DevicePtr {
    DevicePtr::from_raw(std::ptr::with_exposed_provenance_mut::<u8>(address))
}
