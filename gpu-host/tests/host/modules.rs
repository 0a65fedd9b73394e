//! Compiling and loading: names, attributes, variables and refusals.

use gpu_core::backend::{CompileOptions, DevicePtr, LaunchRequest, MemcpyKind, Outcome};
use gpu_core::{ErrorKind, GpuBackend};

use crate::rig::{Rig, compile, compile_with, line, plain, runtime, runtime_binary};

fn read<T: Default>(rig: &Rig, name: &str) -> T {
    let mut value = T::default();
    // SAFETY: the variable is as large as `value`, and the stream is idle.
    unsafe {
        let (address, size) = rig.host.module_symbol(rig.module, name).unwrap();
        assert_eq!(size, size_of::<T>());
        rig.host.memcpy((&raw mut value).into(), address, size, MemcpyKind::DeviceToHost).unwrap();
    }
    value
}

fn write(rig: &Rig, name: &str, index: usize, value: i32) -> Outcome<()> {
    // SAFETY: the back end checks the range, and the stream is idle.
    unsafe {
        let address = rig.host.module_symbol(rig.module, name)?.0.byte_add(4 * index);
        rig.host.memcpy(address, (&raw const value).into(), 4, MemcpyKind::HostToDevice)
    }
}

#[test]
fn variables_keep_their_values_across_the_first_launch() {
    let (rig, other) = (runtime(), runtime());
    assert_eq!(read::<[i32; 4]>(&rig, "table"), [1, 2, 3, 4]);
    write(&rig, "table", 1, 20).unwrap();
    let out = rig.upload(&[0i32; 4]);
    rig.run("read_table", line(1, 4), &[out.address()]).unwrap();
    assert_eq!(rig.download::<i32>(out, 4), [1, 20, 3, 4]);
    write(&rig, "table", 3, 40).unwrap();
    rig.run("read_table", line(1, 4), &[out.address()]).unwrap();
    assert_eq!(rig.download::<i32>(out, 4), [1, 20, 3, 40]);
    assert_eq!(read::<i64>(&rig, "state::counter"), 8);

    other.run("nothing", line(1, 1), &[]).unwrap();
    assert_eq!(read::<[i32; 4]>(&other, "table"), [1, 2, 3, 4], "each load has its own");
    assert_eq!(read::<i64>(&other, "state::counter"), 0);
}

#[test]
fn a_const_variable_is_read_only() {
    let rig = runtime();
    assert_eq!(read::<i32>(&rig, "fixed"), 7);
    assert_eq!(write(&rig, "fixed", 0, 1).unwrap_err().kind(), ErrorKind::InvalidArgument);
}

#[test]
fn constructors_wait_for_the_first_launch() {
    let source = "int runs; struct Early { Early() { runs += printf(\"%s\", \"\") + 1; } } early;
                  __global__ void nothing() {}";
    let rig = Rig::new(&plain(), &compile(&plain(), source, &["nothing"], &["runs"]).unwrap());
    rig.kernel("nothing");
    assert_eq!(read::<i32>(&rig, "runs"), 0);
    rig.run("nothing", line(1, 1), &[]).unwrap();
    assert_eq!(read::<i32>(&rig, "runs"), 1);
}

#[test]
fn attributes_give_the_launch_bound_and_static_shared_memory() {
    let rig = runtime();
    let attributes = |name| {
        // SAFETY: the kernel is live.
        let found = unsafe { rig.host.kernel_attributes(rig.kernel(name)) }.unwrap();
        (found.max_threads_per_block, found.static_shared_bytes)
    };
    assert_eq!(attributes("flow::bounded<double, 64>"), (128, 64 * 8 + 16 * 4));
    assert_eq!(attributes("trap_at"), (1024, 0));
}

