//! The CUDA back end of anygpu.
