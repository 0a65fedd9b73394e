//! What is not translated: an error where it is compiled, or AMD's own assembly.

use anygpu::{CompileOptions, ErrorKind, Module, Result, Source};
use gpu_core::compile::Program;

const REFUSED: &str = r#"
    __global__ void k(unsigned* out) {
    #ifdef NEVER
        asm("exit;");
    #endif
        if (false) asm("brx.idx 0, targets;");
        asm("mov.u32 %0, %%smid;" : "=r"(out[0]));
        asm("ld.u32 %0, [%1];" : "=r"(out[1]) : "r"(out[2]));
        asm("mov.u32 %0, %%lanemask_lt;" : "=r"(out[3]));
        asm("{ .reg .b32 t; mov.b32 t, 1;\n"
            "movmatrix.sync.aligned.m8n8.trans.b16 %0, t; }" : "=r"(out[4]));
    }"#;

fn refused() -> Source {
    Source::named("tile.cu", 10, REFUSED)
}

fn assert_all_are_named(message: &str) {
    let expected = [
        "tile.cu:16: the PTX instruction `mov.u32` with the operand `%smid` runs only on NVIDIA",
        "tile.cu:17: the PTX instruction `ld.u32` with an address that is not in a 64-bit register",
        "tile.cu:18: the PTX `%lanemask_lt` needs warps of 32 lanes; compile with `as_cuda`",
        "tile.cu:19: the PTX instruction `movmatrix.sync.aligned.m8n8.trans.b16` runs only",
    ];
    assert!(expected.iter().all(|text| message.contains(text)), "{message}");
    assert!(!message.contains("exit") && !message.contains("brx"), "{message}");
}

#[test]
fn the_cpu_names_what_it_cannot_run() -> Result<()> {
    let error = Module::compile(&crate::rig::cpu(64)?, refused()).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Compile);
    assert_all_are_named(&error.to_string());
    Ok(())
}

#[test]
#[ignore = "needs hipRTC"]
fn amd_compiles_the_translations_and_its_own_assembly() {
    let compiler = gpu_hip::compiler();
    let build = |source: Source, as_cuda| {
        let program = Program::new(source, CompileOptions::new().as_cuda(as_cuda), None).unwrap();
        program.with_cache(None).build(&*compiler, "gfx942", false, None)
    };
    assert_all_are_named(build(refused(), false).unwrap_err().message());

    let own = r#"
        #define MOVE(name, to, from) asm(#name " %0, %1" : "=v"(to) : "v"(from))
        __global__ void k(float* x) {
            asm volatile("v_add_f32 %0, 1.0, %0; one more" : "+v"(x[0]));
            MOVE(v_mov_b32, x[1], x[0]);
            asm("ex2.approx.f32 %0, %0;" : "+f"(x[2]));
        }"#;
    for source in [own.into(), super::forms::source(), super::cases::source().into()] {
        assert_eq!(build(source, true).unwrap().log, "");
    }
}
