//! Finding kernels and their parameter lists.

use gpu_source::scan::{Scalar, TemplateKind, TypeKind};
use gpu_source::{Source, scan};

use crate::{signature, signatures};

pub const ORDINARY: &str = include_str!("ordinary.cu");

#[test]
fn ordinary_source_gives_its_kernels() {
    let expected = [
        "plain()",
        "flow::detail::step(T* out, flow::detail::Cell cell, gpu::Span<const T> in)",
        "hidden(uint8_t* flags, float[4]* rows, flow::detail::Cell*)",
        "declared(const float* x, uint64_t n)",
        "extra(size_t n, bool flag, int64_t step)",
    ];
    assert_eq!(signatures(ORDINARY), expected);
    let kernels = scan(ORDINARY).kernels;
    let conditional: Vec<bool> = kernels.iter().map(|kernel| kernel.is_conditional).collect();
    assert_eq!(conditional, [false, false, false, false, true]);
    assert!(kernels.iter().all(|kernel| !kernel.is_overloaded));
    assert_eq!(kernels[4].parameters.as_ref().unwrap()[2].default.as_deref(), Some("max(1, 2)"));
}

#[test]
fn line_ends_and_a_byte_order_mark_change_nothing() {
    let windows = format!("\u{feff}{}", ORDINARY.replace('\n', "\r\n"));
    assert_eq!(scan(&windows).kernels, scan(ORDINARY).kernels);
    assert_eq!(Source::new(windows).text(), Source::new(ORDINARY).text());
}

#[test]
fn a_kernel_is_at_the_users_line() {
    let source = Source::named("src/main.rs", 40, "\n__global__ void\nfill(\nint n) {}");
    let kernel = &scan(source.text()).kernels[0];
    assert_eq!(kernel.location.to_string(), "src/main.rs:42");
    assert_eq!(kernel.parameters.as_ref().unwrap()[0].location.line, 43);
}

#[test]
fn template_parameters_have_kinds_and_defaults() {
    let template = &scan(ORDINARY).kernels[1].template;
    assert_eq!((template[0].name.as_deref(), &template[0].kind), (Some("T"), &TemplateKind::Type));
    let TemplateKind::Value(tile) = &template[1].kind else { panic!("{template:?}") };
    assert_eq!(tile.kind, TypeKind::Scalar(Scalar::I32));
    assert_eq!(template[1].default.as_deref(), Some("(4 > 2) << 3"));

    let odd = "template <class... Ts, template <class> class C> __global__ void k() {}";
    assert!(scan(odd).kernels[0].template.iter().all(|it| it.kind == TemplateKind::Other));
}

#[test]
fn every_declaration_has_a_parameter_list() {
    let text = format!("{ORDINARY} namespace a {{ class B {{ friend __global__ void c(); }}; }}");
    let lists = scan(&text).parameter_lists;
    let names: Vec<&str> = lists.iter().map(|list| list.kernel.as_str()).collect();
    let step = "flow::detail::step";
    let expected = ["declared", "plain", step, step, step, "hidden", "declared", "extra", "a::c"];
    assert_eq!(names, expected);
    for list in &lists {
        assert!(text[..list.offset].ends_with('('));
        assert_eq!(list.is_empty, matches!(list.kernel.as_str(), "plain" | "a::c"));
    }
    assert_eq!(lists[1].void.clone().map(|void| &text[void]), Some("void"));
}

#[test]
fn overloads_are_told_from_branches() {
    let overloaded = scan("__global__ void k(int) {}\n__global__ void k(float) {}").kernels;
    assert!(overloaded[0].is_overloaded);
    assert_eq!(overloaded[0].parameters, Err("it is overloaded at <source>:2".to_owned()));
    let each: Vec<_> = overloaded[1..].iter().map(signature).collect();
    assert_eq!(each, ["k_overload1(int)", "k_overload2(float)"]);

    let branches = |second| {
        format!(
            "#if A\n__global__ void k(int) {{\n#else\n__global__ void k({second}) {{\n#endif\n}}"
        )
    };
    assert_eq!(signatures(&branches("int")), ["k(int)"]);
    let differing = scan(&branches("float"));
    assert!(!differing.kernels[0].is_overloaded && differing.kernels[0].parameters.is_err());
    assert_eq!(differing.parameter_lists.len(), 2);
}

#[test]
fn branches_that_share_a_bracket_do_not_hide_what_follows() {
    let text = "namespace n { __device__ void f() { if (a) {\n#if A\n} if (b) {\n#else\n} {\n#endif
        #ifdef B\n}\n#else\n}\n#endif\n} __global__ void k(int n) {} }";
    assert_eq!(signatures(text), ["n::k(int n)"]);
}

