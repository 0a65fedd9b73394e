//! Compiles a unit with instrumentation and type descriptions, and retries with less if that fails.
//!
//! Both rest on a scan, which macros can mislead. So a failure with them proves nothing, and only the
//! source as the user wrote it is ever blamed. The image's log says what was left out, and why.

use gpu_source::ptx::REFUSAL;
use gpu_source::unit::{Detail, Export, KernelType, REPORT_SYMBOL, TYPES_SYMBOL, Types, Unit};

use super::binary::{demangled_name, variable_bytes};
use super::names::Wanted;
use super::program::invalid;
use super::{Hidden, Image, KernelImage, Param, Program, SymbolImage};
use crate::ErrorKind;
use crate::backend::{CompileRequest, Compiled, Compiler, Inputs, Outcome, Status};
use crate::error::arguments_too_large;

/// One unit for one target.
pub(super) struct Job<'a> {
    pub program: &'a Program,
    pub compiler: &'a dyn Compiler,
    pub target: &'a str,
    pub from_device: bool,
    pub wanted: Option<Wanted<'a>>,
}

/// What one attempt adds to the source.
struct Attempt {
    instrumented: bool,
    detail: Detail,
    /// Whether it asks the compiler for the variables.
    symbols: bool,
    /// What the user goes without.
    loss: &'static str,
}

const FULL: Attempt =
    Attempt { instrumented: true, detail: Detail::Members, symbols: true, loss: "" };

const BARE: Attempt = Attempt {
    instrumented: false,
    detail: Detail::None,
    symbols: false,
    loss: "blame and argument checks are off, and the host can reach no variable",
};

/// The attempts in order. Variables go last, so that all the units of a source have the same ones.
const ATTEMPTS: [Attempt; 5] = [
    FULL,
    // For a source that spells a kernel's parameters where the scan cannot see, as in a macro.
    Attempt { instrumented: false, loss: "blame is off, so a fault has only suspects", ..FULL },
    // For a struct whose members have no fixed offsets, as in a virtual base.
    Attempt { detail: Detail::Outline, loss: "the members of structs are unchecked", ..FULL },
    // For a source with both faults, or with macros that break the descriptions.
    Attempt { symbols: true, loss: "blame and argument checks are off", ..BARE },
    // For such a source with a variable that cannot be named, if the compiler does not say which.
    BARE,
];

