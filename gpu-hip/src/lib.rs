//! The HIP back end of anygpu.
