//! The kernels that a device has translated and compiled so far.

use std::ops::RangeInclusive;
use std::sync::{Arc, OnceLock};

use gpu_core::{Device, DeviceInfo, Error, ErrorKind, GpuBackend, Kernel, Result, Source, Stream};
use gpu_translate::describe::Callee;
use sha2::{Digest, Sha256};

use super::table::Table;
use super::{Family, Tuning, Variant, bundles, recording};

/// A loop's entry, which is a device function.
#[derive(Clone, Copy)]
pub(crate) struct Recipe {
    pub entry: Callee,
    pub name: fn() -> String,
    pub family: Family,
}

/// The [`Callee`] of a loop's entry, from its twin and a `_` for each parameter.
macro_rules! entry_of {
    (@ _) => { gpu_translate::describe::probe::never() };
    ($twin:path, $($argument:tt),*) => {
        gpu_translate::describe::Callee::of_twin(
            // SAFETY: the twin is never called.
            || unsafe { $twin($($crate::launch::entry_of!(@ $argument)),*) },
        )
    };
}
pub(crate) use entry_of;

/// An entry in the kernel language. Its text is the same for every target.
pub(crate) struct Program {
    key: usize,
    pub name: String,
    text: String,
    /// Of the text. It tells the instances of a generic kernel apart.
    pub hash: u64,
    pub family: Family,
    /// Whether its closure does so little that memory sets its pace.
    pub is_light: bool,
    /// Whether it shuffles or waits inside a phase, which one thread cannot do for a team.
    pub needs_lanes: bool,
}

/// Up to this weight a closure is light. A 7-point stencil weighs about 30.
const MOST_LIGHT_WEIGHT: usize = 60;

/// How the source of each variant starts.
pub(super) const HEADING: &str =
    concat!("// A Rust kernel from anygpu ", env!("CARGO_PKG_VERSION"), ",");

impl Program {
    /// The source of a variant. A bundle compares all but the `#line` lines, so the heading ties an
    /// entry to this release, and through the hash to the Rust lines that its faults name.
    pub(super) fn text(&self, Variant { threads, items, blocks }: Variant) -> String {
        let blocks = if blocks > 0 { format!(", {blocks}") } else { String::new() };
        format!(
            "{HEADING} whose text has the hash {:016x}.\n\
             #define RS_THREADS {threads}\n#define RS_ITEMS {items}\n\
             #define RS_BOUNDS {threads}{blocks}\n{}",
            self.hash, self.text
        )
    }
}

/// A kernel with this many registers loses less by giving up a few than it gains by another block.
const WORTH_SQUEEZING: RangeInclusive<u32> = 97..=112;

pub(crate) struct Compiled<B> {
    pub kernel: Kernel<B>,
    /// For a reduction, the blocks that the device runs at once.
    pub resident: usize,
}

pub(crate) struct Library<B> {
    pub info: DeviceInfo,
    pub(super) tuning: OnceLock<Tuning>,
    programs: Table<(), Program>,
    kernels: Table<Variant, Compiled<B>>,
}

impl<B: GpuBackend> Library<B> {
    pub fn of(device: &Device<B>) -> Result<Arc<Self>> {
        device.local(|| {
            let (info, tuning) = (device.info().clone(), OnceLock::new());
            Ok(Self { info, tuning, programs: Table::new(), kernels: Table::new() })
        })
    }

    #[inline]
    pub fn tuning(&self) -> &Tuning {
        self.tuning.get_or_init(|| Tuning::of(&self.info))
    }

    #[inline]
    #[track_caller]
    pub fn program(&self, recipe: Recipe) -> Result<&Program> {
        match self.programs.get((recipe.entry.key(), ())) {
            Some(program) => Ok(program),
            None => self.translate(recipe),
        }
    }

    #[cold]
    #[track_caller]
    fn translate(&self, Recipe { entry, name, family }: Recipe) -> Result<&Program> {
        let (key, name) = (entry.key(), name());
        let translation = match gpu_translate::translate(&name, entry) {
            Ok(translation) => translation,
            Err(reason) => return Err(Error::new(ErrorKind::Compile, "kernel!", reason)),
        };
        let needs_lanes = crate::raw::is_used_by(&translation.text);
        let is_light = translation.weight <= MOST_LIGHT_WEIGHT;
        let digest = Sha256::digest(&translation.text);
        let hash = u64::from_be_bytes(std::array::from_fn(|index| digest[index]));
        let program =
            Program { key, name, text: translation.text, hash, family, is_light, needs_lanes };
        recording::record(&program)?;
        Ok(self.programs.insert((key, ()), program))
    }

    #[inline]
    #[track_caller]
    pub fn kernel(
        &self,
        stream: &Stream<B>,
        program: &Program,
        variant: Variant,
    ) -> Result<&Compiled<B>> {
        match self.kernels.get((program.key, variant)) {
            Some(kernel) => Ok(kernel),
            None => self.compile(stream, program, variant),
        }
    }

    #[cold]
    #[track_caller]
    fn compile(
        &self,
        stream: &Stream<B>,
        program: &Program,
        variant: Variant,
    ) -> Result<&Compiled<B>> {
        debug_assert!(
            self.tuning().variants(program).contains(&variant),
            "a recording would lack {variant:?}, which `Tuning::variant` did not choose"
        );
        let load = |variant| {
            let source = Source::named(&program.name, 1, program.text(variant));
            bundles::load(&stream.device(), source)?.kernel(&program.name)
        };
        let mut kernel = load(variant)?;
        if let Some(squeezed) = variant.squeezed(program)
            && self.info.backend == "cuda"
            && WORTH_SQUEEZING.contains(&kernel.attributes().registers)
        {
            kernel = load(squeezed)?;
        }
        let is_in_waves = program.family == Family::Reduction && !self.tuning().is_serial;
        let each = if is_in_waves { kernel.occupancy(variant.threads, 0)? } else { 1 };
        let resident = (each * self.info.multiprocessors).max(1) as usize;
        Ok(self.kernels.insert((program.key, variant), Compiled { kernel, resident }))
    }
}
