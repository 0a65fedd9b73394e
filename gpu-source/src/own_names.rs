//! Keeps the names of the built-in headers out of the way of a source's own.
//!
//! Those headers grow, and a source that compiles must keep its meaning. C++ lets ours give way to a
//! function with the same parameters, but not to a variable, a type, a kernel, a more general
//! template or a function of other numbers. So where the source declares one of those, ours gets
//! another name. Under `as_cuda` the headers are CUDA's, and none of this is done.

use std::collections::{BTreeSet, HashSet};
use std::ops::Range;
use std::sync::LazyLock;

use crate::edit::Edits;
use crate::language::{every_header, gives_way};
use crate::lex::{Lexer, Token, TokenKind};
use crate::prune::{Declaration, Supplied, Word, Words, frame_end};

/// The headers of the first release that have gained names since.
const GROWN: [&str; 5] = ["cuda_bf16.h", "cuda_fp16.h", "hip/hip_fp16.h", "type_traits", "utility"];

/// The names of the 16-bit floats that every target has always had, with `half` for both formats.
const FIRST_NARROW: &str = "__half __half2 __nv_half __nv_half2 __hneg __habs __hadd __hsub __hmul \
    __hdiv __hmax __hmin __heq __hlt __hle __hgt __hge __hadd2 __hsub2 __hmul2 __hfma __hfma2 hsqrt \
    hrsqrt hexp hlog __high2float __float2half __float2half_rn __half2float __float2half2_rn \
    __floats2half2_rn __float22half2_rn __halves2half2 __half22float2 __half_as_ushort \
    __ushort_as_half";

/// What follows the `h` or the `h2` of a math function.
const NARROW_MATH: &str =
    "trunc floor ceil rint rcp sqrt rsqrt sin cos exp exp2 exp10 log log2 log10 tanh tanh_approx";

/// The names of `<utility>` that have no underscore, as each of its others has.
const SHORT_STANDARD: [&str; 8] =
    ["pair", "swap", "exchange", "get", "extent", "negation", "conjunction", "disjunction"];

/// The words with an underscore that `<utility>` has as members, or only uses.
const NOT_STANDARD: [&str; 5] =
    ["static_assert", "size_t", "value_type", "first_type", "second_type"];

/// The math functions that the CPU has gained, and whose names sources also give to other things.
/// Each comes with an `f` on the end too.
const RARE_MATH: [&str; 6] = ["norm", "rnorm", "y0", "y1", "jn", "yn"];

/// How the names of the integer types start.
const INTEGERS: [&str; 7] = ["int", "uint", "unsigned", "short", "long", "char", "size_t"];

static UTILITY: LazyLock<Supplied> = LazyLock::new(|| Supplied::by(["utility"].into_iter()));
static PROMOTED: LazyLock<Supplied> =
    LazyLock::new(|| Supplied::by(["anygpu_promoted_rare_math.h"].into_iter()));

/// The names of the headers that a source has taken for itself.
#[derive(Default)]
pub(crate) struct OwnNames<'a> {
    /// Math functions for which it has a form that takes integers, or whose names it has reused.
    math: BTreeSet<&'a str>,
    /// Names from the headers of the 16-bit floats.
    narrow: BTreeSet<&'a str>,
    /// Names that `using namespace std` would make ambiguous.
    standard: BTreeSet<&'a str>,
    /// Its directives, if it has taken a name of a header's.
    directives: Vec<Token<'a>>,
}

impl<'a> OwnNames<'a> {
    /// `implied` has the directives for the headers that the source gets with no `#include`.
    pub fn of(source: &'a str, implied: &str) -> Self {
        let has_math = implied.contains("promoted");
        let (has_narrow, has_std) = (source.contains("16.h"), source.contains("namespace std"));
        let has_rare = implied.contains("norm") || implied.contains("bessel");
        let may_clash = has_narrow || has_std || has_rare;
        if !(may_clash || has_math) {
            return Self::default();
        }
        let (directives, tokens): (Vec<_>, Vec<_>) =
            Lexer::new(source).partition(|token| token.kind == TokenKind::Directive);
        // Each load from the cache comes here, and most sources only call these functions.
        if !(may_clash || tokens.windows(4).any(may_declare_math)) {
            return Self::default();
        }
        let list: Vec<_> = tokens.iter().map(Word::new).collect();
        let Some(words) = Words::new(&list) else { return Self::default() };
        let qualified = tokens.windows(3).filter(|it| (it[0].text, it[1].text) == ("std", "::"));
        let taken_from_std: HashSet<_> = qualified.map(|it| it[2].text).collect();

        let mut own = Self::default();
        for declaration in declarations(&words) {
            let is_new = |name: &usize| is_new(&words, *name);
            let Some(first) = declaration.names.iter().copied().find(is_new) else { continue };
            let function = declaration.parameters.filter(|_| declaration.is_function(&words));
            let parameters = function.map(|open| open..words.after(open));
            let names = declaration.names.iter().copied().filter(is_new);
            let names = names.map(|name| tokens[name].text);

            let name = tokens[first].text;
            let calls_another = parameters.clone().is_some_and(|list| {
                (list.end..declaration.words.end).any(|index| words.text(index) == name)
            });
            let is_taken = |name: &&str| is_standard(name) && !taken_from_std.contains(name);
            own.standard
                .extend(names.clone().filter(is_taken).filter(|_| has_std && !calls_another));
            let is_overload = parameters.clone().is_some_and(|list| {
                let replaces_ours = is_generic(&words, &declaration, first, list.clone())
                    || takes_plain_numbers(&words, &declaration, first, list);
                !declaration.has(&words, "__global__") && (calls_another || !replaces_ours)
            });
            if !is_overload {
                own.narrow.extend(names.clone().filter(|name| is_narrow(name)));
                own.math.extend(names.filter_map(rare_math));
            }
            let takes_integers =
                parameters.into_iter().flatten().any(|it| is_integer(words.text(it)));
            own.math.extend((has_math && takes_integers && PROMOTED.spells(name)).then_some(name));
        }
        if !own.narrow.is_empty() || !own.standard.is_empty() {
            own.directives = directives;
        }
        own
    }