#[test]
fn parameters_under_an_if_are_typed_only_if_the_source_decides() {
    let kernel = "__global__ void k(int n\n#if defined(A) && !B\n, float x\n#endif\n) {}";
    assert_eq!(signatures(kernel), ["k: its parameters depend on an `#if`"]);
    assert_eq!(signatures(&format!("#define A\n#define B 0\n{kernel}")), ["k(int n, float x)"]);
    assert_eq!(signatures(&format!("#define B 2\n{kernel}")), ["k(int n)"]);
    let default = "#define A\n#ifndef B\n#define B 1\n#endif";
    assert_eq!(signatures(&format!("{default}\n{kernel}")), signatures(kernel));
}

#[test]
fn a_kernel_with_a_mistake_in_its_body_is_still_found() {
    let text = "__global__ void a(int n) { f(; }\n__global__ void b(int n) { if (n) {";
    assert_eq!(signatures(text), ["a(int n)", "b(int n)"]);
}

#[test]
fn conditions_are_decided_only_where_the_source_settles_them() {
    let cases = [
        ("(ON) && !(0 || defined OFF)", Some(true)),
        ("OPEN && (!ON)", Some(false)),
        ("(OPEN && 0) || ON", Some(true)),
        ("(ON || 0) && OPEN", None),
        ("(ON || 0) - (0 || ON)", None),
        ("ON || OPEN ? 0 : 1", None),
    ];
    for (condition, expected) in cases {
        let text = format!("#define ON 1\n#undef OFF\n#if {condition}\n__global__ void k() {{}}");
        let decided = match scan(&text).kernels.first() {
            Some(kernel) => (!kernel.is_conditional).then_some(true),
            None => Some(false),
        };
        assert_eq!(decided, expected, "{condition}");
    }
}

#[test]
fn a_kernel_that_cannot_be_read_has_a_place() {
    let text = "#define MAKE(name) __global__ void name() {}
        #define BOTH(a, b) MAKE(a) MAKE(b)
        #define INSTANCE(T) template __global__ void fill<T>(T*);
        #ifdef __CUDACC__
        #define KERNEL __global__
        #endif
        BOTH(a, b)
        INSTANCE(int)
        KERNEL void c() {}
        __global__ void NAME(d)() {}
        #if BOUNDED
        __global__ __launch_bounds__(64)
        #else
        __global__
        #endif
        void understood() {}";
    let lines: Vec<u32> = scan(text).unread_kernels.iter().map(|place| place.line).collect();
    assert_eq!(lines, [10]);
    assert_eq!(signatures(text), ["understood()", "a()", "b()", "c()"]);
    assert_eq!(scan(ORDINARY).unread_kernels, []);
}

#[test]
fn kernels_that_macros_make_are_at_the_line_of_the_use() {
    let text = "#define UNARY(T, NAME, BODY) extern \"C\" __global__ void NAME(T* x) { BODY; }
        #define TYPED(T) UNARY(T, negate_##T, *x = -*x)
        #define EACH(DO) DO(float) DO(int)
        #define NAME(stem) stem##_kernel
        UNARY(double, twice,
              *x += max(*x, 0))
        namespace all { EACH(TYPED) }
        __global__ void NAME(fill)(long n) {}
        __global__ void written() {}";
    let expected = [
        "written()",
        "twice(double* x)",
        "all::negate_float(float* x)",
        "all::negate_int(int* x)",
        "fill_kernel(int64_t n)",
    ];
    assert_eq!(signatures(text), expected);
    let found = scan(text);
    let lines: Vec<u32> = found.kernels.iter().map(|kernel| kernel.location.line).collect();
    assert_eq!((lines, found.unread_kernels), (vec![9, 5, 7, 7, 8], vec![]));
}

#[test]
fn a_macro_that_an_if_defines_twice_makes_the_kernels_of_both() {
    let text = "#ifndef SEPARATE
        #define NAME(name) name
        #define DECLARE(name) extern \"C\" __global__ void NAME(name)
        #else
        #define NAME(name) gpu_##name
        #define DECLARE(name) __global__ void NAME(name)
        #endif
        DECLARE(sort)(int n) {}";
    assert_eq!(signatures(text), ["sort(int n)", "gpu_sort(int n)"]);
    assert_eq!(scan(text).unread_kernels, []);
}

#[test]
fn blanks_after_a_backslash_still_join_the_lines() {
    let source = Source::new("#define MAKE(name) \\ \t\r\n __global__ void name() {} \n");
    assert!(source.text().ends_with("#define MAKE(name) \\\n __global__ void name() {} \n"));
    assert_eq!(scan(source.text()).kernels, []);
}
