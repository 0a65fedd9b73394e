//! Where AMD's libraries are looked for.

use std::path::Path;

use gpu_vendor::load::{Search, folders_under};

/// ROCm 5 is looked for only so that it can be refused by name.
pub fn runtime() -> Search {
    let names = &["libamdhip64.so.7", "libamdhip64.so.6", "libamdhip64.so", "libamdhip64.so.5"];
    in_rocm(Search::driver("the HIP runtime", "ANYGPU_HIP_RUNTIME", names))
}

pub fn hiprtc() -> Search {
    let names = &["libhiprtc.so.7", "libhiprtc.so.6", "libhiprtc.so", "libhiprtc.so.5"];
    in_rocm(Search::compiler("hipRTC", "ANYGPU_HIPRTC", names))
}

/// The code generator of the hipRTC at `hiprtc`, which is installed beside it.
pub fn comgr(hiprtc: &Path) -> Search {
    let names = &["libamd_comgr.so.3", "libamd_comgr.so.2", "libamd_comgr.so"];
    Search::compiler("comgr", "ANYGPU_HIPRTC", names).only(hiprtc.parent().unwrap_or(hiprtc))
}

pub fn roctx() -> Search {
    let names =
        &["librocprofiler-sdk-roctx.so.1", "librocprofiler-sdk-roctx.so.0", "libroctx64.so.4"];
    in_rocm(Search::driver("ROCTX", "ANYGPU_ROCTX", names))
}

pub fn in_rocm(search: Search) -> Search {
    search
        .folders(folders_under("ROCM_PATH", &["lib", "lib64"]))
        .folders(folders_under("HIP_PATH", &["lib", "lib64"]))
        .folders(folders_under("CONDA_PREFIX", &["lib"]))
        .loader_path()
        .folders(["/opt/rocm/lib"])
}
