//! A vendor's libraries, absent or mocked, behind a CPU that goes by the vendor's name.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;

// `forward_calls!` must do with names that the first release had.
use anygpu::backend::{
    Annotation, CachePreference, CompileOptions, Compiler, DeviceInfo, DevicePtr, EventHandle,
    EventKind, GpuBackend, GraphHandle, GraphNode, KernelAttributes, KernelHandle, LaunchRequest,
    MemcpyKind, MemoryInfo, MemoryType, ModuleHandle, Outcome, PitchedCopy, Place, Priority,
    StreamHandle, VendorStatus,
};
use anygpu::{Device, ErrorKind, Grid, Host, math};
use num_complex::Complex32;

use crate::{child, products, streams, transforms};

/// The CPU, under the name that this variable holds.
#[derive(Debug)]
struct Disguised(Host);

const NAME: &str = "ANYGPU_TEST_DISGUISE";

fn disguised(mut info: DeviceInfo) -> DeviceInfo {
    info.backend = std::env::var(NAME).unwrap().leak();
    info
}

macro_rules! forward {
    ($wrapper:ident, Info, $inner:ident => $call:expr) => {{
        let $inner = &$wrapper.0;
        $call.map(disguised)
    }};
    ($wrapper:ident, $name:ident, $inner:ident => $call:expr) => {{
        let $inner = &$wrapper.0;
        $call
    }};
}

// SAFETY: every call is the CPU's. Each test names the libraries, so no real one gets its handles.
unsafe impl GpuBackend for Disguised {
    fn init() -> Outcome<()> {
        Host::init()
    }

    fn count() -> Outcome<usize> {
        Host::count()
    }

    fn describe(ordinal: usize) -> Outcome<DeviceInfo> {
        Host::describe(ordinal).map(disguised)
    }

    fn open(ordinal: usize) -> Outcome<Self> {
        Host::open(ordinal).map(Self)
    }

    fn compiler(&self) -> Arc<dyn Compiler> {
        self.0.compiler()
    }

    anygpu::forward_calls!(forward);
}

/// Runs `body` in a child whose libraries are all at `library`.
fn as_backend(name: &str, library: &Path, body: impl FnOnce() -> anygpu::Result<()>) {
    let libraries = ["ANYGPU_CUBLAS", "ANYGPU_CUFFT", "ANYGPU_ROCBLAS", "ANYGPU_ROCFFT"];
    let mut variables = libraries.map(|variable| (variable, library.to_str().unwrap())).to_vec();
    // The mock computes at once, so earlier work must be finished.
    variables.extend([(NAME, name), ("ANYGPU_SYNC", "1")]);
    if let Some(ending) = child::run(&variables, || body().unwrap()) {
        ending.assert_passed();
    }
}

/// The errors of a product and of a transform.
fn both_errors() -> anygpu::Result<[anygpu::Error; 2]> {
    let device = Device::<Disguised>::open(0)?;
    let stream = device.stream();
    let (a, mut out) =
        (Grid::zeros(stream, [1, 1])?, Grid::<Complex32, 2, _>::zeros(stream, [1, 1])?);
    let results = [math::matmul(stream, &mut out, &a, &a), math::fftn(stream, &mut out, &a)];
    Ok(results.map(Result::unwrap_err))
}

fn assert_missing(backend: &str, packages: [&str; 2]) {
    as_backend(backend, Path::new("/absent"), || {
        for (error, package) in both_errors()?.into_iter().zip(packages) {
            assert_eq!((error.kind(), error.location().file()), (ErrorKind::Unsupported, file!()));
            assert!(["/absent", package].iter().all(|it| error.message().contains(it)), "{error}");
        }
        Ok(())
    });
}

#[test]
fn a_missing_library_of_nvidias_names_its_package() {
    assert_missing("cuda", ["pip install nvidia-cublas", "pip install nvidia-cufft"]);
}

#[test]
fn a_missing_library_of_amds_names_its_package() {
    assert_missing("hip", ["install ROCm's package `rocblas`", "install ROCm's package `rocfft`"]);
}

/// Builds a library in `folder`, unless this is the child, which has been told of its parent's.
fn build(folder: &Path, source: &str, flags: &[&str]) -> PathBuf {
    let (text, library) = (folder.join("mock.cpp"), folder.join("libmock.so"));
    if !child::is_child() {
        std::fs::write(&text, source).unwrap();
        let mut compiler = Command::new(std::env::var_os("CXX").unwrap_or("c++".into()));
        compiler.args(["-std=c++17", "-shared", "-fPIC"]).args(flags).arg(text).arg("-o");
        assert!(compiler.arg(&library).status().unwrap().success());
    }
    library
}

#[test]
#[ignore = "needs the HIP runtime: see .ci/vendors"]
fn a_library_with_a_runtime_of_its_own_is_refused() {
    let folder = tempfile::tempdir().unwrap();
    let library = build(folder.path(), r#"extern "C" int hipInit(unsigned) { return 0; }"#, &[]);
    as_backend("hip", &library, || {
        for error in both_errors()? {
            assert!(error.message().contains("needs another HIP runtime than"), "{error}");
        }
        Ok(())
    });
}

#[test]
#[ignore = "needs the headers of rocBLAS and rocFFT: see .ci/vendors"]
fn the_suite_passes_through_a_mock_of_amds_libraries() {
    let headers = std::env::var("ANYGPU_TEST_HIP_TOOL_HEADERS").expect("see .ci/vendors");
    let folder = tempfile::tempdir().unwrap();
    let library = build(folder.path(), include_str!("mock_rocm.cpp"), &["-isystem", &headers]);
    as_backend("hip", &library, || {
        // SAFETY: it is the mock, which has this function.
        let mock = unsafe { libloading::Library::new(std::env::var("ANYGPU_ROCFFT").unwrap()) };
        let mock = mock.unwrap();
        // SAFETY: that is its type.
        let live = unsafe { mock.get::<extern "C" fn() -> i32>("live_objects") }.unwrap();

        let device = Device::new(Disguised::open(0).unwrap())?;
        let stream = device.stream();
        products::products_match_the_model(stream)?;
        products::zero_factors_drop_their_terms(stream)?;
        transforms::transforms_match_the_model(stream)?;
        transforms::ignored_parts_may_be_nan(stream)?;
        transforms::bad_transforms_are_refused(stream)?;
        streams::calls_are_ordered_among_streams(stream)?;
        streams::threads_share_a_device(stream)?;
        assert_eq!(live(), 1 + 32, "a device keeps one handle and its latest plans");
        drop(device);
        assert_eq!(live(), 0);
        Ok(())
    });
}
