//! A source with its options, and the three places that its images come from: a bundle, the cache
//! and the compiler.

use std::sync::OnceLock;

use gpu_source::language::may_hide_words;
use gpu_source::scan::{Scan, scan};
use gpu_source::unit::define_directives;
use gpu_source::{Layout, Shape, Source};

use super::bundle::{Label, source_digest};
use super::codec::{Digest, Writer};
use super::ladder::Job;
use super::names::has_word;
use super::{Bundle, Cache, HeaderSearch, Image};
use crate::ErrorKind;
use crate::backend::{CompileOptions, Compiler, Inputs, Outcome, Status};
use crate::settings::{Checks, switch};

/// Flags that make a compiler read files. They matter only if it does not state its inputs.
const INCLUDE_FLAGS: [&str; 7] =
    ["-I", "-i", "--include", "--pre-include", "--sysroot", "@", "--options-file"];

/// Kernel source that is ready to be built for any target.
#[derive(Debug)]
pub struct Program {
    pub(super) source: Source,
    /// Made on first use, as a unit from the cache or a bundle needs none.
    scan: OnceLock<Scan>,
    pub(super) options: CompileOptions,
    /// The options' defines, as directives.
    pub(super) defines: String,
    pub(super) bounds_checks: bool,
    /// Whether a kernel might fail a check.
    pub(super) reports: bool,
    pub(super) blame: bool,
    /// The bundle, or what is wrong with it.
    bundle: Option<Result<Bundle, String>>,
    cache: Option<Cache>,
}

impl Program {
    /// Takes a source. A `bundle` that is damaged or stale is no error while there is a compiler.
    ///
    /// # Errors
    /// [`InvalidArgument`](ErrorKind::InvalidArgument) for a source that is too large, or a define or
    /// an environment variable that is malformed.
    pub fn new(source: Source, options: CompileOptions, bundle: Option<&[u8]>) -> Outcome<Self> {
        Self::for_device(source, options, bundle, Checks::default())
    }

    /// As [`new`](Self::new), for a device with these `checks`.
    pub(crate) fn for_device(
        source: Source,
        options: CompileOptions,
        bundle: Option<&[u8]>,
        checks: Checks,
    ) -> Outcome<Self> {
        source.check_size().map_err(invalid)?;
        let defines = define_directives(&options.defines).map_err(invalid)?;
        let texts = [source.text(), &defines];
        // A flag may define a macro, or bring a header.
        let is_partly_hidden = !options.flags.is_empty() || texts.into_iter().any(may_hide_words);
        let may_use =
            |words: &[&str]| is_partly_hidden || texts.iter().any(|text| has_word(text, words));
        let checks_wanted = match options.bounds_checks {
            Some(wanted) => wanted,
            None => switch("ANYGPU_CHECK")?.unwrap_or(cfg!(debug_assertions) || checks.debug),
        };
        let bounds_checks = checks_wanted && may_use(&["Span"]);
        Ok(Self {
            scan: OnceLock::new(),
            reports: bounds_checks || may_use(&["assert", "GPU_ASSERT", "fail"]),
            bounds_checks,
            blame: switch("ANYGPU_BLAME")?.unwrap_or(true),
            bundle: bundle.map(Bundle::from_bytes),
            cache: Cache::from_environment()?,
            source,
            options,
            defines,
        })
    }

    /// The same program with a part of its source blanked, to be compiled but not stored.
    pub(super) fn with_text(&self, text: &str) -> Self {
        let source = Source::named(self.source.name(), 1, text);
        Self {
            scan: OnceLock::new(),
            source,
            options: self.options.clone(),
            defines: self.defines.clone(),
            bundle: None,
            cache: None,
            ..*self
        }
    }

    /// Uses this cache, or none, in place of the environment's.
    #[must_use]
    pub fn with_cache(self, cache: Option<Cache>) -> Self {
        Self { cache, ..self }
    }

    /// The options that it was made with.
    pub fn options(&self) -> &CompileOptions {
        &self.options
    }

    /// What the source declares, as far as that can be told without compiling it.
    pub fn scan(&self) -> &Scan {
        self.scan.get_or_init(|| scan(self.source.text()))
    }

