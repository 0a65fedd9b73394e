//! Makes a translation unit of a user's source: the common prelude before it, instrumentation within
//! it, and after it a variable that describes the types of its kernels and symbols.

mod alignment;
mod defines;
mod descriptor;
mod instrument;
mod lanes;
mod name;
mod rename;

use std::collections::HashSet;

pub use defines::{AS_CUDA, define_directives};
use descriptor::Descriptions;
pub use descriptor::{KernelType, VariableType};
pub use lanes::warning_of_32_lanes;
pub use name::KernelName;

use crate::edit::Edits;
use crate::language::{declares_type, header_text, implied_includes, may_hide_words};
use crate::lex::line_directive;
use crate::own_names::OwnNames;
use crate::ptx;
use crate::scan::Scan;

/// The variable whose bytes [`Unit::read_types`] takes.
pub const TYPES_SYMBOL: &str = "anygpu_types";
/// The variable in `checks.h` that holds the address of the report.
pub const REPORT_SYMBOL: &str = "anygpu_report";

/// CUDA's vector types, for the hooks of a back end whose compiler lacks them.
pub const VECTORS: &str = include_str!("../../include/prelude/vectors.h");

/// The members of the vector types, which no source declares.
const VECTOR_MEMBERS: [&str; 4] = ["x", "y", "z", "w"];
/// Each name is tried on each struct that a kernel uses. Members beyond this many go unchecked.
const MOST_MEMBER_NAMES: usize = 2048;

/// A kernel or a variable that a unit makes reachable.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Export {
    /// Its name from file scope, with no leading `::`.
    pub name: String,
    /// Whether the preprocessor may remove its declaration. It then has no template arguments.
    pub is_conditional: bool,
}

impl Export {
    /// The C++ that names it after the user's source.
    pub fn expression(&self) -> String {
        format!("::{}", self.name)
    }

    /// A declaration that [`expression`](Self::expression) finds only if the real one is not there:
    /// qualified lookup follows a `using namespace` only when it has found nothing.
    fn stand_in(&self, declare: impl Fn(&str) -> String) -> String {
        let (scope, name) = self.name.rsplit_once("::").unwrap_or(("", &self.name));
        let text = format!(
            "namespace anygpu_absent {{ {} }} using namespace anygpu_absent;",
            declare(name)
        );
        if scope.is_empty() { text + "\n" } else { format!("namespace {scope} {{ {text} }}\n") }
    }
}

/// What goes into one translation unit.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Unit<'a> {
    /// The user's source.
    pub source: &'a str,
    /// The scan of `source`.
    pub scan: &'a Scan,
    /// From [`define_directives`].
    pub defines: &'a str,
    /// Whether asserts and spans can report to the host.
    pub reports: bool,
    /// Whether spans check their bounds, which needs `reports`.
    pub bounds_checks: bool,
    /// Whether kernels get the hidden parameter.
    pub instrumented: bool,
    /// How much the unit says of its types.
    pub detail: Detail,
    /// The kernels to make launchable.
    pub kernels: Vec<Export>,
    /// The variables to make reachable.
    pub symbols: Vec<Export>,
}

/// How much a [`Unit`] says of its types.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Detail {
    /// Nothing: it has no [`TYPES_SYMBOL`].
    None,
    /// All but the members of structs.
    Outline,
    /// All.
    Members,
}

/// The type of each of a [`Unit`]'s exports, in order; `None` for those that the preprocessor removed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Types {
    /// One for each kernel.
    pub kernels: Vec<Option<KernelType>>,
    /// One for each symbol.
    pub symbols: Vec<Option<VariableType>>,
}

