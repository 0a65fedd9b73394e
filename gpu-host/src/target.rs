//! The names that kernels are compiled for, such as `host-w32` and `host-w64-strict`.

use std::fmt;

use gpu_core::ErrorKind;
use gpu_core::backend::{Outcome, Status};

/// All that a compiled kernel depends on, besides its source and its compiler.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Target {
    pub(crate) warp_size: u32,
    /// Whether kernels are compiled with strict mode's hooks.
    pub(crate) strict: bool,
    /// Whether those hooks refuse nothing, and only note the line of each store, for `ANYGPU_NAN`.
    pub(crate) lenient: bool,
}

impl Target {
    pub(crate) const DEFAULT: Self = Self { warp_size: 32, strict: false, lenient: false };

    pub(crate) fn parse(name: &str) -> Outcome<Self> {
        let lenient = name.ends_with("-lines");
        let base = name.strip_suffix(if lenient { "-lines" } else { "-strict" });
        let warp_size = match base.unwrap_or(name) {
            "host" | "host-w32" => 32,
            "host-w64" => 64,
            _ => {
                let message = format!(
                    "unknown target `{name}`: the CPU's are host, host-w32 and host-w64, each \
                     also with -strict or -lines"
                );
                return Err(Status::new(ErrorKind::InvalidArgument, message));
            }
        };
        Ok(Self { warp_size, strict: base.is_some(), lenient })
    }

    pub(crate) fn checks_accesses(self) -> bool {
        self.strict && !self.lenient
    }

    /// Whether a device can run a binary. One that only wants lines can do without them.
    pub(crate) fn takes(self, binary: Self) -> bool {
        self == binary || self.lenient && binary == Self { strict: false, lenient: false, ..self }
    }
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let suffix = match (self.strict, self.lenient) {
            (false, _) => "",
            (true, false) => "-strict",
            (true, true) => "-lines",
        };
        write!(f, "host-w{}{suffix}", self.warp_size)
    }
}

#[test]
fn only_a_device_that_wants_lines_takes_another_targets_binary() {
    let names = ["host-w32", "host-w32-lines", "host-w32-strict", "host-w64"];
    let targets = names.map(|name| Target::parse(name).unwrap());
    assert_eq!(targets.map(|target| target.to_string()), names);
    assert_eq!(targets.map(|binary| targets[1].takes(binary)), [true, true, false, false]);
    assert_eq!(targets.map(|device| device.takes(targets[0])), [true, true, false, false]);
}
