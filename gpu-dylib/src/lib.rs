//! Run-time loading of vendor libraries for anygpu.