impl Unit<'_> {
    /// The whole text, which follows a back end's `prelude`.
    pub fn text(&self, prelude: &str) -> String {
        let header = |name: &str, text: &str| line_directive(&format!("<anygpu/{name}>"), 1) + text;
        let mut text = String::new();
        let is_as_cuda = defines::is_as_cuda(self.defines);
        if is_as_cuda {
            text += &format!("#define {AS_CUDA} 1\n");
        }
        // Sources for NVRTC, which has no `ulong`, give that name more than one meaning.
        if declares_type(self.source, "ulong") {
            text += "#define ANYGPU_OWN_ULONG 1\n";
        } else if may_hide_words(self.source) {
            text += "#define ANYGPU_OWN_ULONG ANYGPU_CUDA\n";
        }
        text += &format!("{prelude}\n");
        text += &format!("#define ANYGPU_BOUNDS_CHECKS {}\n", u8::from(self.bounds_checks));
        if self.reports {
            text += header_text!("prelude/checks.h");
        }
        text += header_text!("prelude/common.h");
        if self.detail != Detail::None {
            let names = self.member_names();
            text += &format!("#define ANYGPU_MEMBER_NAMES {}\n", names.len());
            text += header_text!("prelude/describe.h");
            text += &header("members", &probes(&names));
        }
        let mut edits = Edits::default();
        if self.instrumented {
            instrument::instrument(self.source, self.scan, &mut edits);
        }
        if self.detail != Detail::None {
            rename::rename(self.scan, &mut edits);
            rename::rename_overloads(self.scan, &self.kernels, &mut edits);
        }
        if self.detail != Detail::None && !self.symbols.is_empty() {
            instrument::expose_symbols(self.source, self.scan, &mut edits);
        }
        alignment::hoist_alignas(self.source, &mut edits);
        let edited = edits.apply(self.source);
        let source = ptx::translate(&edited, prelude);
        let implied = implied_includes(&[self.defines, &source]);
        let own = if is_as_cuda { OwnNames::default() } else { OwnNames::of(&source, &implied) };
        let (includes, source) = own.includes(&source);
        text.extend([&own.marks(), &implied, self.defines, &includes]);
        if is_as_cuda {
            text += header_text!("prelude/as_cuda.h");
        }
        text += &source;
        if self.detail != Detail::None {
            text += &header("types", &self.epilogue());
        }
        // A compiler may add text for the names that it is asked for, which is not the user's either.
        text + &header("names", "")
    }

    /// The kernels under the names that they have in the [`text`](Self::text).
    pub fn kernels_as_written(&self) -> Vec<Export> {
        let as_written = |kernel: &Export| match self.detail {
            Detail::None => kernel.clone(),
            _ => Export { name: rename::renamed(&kernel.name, self.scan), ..*kernel },
        };
        self.kernels.iter().map(as_written).collect()
    }

    /// Reads the bytes of [`TYPES_SYMBOL`]; `None` if they are not this unit's.
    pub fn read_types(&self, bytes: &[u8]) -> Option<Types> {
        let mut descriptions = Descriptions { bytes, member_names: &self.member_names() };
        let kernels = self.kernels.iter().map(|_| descriptions.kernel()).collect::<Option<_>>()?;
        let symbols =
            self.symbols.iter().map(|_| descriptions.variable()).collect::<Option<_>>()?;
        Some(Types { kernels, symbols })
    }

    fn member_names(&self) -> Vec<String> {
        if self.detail != Detail::Members {
            return Vec::new();
        }
        let members = self.scan.structs.iter().flat_map(|record| &record.members);
        let mut seen = HashSet::new();
        let names = VECTOR_MEMBERS.into_iter().chain(members.map(|member| member.name.as_str()));
        names.filter(|name| seen.insert(*name)).take(MOST_MEMBER_NAMES).map(str::to_owned).collect()
    }

    fn epilogue(&self) -> String {
        let kernels = self.kernels_as_written();
        let mut text = String::new();
        for kernel in kernels.iter().filter(|kernel| kernel.is_conditional) {
            text += &kernel
                .stand_in(|name| format!("__global__ void {name}(::gpu::AnygpuAbsent) {{}}"));
        }
        for symbol in self.symbols.iter().filter(|symbol| symbol.is_conditional) {
            text += &symbol.stand_in(|name| format!("__device__ ::gpu::AnygpuAbsent {name};"));
        }
        let kernels = kernels.iter().map(|it| format!("Kernel<decltype(&{})>", it.expression()));
        let symbols =
            self.symbols.iter().map(|it| format!("Variable<decltype({})>", it.expression()));
        // A macro that would break every line breaks this one first, so that no export is blamed.
        text += "struct AnygpuTypes { using AnygpuFirst = ::gpu::AnygpuAbsent;\n";
        for (index, description) in kernels.chain(symbols).enumerate() {
            text += &format!("    ::gpu::Anygpu{description} anygpu_{index};\n");
        }
        // Data that is all zeros would take no room in the file, and so could not be read there.
        text += "    long long anygpu_end = -1;\n};\n";
        text + &format!("extern \"C\" __device__ const AnygpuTypes {TYPES_SYMBOL}{{}};\n")
    }
}

/// A name that the back end's prelude has made a macro gets no probe.
fn probes(names: &[String]) -> String {
    let probe =
        |(number, name)| format!("#ifndef {name}\nANYGPU_PROBE({number}, {name})\n#endif\n");
    let probes: String = names.iter().enumerate().map(probe).collect();
    format!("namespace gpu {{ namespace describe {{\n{probes}}} }}\n")
}
