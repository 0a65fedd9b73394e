//! Recognises a source that was written for warps of 32 lanes, and so is wrong where they have 64.
//!
//! It reads tokens, with no preprocessor. A false alarm costs little, since `as_cuda` is right for
//! such a source anyway.

use std::sync::Arc;

use crate::lex::{Lexer, Token, TokenKind, UNNAMED};

/// No call that matters has more tokens. The limit keeps the time in proportion to the text.
const LONGEST_CALL: usize = 256;

/// The types and the functions that keep only the lower half of a mask of 64 lanes.
const NARROW_TYPES: [&str; 4] = ["unsigned", "int", "uint", "uint32_t"];
const NARROW_CALLS: [&str; 4] = ["__popc", "__ffs", "__clz", "__brev"];
/// The usual names of a thread's number, and of the threads in a block.
const THREAD_NUMBERS: [&str; 8] =
    ["tid", "tx", "thread", "threadId", "thread_id", "threads", "blockSize", "block_size"];
/// Words by which a source follows the target's width, unless it also assumes one.
const ADAPTIVE: [&str; 3] = ["warpSize", "__popcll", "__ffsll"];

/// The warning for `text`, if it looks written for 32 lanes. It starts with `file:line: warning: `.
/// A source that names `gpu::warp_size` or `gpu::lane` has considered both widths, and gets none.
pub fn warning_of_32_lanes(text: &str) -> Option<String> {
    let words = Words::new(text);
    if words.find(is_portable).is_some() {
        return None;
    }
    let adapts = words.find(|rest| ADAPTIVE.contains(&rest[0].text)).is_some();
    let spanning = words.find(spans_the_warp);
    let depends_on_width = adapts || spanning.is_some() || words.find(is_vote).is_some();
    let signs = [
        (words.find(reads_lane_register), "its PTX reads a lane's register"),
        (words.find(|rest| rest[0].text == "nvcuda"), "its matrix fragments belong to 32 lanes"),
        (words.find(narrows_a_mask), "it keeps 32 bits of a mask of lanes"),
        (words.find(names_32).filter(|_| depends_on_width), "it gives a warp's size as 32"),
        (words.find(divides_by_32).filter(|_| depends_on_width), "it counts threads in 32s"),
        (words.find(halves_from_16).filter(|_| spanning.is_some()), "its shuffles start from 16"),
        (spanning.filter(|_| !adapts), "it works across a warp and never asks for its size"),
    ];
    let (at, sign) = signs.into_iter().find_map(|(at, sign)| Some((at?, sign)))?;
    Some(format!(
        "{}: warning: this source looks written for warps of 32 lanes, as {sign}, and may give \
         WRONG RESULTS where they have 64, as on AMD's data-centre GPUs. Compile it with `as_cuda` \
         (`--as-cuda`), or write it in terms of `gpu::warp_size`.",
        words.place(at)
    ))
}

/// The tokens of a text, those of its macros included.
struct Words<'a> {
    tokens: Vec<Token<'a>>,
    /// Each file's name, with the number of tokens before it.
    files: Vec<(usize, Arc<str>)>,
}

impl<'a> Words<'a> {
    fn new(text: &'a str) -> Self {
        let mut words = Self { tokens: Vec::new(), files: vec![(0, Arc::from(UNNAMED))] };
        let mut lexer = Lexer::new(text);
        while let Some(token) = lexer.next() {
            if token.kind == TokenKind::Directive {
                words.tokens.extend(token.directive_words());
                words.files.extend(lexer.file().map(|file| (words.tokens.len(), Arc::clone(file))));
            } else {
                words.tokens.push(token);
            }
        }
        words
    }

