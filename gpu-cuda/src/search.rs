//! Where NVIDIA's libraries are looked for.

use std::path::{Path, PathBuf};

use gpu_vendor::load::{Search, folders_under};

/// Where containers and WSL mount the driver, for when the loader has not been told.
const DRIVER_FOLDERS: [&str; 3] =
    ["/usr/local/nvidia/lib64", "/usr/local/nvidia/lib", "/usr/lib/wsl/lib"];

pub fn driver() -> Search {
    Search::driver("the CUDA driver", "ANYGPU_CUDA_DRIVER", &["libcuda.so.1"])
        .loader_path()
        .folders(DRIVER_FOLDERS)
}

pub fn nvrtc() -> Search {
    let names = &["libnvrtc.so.13", "libnvrtc.so.12", "libnvrtc.so"];
    in_toolkits(Search::compiler("NVRTC", "ANYGPU_NVRTC", names), "nvidia/cuda_nvrtc/lib")
}

pub fn nvtx() -> Search {
    let names = &["libnvtx3interop.so.1", "libnvToolsExt.so.1"];
    in_toolkits(Search::driver("NVTX", "ANYGPU_NVTX", names), "nvidia/nvtx/lib")
}

/// Looks wherever a part of the toolkit is installed. CUDA 12 has a wheel folder for each part.
pub fn in_toolkits(search: Search, cuda12_wheel: &str) -> Search {
    let wheels =
        |packages: PathBuf| ["nvidia/cu13/lib", cuda12_wheel].map(|lib| packages.join(lib));
    search
        .folders(folders_under("CUDA_PATH", &["lib64", "lib"]))
        .folders(folders_under("CUDA_HOME", &["lib64", "lib"]))
        .folders(["/usr/local/cuda/lib64"])
        .folders(folders_under("CONDA_PREFIX", &["lib"]))
        .folders(python_packages().into_iter().flat_map(wheels))
        .loader_path()
}

/// The folders in which Python keeps packages, found without running it.
fn python_packages() -> Vec<PathBuf> {
    let mut folders = Vec::new();
    for variable in ["VIRTUAL_ENV", "CONDA_PREFIX"] {
        folders.extend(folders_under(variable, &[""]).iter().flat_map(|root| packages_in(root)));
    }
    folders.extend(folders_under("PYTHONPATH", &[""]));
    let mut prefixes = folders_under("HOME", &[".local"]);
    let programs = folders_under("PATH", &["python3"]).into_iter().filter(|path| path.is_file());
    prefixes.extend(programs.filter_map(|path| Some(path.parent()?.parent()?.to_owned())));
    prefixes.extend(["/usr/local", "/usr"].map(PathBuf::from));
    folders.extend(prefixes.iter().flat_map(|prefix| packages_in(prefix)));
    folders
}

/// The package folders of every Python under one prefix.
fn packages_in(prefix: &Path) -> Vec<PathBuf> {
    let entries = prefix.join("lib").read_dir().into_iter().flatten().flatten();
    let pythons =
        entries.filter(|entry| entry.file_name().to_string_lossy().starts_with("python3"));
    let mut folders: Vec<_> = pythons
        .flat_map(|python| ["site-packages", "dist-packages"].map(|name| python.path().join(name)))
        .filter(|folder| folder.is_dir())
        .collect();
    gpu_source::sort::by(&mut folders, Ord::cmp);
    folders
}
