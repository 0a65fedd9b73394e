//! What becomes of each `#include` once the host's code is gone.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::sync::LazyLock;

use super::graph::Need;
use crate::edit::Edits;
use crate::language::{every_header, implied_headers};
use crate::lex::{Lexer, Token, TokenKind, line_directive};

/// The headers of the host's libraries that also bring in fp16, bfloat16 and complex numbers.
const WITH_NUMBER_TYPES: [&str; 8] =
    ["cublas", "cusparse", "cusolver", "cudnn", "cutensor", "nccl", "hipblas", "rocblas"];

/// The folders of the system and of libraries, whose headers hold nothing else for a kernel.
const HOST_FOLDERS: &str =
    "sys/ linux/ arpa/ netinet/ GL/ GLUT/ OpenGL/ GLFW/ EGL/ X11/ thrust/ cub/device/ nvtx3/";

/// How the names of the toolkit's headers for the host start.
const HOST_TOOLS: &str = "nvToolsExt nvml nvrtc npp cuda_gl_ cuda_profiler cudaProfiler";

/// The other headers that only the host uses, less their `.h`.
const HOST_HEADERS: &str = "ctype dirent dlfcn errno fcntl getopt libgen locale malloc memory mpi \
    omp pthread sched setjmp signal stdarg strings unistd wchar windows curand";

/// The standard headers that nvcc, or a header of the host's, would have brought in, each with how
/// its names start. A name that starts with `std::` counts only in that namespace.
const INDIRECT: [(&str, &str); 9] = [
    ("cfloat", "FLT_ DBL_"),
    (
        "cstdint",
        "INT8_ INT16_ INT32_ INT64_ UINT8_ UINT16_ UINT32_ UINT64_ SIZE_MAX std::int std::uint",
    ),
    ("cassert", "assert"),
    ("cstdlib", "std::size_t std::ptrdiff_t std::nullptr_t std::abs"),
    ("limits", "std::numeric_limits"),
    ("algorithm", "std::min std::max std::clamp"),
    (
        "utility",
        "std::move std::forward std::declval std::swap std::pair std::index_seq std::make_",
    ),
    (
        "type_traits",
        "std::is_ std::enable_if std::conditional std::remove_ std::decay std::void_t \
        std::integral_c std::true_type std::false_type std::common_type",
    ),
    (
        "cmath",
        "std::sq std::exp std::log std::pow std::sin std::cos std::tan std::as std::ac std::at \
        std::f std::ceil std::round std::trunc std::isn std::isi std::isf std::erf std::abs std::copysign \
        std::hypot std::cbrt std::rint std::ldexp std::signbit",
    ),
];

/// The text of each built-in header, by its name.
static BUILT_IN: LazyLock<HashMap<&str, &str>> = LazyLock::new(|| every_header().collect());

/// The names that a source may get with no `#include` of its own.
static ALWAYS_SUPPLIED: LazyLock<Supplied> = LazyLock::new(|| {
    let runtime = ["cuda_runtime.h", "anygpu_number_types.h", "anygpu_fft_types.h"];
    Supplied::by(INDIRECT.iter().map(|row| row.0).chain(implied_headers()).chain(runtime))
});

/// Every name in some built-in headers, and in those that they include.
#[derive(Default)]
pub(crate) struct Supplied(HashSet<&'static str>);

impl Supplied {
    pub fn by<'a>(headers: impl Iterator<Item = &'a str>) -> Self {
        let mut pending: Vec<&str> = headers.collect();
        let (mut seen, mut names) = (HashSet::new(), HashSet::from(["gpu"]));
        while let Some(name) = pending.pop() {
            let Some(text) = BUILT_IN.get(name).filter(|_| seen.insert(name)) else { continue };
            for token in Lexer::new(text) {
                pending.extend(token.included_header().map(|header| header.name));
                let words = token.directive_words().chain([token]);
                names.extend(words.filter(|it| it.kind == TokenKind::Identifier).map(|it| it.text));
            }
        }
        Self(names)
    }

    /// Whether a source that includes these headers may get `name`.
    pub fn contains(&self, name: &str) -> bool {
        self.spells(name) || ALWAYS_SUPPLIED.spells(name)
    }

    /// Whether these headers themselves have `name`.
    pub fn spells(&self, name: &str) -> bool {
        self.0.contains(name)
    }
}

/// Whether a header's folder shows that it is only for the host, unless it is built in.
pub(crate) fn is_in_host_folder(name: &str) -> bool {
    HOST_FOLDERS.split(' ').any(|folder| name.starts_with(folder))
}

/// Replaces those of `includes` that no kernel can use, and gives their names, each once.
pub(super) fn replace(
    includes: &[(&Token<'_>, &str)],
    is_found: &dyn Fn(&str) -> bool,
    edits: &mut Edits,
) -> Vec<String> {
    let (mut names, mut seen) = (Vec::new(), HashSet::new());
    for &(directive, name) in includes {
        let Some(replacement) = replacement(name, is_found) else { continue };
        let line_ends: String = directive.text.matches('\n').collect();
        edits.replace(directive.offset..directive.end(), replacement + &line_ends);
        names.extend(seen.insert(name).then(|| name.to_owned()));
    }
    names
}

/// The directive to put in the place of an `#include` of `name`; `None` to leave it.
fn replacement(name: &str, is_found: &dyn Fn(&str) -> bool) -> Option<String> {
    let is_standard = !name.contains(['.', '/']);
    let is_for_host = is_standard
        || is_in_host_folder(name)
        || HOST_TOOLS.split(' ').any(|start| name.starts_with(start))
        || HOST_HEADERS.split(' ').any(|stem| name.strip_suffix(".h") == Some(stem));
    if BUILT_IN.contains_key(name) {
        None
    } else if WITH_NUMBER_TYPES.iter().any(|start| name.starts_with(start)) {
        Some("#include <anygpu_number_types.h>".to_owned())
    } else if name.starts_with("cufft") {
        Some("#include <anygpu_fft_types.h>".to_owned())
    } else if is_for_host {
        Some(String::new())
    } else if is_found(name) {
        None
    } else {
        // It may have set a macro that a kernel tests. The compiler knows whether it is reached.
        let name = name.replace(['"', '\\', '\n'], "?");
        Some(format!("#warning \"cannot find {name}, so the kernels are compiled without it\""))
    }
}

/// Directives for the standard headers that the kept code uses, which it may not include itself.
/// `standard` has the names that it takes from `std`.
pub(super) fn indirect_includes(reached: &HashSet<Need<'_>>, standard: &BTreeSet<&str>) -> String {
    let mut plain = BTreeSet::new();
    plain.extend(reached.iter().filter_map(Need::name));
    let is_used = |start: &str| {
        let (names, start) =
            start.strip_prefix("std::").map_or((&plain, start), |it| (standard, it));
        names.range(start..).next().is_some_and(|name| name.starts_with(start))
    };
    let used = INDIRECT.iter().filter(|row| row.1.split(' ').any(is_used));
    let includes: String = used.map(|(name, _)| format!("#include <{name}>\n")).collect();
    line_directive("<anygpu/standard headers>", 1) + "namespace std {}\n" + &includes
}
