//! The headers that stand in for inline PTX.

use super::Header;

pub(super) const OWN: &[Header] = headers! {
    "ptx/carry.h": "anygpu_ptx_carry.h" for "anygpu_kept_carry",
    "ptx/floats.h": "anygpu_ptx_floats.h",
    "ptx/integers.h": "anygpu_ptx_integers.h",
    "ptx/threads.h": "anygpu_ptx.h" for "anygpu_ptx",
    "ptx/windows.h": "anygpu_ptx_windows.h" for "__cvta_",
};
