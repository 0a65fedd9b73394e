//! The CPU back end, through the back-end trait alone.

mod language;
mod rig;
