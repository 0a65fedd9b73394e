//! Procedural macros for anygpu.
