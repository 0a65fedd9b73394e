//! Number types and their intrinsics.
