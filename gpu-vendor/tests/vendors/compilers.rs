//! The real NVRTC and hipRTC, which need no GPU.

use gpu_core::backend::{CompileOptions, CompileRequest, Compiled, Compiler, Outcome};
use gpu_core::compile::{Program, require_whole_elf};
use gpu_core::{ErrorKind, Source};
use object::{Object, ObjectSection, SectionKind};

use crate::support::{case, rerun};

/// A kernel that keeps many values alive at once, so that a register cap makes it spill. Without
/// bounds, AMD's compiler keeps to what the largest block allows; with them, NVRTC ignores the cap.
const GREEDY: &str = "
#ifdef ANYGPU_HIP
__launch_bounds__(256)
#endif
__global__ void greedy(float* values, int rounds) {
    float held[96];
    _Pragma(\"unroll\") for (int at = 0; at < 96; ++at) held[at] = values[at * 999 + threadIdx.x];
    while (rounds--) {
        _Pragma(\"unroll\") for (int at = 0; at < 96; ++at) held[at] *= held[(at + 7) % 96];
    }
    _Pragma(\"unroll\") for (int at = 0; at < 96; ++at) values[at * 999 + threadIdx.x] = held[at];
}";

/// One of each kind of name that a compiler is asked for.
const NAMES: &str = r#"
__constant__ float weights[4];
extern "C" __device__ const unsigned long long descriptor[2] = {7, 9};
namespace flow {
__device__ int counter;
template <class T, int steps>
__global__ void __launch_bounds__(256) step(T* values, const __grid_constant__ int place) {
    __shared__ T tile[256];
    tile[threadIdx.x] = values[threadIdx.x] * weights[threadIdx.x % 4];
    __syncthreads();
    values[threadIdx.x] = tile[place] + atomicAdd(&counter, steps);
}
}"#;

/// The executable sections of a binary. The rest differs from one run of hipRTC to the next.
fn instructions(compiled: &Compiled) -> Vec<u8> {
    let file = object::File::parse(&*compiled.binary).unwrap();
    let code = file.sections().filter(|section| section.kind() == SectionKind::Text);
    code.flat_map(|section| section.data().unwrap().to_vec()).collect()
}

/// One vendor's compiler and target.
#[derive(Clone, Copy)]
pub struct Target<'a>(pub &'a dyn Compiler, pub &'a str);

impl Target<'_> {
    fn compile(
        self,
        source: &str,
        [kernels, symbols]: [&[&str]; 2],
        options: &CompileOptions,
    ) -> Outcome<Compiled> {
        let Self(compiler, target) = self;
        let text = format!("{}\n#line 1 \"user.cu\"\n{source}", compiler.prelude(target));
        let owned = |names: &[&str]| names.iter().map(ToString::to_string).collect::<Vec<_>>();
        let (kernels, symbols) = (owned(kernels), owned(symbols));
        let mut request = CompileRequest::new(&text, target, options);
        (request.kernels, request.symbols) = (&kernels, &symbols);
        compiler.compile(&request)
    }

    fn refusal(self, source: &str, kernels: &[&str]) -> (ErrorKind, String) {
        let status = self.compile(source, [kernels, &[]], &CompileOptions::new()).unwrap_err();
        (status.kind(), status.to_string())
    }

    /// Compiles the kernels that check the language on a device.
    pub fn compiles_the_language(self, warp_size: u32) -> Compiled {
        let language = Source::from_file("../gpu-conformance/kernels/language/all.cu").unwrap();
        let width = format!("static_assert(gpu::warp_size == {warp_size});");
        let source = [language.text(), &width, NAMES].concat();
        let kernels = ["flow::step<double, 2>", "shuffles", "partitions", "shuffles"];
        let symbols = ["weights", "flow::counter", "descriptor"];
        let compiled = self
            .compile(&source, [&kernels, &symbols], &CompileOptions::new())
            .unwrap_or_else(|status| panic!("{}: {status}", self.1));
        assert_eq!(compiled.log, "");
        assert_eq!(compiled.kernels[0], "_ZN4flow4stepIdLi2EEEvPT_i");
        assert_eq!(compiled.kernels[1], compiled.kernels[3]);
        assert_eq!(compiled.symbols, ["weights", "_ZN4flow7counterE", "descriptor"]);
        require_whole_elf(&*compiled.binary).unwrap();
        compiled
    }

    fn reports_usage_of_the_language(self, warp_size: u32) {
        let usage = self.compiles_the_language(warp_size).usage;
        let shared: Vec<_> = usage.iter().map(|usage| usage.shared_bytes).collect();
        assert_eq!(shared, [2048, 0, 0, 0].map(Some));
        assert!(usage.iter().all(|usage| usage.registers > Some(0)), "{usage:?}");
    }

    fn obeys_options(self, backend: &str) {
        let greedy = |options| self.compile(GREEDY, [&["greedy"], &[]], &options).unwrap().usage[0];
        let free = greedy(CompileOptions::new());
        assert!(free.registers > Some(64) && free.spill_bytes == Some(0), "{free:?}");
        let capped = greedy(CompileOptions::new().max_registers(64));
        assert!(capped.registers <= Some(64) && capped.spill_bytes > Some(0), "{capped:?}");

        let source = "#ifndef OFFSET\n#define OFFSET 1\n#endif
            __global__ void divide(float* v) { v[0] = v[1] / v[2]; v[3] = v[4] * v[5] + OFFSET; }";
        let binary = |options| instructions(&self.compile(source, [&[], &[]], &options).unwrap());
        let plain = binary(CompileOptions::new());
        assert!(binary(CompileOptions::new().flag("other", "--bad")) == plain);
        assert!(binary(CompileOptions::new().flag(backend, "-DOFFSET=2")) != plain);
        assert!(binary(CompileOptions::new().fast_math(true)) != plain);
        assert!(binary(CompileOptions::new().fused_multiply_add(false)) != plain);
    }

    /// Each of `flags` ends in the path of a file that it would write, or load into the process.
    fn touches_no_file(self, backend: &str, flags: &[&str]) {
        let folder = tempfile::tempdir().unwrap();
        for flag in flags {
            let flag = format!("{flag}{}", folder.path().join("file").display());
            let outcome = self.compile("", [&[], &[]], &CompileOptions::new().flag(backend, &flag));
            assert_eq!(folder.path().read_dir().unwrap().count(), 0, "{flag} made a file");
            let refusal = outcome.unwrap_err();
            assert_eq!(refusal.kind(), ErrorKind::InvalidArgument, "{refusal}");
            assert!(refusal.message().contains(&flag), "{refusal}");
        }
    }

    fn needs_little_of_the_callers_stack(self) {
        let compile =
            || self.compile("__global__ void k() {}", [&["k"], &[]], &CompileOptions::new());
        compile().unwrap();
        std::thread::scope(|scope| {
            let small = std::thread::Builder::new().stack_size(64 << 10);
            small.spawn_scoped(scope, compile).unwrap().join().unwrap().unwrap();
        });
    }

    fn refuses_bad_input(self, unknown_targets: &[&str]) {
        let (kind, text) = self.refusal("\n__global__ void broken() { absent(); }", &[]);
        assert_eq!(kind, ErrorKind::Compile);
        assert!(text.contains("user.cu(2)") || text.contains("user.cu:2:"), "{text}");
        let (kind, text) = self.refusal("", &["no_such_kernel"]);
        assert!(kind == ErrorKind::Compile && text.contains("no_such_kernel"), "{text}");
        assert_eq!(self.refusal("", &["a}; int b"]).0, ErrorKind::InvalidArgument);
        assert_eq!(self.refusal("\0", &[]).0, ErrorKind::InvalidArgument);
        for target in unknown_targets {
            let (kind, text) = Target(self.0, target).refusal("", &[]);
            assert!(kind == ErrorKind::InvalidArgument && text.contains(self.1), "{text}");
        }
    }
}

#[test]
#[ignore = "needs NVRTC"]
fn nvrtc_compiles_the_language() {
    for target in ["sm_80", "sm_90"] {
        Target(&*gpu_cuda::compiler(), target).reports_usage_of_the_language(32);
    }
}

#[test]
#[ignore = "needs hipRTC"]
fn hiprtc_compiles_the_language() {
    for (target, warp_size) in [("gfx90a", 64), ("gfx942:sramecc+:xnack-", 64), ("gfx1100", 32)] {
        Target(&*gpu_hip::compiler(), target).reports_usage_of_the_language(warp_size);
    }
}

#[test]
#[ignore = "needs NVRTC"]
fn nvrtc_obeys_options() {
    Target(&*gpu_cuda::compiler(), "sm_90").obeys_options("cuda");
}

#[test]
#[ignore = "needs hipRTC"]
fn hiprtc_obeys_options() {
    Target(&*gpu_hip::compiler(), "gfx942").obeys_options("hip");
}

#[test]
#[ignore = "needs NVRTC"]
fn nvrtc_refuses_bad_input() {
    Target(&*gpu_cuda::compiler(), "sm_90").refuses_bad_input(&["sm_9", "sm_90 -G", "sm_"]);
}

#[test]
#[ignore = "needs hipRTC"]
fn hiprtc_refuses_bad_input() {
    Target(&*gpu_hip::compiler(), "gfx942").refuses_bad_input(&[
        "gfx9999",
        "gfx11-generic",
        "gfx942:fast+",
        "",
    ]);
}

#[test]
#[ignore = "needs NVRTC"]
fn nvrtc_touches_no_file_for_a_flag() {
    let flags = ["--create-pch=", "--fdevice-time-trace=", "-Xptxas=-O1,-o="];
    Target(&*gpu_cuda::compiler(), "sm_90").touches_no_file("cuda", &flags);
}

#[test]
#[ignore = "needs hipRTC"]
fn hiprtc_touches_no_file_for_a_flag() {
    let flags = ["-Wp,-MD,", "-fplugin=", "-fpass-plugin=", "@"];
    Target(&*gpu_hip::compiler(), "gfx942").touches_no_file("hip", &flags);
}

#[test]
#[ignore = "needs NVRTC"]
fn nvrtc_needs_little_of_the_callers_stack() {
    Target(&*gpu_cuda::compiler(), "sm_90").needs_little_of_the_callers_stack();
}

#[test]
#[ignore = "needs hipRTC"]
fn hiprtc_needs_little_of_the_callers_stack() {
    Target(&*gpu_hip::compiler(), "gfx942").needs_little_of_the_callers_stack();
}

#[test]
#[ignore = "needs hipRTC"]
fn no_flag_makes_hiprtc_end_the_process() {
    for flag in ["--offload-arch=gfx9999", "-mllvm=-unknown"] {
        let options = CompileOptions::new().flag("hip", flag);
        let outcome = Target(&*gpu_hip::compiler(), "gfx942").compile("", [&[], &[]], &options);
        assert_eq!(outcome.unwrap_err().kind(), ErrorKind::InvalidArgument);
    }
}

#[test]
#[ignore = "needs hipRTC"]
fn no_pragma_makes_hiprtc_end_the_process() {
    let source = "#pragma clang __debug parser_crash\n__global__ void k() {}";
    let options = CompileOptions::new();
    Target(&*gpu_hip::compiler(), "gfx942").compile(source, [&["k"], &[]], &options).unwrap();
}

#[test]
#[ignore = "needs hipRTC"]
fn no_feature_of_a_device_makes_hiprtc_end_the_process() {
    let options = CompileOptions::new();
    let mut request = CompileRequest::new("__global__ void k() {}", "gfx942:novel+", &options);
    request.target_is_from_device = true;
    require_whole_elf(&*gpu_hip::compiler().compile(&request).unwrap().binary).unwrap();
}

#[test]
#[ignore = "needs NVRTC"]
fn nvrtc_refuses_oversized_arguments_as_a_launch_does() {
    let source = "struct Huge { char bytes[40000]; };
        namespace flow { __global__ void take(Huge) {} }";
    let program = Program::new(source.into(), CompileOptions::new(), None).unwrap();
    let status = program.build(&*gpu_cuda::compiler(), "sm_90", false, None).unwrap_err();
    assert_eq!(status.kind(), ErrorKind::InvalidArgument);
    assert_eq!(
        status.message(),
        "the arguments of kernel `flow::take` are too large: asked for 40000 bytes, and the limit \
         is 4080"
    );
}

#[test]
#[ignore = "needs NVRTC and the toolkit's headers: see .ci/vendors"]
fn nvrtc_takes_the_toolkits_full_headers() {
    let folders = std::env::var("ANYGPU_TEST_TOOLKIT_HEADERS").unwrap();
    let include = |options: CompileOptions, folder| options.flag("cuda", format!("-I{folder}"));
    let options = folders.split(':').fold(CompileOptions::new(), include);
    // The built-in headers have no `this_cluster`.
    let source = "#include <cooperative_groups.h>\n#include <cooperative_groups/reduce.h>
        #include <cuda_bf16.h>\n#include <cuda_fp16.h>\n#include <cuda_runtime.h>\n#include <stdint.h>
        namespace cg = cooperative_groups;
        __global__ void sum_by_label(int* values) {
            auto peers = cg::labeled_partition(cg::coalesced_threads(), values[threadIdx.x]);
            const int count = cg::reduce(peers, 1, cg::plus<int>());
            cg::invoke_one(peers, [&] { values[cg::this_cluster().thread_rank()] = count; });
        }";
    let program = Program::new(source.into(), options, None).unwrap();
    let image = program.build(&*gpu_cuda::compiler(), "sm_90", false, None);
    assert!(image.unwrap_or_else(|status| panic!("{status}")).kernels[0].instrumented);
}

#[test]
#[ignore = "needs NVRTC 12: see .ci/vendors"]
fn nvrtc_12_compiles_the_language() {
    if case().is_none() {
        let folder = std::env::var("ANYGPU_TEST_NVRTC_12").unwrap();
        rerun("12", &[("ANYGPU_NVRTC", folder.as_ref())]);
        return;
    }
    assert!(gpu_cuda::libraries().remove(1).version.unwrap().starts_with("12."));
    Target(&*gpu_cuda::compiler(), "sm_80").reports_usage_of_the_language(32);
}
