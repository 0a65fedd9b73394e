//! The headers of the libraries that kernels call.

use super::Header;

pub(super) const OWN: &[Header] = headers! {
    "cuda/cooperative_groups.h": "cooperative_groups.h cooperative_groups/reduce.h \
        cooperative_groups/scan.h hip/hip_cooperative_groups.h",
};

pub(super) const STANDARD: &[Header] = headers! {
    "std/numeric_limits.h": "limits",
    "std/type_traits.h": "type_traits utility",
};
