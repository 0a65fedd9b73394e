//! Whole CUDA files, with their host code.
