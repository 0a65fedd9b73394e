//! The headers of what a launch provides.

use super::Header;

pub(super) const OWN: &[Header] = headers! {};
