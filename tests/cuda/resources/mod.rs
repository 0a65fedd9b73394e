//! Textures, surfaces and whole grids.