    /// The directives that go before the implied headers.
    pub fn marks(&self) -> String {
        let mark = |name| format!("#define ANYGPU_OWN_{name} , anygpu_{name}\n");
        self.math.iter().map(mark).collect()
    }

    /// Directives that include the source's headers ahead of it, with the other names, and the
    /// source with the same around each `#include` that must stay in its place.
    pub fn includes(&self, source: &str) -> (String, String) {
        // This is also how the header for AMD renames some of them.
        let define =
            |name: &&str| format!("#define {name} anygpu_{}\n", name.trim_start_matches('_'));
        let narrow: String = self.narrow.iter().map(define).collect();
        let standard: String = self.standard.iter().map(define).collect();
        let names = self.narrow.iter().chain(&self.standard);
        let ends: String = names.map(|name| format!("#undef {name}\n")).collect();
        // The CPU's standard headers are the system's.
        let renamed = |header| {
            format!(
                "#if ANYGPU_LANGUAGE\n{narrow}#ifndef ANYGPU_HOST\n{standard}#endif\n\
                 #include <{header}>\n{ends}#endif\n"
            )
        };

        let (mut ahead, mut edits) = (String::new(), Edits::default());
        // A condition or a macro may decide whether a header is read, and what it declares.
        let (mut may_move, mut has_added_lines) = (true, false);
        for directive in &self.directives {
            let kind = directive.directive_words().next().map_or("", |word| word.text);
            let header = directive.included_header().map(|header| header.name);
            match header.filter(|name| has_new_names(name)) {
                Some(name) if may_move => ahead += &renamed(name),
                Some(name) => {
                    let text = format!("{}#line {}\n", renamed(name), directive.line);
                    edits.insert(directive.offset, text);
                    has_added_lines = true;
                }
                // The compiler counts the lines of a branch that it skips, but not its `#line`.
                None if has_added_lines && (kind.starts_with("el") || kind == "endif") => {
                    let next = directive.line as usize + directive.text.split('\n').count();
                    edits.insert(directive.end(), format!("\n#line {next}"));
                }
                None => may_move &= !(kind.starts_with("if") || kind == "define"),
            }
        }
        (ahead, edits.apply(source))
    }
}

/// The declarations of every namespace.
fn declarations(words: &Words<'_>) -> impl Iterator<Item = Declaration> {
    let mut rest = 0..words.len();
    std::iter::from_fn(move || {
        while let Some(end) = frame_end(words, rest.clone()) {
            rest.start = end;
        }
        let declaration = (!rest.is_empty()).then(|| Declaration::read(words, rest.clone()))?;
        rest.start = declaration.words.end;
        Some(declaration)
    })
}

/// Whether a declared name may be other than ours. That of a specialisation, of a `using` or of a
/// class's bare declaration is not.
fn is_new(words: &Words<'_>, name: usize) -> bool {
    let is_bare = words.is_class_key(name.wrapping_sub(1)) && words.text(name + 1) == ";";
    words.before(name) != "::" && words.text(name + 1) != "<" && !is_bare
}

