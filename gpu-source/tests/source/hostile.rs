//! Source that is broken, or built to be slow, still scans.

use gpu_source::lex::Lexer;
use gpu_source::scan;

use crate::kernels::ORDINARY;

const FRAGMENTS: &str = "( ) { } [ ] < > , ; : :: = * & \" ' R\"( /* */ // \\ \n # é ... template \
    struct enum union typedef using namespace friend public operator void const __global__ \
    __constant__ \n#if\tA\n \n#else\n \n#endif\n \n#line\t4294967295\n \n#define\t \n#undef\t";

#[test]
fn mutated_source_never_panics_and_gives_true_offsets() {
    let fragments: Vec<&str> = FRAGMENTS.split(' ').collect();
    let mut random = fastrand::Rng::with_seed(7);
    const ROUNDS: usize = 1500;
    for _ in 0..ROUNDS {
        let mut pieces: Vec<&str> = ORDINARY.split_inclusive([' ', '(', ')', '\n']).collect();
        for _ in 0..random.usize(1..60) {
            let at = random.usize(..pieces.len());
            match random.u8(..4) {
                0 => drop(pieces.remove(at)),
                1 => pieces.insert(at, pieces[random.usize(..pieces.len())]),
                _ => drop(pieces.splice(at..at, [fragments[random.usize(..fragments.len())], " "])),
            }
        }
        let text = pieces[..random.usize(pieces.len() / 2..=pieces.len())].concat();
        for list in scan(&text).parameter_lists {
            assert!(text[..list.offset].ends_with('('), "{text}");
            assert!(list.void.is_none_or(|void| &text[void] == "void"), "{text}");
        }
        assert!(Lexer::new(&text).all(|token| text[token.offset..].starts_with(token.text)));
    }
}

/// Recursion on any of these would overflow the stack, and a quadratic scan would take minutes.
#[test]
fn deep_and_long_source_does_not_hide_the_kernel_after_it() {
    const COUNT: usize = 10_000;
    let shapes = [
        ("", "namespace a {", "}", ""),
        ("", "struct a {", "};", ""),
        ("", "\n#if A\n", "\n#else\n#endif\n", ""),
        ("typedef int ", "(*", ")", ";"),
        ("typedef int ", "*", "", "p;"),
        ("typedef ", "a<", ">", "b;"),
        ("typedef int a", ", a", "", ";"),
        ("typedef int a;", "typedef b<a, a> a;", "", ""),
        ("typedef int a;", "typedef a* a;", "", ""),
        ("#define a b b\n#define b c c c c\n#define c a a\n", "a;", "", ""),
        ("#define K(a) __global__ a a\n", "K(", ")", ";"),
        ("#define F(a) a\n", "F(", "", ";"),
        ("", "template <", "", ";"),
        ("", "namespace::", "", ";"),
        ("void f(", "a <,", "", ");"),
    ];
    for (start, opening, closing, end) in shapes {
        let (openings, closings) = (opening.repeat(COUNT), closing.repeat(COUNT));
        let text = format!("{start}{openings}{closings}{end} __global__ void last() {{}}");
        assert_eq!(crate::signatures(&text), ["last()"], "{opening}");
    }
}
