//! Inline PTX.
