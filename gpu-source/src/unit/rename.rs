//! Renames kernels that share a name with a built-in function, such as `norm` or `max`, or
//! with each other.
//!
//! C++ allows such a kernel, as one more overload. But an overloaded name cannot be handed to a
//! compiler as the name of one kernel.

use std::collections::HashSet;

use super::Export;
use crate::edit::Edits;
use crate::scan::{Kernel, Origin, Scan};

const PREFIX: &str = "anygpu_";

/// The built-in functions at file scope. Most also come with an `f` on the end.
const BUILT_IN: &str = "abs acos acosh all any asin asinh atan atan2 atanh ballot cbrt ceil clock \
    copysign cos cosh cospi div erf erfc erfcinv erfcx erfinv exp exp10 exp2 expm1 fabs fdim fdivide \
    floor fma fmax fmin fmod free frexp gamma hypot ilogb isfinite isinf isnan j0 j1 jn ldexp lgamma \
    llrint llround log log10 log1p log2 logb lrint lround malloc max memcpy memset min modf nan \
    nearbyint nextafter norm norm3d norm4d normcdf normcdfinv pow powi rcbrt remainder remquo rhypot \
    rint rnorm round rsqrt saturate scalbln scalbn signbit sin sincos sincospi sinh sinpi sqrt tan \
    tanh tgamma trunc y0 y1 yn";

fn clashes(name: &str) -> bool {
    BUILT_IN.split(' ').any(|taken| matches!(name.strip_prefix(taken), Some("" | "f")))
}

/// Puts a prefix on each declaration of a kernel whose name is taken.
pub(super) fn rename(scan: &Scan, edits: &mut Edits) {
    let lists = scan.parameter_lists.iter().filter(|list| clashes(&list.kernel));
    lists.filter_map(|list| list.name_offset).for_each(|offset| edits.insert(offset, PREFIX));
}

/// Gives its own name to each overload among `exports`. The others keep the name that they share,
/// by which a template's arguments may still choose one.
pub(super) fn rename_overloads(scan: &Scan, exports: &[Export], edits: &mut Edits) {
    let exported: HashSet<_> = exports.iter().map(|export| path_of(&export.name)).collect();
    for kernel in scan.kernels.iter().filter(|kernel| exported.contains(kernel.name.as_str())) {
        if let Origin::Overload { shared, name_end } = &kernel.origin {
            edits.insert(*name_end, &kernel.name[shared.len()..]);
        }
    }
}

fn path_of(name: &str) -> &str {
    name.split('<').next().unwrap_or(name)
}

/// What `name`, which may have template arguments, is called after [`rename`].
pub(super) fn renamed(name: &str, scan: &Scan) -> String {
    let path = path_of(name);
    let shared = path.rsplit_once("_overload").map(|(shared, _)| shared).filter(|shared| {
        let is_overload = |it: &Kernel| it.name == path && it.origin != Origin::Written;
        clashes(shared) && scan.kernels.iter().any(is_overload)
    });
    let path = shared.unwrap_or(path);
    let is_renamed = clashes(path) && scan.parameter_lists.iter().any(|list| list.kernel == path);
    format!("{}{name}", if is_renamed { PREFIX } else { "" })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::scan::scan;

    #[test]
    fn only_declarations_of_taken_names_change() {
        let expected = "template <class T> __global__ void anygpu_max (T* x) { *x = max(*x, 0); }\n\
                        template __global__ void anygpu_max<P<int>> /* max */ (P<int>*);\n\
                        __global__ void maxima() {} namespace own { __global__ void exp() {} }";
        let text = expected.replace(PREFIX, "");
        let scan = scan(&text);
        let mut edits = Edits::default();
        rename(&scan, &mut edits);
        assert_eq!(edits.apply(&text), expected);
        let names = ["max<int>", "maxima", "own::exp", "min"].map(|name| renamed(name, &scan));
        assert_eq!(names, ["anygpu_max<int>", "maxima", "own::exp", "min"]);
    }
}
