//! Edits the user's source: gives each kernel a hidden first parameter and a first statement that
//! notes the launch, and makes its variables visible to the host.
//!
//! Nothing inserted holds a line break, so the user's line numbers stay true.

use std::collections::{HashMap, HashSet};

use crate::edit::Edits;
use crate::lex::{Lexer, TokenKind};
use crate::scan::Scan;

const PARAMETER: &str = "::gpu::AnygpuHidden anygpu_launch";
const STATEMENT: &str = "::gpu::anygpu_note(anygpu_launch);";

/// Instruments every kernel whose declarations can all be followed to their end.
pub(super) fn instrument(text: &str, scan: &Scan, edits: &mut Edits) {
    let lists = &scan.parameter_lists;
    let mut starts: Vec<_> = lists.iter().map(|list| list.offset).collect();
    crate::sort::by(&mut starts, Ord::cmp);
    starts.dedup();
    // All the kernels of one macro share its list.
    let mut known = HashMap::new();
    let endings = lists.iter().map(|list| {
        // Stopping at a kernel soon after keeps the search linear on text that is never closed.
        let later = starts.partition_point(|&start| start <= list.offset) + MOST_BRANCHES;
        let limit = starts.get(later).copied().unwrap_or(text.len());
        let limit = limit.min(list.macro_end.unwrap_or(limit));
        *known.entry(list.offset).or_insert_with(|| ending(&text[..limit], list.offset))
    });
    let declarations: Vec<_> = lists.iter().zip(endings).collect();
    let unclear = declarations.iter().filter(|(_, ending)| ending.is_none());
    let left_alone: HashSet<_> = unclear.map(|(list, _)| &list.kernel).collect();

    for (list, ending) in declarations {
        if left_alone.contains(&list.kernel) {
            continue;
        }
        let replaced = list.void.clone().unwrap_or(list.offset..list.offset);
        let comma = if list.is_empty { "" } else { ", " };
        edits.replace(replaced, format!("{PARAMETER}{comma}"));
        if let Some(Ending::Body(start)) = ending {
            edits.insert(start, STATEMENT);
        }
    }
}

/// Takes `static` off the device variables, as hipRTC gives the host no name for such a one. With
/// one translation unit to a module, it makes no other difference.
pub(super) fn expose_symbols(text: &str, scan: &Scan, edits: &mut Edits) {
    let declared: HashSet<_> = (scan.symbols.iter())
        .map(|symbol| (symbol.name.rsplit("::").next(), symbol.location.line))
        .collect();
    let (mut keyword, mut is_on_device, mut depth) = (None, false, 0_usize);
    for token in Lexer::new(text) {
        match token.text {
            ";" | "{" | "}" => (keyword, is_on_device, depth) = (None, false, 0),
            "static" => keyword = Some(token),
            "__device__" | "__constant__" | "__managed__" => is_on_device = true,
            // With `static` gone from before it, a stray one could start a directive.
            "#" | "##" => keyword = None,
            "(" => depth += 1,
            ")" => depth = depth.saturating_sub(1),
            name if is_on_device && depth == 0 && declared.contains(&(Some(name), token.line)) => {
                // Blanks keep its neighbours apart, and the columns of diagnostics true.
                if let Some(keyword) = keyword {
                    edits.replace(keyword.offset..keyword.end(), " ".repeat(keyword.text.len()));
                }
            }
            _ => {}
        }
    }
}

/// How many other headings, in branches of an `#if`, may stand between a kernel's and its body.
const MOST_BRANCHES: usize = 8;

#[derive(Clone, Copy)]
enum Ending {
    Semicolon,
    /// The offset just after the `{`.
    Body(usize),
}

/// How the declaration ends whose parameters start at `offset`; `None` if a macro hides that.
fn ending(text: &str, offset: usize) -> Option<Ending> {
    let mut depth = 1_usize;
    let mut crossed_directive = false;
    for token in Lexer::fragment(&text[offset..]) {
        crossed_directive |= token.kind == TokenKind::Directive;
        match token.text {
            "(" => depth += 1,
            ")" => depth = depth.checked_sub(1)?,
            "{" if depth == 0 => return Some(Ending::Body(offset + token.end())),
            ";" if depth == 0 => return Some(Ending::Semicolon),
            "__global__" if !crossed_directive => return None,
            _ => {}
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::scan::scan;

    fn edited(text: &str, edit: fn(&str, &Scan, &mut Edits)) -> String {
        let mut edits = Edits::default();
        edit(text, &scan(text), &mut edits);
        edits.apply(text)
    }

    /// The instrumented text, with `H` for the parameter and `N;` for the statement.
    fn outline(text: &str) -> String {
        edited(text, instrument).replace(PARAMETER, "H").replace(STATEMENT, "N;")
    }

    #[test]
    fn every_form_of_declaration_gets_the_parameter() {
        let text = "__global__ void a(S s = S{}); __global__ void a(S s) noexcept {}\n\
                    __global__ void b( void ) /* { */ { }\n\
                    template <class T> __global__ void c() {} template __global__ void c<int>();";
        let expected = "__global__ void a(H, S s = S{}); __global__ void a(H, S s) noexcept {N;}\n\
                        __global__ void b( H ) /* { */ {N; }\n\
                        template <class T> __global__ void c(H) {N;} template __global__ void c<int>(H);";
        assert_eq!(outline(text), expected);
    }

    #[test]
    fn headings_in_two_branches_share_one_statement() {
        let text = "#if A\n__global__ void k(int n)\n#else\n__global__ void k(long n)\n#endif\n{}";
        assert_eq!(outline(text), text.replace("k(", "k(H, ").replace("{}", "{N;}"));
    }

    #[test]
    fn a_kernel_whose_body_is_a_macro_is_left_alone() {
        let text = "#define BODY {}\n__global__ void a(int n) BODY __global__ void b() {}";
        assert_eq!(outline(text), text.replace("b() {}", "b(H) {N;}"));
    }

    #[test]
    fn a_macro_that_makes_whole_kernels_is_edited_once() {
        let text = "#define WHOLE(name) __global__ void name(int n) \\\n {}\nWHOLE(a) WHOLE(b)\n\
                    #define HEAD(name) __global__ void name(long n)\nHEAD(c) {}";
        assert_eq!(outline(text), text.replace("(int", "(H, int").replacen("{}", "{N;}", 1));
    }

    #[test]
    fn only_device_variables_lose_static() {
        let rest =
            " __constant__ int n; static int m; static __device__ int f(int n) { return n; }";
        let text = format!("static{rest}");
        assert_eq!(edited(&text, expose_symbols), format!("      {rest}"));
    }

    #[test]
    fn losing_static_makes_no_directive_and_no_comment() {
        let exposed = |text| edited(text, expose_symbols);
        let stray = "static # , __device__ int a, b; __device__ int b;";
        assert_eq!(exposed(stray), stray);
        let between = "/static/ __device__ int b; __device__ int b;";
        assert_eq!(exposed(between), between.replace("static", "      "));
    }
}
