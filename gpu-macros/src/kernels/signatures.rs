//! The scan of a source under the macro's defines.

use gpu_source::scan::{Kernel, Origin};
use gpu_source::{Scan, scan};

/// Scans `text` after the directives `defines`. A module numbers overloads without its defines, so
/// they keep those names here even if a define rules some of them out.
pub(super) fn scan_with(defines: &str, text: &str) -> Scan {
    let mut found = scan(&format!("{defines}{text}"));
    if !defines.contains("#define") {
        return found;
    }
    let mut overloads = scan(text).kernels;
    overloads.retain(|kernel| matches!(kernel.origin, Origin::Overload { .. }));
    for kernel in found.kernels.iter_mut().filter(|kernel| !kernel.is_overloaded) {
        let is_same = |other: &&Kernel| match (&kernel.origin, &other.origin) {
            (Origin::Overload { name_end, .. }, Origin::Overload { name_end: end, .. }) => {
                *name_end == defines.len() + end
            }
            (Origin::Written, Origin::Overload { shared, .. }) => {
                (shared, &other.location) == (&kernel.name, &kernel.location)
            }
            _ => false,
        };
        if let Some(same) = overloads.iter().find(is_same) {
            (kernel.name, kernel.origin) = (same.name.clone(), same.origin.clone());
        }
    }
    found.kernels.sort_by_key(|kernel| kernel.origin != Origin::Written);
    found
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_define_does_not_renumber_overloads() {
        let text = "#if A\n__global__ void k(int) {}\n#endif\n__global__ void k(float) {}\n";
        let names = |text: &str| {
            let source = gpu_source::Source::new(text);
            let kernels = scan_with("#define A 0\n", source.text()).kernels.into_iter();
            kernels.map(|kernel| kernel.name).collect::<Vec<_>>()
        };
        assert_eq!(names(text), ["k_overload2"]);
        let more = format!("{text}__global__ void k(long) {{}}");
        assert_eq!(names(&more), ["k", "k_overload2", "k_overload3"]);
    }
}
