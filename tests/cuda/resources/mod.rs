//! Textures, surfaces and whole grids.

mod blocks;
mod filtering;
mod grids;
mod host_code;
mod textures;