    /// Builds one unit for `target`. With no `kernel` it holds every plain kernel, and with one such as
    /// `flow::step<float, 2>` it holds that alone, under the name given. Each holds every symbol.
    ///
    /// # Errors
    /// [`Compile`](ErrorKind::Compile) with the diagnostics, or if there is no compiler;
    /// [`InvalidArgument`](ErrorKind::InvalidArgument) for an unknown kernel or target.
    pub fn build(
        &self,
        compiler: &dyn Compiler,
        target: &str,
        from_device: bool,
        kernel: Option<&str>,
    ) -> Outcome<Image> {
        let mut image = self.obtain(&self.job(compiler, target, from_device, kernel)?)?;
        if let (Some(name), [only]) = (kernel, &mut image.kernels[..]) {
            name.clone_into(&mut only.name);
            self.refuse_addresses(name, &image)?;
        }
        Ok(image)
    }

    /// A kernel that is compiled apart works on copies of the writable variables, and the address
    /// of one unit's variable or function means nothing in another.
    fn refuse_addresses(&self, kernel: &str, image: &Image) -> Outcome<()> {
        let may_hold_address = |name: &str| {
            let copied =
                image.symbols.iter().find(|symbol| symbol.name == name && !symbol.is_constant);
            copied.and_then(|symbol| symbol.layout.as_ref()).is_some_and(holds_pointer)
        };
        let mut initialised =
            self.scan().symbols.iter().filter(|symbol| symbol.is_initialised_by_name);
        let Some(symbol) = initialised.find(|symbol| may_hold_address(&symbol.name)) else {
            return Ok(());
        };
        let message = format!(
            "{}: `{}` starts with an address, so it cannot be shared with `{kernel}`, which is compiled \
             apart; make it `const` or `__constant__`",
            symbol.location, symbol.name
        );
        Err(Status::new(ErrorKind::Unsupported, message))
    }

    /// As [`build`](Self::build) for a target that a user typed, and puts the image in `bundle` too.
    ///
    /// # Errors
    /// As `build`.
    pub fn build_into(
        &self,
        bundle: &mut Bundle,
        compiler: &dyn Compiler,
        target: &str,
        kernel: Option<&str>,
    ) -> Outcome<Image> {
        let job = self.job(compiler, target, false, kernel)?;
        let image = self.obtain(&job)?;
        bundle.insert(self.label(&job), image.clone());
        Ok(image)
    }

    /// What keeps `bundle` from serving a unit on `target`, as a phrase such as `is for sm_90, not for
    /// gfx942`. The compiler need not be installed.
    ///
    /// # Errors
    /// As [`build`](Self::build), for an unknown kernel.
    #[doc(hidden)]
    pub fn lack_in(
        &self,
        bundle: &Bundle,
        compiler: &dyn Compiler,
        target: &str,
        kernel: Option<&str>,
    ) -> Outcome<Option<String>> {
        let wanted = self.label(&self.job(compiler, target, false, kernel)?);
        Ok(bundle.find(&wanted, |built_for| compiler.runs_on(built_for, target)).err())
    }

