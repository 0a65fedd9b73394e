//! Splits kernels at their barriers into loops over a block's threads, which need no fibers and
//! which the compiler can turn into vector code.
//!
//! It works on preprocessed text and knows no types. What it has to assume of a type, it writes
//! down as a `static_assert`, and a kernel that fails one is compiled again as it was written. The
//! loops carry no promise of independence, so the compiler proves or tests that itself.
//!
//! | Step | Modules |
//! |---|---|
//! | Read the unit | `words`, `outline`, `effects` |
//! | Read a kernel | `parse`, `declaration` and `shuffle` make a `tree`; `inline` adds its calls |
//! | Study its variables | `usage`, `values` |
//! | Decide | `plan`, `speed`, `homes` |
//! | Write | `emit`, `print` |

mod declaration;
mod effects;
mod emit;
mod homes;
mod inline;
mod outline;
mod parse;
mod plan;
mod print;
mod shuffle;
mod speed;
mod tree;
mod unit;
mod usage;
mod values;
mod words;

use std::collections::HashMap;
use std::fmt;

use gpu_source::edit::Edits;

use self::effects::{POLLS, Reach, WAITS};
use self::emit::DOUBT;
use self::outline::Outline;
use self::unit::Unit;
use self::words::Words;

/// The text of this pass, on which a cached library depends.
pub(super) const SOURCES: &[&str] = &[
    include_str!("mod.rs"),
    include_str!("declaration.rs"),
    include_str!("effects.rs"),
    include_str!("emit.rs"),
    include_str!("homes.rs"),
    include_str!("inline.rs"),
    include_str!("outline.rs"),
    include_str!("parse.rs"),
    include_str!("plan.rs"),
    include_str!("print.rs"),
    include_str!("shuffle.rs"),
    include_str!("speed.rs"),
    include_str!("tree.rs"),
    include_str!("unit.rs"),
    include_str!("usage.rs"),
    include_str!("values.rs"),
    include_str!("words.rs"),
];

/// How a kernel's threads run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Schedule<'a> {
    Split,
    /// As it was written, for this reason. It never waits, so it needs no fibers.
    Loop(&'a str),
    Fibers(&'a str),
}

impl fmt::Display for Schedule<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Split => f.write_str("split"),
            Self::Loop(reason) => write!(f, "loop: {reason}"),
            Self::Fibers(reason) => write!(f, "fibers: {reason}"),
        }
    }
}

struct Kernel<'a> {
    name: &'a str,
    /// The words of its body's braces.
    body: [usize; 2],
    /// Whether a thread could wait for another, in its block or not.
    may_wait: bool,
    /// Whether its blocks have one thread, as those of Rust kernels do.
    is_serial: bool,
    /// The split body, or why there is none.
    outcome: Result<String, String>,
}

/// The kernels of a unit, each split or not.
pub(super) struct Splitting<'a> {
    source: &'a str,
    words: Words<'a>,
    kernels: Vec<Kernel<'a>>,
}

impl<'a> Splitting<'a> {
    /// With a `ban`, no kernel is split, for that reason.
    pub(super) fn new(source: &'a str, ban: Option<&str>) -> Self {
        let words = Words::read(source).unwrap_or_default();
        let is_hidden = words.has_hidden_device_code;
        let ban = ban.or(is_hidden.then_some("a system header has device code"));
        let outline = Outline::new(&words);
        let reach = Reach::new(&words, &outline);
        let mut kernels = Vec::new();
        for function in outline.functions.iter().filter(|it| it.is_kernel && it.is_users) {
            let (Some(open), Some(name)) = (function.body, function.names.last()) else { continue };
            let effects =
                reach.ambient | reach.within(&words, function.head.start..words.after(open));
            let unit = Unit { source, words: &words, outline: &outline, reach: &reach };
            let is_bound = |at| words.after_phrase(at, "__launch_bounds__ ( 1 )").is_some();
            let is_serial = function.head.clone().any(is_bound);
            let outcome = match ban {
                Some(reason) => Err(reason.to_owned()),
                None if is_serial => Err("a block has one thread".to_owned()),
                None => unit.split(function, kernels.len()),
            };
            // A lone thread has nobody to wait for at a barrier.
            let waits = if is_serial { POLLS } else { WAITS | POLLS };
            let (body, may_wait) = ([open, words.partner(open)], is_hidden || effects & waits != 0);
            kernels.push(Kernel { name, body, may_wait, is_serial, outcome });
        }
        Self { source, words, kernels }
    }

    pub(super) fn splits_any(&self) -> bool {
        self.kernels.iter().any(|kernel| kernel.outcome.is_ok())
    }

    pub(super) fn has_loops(&self) -> bool {
        self.splits_any() || self.kernels.iter().any(|it| it.is_serial || !it.may_wait)
    }

    /// The source with each split body before the original, which stays for its diagnostics
    /// and for the widest grids.
    pub(super) fn text(&self) -> String {
        let mut edits = Edits::default();
        for kernel in &self.kernels {
            let Ok(split) = &kernel.outcome else { continue };
            let [open, close] = kernel.body.map(|at| &self.words.list[at]);
            let marker = print::marker(open, false);
            edits.replace(open.offset..open.end(), format!("{{ {split}{marker} {{"));
            edits.replace(close.offset..close.end(), "}}");
        }
        edits.apply(self.source)
    }

