//! The CPU back end of anygpu.
