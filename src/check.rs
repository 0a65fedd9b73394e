//! Compiles kernels for any target with the real compilers and no GPU.

use std::sync::Arc;

use gpu_core::backend::{CompileOptions, Compiler, KernelUsage, Outcome, Status};
use gpu_core::compile::{Bundle, Program};
use gpu_core::{Error, ErrorKind, Result, Source};

/// Compiles `source` for `target`, such as `sm_90`, `gfx942` or `host`, and runs nothing. It needs
/// that target's compiler, but no device and no driver.
///
/// ```
/// # #[cfg(feature = "host")] {
/// let checked = anygpu::check("__global__ void clear(float* x) { x[gpu::index()] = 0; }", "host")?;
/// assert_eq!(checked.kernels()[0].name, "clear");
/// # }
/// # Ok::<(), anygpu::Error>(())
/// ```
///
/// # Errors
/// [`Compile`](ErrorKind::Compile) with the diagnostics, or if the compiler is absent;
/// [`InvalidArgument`](ErrorKind::InvalidArgument) for an unknown target.
#[track_caller]
pub fn check(source: impl Into<Source>, target: &str) -> Result<Checked> {
    match run(source.into(), target, &CompileOptions::new(), &[]) {
        Ok(checked) => Ok(checked),
        Err(status) => Err(Error::from_status(status, "check")),
    }
}

/// As [`check`], with options, and also for `kernels`: template instances such as `step<float, 2>`,
/// and kernels that a macro makes.
///
/// # Errors
/// As [`check`]; [`InvalidArgument`](ErrorKind::InvalidArgument) for an unknown kernel or a
/// malformed define.
#[track_caller]
pub fn check_with(
    source: impl Into<Source>,
    target: &str,
    options: &CompileOptions,
    kernels: &[&str],
) -> Result<Checked> {
    match run(source.into(), target, options, kernels) {
        Ok(checked) => Ok(checked),
        Err(status) => Err(Error::from_status(status, "check_with")),
    }
}

/// A source that compiled for one target.
#[derive(Clone, Debug)]
pub struct Checked {
    kernels: Vec<CheckedKernel>,
    unchecked_templates: Vec<String>,
    warnings: String,
    warning_of_32_lanes: Option<String>,
    bundle: Bundle,
}

/// One kernel of a [`Checked`] source.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct CheckedKernel {
    /// Its C++ name.
    pub name: String,
    /// Its registers, shared memory and spills.
    pub usage: KernelUsage,
    /// On the CPU, how its threads run: `split`, or else `loop` or `fibers` with a colon and the
    /// reason.
    pub schedule: Option<String>,
}

impl Checked {
    /// The plain kernels in source order, and then those that were asked for.
    pub fn kernels(&self) -> &[CheckedKernel] {
        &self.kernels
    }

    /// The kernel templates of which no instance was asked for, and so little was checked.
    pub fn unchecked_templates(&self) -> &[String] {
        &self.unchecked_templates
    }

    /// The compiler's warnings and anygpu's own; empty if there were none.
    pub fn warnings(&self) -> &str {
        &self.warnings
    }

    /// The one of the [`warnings`](Self::warnings) that says that the source looks written for warps
    /// of 32 lanes, and needs [`as_cuda`](CompileOptions::as_cuda). It is the same for every target.
    #[doc(hidden)]
    pub fn warning_of_32_lanes(&self) -> Option<&str> {
        self.warning_of_32_lanes.as_deref()
    }

    /// The binaries of all of `checked` as one bundle, which `kernels!` can embed.
    pub fn bundle<'a>(checked: impl IntoIterator<Item = &'a Checked>) -> Vec<u8> {
        let mut bundle = Bundle::default();
        checked.into_iter().for_each(|one| bundle.merge(&one.bundle));
        bundle.to_bytes()
    }
}

fn run(
    source: Source,
    target: &str,
    options: &CompileOptions,
    kernels: &[&str],
) -> Outcome<Checked> {
    let compiler = compiler_for(target)?;
    let program = Program::new(source, options.clone(), None)?;
    let warning_of_32_lanes = program.warning_of_32_lanes();
    let mut checked = Checked {
        kernels: Vec::new(),
        unchecked_templates: Vec::new(),
        warnings: warning_of_32_lanes.iter().flat_map(|warning| [warning, "\n"]).collect(),
        warning_of_32_lanes,
        bundle: Bundle::default(),
    };
    for kernel in [None].into_iter().chain(kernels.iter().copied().map(Some)) {
        let image = program.build_into(&mut checked.bundle, &*compiler, target, kernel)?;
        for found in image.kernels {
            if checked.kernels.iter().all(|known| known.name != found.name) {
                #[cfg(feature = "host")]
                let schedule = gpu_host::schedule(&image.binary, &found.lowered);
                #[cfg(not(feature = "host"))]
                let schedule = None;
                checked.kernels.push(CheckedKernel {
                    name: found.name,
                    usage: found.usage,
                    schedule,
                });
            }
        }
        // Every unit holds the whole source, so most repeat the warnings of the first.
        if !checked.warnings.contains(image.log.trim()) {
            checked.warnings.extend([image.log.trim(), "\n"]);
        }
    }
    let has_instance = |template: &str| {
        checked.kernels.iter().any(|kernel| kernel.name.split('<').next() == Some(template))
    };
    let templates = program.scan().kernels.iter().filter(|kernel| !kernel.template.is_empty());
    checked.unchecked_templates =
        templates.map(|kernel| kernel.name.clone()).filter(|name| !has_instance(name)).collect();
    Ok(checked)
}

fn compiler_for(target: &str) -> Outcome<Arc<dyn Compiler>> {
    let families: Vec<(Arc<dyn Compiler>, &str)> = vec![
        #[cfg(feature = "cuda")]
        (gpu_cuda::compiler(), "sm_90"),
        #[cfg(feature = "hip")]
        (gpu_hip::compiler(), "gfx942"),
        #[cfg(feature = "host")]
        (gpu_host::compiler(), "host"),
    ];
    if let Some((compiler, _)) = families.iter().find(|(compiler, _)| compiler.claims(target)) {
        return Ok(Arc::clone(compiler));
    }
    let examples: Vec<_> = families.iter().map(|(_, example)| *example).collect();
    let hint = if examples.is_empty() {
        "anygpu was built with no back end".to_owned()
    } else {
        format!("the back ends of this build take targets such as {}", examples.join(", "))
    };
    Err(Status::new(ErrorKind::InvalidArgument, format!("unknown target {target:?}: {hint}")))
}
