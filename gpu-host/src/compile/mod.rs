//! Compiles CUDA source to a shared library: preprocess, rewrite, compile and link.

mod build;
mod choices;
mod flags;
mod prelude;
mod process;
mod rewrite;
mod split;
mod toolchain;
mod user_flags;

use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::{Arc, LazyLock};

use gpu_core::ErrorKind;
use gpu_core::backend::{
    CompileOptions, CompileRequest, Compiled, Compiler, KernelUsage, Outcome, Status,
};
use sha2::{Digest, Sha256};

use self::build::Build;
pub(crate) use self::flags::is_for_gdb;
use self::toolchain::Toolchain;
use crate::module::SharedObject;
use crate::processor;
use crate::target::Target;

/// The compiler for the CPU's targets: `host`, `host-w32` and `host-w64`, each also with `-strict`
/// or `-lines`.
///
/// It runs the program that `CXX` names, or else `c++`.
pub fn compiler() -> Arc<dyn Compiler> {
    Arc::new(HostCompiler)
}

/// How the threads of a kernel in a `binary` from [`compiler`] run: `split`, or else `loop` or
/// `fibers` with a colon and the reason.
#[doc(hidden)]
pub fn schedule(binary: &[u8], kernel: &str) -> Option<String> {
    SharedObject::read(binary)?.kernels.into_iter().find(|it| it.name == kernel)?.schedule
}

#[derive(Debug)]
struct HostCompiler;

impl Compiler for HostCompiler {
    fn claims(&self, target: &str) -> bool {
        target == "host" || target.starts_with("host-")
    }

    fn runs_on(&self, built_for: &str, device: &str) -> bool {
        matches!((Target::parse(built_for), Target::parse(device)), (Ok(binary), Ok(device)) if device.takes(binary))
    }

    fn interface(&self) -> &'static str {
        // The prelude has a library's side of all that it shares with this crate, sizes included,
        // and these two files have ours. The hash must not vary with the version of Rust.
        static INTERFACE: LazyLock<String> = LazyLock::new(|| {
            let ours = [include_str!("../run/abi.rs"), include_str!("../module/image.rs")];
            let fullest = Target { strict: true, ..Target::DEFAULT };
            let digest = Sha256::digest(prelude::text(fullest) + &ours.concat());
            format!("{} {digest:x}", std::env::consts::ARCH)
        });
        &INTERFACE
    }

    fn bound_processor(&self, options: &CompileOptions) -> Option<String> {
        let command = std::env::var("CXX").unwrap_or_default();
        let is_native = |flag: &str| flag.starts_with("-m") && flag.contains("=native");
        let is_bound =
            options.flags_for("host").any(is_native) || command.split_whitespace().any(is_native);
        is_bound.then(|| format!(" for processor {}", processor::identity()))
    }

    fn identity(&self) -> Outcome<String> {
        // The output also depends on what this crate adds after the prelude has been hashed.
        let mut recipe = DefaultHasher::new();
        [include_str!("build.rs"), include_str!("flags.rs"), include_str!("rewrite.rs")]
            .hash(&mut recipe);
        (include_str!("../processor.rs"), include_str!("choices.rs")).hash(&mut recipe);
        (split::SOURCES, build::VECTOR_EXP).hash(&mut recipe);
        is_for_gdb()?.hash(&mut recipe);
        let (version, machine) = (env!("CARGO_PKG_VERSION"), std::env::consts::ARCH);
        let toolchain = Toolchain::find()?.identity();
        // A wrapper may add `-march=native` unseen, so the processor always counts.
        processor::identity().hash(&mut recipe);
        Ok(format!("{toolchain} for {machine}, gpu-host {version} {:016x}", recipe.finish()))
    }

    fn prelude(&self, target: &str) -> String {
        prelude::text(Target::parse(target).unwrap_or(Target::DEFAULT))
    }

    fn compile(&self, request: &CompileRequest<'_>) -> Outcome<Compiled> {
        let target = Target::parse(request.target)?;
        user_flags::ALLOWED.check(request.options.flags_for("host"))?;
        let source = request.text.to_owned() + &prelude::epilogue(request, target)?;
        let mut compiled = Build::new(target, request)?.run(&source)?;
        let Some(image) = SharedObject::read(&compiled.binary) else {
            let message = "the C++ compiler's output lacks its symbols: is a flag stripping them?";
            return Err(Status::new(ErrorKind::Compile, message));
        };
        compiled.kernels = request.kernels.to_vec();
        compiled.symbols = request.symbols.to_vec();
        for kernel in &image.kernels {
            let mut usage = KernelUsage::default();
            usage.shared_bytes = Some(kernel.attributes.static_shared_bytes);
            compiled.usage.push(usage);
        }
        Ok(compiled)
    }
}
