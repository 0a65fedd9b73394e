//! Aliases, structs, enums and symbols.

use gpu_source::scan;
use gpu_source::scan::TypeKind;

use crate::signatures;

fn parameter_kind(text: &str) -> TypeKind {
    scan(text).kernels.remove(0).parameters.unwrap().remove(0).ty.kind
}

#[test]
fn built_in_types_are_read_in_any_word_order() {
    let text = "__global__ void k(long unsigned int, signed char, char, unsigned, short int,
        long double, float const* const*, cuda::std::int16_t, unsigned __int128) {}";
    let expected = "k(uint64_t, int8_t, char, uint32_t, short, long double, const float* const*, \
        short, __uint128_t)";
    assert_eq!(signatures(text), [expected]);
}

#[test]
fn names_are_looked_up_as_cpp_does() {
    let text = "typedef int id, *ids; namespace a { using id = float; struct S {}; enum E {}; }
        namespace a::b { __global__ void inner(id, ::id, const ids, S) {} }
        using namespace a; using gpu::Span; typedef double row[3];
        __global__ void outer(E, Span<row>, const row) {}";
    let expected =
        ["a::b::inner(float, int, int*, a::S)", "outer(a::E, gpu::Span<double[3]>, const double*)"];
    assert_eq!(signatures(text), expected);
}

#[test]
fn a_name_that_a_define_may_change_is_left_open() {
    let kernel = "__global__ void k(real x) {}";
    let open = TypeKind::External("real".to_owned(), Vec::new());
    for preamble in [
        "#ifdef WIDE\ntypedef double real;\n#else\ntypedef float real;\n#endif",
        "#ifndef real\n#define real float\n#endif",
        "#define real float\n#if WIDE\n#undef real\n#define real double\n#endif",
    ] {
        assert_eq!(parameter_kind(&format!("{preamble}\n{kernel}")), open, "{preamble}");
    }
    let same_branch = format!("#if A\ntypedef float real;\n{kernel}\n#endif");
    assert_eq!(signatures(&same_branch), ["k(float x)"]);
}

#[test]
fn references_and_function_pointers_are_unknown() {
    for parameter in ["const float& x", "typename T::item x", "decltype(a) x", "MACRO(a)", "..."] {
        let kind =
            parameter_kind(&format!("template <class T> __global__ void k({parameter}) {{}}"));
        assert!(matches!(kind, TypeKind::Unknown(_)), "{parameter}: {kind:?}");
    }
    let TypeKind::Pointer(function) = parameter_kind("__global__ void k(int (*f)(int)) {}") else {
        panic!("not a pointer");
    };
    assert!(matches!(function.kind, TypeKind::Unknown(_)));
}

#[test]
fn a_struct_lists_its_data_members() {
    let text = "typedef struct __align__(16) tag {
            static constexpr int N = 4;
            enum Mode { A, B } mode;
            struct Inner { int n; };
            float a = 1, *b{}, c[2][N];
            Inner inner;
            tag* next;
            void (*callback)(int);
            __device__ float sum() const { return a; }
            static_assert(N > 1, \"\");
          private:
            __device__ void help();
        } Params;";
    let found = scan(text);
    let params = found.structs.iter().find(|it| it.name == "Params").unwrap();
    let members: Vec<String> =
        params.members.iter().map(|member| format!("{} {}", member.ty, member.name)).collect();
    let expected = [
        "Params::Mode mode",
        "float a",
        "float* b",
        "float[2][] c",
        "Params::Inner inner",
        "Params* next",
        "void(int)* callback",
    ];
    assert_eq!(members, expected);
    assert!(params.is_complete);
    assert_eq!(found.enums[0].name, "Params::Mode");
}

#[test]
fn a_member_list_that_may_lack_something_says_so() {
    for text in [
        "struct S : Base { int a; };",
        "struct S { int a : 3; };",
        "struct S { int a; union { int b; float c; }; };",
        "union S { int a; };",
        "class S { int a; public: int b; };",
        "struct S { int a; FIELDS(b) };",
        "struct S { int a; MORE_FIELDS; };",
        "struct S { int a; MORE_FIELDS };",
        "struct S { int& a; };",
        "struct S { int a; virtual void f(); };",
        "struct S { int a;\n#if A\nint b;\n#endif\n};",
        "#if A\nstruct S { int a; };\n#else\nstruct S { int b; };\n#endif",
        "template <class T> struct S { T a; }; template <> struct S<int> { int b; };",
    ] {
        assert!(!scan(text).structs[0].is_complete, "{text}");
    }
    assert!(scan("template <class T, int N> struct S { T a[N]; };").structs[0].is_complete);
}

#[test]
fn symbols_are_the_variables_in_device_memory() {
    let text = "#define N 4
        __constant__ float weights[3][N] = {1, 2}, scale;
        namespace a { static __device__ const int* cursor; }
        __device__ __managed__ const unsigned count = f(1);
        __device__ struct Totals { int n; } totals;
        __device__ float function(int n);
        extern __constant__ int elsewhere;
        extern __device__ __shared__ int tile[];
        template <class T> __device__ T generic;
        int on_host;
        #if A
        __device__ int sometimes;
        #endif";
    let described = scan(text).symbols.into_iter().map(|it| {
        (format!("{} {}", it.ty, it.name), [it.is_constant, it.is_const, it.is_conditional])
    });
    let expected = [
        ("float[3][] weights", [true, false, false]),
        ("float scale", [true, false, false]),
        ("const int* a::cursor", [false, false, false]),
        ("const uint32_t count", [false, true, false]),
        ("Totals totals", [false, false, false]),
        ("int sometimes", [false, false, true]),
    ];
    assert_eq!(described.collect::<Vec<_>>(), expected.map(|(text, it)| (text.to_owned(), it)));
}
