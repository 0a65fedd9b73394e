//! What is dropped from a whole file. Each name with `kept` in it must stay, and each with `gone`
//! must go.

use gpu_source::lex::{Lexer, TokenKind};
use gpu_source::{Pruned, Source, prune};

fn pruned(text: &str, wanted: &str) -> Option<Pruned> {
    prune(Source::new(text).text(), "", wanted, &|header| header == "found.h")
}

/// The names outside directives that have `part` in them, with their lines.
fn names<'a>(text: &'a str, part: &str) -> Vec<(&'a str, u32)> {
    let names = Lexer::new(text).filter(|it| it.kind == TokenKind::Identifier);
    names.filter(|it| it.text.contains(part)).map(|it| (it.text, it.line)).collect()
}

#[track_caller]
fn check(text: &str) -> String {
    let left = pruned(text, "").expect("the source can be followed").text;
    assert_eq!(names(&left, "kept"), names(text, "kept"), "{left}");
    assert_eq!(names(&left, "gone"), [], "{left}");
    left
}

#[test]
fn functions_and_variables_stay_only_if_a_kernel_reaches_them() {
    check(
        "const int kept_size = 4, kept_beside = 5; const int gone_size = 3;
         enum { kept_first, kept_second }; enum gone_mode { gone_fast };
         typedef float (*kept_pointer)(float); using kept_real = double; typedef int gone_int;
         float kept_plain(float x) { return x * kept_size; }
         template <int N, bool B = N < 4> __device__ kept_real kept_template() { return kept_second; }
         __device__ int gone_unused() { return 0; }
         __constant__ float kept_symbol[3];
         float* data = gone_allocate(); extern int gone_elsewhere;
         static_assert(kept_size > 0);
         __global__ void gone_declared(gone_int);
         __global__ void kept_kernel(float*, kept_pointer);
         __global__ void kept_kernel(float* data, kept_pointer) { *data = kept_plain(kept_template<1>()); }
         template __global__ void kept_kernel<int>(float*, kept_pointer);
         template void gone_launcher<int>();
         extern \"C\" { int main() try { gone_kernel<<<1, 1>>>(); } catch (gone_error) {} }",
    );
}

#[test]
fn a_class_keeps_its_data_and_loses_its_host_functions() {
    let left = check(
        "struct kept_base { int kept_inherited; };
         struct Cell : kept_base {
             Cell() : kept_mass{1}, kept_other(2) {}
             __host__ Cell(gone_type);
             __device__ float kept_used() const;
             __device__ float operator()(int kept_index) const { return 0; }
             void gone_print() const;
             friend std::ostream& operator<<(std::ostream& gone_out, Cell);
             void shared_name() { std::cout << gone_text; }
         private:
             union { float kept_mass; int kept_bits; };
             int kept_other : 3;
         };
         __device__ float Cell::kept_used() const { return kept_mass; }
         void Cell::gone_print() const {}
         struct gone_class { int x; }; bool operator<(gone_class, gone_class);
         __global__ void k(Cell cell, int shared_name) { cell.kept_used(); }",
    );
    assert!(left.split_whitespace().collect::<String>().contains("voidshared_name();"));
}

#[test]
fn nothing_is_dropped_that_would_change_a_type_with_no_error() {
    check(
        "struct Cell {
             float ALIGNED(16) kept_aligned;
             DECLARE(int, kept_declared);
             real (*kept_pointer);
             int kept_function(), kept_beside;
             virtual void kept_virtual();
             auto gone_function() -> real;
         };
         namespace std { template <> struct numeric_limits<Cell> : kept_base {}; }
         __global__ void k(Cell) {}",
    );
}

/// Without each of these, the compiler would take a built-in operator, a general template or an
/// aggregate's initialiser.
#[test]
fn nothing_is_dropped_that_would_change_a_call_with_no_error() {
    check(
        "struct Solver { enum Kind { fast, slow }; struct gone_item {}; };
         __device__ bool operator<(Solver::Kind kept_left, Solver::Kind);
         bool operator<(Solver::gone_item, Solver::gone_item);
         enum Axis { x, y }; struct kept_mask {};
         __device__ kept_mask operator|(Axis, Axis);
         template <class T> struct Cell { __device__ int size(); };
         using Small = Cell<char>;
         template <> __device__ int Small::size() { return kept_size; }
         struct Joint {
             float angle;
             constexpr Joint(float hipAngle) : angle(hipAngle * kept_scale) {}
         };
         constexpr float cuRound(float rand) { const float glBias = 1; return kept_bias + glBias; }
         float plain(const cudaDeviceProp) { return gone_value; }
         __global__ void k(Small cell) {
             cell.size(), Joint{cuRound(Solver::fast < Solver::slow)}, x | y, plain(1);
         }",
    );
}

#[test]
fn a_class_that_is_only_a_scope_loses_its_data() {
    let text = "class kept_base { std::string gone_name; virtual void gone_run() = 0; };
         class kept_solver : public kept_base {
         public:
             struct kept_settings { float kept_step; };
             static constexpr int kept_order = 2;
             std::vector<float> gone_values;
         };
         __global__ void k(kept_solver::kept_settings) { kept_solver::kept_order; }";
    check(text);
    let measured = pruned(&text.replace("kept_solver::kept_order;", "sizeof(kept_solver);"), "");
    assert_eq!(names(&measured.unwrap().text, "gone"), names(text, "gone"));
}

