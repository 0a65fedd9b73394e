//! The conformance checks on every back end, and the tests that need a process or a crate of their
//! own. On a machine with a GPU, add `--ignored cuda::` or `--ignored hip::`.

mod discrete;

use anygpu::{Host, HostBuilder};

/// Two virtual devices, whatever the environment says.
fn cpu() -> HostBuilder {
    Host::builder().devices(2).warp_size(32).strict(false)
}

mod host {
    gpu_conformance::tests!(open = |ordinal| crate::cpu().open(ordinal));
}

mod host_wide {
    gpu_conformance::tests!(open = |ordinal| crate::cpu().warp_size(64).open(ordinal));
}

/// Strict mode has no pool, and its launches wait for dropped buffers, which a gate would hold up.
mod host_strict {
    gpu_conformance::tests!(
        open = |ordinal| crate::cpu().strict(true).open(ordinal),
        topics = [memory, copies, peers, launches, symbols, order, graphs]
    );
}

/// The paths that only a device behind a bus takes: staged copies, and slots for blame.
mod host_discrete {
    gpu_conformance::tests!(
        open = |ordinal| crate::cpu().open(ordinal).map(crate::discrete::Discrete),
        topics = [copies, peers, order, graphs]
    );
}

#[cfg(feature = "cuda")]
mod cuda {
    use anygpu::{Cuda, GpuBackend};

    gpu_conformance::tests!(
        #[ignore = "needs an NVIDIA GPU"]
        open = Cuda::open
    );
}

#[cfg(feature = "hip")]
mod hip {
    use anygpu::{GpuBackend, Hip};

    gpu_conformance::tests!(
        #[ignore = "needs an AMD GPU"]
        open = Hip::open
    );
}
