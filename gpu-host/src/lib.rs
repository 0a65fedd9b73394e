//! The CPU back end of anygpu: unchanged CUDA kernels on every core, with only a C++ compiler.
//!
//! Each stream is a thread with a queue, and a launch's blocks spread over a pool of helpers. A
//! kernel is split at its barriers into loops over a block's threads, or else runs on fibers.

#[cfg(not(all(target_os = "linux", any(target_arch = "x86_64", target_arch = "aarch64"))))]
compile_error!("anygpu's CPU back end needs Linux on x86-64 or AArch64: turn off feature `host`");

mod backend;
mod builder;
mod compile;
mod context;
mod cores;
mod event;
mod memory;
mod module;
mod processor;
mod run;
mod stream;
mod strict;
mod sync;
mod system;
mod target;

pub use backend::Host;
pub use builder::HostBuilder;
pub use compile::{compiler, schedule};