    /// The first place where `starts` holds for the tokens from there on, of which there are some.
    fn find(&self, starts: impl Fn(&[Token<'a>]) -> bool) -> Option<usize> {
        (0..self.tokens.len()).find(|&at| starts(&self.tokens[at..]))
    }

    fn place(&self, at: usize) -> String {
        let file = self.files.partition_point(|(start, _)| *start <= at) - 1;
        format!("{}:{}", self.files[file].1, self.tokens[at].line)
    }
}

/// The spellings of the first `COUNT` tokens, which are empty past the end.
fn first<'a, const COUNT: usize>(tokens: &[Token<'a>]) -> [&'a str; COUNT] {
    std::array::from_fn(|at| tokens.get(at).map_or("", |token| token.text))
}

fn number(word: &str) -> Option<u32> {
    let digits = word.trim_end_matches(['u', 'U', 'l', 'L']);
    match digits.strip_prefix("0x").or(digits.strip_prefix("0X")) {
        Some(hexadecimal) => u32::from_str_radix(hexadecimal, 16).ok(),
        None => digits.parse().ok(),
    }
}

/// The arguments of the call that `tokens` start with.
fn arguments<'t, 'a>(tokens: &'t [Token<'a>]) -> Option<Vec<&'t [Token<'a>]>> {
    if tokens.get(1)?.text != "(" {
        return None;
    }
    let (mut found, mut start, mut depth) = (Vec::new(), 2, 0);
    for (at, token) in tokens.iter().enumerate().take(LONGEST_CALL).skip(start) {
        match token.text {
            "," | ")" if depth == 0 => {
                found.push(&tokens[start..at]);
                start = at + 1;
                if token.text == ")" {
                    return Some(found);
                }
            }
            "(" | "[" | "{" => depth += 1,
            ")" | "]" | "}" => depth -= 1,
            _ => {}
        }
    }
    None
}