impl Job<'_> {
    /// The text of the first attempt, from which all the others follow.
    pub fn fullest_text(&self) -> String {
        self.text(&self.unit(&FULL))
    }

    /// Compiles all of the source's text.
    pub fn compile_whole(&self) -> Outcome<(Image, Inputs)> {
        let mut tried = vec![self.unit(&FULL)];
        let mut failure = match self.attempt(&tried[0]) {
            Ok((image, inputs)) => {
                return Ok((self.with_warnings(image, &tried[0], Vec::new()), inputs));
            }
            // The compiler meets such an error only in a kernel that it is asked for, so no retry would.
            Err(status) if status.message().contains(REFUSAL) => return Err(status),
            Err(status) if status.kind() == ErrorKind::Compile => status,
            Err(status) => return Err(status),
        };
        self.check_original().map_err(|failure| self.explained(failure))?;
        let (mut left_out, mut warnings) = (Vec::new(), Vec::new());
        // The first error that no name accounts for.
        let mut cause = None;
        loop {
            let error = first_error(&failure);
            let obstacles = self.obstacles(&tried[tried.len() - 1], &failure);
            if obstacles.is_empty() {
                cause.get_or_insert(error.to_owned());
            }
            for (export, loss) in obstacles {
                left_out.push(export);
                warnings.push(format!("{loss}, after: {error}"));
            }
            let mut units = ATTEMPTS.iter().map(|attempt| {
                let mut unit = self.unit(attempt);
                unit.kernels.retain(|kernel| !left_out.contains(kernel));
                unit.symbols.retain(|symbol| !left_out.contains(symbol));
                (unit, attempt)
            });
            let Some((unit, attempt)) = units.find(|(unit, _)| !tried.contains(unit)) else {
                return Err(failure);
            };
            match self.attempt(&unit) {
                Ok((image, inputs)) => {
                    let cause = cause.filter(|_| !attempt.loss.is_empty());
                    warnings.extend(cause.map(|it| format!("{}, after: {it}", attempt.loss)));
                    return Ok((self.with_warnings(image, &unit, warnings), inputs));
                }
                Err(status) => failure = status,
            }
            tried.push(unit);
        }
    }

    /// Adds to the log what a retry left out, and each kernel that the scan could not instrument.
    fn with_warnings(&self, mut image: Image, unit: &Unit<'_>, mut warnings: Vec<String>) -> Image {
        let missed = image.kernels.iter().filter(|it| unit.instrumented && !it.instrumented);
        warnings.extend(missed.map(|KernelImage { name, .. }| {
            format!("blame is off for `{name}`, since a macro or a header hides its declaration")
        }));
        for warning in warnings {
            let separator =
                if image.log.is_empty() || image.log.ends_with('\n') { "" } else { "\n" };
            image.log += &format!("{separator}{}: warning: {warning}", self.program.source.name());
        }
        image
    }

    /// The names that a failure is about, such as a `__managed__` variable's, each with what
    /// leaving it out costs. That saves every check. A kernel counts only if it may be absent anyway.
    fn obstacles(&self, unit: &Unit<'_>, failure: &Status) -> Vec<(Export, String)> {
        let text = self.text(unit);
        // Failing a line of the descriptions, the compiler may quote the address that it was asked for.
        let (evidence, prefix) = match described_line(&text, first_error(failure)) {
            Some(description) => (description, ""),
            None => (failure.message(), "&"),
        };
        let kernels = (unit.kernels.iter().filter(|it| it.is_conditional))
            .map(|it| (it.clone(), format!("kernel `{}` is compiled only on first use", it.name)));
        let symbols = (unit.symbols.iter())
            .map(|it| (it.clone(), format!("the host cannot reach variable `{}`", it.name)));
        let is_named =
            |export: &Export| quotes(evidence, &format!("{prefix}{}", export.expression()));
        kernels.chain(symbols).filter(|(export, _)| is_named(export)).collect()
    }

    /// Fails if the user's source, or the name that the user asked for, is at fault.
    fn check_original(&self) -> Outcome<()> {
        let mut unit = self.unit(&BARE);
        let Some(wanted) = &self.wanted else {
            unit.kernels.clear();
            return self.run(&unit).map(drop);
        };
        let Err(failure) = self.run(&unit) else { return Ok(()) };
        // A diagnostic that names the source is about a kernel that is there.
        let is_there = wanted.scanned.is_some_and(|kernel| !kernel.is_conditional)
            || failure.message().contains(self.program.source.name());
        if is_there || failure.kind() != ErrorKind::Compile {
            return Err(failure);
        }
        unit.kernels.clear();
        self.run(&unit)?;
        Err(self.program.unknown_kernel(&wanted.name.to_string()))
    }

    /// Leads with a missing brace, which the compiler lays on our text after the user's. And some
    /// compilers refuse arguments that are too large, where others leave that to the launch.
    fn explained(&self, failure: Status) -> Status {
        if let Some(brace) = &self.program.scan().unclosed_brace {
            let message = format!("the `{{` at {brace} is never closed\n{}", failure.message());
            return failure.reworded(message);
        }
        let Some((lowered, asked, most)) = self.compiler.oversized_arguments(&failure) else {
            return failure;
        };
        let hidden = if self.program.blame { size_of::<Hidden>() } else { 0 };
        invalid(arguments_too_large(&demangled_name(lowered), asked, most.saturating_sub(hidden)))
    }

    fn unit(&self, attempt: &Attempt) -> Unit<'_> {
        let program = self.program;
        // A name under an `#if` needs a stand-in, which comes with the descriptions.
        let export = |name: &str, is_conditional: bool| {
            (attempt.detail != Detail::None || !is_conditional)
                .then(|| Export { name: name.to_owned(), is_conditional })
        };
        let kernels = match &self.wanted {
            Some(wanted) => Vec::from_iter(export(&wanted.name.to_string(), false)),
            None => (program.scan().kernels.iter())
                .filter(|kernel| kernel.template.is_empty() && !kernel.is_overloaded)
                .filter_map(|kernel| export(&kernel.name, kernel.is_conditional))
                .collect(),
        };
        // A `const` variable may be folded away or lie in read-only memory, so none is offered.
        let symbols = program.scan().symbols.iter().filter(|it| attempt.symbols && !it.is_const);
        Unit {
            source: program.source.text(),
            scan: program.scan(),
            defines: &program.defines,
            reports: program.reports,
            bounds_checks: program.bounds_checks,
            instrumented: attempt.instrumented && program.blame,
            detail: attempt.detail,
            kernels,
            symbols: symbols.filter_map(|it| export(&it.name, it.is_conditional)).collect(),
        }
    }

    fn text(&self, unit: &Unit<'_>) -> String {
        unit.text(&self.compiler.prelude(self.target))
    }

    /// Compiles, asking for the unit's symbols, then the report's, then that of the types.
    fn run(&self, unit: &Unit<'_>) -> Outcome<Compiled> {
        let text = self.text(unit);
        let kernels: Vec<_> = unit.kernels_as_written().iter().map(Export::expression).collect();
        let mut symbols: Vec<_> = unit.symbols.iter().map(Export::expression).collect();
        symbols.extend(unit.reports.then(|| REPORT_SYMBOL.to_owned()));
        symbols.extend((unit.detail != Detail::None).then(|| TYPES_SYMBOL.to_owned()));
        let compiled = self.compiler.compile(&CompileRequest {
            target_is_from_device: self.from_device,
            kernels: &kernels,
            symbols: &symbols,
            ..CompileRequest::new(&text, self.target, &self.program.options)
        })?;
        if (compiled.kernels.len(), compiled.symbols.len()) != (kernels.len(), symbols.len()) {
            return Err(Status::new(ErrorKind::Driver, "the compiler left out some names"));
        }
        Ok(compiled)
    }

    fn attempt(&self, unit: &Unit<'_>) -> Outcome<(Image, Inputs)> {
        let compiled = self.run(unit)?;
        let types = if unit.detail == Detail::None {
            None
        } else {
            let bytes = variable_bytes(&compiled.binary, TYPES_SYMBOL);
            let unreadable = || Status::new(ErrorKind::Compile, "the binary describes no types");
            Some(bytes.and_then(|bytes| unit.read_types(bytes)).ok_or_else(unreadable)?)
        };
        let image = Image {
            kernels: self.kernels(unit, &compiled, types.as_ref()),
            symbols: self.symbols(unit, &compiled, types.as_ref()),
            report_symbol: unit.reports.then(|| compiled.symbols[unit.symbols.len()].clone()),
            binary: compiled.binary,
            log: compiled.log,
        };
        Ok((image, compiled.inputs))
    }

    fn kernels(
        &self,
        unit: &Unit<'_>,
        compiled: &Compiled,
        types: Option<&Types>,
    ) -> Vec<KernelImage> {
        let describe = |(index, export): (usize, &Export)| {
            let described = match types {
                Some(types) => Some(types.kernels[index].as_ref()?),
                None => None,
            };
            Some(KernelImage {
                name: export.name.clone(),
                lowered: compiled.kernels[index].clone(),
                instrumented: described.is_some_and(|kernel| kernel.instrumented),
                params: described.map(|kernel| self.params(export, kernel)),
                usage: compiled.usage.get(index).copied().unwrap_or_default(),
            })
        };
        unit.kernels.iter().enumerate().filter_map(describe).collect()
    }

    /// Joins the compiler's types to the scan's names, if the two agree on how many there are.
    fn params(&self, export: &Export, described: &KernelType) -> Vec<Param> {
        let scanned = match &self.wanted {
            Some(wanted) => wanted.scanned,
            None => self.program.scan().kernels.iter().find(|kernel| kernel.name == export.name),
        };
        let declared = scanned.and_then(|kernel| kernel.parameters.as_ref().ok());
        let declared = declared.filter(|declared| declared.len() == described.params.len());
        let param = |(index, layout): (usize, &gpu_source::Layout)| Param {
            name: declared.and_then(|declared| declared[index].name.clone()).unwrap_or_default(),
            layout: layout.clone(),
        };
        described.params.iter().enumerate().map(param).collect()
    }

    fn symbols(
        &self,
        unit: &Unit<'_>,
        compiled: &Compiled,
        types: Option<&Types>,
    ) -> Vec<SymbolImage> {
        let describe = |(index, export): (usize, &Export)| {
            let described = match types {
                Some(types) => Some(types.symbols[index].as_ref()?),
                None => None,
            };
            let scanned = self.program.scan().symbols.iter().find(|it| it.name == export.name)?;
            if described.is_some_and(|variable| variable.is_const) {
                return None;
            }
            Some(SymbolImage {
                name: export.name.clone(),
                lowered: compiled.symbols[index].clone(),
                is_constant: scanned.is_constant,
                layout: described.and_then(|variable| variable.layout.clone()),
            })
        };
        unit.symbols.iter().enumerate().filter_map(describe).collect()
    }
}

fn first_error(failure: &Status) -> &str {
    let message = failure.message();
    message.lines().find(|line| line.contains("error")).unwrap_or(message).trim()
}

/// The line of the descriptions that `error` is laid on, as `file:line:` or as `file(line)`.
fn described_line<'a>(text: &'a str, error: &str) -> Option<&'a str> {
    const FILE: &str = "<anygpu/types>";
    let number: usize = error.split_once(FILE)?.1.split([':', '(', ')']).nth(1)?.parse().ok()?;
    text.rsplit_once(FILE)?.1.lines().nth(number)
}

/// Whether `text` holds `name`, and not merely a longer name that starts or ends with it.
fn quotes(text: &str, name: &str) -> bool {
    let is_in_name = |letter: char| letter.is_alphanumeric() || letter == '_' || letter == ':';
    text.match_indices(name).any(|(at, _)| {
        !text[..at].ends_with(is_in_name) && !text[at + name.len()..].starts_with(is_in_name)
    })
}
