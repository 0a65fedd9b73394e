//! What the translation leaves alone, and its lines and its cost. `tests/cuda/ptx` runs its output.

use super::translate;
use crate::language::prelude;

const SHIFT: &str = r#"asm("shl.b32 %0, %0, 1;" : "+r"(x));"#;

/// The translation for AMD, less the declarations before it.
fn translated(text: &str) -> String {
    let whole = translate(text, &prelude("ANYGPU_HIP", 64, ""));
    let start = if whole.starts_with("#line 1 \"<anygpu/ptx>\"") { 3 } else { 0 };
    whole.split_inclusive('\n').skip(start).collect()
}

#[test]
fn other_targets_and_other_assembly_stay_as_they_are() {
    for prelude in [prelude("ANYGPU_CUDA", 32, ""), "#define ANYGPU_HIP 1\n".to_owned()] {
        assert_eq!(translate(SHIFT, &prelude), SHIFT);
    }
    let others = r#"
        asm volatile("s_waitcnt lgkmcnt(0); wait" ::: "memory"); asm("" : "+r"(x));
        asm("; only a comment"); int own() __asm("llvm.amdgcn.own");
        #define OWN(name) asm(#name " %0" : "=v"(x))
        OWN(v_nop); const char* text = "asm(\"exit;\")"; // asm("exit;");
        #if defined(ANYGPU_CUDA) && __CUDA_ARCH__ >= 800 || !defined(ANYGPU_HIP)
        asm("exit;");
        #endif"#;
    assert_eq!(translate(others, &prelude("ANYGPU_HIP", 64, "")), others);
}

#[test]
fn no_line_moves() {
    let statements = [
        "asm(\"shl.b32 %0,\"\n \"%0, 1;\" // twice\n : \"+r\"(x\n))",
        "#define TWICE asm(\"shl.b32 %0,\" \\\n \"%0, 1;\" : \"+r\"(x))",
        "#define OP(name) asm(#name \" %0, %0;\" : \"+r\"(x))\nOP(\nnot.b32\n)",
        "asm(\"not.b32 %0, %0;\"\n#if A\n\"not.b32 %0, %0;\"\n#endif\n : \"+r\"(x))",
    ];
    for text in statements {
        let output = translated(&format!("{text}; after"));
        assert!(output.contains("anygpu_ptx::") && output.ends_with("; after"), "{output}");
        assert_eq!(output.lines().count(), text.lines().count(), "{output}");
    }
}

#[test]
fn a_malformed_statement_is_left_to_the_compiler() {
    let text = "asm(\n#if A\n\"exit;\nR\"(\n)\"\n#else\n\"trap;\"\n#endif\n);";
    assert_eq!(translated(text), text);
    let stray = "asm(\"trap;\"\n)#define A";
    assert_eq!(translated(stray), stray);
}

#[test]
fn only_a_flag_that_passes_between_statements_is_kept() {
    let keeps = |ptx: &str| {
        let text = format!("asm(\"{ptx}\" : \"+r\"(x));");
        translate(&text, &prelude("ANYGPU_HOST", 32, "")).contains("anygpu_kept_carry")
    };
    assert!(!keeps("add.cc.u32 %0, %0, 1; addc.u32 %0, %0, 0;"));
    assert!(keeps("addc.u32 %0, %0, 0;"));
    assert!(keeps(".reg .pred p; @p add.cc.u32 %0, %0, 1; addc.u32 %0, %0, 0;"));
}

/// Recursion on any of these would overflow the stack, and quadratic work would take minutes.
#[test]
fn deep_and_long_text_does_not_hide_the_statement_after_it() {
    const COUNT: usize = 5_000;
    let shapes = [
        ("", "asm(", ""),
        ("", "asm(a : \"r\"(", "))"),
        ("#define A ", "asm(", ""),
        ("#define F(x) asm x x\n", "F(", ")"),
        ("asm(\"", "{ .reg .b32 t<99999999>; mov.b32 t9, t8;", "}\");\""),
        ("asm(\"add", ".rn", ".f32;\");\""),
        ("", "asm(\n#if A\n", "\n#endif\n)"),
    ];
    for (start, opening, closing) in shapes {
        let text = format!("{start}{}{}\n{SHIFT}", opening.repeat(COUNT), closing.repeat(COUNT));
        assert!(translated(&text).contains("shl_"), "{opening}");
    }
}
