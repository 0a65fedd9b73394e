//! Matrix products and Fourier transforms, on every back end.