    /// Gives up the kernels that the compiler's `log` of errors names, or else all.
    pub(super) fn retreat(&mut self, log: &str) {
        let is_named = |number: usize| log.contains(&format!("{DOUBT}{number}."));
        let names_any =
            self.kernels.iter().zip(0..).any(|(it, at)| it.outcome.is_ok() && is_named(at));
        for (number, kernel) in self.kernels.iter_mut().enumerate() {
            if kernel.outcome.is_ok() && is_named(number) {
                kernel.outcome =
                    Err("a type or a mask is not as plain as splitting needs".to_owned());
            } else if kernel.outcome.is_ok() && !names_any {
                kernel.outcome = Err("the source does not compile when it is split".to_owned());
            }
        }
    }

    /// C++ that records how each of the `requested` kernels runs. Of namesakes, the worst counts.
    pub(super) fn records(&self, requested: &[String]) -> String {
        let mut worst = HashMap::new();
        for kernel in &self.kernels {
            let schedule = match &kernel.outcome {
                Ok(_) => Schedule::Split,
                Err(reason) if kernel.may_wait && !kernel.is_serial => Schedule::Fibers(reason),
                Err(reason) => Schedule::Loop(reason),
            };
            let known = worst.entry(kernel.name).or_insert((schedule, false));
            *known = (schedule.max(known.0), kernel.may_wait || known.1);
        }
        let mut text = String::new();
        for (number, name) in requested.iter().enumerate() {
            let bare = name.split('<').next().and_then(|path| path.rsplit("::").next());
            let Some((schedule, may_wait)) = bare.and_then(|it| worst.get(it.trim())) else {
                continue;
            };
            let mut record = |kind: &str, value: String| {
                let bytes: String = value.bytes().map(|byte| format!("\\{byte:o}")).collect();
                text += "\nextern \"C\" [[gnu::used]] const char ";
                text += &format!("anygpu_kernel_{kind}_{number}[] = \"{bytes}\";");
            };
            record("schedule", schedule.to_string());
            if !may_wait {
                record("never_waits", String::new());
            }
        }
        text
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn outcome(source: &str) -> Result<String, String> {
        Splitting::new(&format!("# 1 \"k.cu\"\n{source}"), None).kernels.remove(0).outcome
    }

    #[test]
    fn blocks_are_joined_only_if_nothing_can_tell() {
        let joins = |helpers: &str| {
            let kernel = "__global__ void k(int* out) {
                int at = blockIdx.x * blockDim.x + threadIdx.x; out[at] = own(); }";
            outcome(&format!("{helpers}\n{kernel}")).is_ok_and(|text| text.contains("threads(true"))
        };
        assert!(joins("int own() { return threadIdx.y; } int unused() { return threadIdx.x; }"));
        for helpers in [
            "int inner() { return blockIdx.x; } int own() { return inner(); }",
            "struct own { int at = threadIdx.x; };",
            "struct S { operator int() { return threadIdx.x; } };",
            "struct S : Base<size(1)> { int own() { return threadIdx.x; } };",
            "int inner() { return threadIdx.x; } int (*own)() = inner;",
            "int own(int at = threadIdx.x);",
            "int own() { return 2 * blockIdx.x * blockDim.x + threadIdx.x; }",
            "# 1 \"lib.h\" 1 3\nint own() { return threadIdx.x; }\n# 2 \"k.cu\" 2",
        ] {
            assert!(!joins(helpers), "{helpers}");
        }
    }

    #[test]
    fn what_could_differ_between_threads_steers_no_barrier() {
        let splits = |change: &str| {
            let source = format!(
                "void by_value(int); void by_reference(int&); struct P {{ int n, cells[2]; }};
                __global__ void k(int* out, P p) {{ int n = p.n; {change};
                    for (int round = 0; round < n; ++round) __syncthreads(); }}"
            );
            outcome(&source).is_ok()
        };
        for change in ["by_value(n)", "n = out[blockIdx.x]", "if (p.n) n *= 2", "out[n] = -n & n"] {
            assert!(splits(change), "{change}");
        }
        let changes = "by_reference(n) | by_reference((out ? n : *out)) | n = threadIdx.x | \
            if (threadIdx.x) ++n | int& same = n | out = &(n) | (int&)n = 1 | out[n++] = 0 | \
            (*out, n) = 1 | p.n = threadIdx.x | p.cells[threadIdx.x] = 1 | n = rand() | \
            for (; atomicAdd(out, 0);) {} | auto keep = (float(*)[1])&n";
        for change in changes.split(" | ") {
            assert!(!splits(change), "{change}");
        }
    }

    #[test]
    fn damaged_source_is_left_to_the_compiler() {
        let whole = "template < class T > T sum ( T v ) { v += __shfl_sync ( 1 , v , 2 ) ; return v ; } \
            __global__ void k ( int * out , S s ) { __shared__ int a [ 4 ] ; typedef int I ; \
            int x = gpu :: index ( ) , y = s . n ; if ( x > y ) return ; do { y -= 1 ; \
            for ( auto i = 0 ; i < * out ; ++ i ) { x = sum ( x ) ; if ( y ) break ; else \
            atomicAdd ( & a [ x ] , ( I ) 1 ) ; } __syncthreads ( ) ; } while ( y ) ; }";
        assert!(outcome(whole).is_ok());
        let (whole, mut random) = (Vec::from_iter(whole.split(' ')), fastrand::Rng::with_seed(1));
        for _ in 0..1500 {
            let mut words = whole.clone();
            for _ in 0..random.usize(1..4) {
                let (at, other) = (random.usize(..words.len()), random.usize(..whole.len()));
                words[at] = if random.bool() { "" } else { whole[other] };
            }
            let source = words.join(" ");
            assert!(Splitting::new(&source, None).text().len() >= source.len());
        }
    }
}