    pub(super) fn job<'a>(
        &'a self,
        compiler: &'a dyn Compiler,
        target: &'a str,
        from_device: bool,
        kernel: Option<&str>,
    ) -> Outcome<Job<'a>> {
        let wanted = kernel.map(|name| self.resolve(name)).transpose()?;
        Ok(Job { program: self, compiler, target, from_device, wanted })
    }

    fn obtain(&self, job: &Job<'_>) -> Outcome<Image> {
        let Some(bundle) = &self.bundle else {
            return self.compile(job, &job.compiler.identity()?);
        };
        let wanted = self.label(job);
        let runs = |built_for: &str| job.compiler.runs_on(built_for, job.target);
        let found = bundle.as_ref().map_err(String::clone).and_then(|it| it.find(&wanted, runs));
        if let Ok((label, image)) = found
            && (label.bounds_checks, label.blame) == (wanted.bounds_checks, wanted.blame)
        {
            return Ok(image.clone());
        }
        let no_compiler = match job.compiler.identity() {
            Ok(identity) => return self.compile(job, &identity),
            Err(status) => status,
        };
        let problem = match found {
            // Settings that only the build or the environment chose are not worth failing for.
            Ok((label, image))
                if self.options.bounds_checks.is_none()
                    || label.bounds_checks == wanted.bounds_checks =>
            {
                return Ok(image.clone());
            }
            // Whatever was asked, anygpu 0.1.0 gave no checks to a source that names no span.
            Ok((_, image)) if wanted.bounds_checks && !has_word(self.source.text(), &["Span"]) => {
                let log = format!("{}\nwarning: the bundle has no bounds checks", image.log);
                return Ok(Image { log, ..image.clone() });
            }
            Ok(_) => "was made with another setting of bounds checks".to_owned(),
            Err(problem) => problem,
        };
        let name = self.source.name();
        let message = format!("the bundle for {name} {problem}, and {}", no_compiler.message());
        Err(Status::new(no_compiler.kind(), message))
    }

    fn compile(&self, job: &Job<'_>, identity: &str) -> Outcome<Image> {
        let Some(cache) = &self.cache else { return Ok(job.compile()?.0) };
        let mut key = Writer::default();
        key.bytes(env!("CARGO_PKG_VERSION"));
        key.bytes(identity);
        key.bytes(job.target);
        key.flag(job.from_device);
        key.raw(&self.options_digest());
        key.bytes(gpu_source::DIGEST);
        key.bytes(job.compiler.prelude(job.target));
        key.bytes(&self.defines);
        key.bytes(self.source.text());
        key.option(job.wanted.as_ref().map(|wanted| wanted.name.to_string()), Writer::bytes);
        for setting in [self.reports, self.bounds_checks, self.blame] {
            key.flag(setting);
        }
        cache.get_or_compile(&key.digest(), job.target, || {
            let (image, inputs) = job.compile()?;
            let text = matches!(inputs, Inputs::Unstated).then(|| job.fullest_text());
            let text = text.filter(|text| self.includes_nothing(text));
            Ok((image, text.map_or(inputs, |text| HeaderSearch::default().predict(&text))))
        })
    }

    fn includes_nothing(&self, text: &str) -> bool {
        let reads_files =
            |(_, flag): &(_, String)| INCLUDE_FLAGS.iter().any(|start| flag.starts_with(start));
        !self.options.flags.iter().any(reads_files)
            && HeaderSearch::default().is_self_contained(text)
    }

    pub(super) fn label(&self, job: &Job<'_>) -> Label {
        let processor = job.compiler.bound_processor(&self.options);
        Label {
            source: source_digest(&self.source),
            options: self.options_digest(),
            target: job.target.to_owned(),
            interface: job.compiler.interface().to_owned() + &processor.unwrap_or_default(),
            kernel: job.wanted.as_ref().map(|wanted| wanted.name.to_string()),
            bounds_checks: self.bounds_checks,
            blame: self.blame,
        }
    }

    /// Bundles store this, so an option that is added later may count only when it is set.
    fn options_digest(&self) -> Digest {
        let CompileOptions {
            defines,
            fast_math,
            no_fused_multiply_add,
            max_registers,
            bounds_checks: _,
            flags,
            include_folders: _,
        } = &self.options;
        let pair = |out: &mut Writer, (name, value): &(String, String)| {
            out.bytes(name);
            out.bytes(value);
        };
        let mut defines = defines.clone();
        gpu_source::sort::by(&mut defines, |first, second| first.0.cmp(&second.0));
        let mut out = Writer::default();
        out.list(&defines, pair);
        out.flag(*fast_math);
        out.flag(*no_fused_multiply_add);
        out.option(max_registers.map(|count| count as usize), Writer::size);
        out.list(flags, pair);
        out.digest()
    }
}

fn holds_pointer(layout: &Layout) -> bool {
    match &layout.shape {
        Shape::Pointer { .. } | Shape::Span { .. } => true,
        Shape::Array(item) => holds_pointer(item),
        Shape::Struct(fields) => fields.iter().any(|field| holds_pointer(&field.layout)),
        _ => false,
    }
}

pub(super) fn invalid(message: impl ToString) -> Status {
    Status::new(ErrorKind::InvalidArgument, message.to_string())
}