#[test]
fn macros_are_followed_in_every_branch() {
    check(
        "#define __global__
         #define KERNEL(type) extern \"C\" __global__ void fill_##type() { kept_##type(); HELP(kept_argument); }
         #define TABLE(name) const int name[] = {
         #define END };
         #ifdef FAST
         #define HELP(x) kept_fast(x)
         #define API
         #else
         #define HELP(x) kept_slow(1, 2, 3)
         #endif
         TABLE(kept_argument) 1, 2 END
         TABLE(gone_table) 3 END
         __device__ void kept_int(), kept_fast(int);
         __device__ void kept_slow(int, int, int);
         API void gone_float();
         KERNEL(int)",
    );
}

#[test]
fn a_kernel_stays_even_if_its_macro_cannot_be_followed() {
    check(
        "#define MAKE(name, value) __global__ void name() { kept_helper(value); }
         __device__ void kept_helper(int) {}
         void gone() {}
         MAKE(kept_kernel,
         #if A
             1
         #else
             2
         #endif
         )",
    );
}

#[test]
fn a_macro_may_make_a_kernel_with_its_launcher() {
    let text = "#define BOTH(name) __global__ void name(int* x) { *x >>= 1; } \\
            void launch_##name(int* x) { name<<<1, 1>>>(x); }
        BOTH(
            halve) __global__ void kept() {}";
    assert!(check(text).contains(" __global__ void halve (int* x) { *x >>= 1; } \n"));
}

#[test]
fn constants_that_others_are_computed_from_become_constexpr() {
    let left = check(
        "const float kept_a = 2, kept_b = 3; static const real kept_c = -kept_a * M_PI;
         const float kept_d = 1 / 0.0f; const float kept_e = sqrtf(kept_c);
         __global__ void k() { kept_c + kept_d + kept_e; }",
    );
    assert!(left.contains("constexpr float kept_a") && left.contains("constexpr real kept_c"));
    assert_eq!(left.matches("constexpr").count(), 2);
}

#[test]
fn branches_may_open_the_same_bracket() {
    let left = check(
        "#ifdef A
         void gone_host(int) {
         #else
         void gone_host(long) {
         #endif
         #pragma unroll
             for (;;) gone_step(); }
         #pragma pack(1)
         #if B
         struct wrapper {
         #endif
         #if C
         struct wrapper {
         #endif
         __device__ void kept_second();
         #if B || C
         };
         #endif
         #ifdef A
         __global__ void k() {
         #else
         __global__ void k() { kept_second();
         #endif
         }",
    );
    assert!(left.contains("#pragma pack") && !left.contains("#pragma unroll"));
}

#[test]
fn a_template_argument_keeps_its_type() {
    let text = "struct Cell {}; template <class T> __global__ void k() {}";
    assert!(!pruned(text, "").unwrap().text.contains("Cell"));
    assert!(pruned(text, "k<Cell>").unwrap().text.contains("struct Cell {};"));
}

#[test]
fn only_a_header_that_a_kernel_might_need_gets_a_warning() {
    let headers = ["vector", "mpi.h", "cuda_fp16.h", "found.h", "cublas_v2.h", "config.h"];
    let text =
        headers.map(|name| format!("#include <{name}>\n")).concat() + "__global__ void k() {}";
    let left = pruned(&text, "").unwrap();
    assert_eq!(left.headers, ["vector", "mpi.h", "cublas_v2.h", "config.h"]);
    assert!(left.text.contains("#warning \"cannot find config.h"));
    assert_eq!(left.text.matches("#warning").count(), 1);
    assert!(left.text.contains("<cuda_fp16.h>\n#include <found.h>"));
}

#[test]
fn a_source_that_cannot_be_followed_is_left_to_the_compiler() {
    for text in ["int main() {}", "__global__ void k() {", "__global__ void k() { ) }"] {
        assert!(pruned(text, "").is_none(), "{text}");
    }
    check("int kept_size = 3 __device__ int kept_function() {} ; __global__ void k() {}");
}

/// Recursion on any of these would overflow the stack, and a quadratic pass would take minutes.
#[test]
fn deep_and_long_source_is_pruned_in_linear_time() {
    const COUNT: usize = 10_000;
    let shapes = [
        ("", "namespace a {", "}", ""),
        ("", "struct a {", "};", ""),
        ("", "\n#if A\n#define M m\n", "\n#else\nM;\n#endif\n", ""),
        ("int ", "a<", "", ";"),
        ("int ", "(*", ")", ";"),
        ("int a", ", a", "", ";"),
        ("void ", "operator+ ", "", ";"),
        ("", "namespace ", "", ";"),
        ("", "namespace f() {}", "", ""),
        ("struct a {}; ", "void a::f() { f(); } bool operator<(a, a);", "", ""),
        ("#define F(a) int a;\n", "F(x)", "", ""),
        ("#define F(a) a\n", "F(\n#line 1\n", ")", ";"),
    ];
    for (start, opening, closing, end) in shapes {
        let (openings, closings) = (opening.repeat(COUNT), closing.repeat(COUNT));
        let text =
            format!("{start}{openings}{closings}{end} void gone(); __global__ void kept(a) {{}}");
        let left = pruned(&text, "").expect(opening).text;
        assert!(left.contains("kept") && !left.contains("gone"), "{opening}");
    }
    let name = |level: usize| format!("M{level:0500}");
    let doubling =
        (1..60).map(|level| format!("#define {} {1} {1}\n", name(level), name(level - 1)));
    let text = doubling.collect::<String>() + &name(59) + " __global__ void k() {}";
    assert!(pruned(&text, "").is_none());
}
