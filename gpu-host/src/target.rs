//! The names that kernels are compiled for, such as `host-w32` and `host-w64-strict`.

use std::fmt;

use gpu_core::ErrorKind;
use gpu_core::backend::{Outcome, Status};

/// All that a compiled kernel depends on, besides its source and its compiler.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Target {
    pub(crate) warp_size: u32,
    pub(crate) strict: bool,
}

impl Target {
    pub(crate) const DEFAULT: Self = Self { warp_size: 32, strict: false };

    pub(crate) fn parse(name: &str) -> Outcome<Self> {
        let base = name.strip_suffix("-strict");
        let warp_size = match base.unwrap_or(name) {
            "host" | "host-w32" => 32,
            "host-w64" => 64,
            _ => {
                let message = format!(
                    "unknown target `{name}`: the CPU's are host, host-w32 and host-w64, each \
                     also with -strict"
                );
                return Err(Status::new(ErrorKind::InvalidArgument, message));
            }
        };
        Ok(Self { warp_size, strict: base.is_some() })
    }
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "host-w{}{}", self.warp_size, if self.strict { "-strict" } else { "" })
    }
}
