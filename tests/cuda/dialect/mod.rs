//! CUDA's world on every target.
