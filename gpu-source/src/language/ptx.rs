//! The headers that stand in for inline PTX.

use super::Header;

pub(super) const OWN: &[Header] = headers! {};