/// Whether these tokens start a math function's parameters. No call has two names in a row.
fn may_declare_math(tokens: &[Token<'_>]) -> bool {
    let are_names = tokens[2..].iter().all(|token| token.kind == TokenKind::Identifier);
    tokens[1].text == "(" && are_names && PROMOTED.spells(tokens[0].text)
}

/// Whether a function is a template for any type.
fn is_generic(
    words: &Words<'_>,
    declaration: &Declaration,
    name: usize,
    parameters: Range<usize>,
) -> bool {
    let is_type = |index: &usize| matches!(words.before(*index), "class" | "typename");
    let heading = declaration.words.start..name;
    let types: HashSet<_> = heading.filter(is_type).map(|index| words.text(index)).collect();
    let mut listed = parameters.map(|index| words.text(index));
    listed.clone().any(|word| types.contains(word)) && listed.all(|word| word != "<")
}

/// Whether a function has a built-in number among its parameters, and no 16-bit float there or as its
/// result. Ours could be the better match for a call of it. One with such floats stands in for ours,
/// often under an `#if`.
fn takes_plain_numbers(
    words: &Words<'_>,
    declaration: &Declaration,
    name: usize,
    parameters: Range<usize>,
) -> bool {
    let is_number = |word: &str| matches!(word, "float" | "double") || is_integer(word);
    let is_narrow_type = |word: &str| word.contains("half") || word.contains("bfloat16");
    let heading = (declaration.words.start..name).chain(parameters.clone());
    parameters.map(|index| words.text(index)).any(is_number)
        && !heading.map(|index| words.text(index)).any(is_narrow_type)
}

/// The one of [`RARE_MATH`] that `name` is a form of.
fn rare_math<'a>(name: &str) -> Option<&'a str> {
    RARE_MATH.into_iter().find(|rare| matches!(name.strip_prefix(rare), Some("" | "f")))
}

fn is_integer(word: &str) -> bool {
    INTEGERS.iter().any(|start| word.starts_with(start))
}

fn is_narrow(name: &str) -> bool {
    let stem = name.strip_prefix("h2").or(name.strip_prefix('h'));
    let names_format = name.contains("half") || name.contains("bfloat16");
    let is_shaped = name.starts_with("__h")
        || (names_format && (name.starts_with("__") || name.starts_with("make_")))
        || stem.is_some_and(|stem| NARROW_MATH.split(' ').any(|it| it == stem));
    is_shaped && !FIRST_NARROW.split(' ').any(|it| it == name.replace("bfloat16", "half"))
}

fn is_standard(name: &str) -> bool {
    let is_long = name.contains('_') && name.starts_with(char::is_lowercase);
    SHORT_STANDARD.contains(&name)
        || (is_long && !NOT_STANDARD.contains(&name) && UTILITY.spells(name))
}

/// Whether a header is built in, and has names that the first release lacked.
fn has_new_names(header: &str) -> bool {
    GROWN.contains(&header) || (gives_way(header) && every_header().any(|it| it.0 == header))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Its math functions, its names of 16-bit floats, and those of the standard library.
    fn taken(declarations: &str) -> [String; 3] {
        let source = format!("#include <cuda_fp16.h>\nusing namespace std;\n{declarations}");
        let own = OwnNames::of(&source, "anygpu_promoted_math.h");
        [own.math, own.narrow, own.standard].map(|names| Vec::from_iter(names).join(" "))
    }

    #[test]
    fn what_ours_cannot_give_way_to_is_taken() {
        let declarations = "int pow(int, unsigned); struct pair {}; float y1f, extent, hlog2[4];
            namespace own { template <class T> T h2exp(const T& x) { return x; } }
            extern \"C\" { __global__ void htanh(half* x) {} } float exchange(float, int);";
        assert_eq!(taken(declarations), ["pow y1", "h2exp hlog2 htanh", "exchange extent pair"]);
        let of_numbers = "float htanh(float x); double norm(size_t n, const double* v);";
        assert_eq!(taken(of_numbers), ["norm", "htanh", ""]);
    }

    #[test]
    fn any_run_of_words_is_read_to_its_end() {
        let words = "( ) { } < > , ; :: = * template class struct namespace operator using typedef \
            __global__ int T pair pow hsin \n#include<utility>\n";
        let (words, mut random) = (Vec::from_iter(words.split(' ')), fastrand::Rng::with_seed(3));
        for _ in 0..3000 {
            let text = Vec::from_iter((0..8).map(|_| words[random.usize(..words.len())])).join(" ");
            let [math, narrow, standard] = taken(&text);
            assert!(
                "pow".contains(&math) && "hsin".contains(&narrow) && "pair".contains(&standard)
            );
        }
    }

    #[test]
    fn uses_overloads_and_locals_take_nothing() {
        let declarations = "Dual sqrt(Dual x) { int pair, hsin; return pow(x, 2); }
            struct __half_raw; using Raw = __half_raw; using std::swap; struct get {}; int first = std::get<0>(both);
            half hcos(half); float norm(float3); template <class T> T __hadd(T, T); typedef unsigned long size_t;
            template <class T> Pack<T> hsin(Pack<T>); template <class T> T hrcp(T x) { hrcp(x.x); }
            half __float2half_rz(float); void swap(Both& a, Both& b) { swap(a.low, b.low); }
            static_assert(true); struct Cell { int extent; }; template <> struct is_scalar<Cell> {};";
        assert_eq!(taken(declarations), ["", "", ""]);
    }
}