#[test]
fn arguments_of_any_alignment_arrive() {
    #[repr(C, align(16))]
    struct Wide([f64; 4]);
    #[repr(C)]
    struct Mixed(i8, Wide);

    let rig = runtime();
    let out = rig.upload(&[0.0f64]);
    let (small, mixed, last) = (-1i8, Mixed(20, Wide([0.0, 0.0, 0.0, 0.5])), 300i16);
    let arguments: [*const u8; 4] = [
        (&raw const small).cast(),
        (&raw const mixed).cast(),
        (&raw const last).cast(),
        (&raw const out).cast::<DevicePtr>().cast(),
    ];
    let request = LaunchRequest::new(rig.kernel("unpack"), [1; 3], [1; 3], &arguments);
    // SAFETY: those are the kernel's parameters.
    unsafe { rig.host.launch(&request, rig.stream) }.unwrap();
    rig.host.sync().unwrap();
    assert_eq!(rig.download::<f64>(out, 1), [319.5]);
}

#[test]
fn a_foreign_binary_is_refused() {
    let host = plain().warp_size(64).open(0).unwrap();
    for (image, cause) in [(&b"PTX"[..], "not compiled by"), (&runtime_binary().binary, "host-w32")]
    {
        // SAFETY: neither image gets as far as running.
        let refusal = unsafe { host.module_load(image, &CompileOptions::new()) }.unwrap_err();
        assert!(refusal.message().contains(cause), "{refusal}");
    }
}

#[test]
fn what_cannot_run_is_a_compile_error_on_the_users_line() {
    for (statement, cause) in [
        ("asm volatile(\"mov.u32 %0, %%laneid;\" : \"=r\"(*out));", "inline PTX"),
        ("k<<<1, 1>>>(out);", "a launch from device code"),
        ("*out = __fadd_rd(1, 2);", "__fadd_rd"),
    ] {
        let source = format!(
            "#include <cooperative_groups.h>\n__global__ void k(int* out) {{\n{statement}\n}}"
        );
        let error = compile(&plain(), &source, &["k"], &[]).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Compile);
        assert!(
            error.message().contains("test.cu:3:") && error.message().contains(cause),
            "{error}"
        );
    }
}

#[test]
fn a_name_cannot_carry_code() {
    let error = compile(&plain(), "", &["k) int x; ("], &[]).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::InvalidArgument);
}

#[test]
fn a_flag_cannot_run_a_program_or_write_a_file() {
    let folder = tempfile::tempdir().unwrap();
    let made = folder.path().join("made").display().to_string();
    // The shell drops the compiler's own arguments, of which `touch` would make files too.
    let wrapper = format!("sh,-c,touch '{made}'");
    for flags in [["-wrapper", &wrapper], ["-MD", &format!("-MF{made}")]] {
        let options = CompileOptions::new().flag("host", flags[0]).flag("host", flags[1]);
        let outcome = compile_with(&plain(), "", [&[], &[]], &options);
        assert_eq!(folder.path().read_dir().unwrap().count(), 0, "{flags:?} made a file");
        let refusal = outcome.unwrap_err();
        assert_eq!(refusal.kind(), ErrorKind::InvalidArgument);
        assert!(refusal.message().contains(flags[0]), "{refusal}");
    }
}

#[test]
fn flags_that_shape_the_code_reach_the_compiler() {
    let source = "static_assert(TILE == 8 && __cplusplus > 201703);";
    let flags = ["-D", "TILE=8", "-std=gnu++20", "-O0", "-fno-unroll-loops"];
    let options = flags.iter().fold(CompileOptions::new(), |all, &flag| all.flag("host", flag));
    compile_with(&plain(), source, [&[], &[]], &options).unwrap();
}

#[test]
fn a_variable_larger_than_the_machine_is_out_of_memory() {
    let source = "__device__ char vast[1ull << 46];";
    let compiled = compile(&plain(), source, &[], &["vast"]).unwrap();
    let host = plain().open(0).unwrap();
    // SAFETY: this back end's compiler wrote the binary.
    let refusal = unsafe { host.module_load(&compiled.binary, &CompileOptions::new()) };
    assert_eq!(refusal.unwrap_err().kind(), ErrorKind::OutOfMemory);
}

#[test]
fn a_source_that_forges_a_record_is_refused() {
    let source = "int small; ANYGPU_EXPORT const char anygpu_variable_name_0[] = \"small\";
        ANYGPU_EXPORT const anygpu_host::Variable anygpu_variable_0 = {&small, ~size_t(0)};";
    assert_eq!(compile(&plain(), source, &[], &[]).unwrap_err().kind(), ErrorKind::Compile);
}