fn is_portable(tokens: &[Token<'_>]) -> bool {
    matches!(first(tokens), ["gpu", "::", "warp_size" | "lane"] | ["ANYGPU_WARP_SIZE", ..])
}

fn gives_a_mask(word: &str) -> bool {
    matches!(word, "__ballot" | "__ballot_sync" | "__activemask") || word.starts_with("__match_a")
}

fn is_vote(tokens: &[Token<'_>]) -> bool {
    matches!(first(tokens), ["__any" | "__all" | "__any_sync" | "__all_sync", "("])
}

/// Whether this is a call whose result changes with the width of the warp.
fn spans_the_warp(tokens: &[Token<'_>]) -> bool {
    let name = tokens[0].text;
    if matches!(first(tokens), ["WarpReduce" | "WarpScan", "<", _, ">"]) {
        return true;
    }
    if !name.starts_with("__shfl") {
        return gives_a_mask(name) || name.starts_with("__reduce_") && name.ends_with("_sync");
    }
    let Some(arguments) = arguments(tokens) else { return false };
    match arguments[usize::from(name.ends_with("_sync"))..] {
        // Neighbours swap their values in the same way at any width.
        [_, [distance]] if name.starts_with("__shfl_xor") => {
            number(distance.text).is_none_or(|distance| distance >= 16)
        }
        [_, _] => true,
        [_, _, width] => width.iter().any(|word| word.text == "warpSize"),
        _ => false,
    }
}

fn reads_lane_register(tokens: &[Token<'_>]) -> bool {
    let Token { kind, text, .. } = tokens[0];
    kind == TokenKind::Literal && (text.contains("%laneid") || text.contains("%lanemask_"))
}

fn narrows_a_mask(tokens: &[Token<'_>]) -> bool {
    match first(tokens) {
        [call, "(", mask, _] => NARROW_CALLS.contains(&call) && gives_a_mask(mask),
        [type_name, _, "=", mask] => NARROW_TYPES.contains(&type_name) && gives_a_mask(mask),
        _ => false,
    }
}

/// As `#define WARP_SIZE 32` and `int threads_per_warp = 32` do.
fn names_32(tokens: &[Token<'_>]) -> bool {
    let (["define", name, "(", value] | ["define", name, value, _] | [name, "=", value, _]) =
        first(tokens)
    else {
        return false;
    };
    number(value) == Some(32) && {
        let name = name.to_lowercase();
        name.contains("warp") && !name.contains("warps") || name.contains("warpsize")
    }
}

/// As `threadIdx.x % 32` and `tid >> 5` do.
fn divides_by_32(tokens: &[Token<'_>]) -> bool {
    let rest = match first(tokens) {
        ["threadIdx" | "blockDim", ".", "x"] => &tokens[3..],
        [name, ..] if THREAD_NUMBERS.contains(&name) => &tokens[1..],
        _ => return false,
    };
    match first(rest) {
        ["%" | "/", divisor, _] => number(divisor) == Some(32),
        ["&", mask, _] => number(mask) == Some(31),
        [">", ">", shift] => number(shift) == Some(5),
        _ => false,
    }
}

/// As `for (int offset = 16; offset > 0; offset /= 2)` does, with a shuffle soon after.
fn halves_from_16(tokens: &[Token<'_>]) -> bool {
    matches!(first(tokens), ["for", "(", _, _, "=", "16", ";"])
        && tokens.iter().take(LONGEST_CALL / 8).any(|word| word.text.starts_with("__shfl"))
}

#[cfg(test)]
mod tests {
    use super::warning_of_32_lanes;

    #[test]
    fn each_sign_is_reported_at_its_line() {
        let cases = [
            ("asm(\"mov.u32 %0, %%laneid;\" : \"=r\"(x));", "PTX"),
            ("unsigned int votes = __ballot_sync(~0u, p) % warpSize;", "32 bits"),
            ("n = __popc(__activemask());", "32 bits"),
            ("#define WARP_SIZE (32)\nx = __shfl_xor_sync(~0u, x, at);", "size as 32"),
            ("const int kWarpSize = 32; if (__any_sync(~0u, p)) return;", "size as 32"),
            ("sums[threadIdx.x >> 5] = x; lane = threadIdx.x % warpSize;", "in 32s"),
            ("lane = tid & 0x1f; x = __shfl_sync(~0u, f(x, y), 0, warpSize);", "in 32s"),
            ("for (int by = 16; by; by /= 2) x += __shfl_down(x, by); n = warpSize;", "from 16"),
            ("warps = blockSize / 32; warp = threadIdx.x / warpSize;", "in 32s"),
            ("using namespace nvcuda;", "fragments"),
            ("cub::WarpReduce<int>(room).Sum(x);", "never asks"),
            ("#define FIRST(x) __shfl_sync(0xffffffff, x, 0)", "never asks"),
        ];
        for (text, sign) in cases {
            let warning = warning_of_32_lanes(&format!("#line 6 \"a.cu\"\n\n{text}")).unwrap();
            assert!(warning.starts_with("a.cu:7: warning: "), "{warning}");
            assert!(warning.contains(sign) && warning.contains("`as_cuda`"), "{text}: {warning}");
        }
    }

    #[test]
    fn sources_that_suit_both_widths_get_none() {
        let cases = [
            "tile[threadIdx.x / 32][threadIdx.x % 32] = x;",
            "#define WARP_SIZE 32\nx = __shfl_sync(~0u, x, threadIdx.x % 32, WARP_SIZE);",
            "for (int by = warpSize / 2; by; by /= 2) x += __shfl_down_sync(0xffffffff, x, by);",
            "const int most_warps = 32; lane = threadIdx.x % warpSize;",
            "x = __shfl_sync(~0u, x, gpu::warp_size - 1); bit = threadIdx.x % 32;",
            "unsigned long long votes = __ballot_sync(~0u, p); n = __popcll(votes);",
            "x += __shfl_xor_sync(~0u, x, 1); // __shfl_sync(~0u, x, 0)",
            "__shfl_sync() __shfl_sync(((",
        ];
        for text in cases {
            assert_eq!(warning_of_32_lanes(text), None, "{text}");
        }
    }
}
