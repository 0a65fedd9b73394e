//! The libraries that kernels call.
