//! The headers that kernels may include. A run-time compiler comes with none, and the system's
//! are written for the host.

use std::path::Path;

use gpu_source::language::{gives_way, headers, standard_headers};

/// The name and text of each header, less those that the user brings: in a `-I` folder among
/// `options`, or if the header [gives way](gives_way), wherever `is_elsewhere` says.
pub(super) fn built_in(
    options: &[String],
    is_elsewhere: impl Fn(&str) -> bool,
) -> Vec<(&'static str, &'static str)> {
    let folders = options
        .iter()
        .filter_map(|option| option.strip_prefix("-I").or(option.strip_prefix("--include-path=")));
    let is_brought = |name| {
        folders.clone().any(|folder| Path::new(folder).join(name).is_file())
            || (is_elsewhere(name) && gives_way(name))
    };
    headers().chain(standard_headers()).filter(|&(name, _)| !is_brought(name)).collect()
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_header_that_the_user_brings_replaces_ours() {
        let folder = tempfile::tempdir().unwrap();
        std::fs::write(folder.path().join("cuda_fp16.h"), "").unwrap();
        let headers = super::built_in(&[format!("-I{}", folder.path().display())], |_| false);
        let has = |name| headers.iter().any(|header| header.0 == name);
        assert!(has("cuda_bf16.h") && !has("cuda_fp16.h"));
    }

    #[test]
    fn only_the_later_headers_give_way_to_one_that_is_found_in_another_way() {
        let headers = super::built_in(&[], |_| true);
        let has = |name| headers.iter().any(|header| header.0 == name);
        assert!(has("cuda_fp16.h") && has("stdint.h") && has("anygpu/cub/reduce.h"));
        assert!(!has("mma.h") && !has("cub/cub.cuh") && !has("array"));
    }
}
