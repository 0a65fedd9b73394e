//! The conformance checks on every back end, and the tests that need an allocator, a process or a
//! crate of their own. On a machine with a GPU, add `--ignored cuda::` or `--ignored hip::`.

mod address_space;
#[cfg(feature = "cuda")]
mod binaries;
#[path = "../debugging/child.rs"]
#[allow(dead_code)]
mod child;
mod commands;
#[cfg(feature = "cuda")]
mod contexts;
mod discrete;
mod environment;
mod errors;
mod files;
mod graphs;
mod halves;
mod heap;
mod interop;
mod layers;
mod loops;
mod outside;
#[cfg(feature = "cuda")]
mod overlap;
mod process;
mod safety_docs;
mod scaling;
mod shortage;
mod subscribers;

use anygpu::{Host, HostBuilder};

/// Two virtual devices, whatever the environment says.
fn cpu() -> HostBuilder {
    Host::builder().devices(2).warp_size(32).strict(false)
}

/// A test for each function here that is generic over the back end. Each runs in a child, where it
/// cannot hold up a gated check.
macro_rules! tests_of_this_binary {
    (#[$attribute:meta] $backend:ty) => {
        tests_of_this_binary! {
            #[$attribute] $backend:
            heap::a_warm_typed_launch_does_not_allocate,
            heap::a_warm_loop_does_not_allocate,
            loops::a_device_closes_after_loops,
            loops::a_device_resets_after_loops,
            loops::a_loop_keeps_one_graph_and_survives_any_error,
            heap::batches_leave_memory_flat,
            commands::a_packed_argument_is_ordered_and_captured,
            commands::accesses_are_ordered_with_no_work,
            heap::warm_scans_and_selections_do_not_allocate,
            heap::allocations_and_launches_leave_memory_flat,
            process::a_forked_child_is_refused_and_its_parent_goes_on,
            process::handles_drop_at_exit_in_silence,
            process::a_reset_device_works_again,
            process::memory_calls_need_no_compiler,
            process::a_bundle_runs_with_no_compiler,
            process::without_the_pool_each_buffer_is_its_own_allocation,
            halves::halves_are_items_arguments_and_symbols,
            files::source_files_are_found_from_a_folder_with_their_includes,
        }
    };
    (#[$attribute:meta] $backend:ty: $($module:ident::$test:ident,)*) => {$(
        #[test]
        #[$attribute]
        fn $test() {
            crate::$module::$test::<$backend>();
        }
    )*};
}

mod host {
    use crate::cpu;

    gpu_conformance::tests!(open = |ordinal| cpu().open(ordinal));
    gpu_conformance::tests!(
        #[ignore = "needs 9 GiB of memory, and a minute"]
        open = |ordinal| cpu().open(ordinal),
        topics = [huge]
    );
    tests_of_this_binary!(
        #[cfg(test)]
        anygpu::Host
    );
}

mod host_wide {
    gpu_conformance::tests!(open = |ordinal| crate::cpu().warp_size(64).open(ordinal));
}

/// Strict mode has no pool, and its launches wait for dropped buffers, which a gate would hold up.
mod host_strict {
    gpu_conformance::tests!(
        open = |ordinal| crate::cpu().pedantic().open(ordinal),
        topics = [
            devices,
            raw,
            memory,
            foreign,
            copies,
            peers,
            launches,
            symbols,
            order,
            graphs,
            report,
            library,
            stencil,
            model,
            language,
            raw_memory,
            raw_streams,
            textures,
        ]
    );
}

/// The paths that only a device behind a bus takes: staged copies, slots for blame, and graphs.
mod host_discrete {
    gpu_conformance::tests!(
        open = |ordinal| crate::cpu().open(ordinal).map(crate::discrete::Discrete),
        topics = [foreign, copies, peers, order, graphs, batches, model, failures]
    );
}

/// Every test that a GPU shares with the CPU, the huge ones included.
#[cfg(any(feature = "cuda", feature = "hip"))]
macro_rules! tests_of_a_gpu {
    (#[$attribute:meta] $backend:ident) => {
        use anygpu::{GpuBackend, $backend};

        gpu_conformance::tests!(
            #[$attribute]
            open = $backend::open
        );
        gpu_conformance::tests!(
            #[$attribute]
            open = $backend::open,
            topics = [huge]
        );
        tests_of_this_binary! { #[$attribute] $backend }
    };
}

#[cfg(feature = "cuda")]
mod cuda {
    tests_of_a_gpu! { #[ignore = "needs an NVIDIA GPU"] Cuda }
    tests_of_this_binary! {
        #[ignore = "needs an NVIDIA GPU"] Cuda:
        heap::a_million_batched_launches_leave_memory_flat,
        overlap::only_a_kernel_that_waits_before_any_load_starts_early,
        overlap::a_kernel_of_a_released_bundle_never_starts_early,
        binaries::ptx_runs_within_a_register_cap,
        binaries::a_cubin_runs_from_a_file,
        contexts::work_reaches_its_device_and_leaves_a_foreign_context_current,
        interop::devices_and_streams_pass_both_ways,
        interop::lent_memory_is_ordered_on_any_stream,
        interop::borrowed_memory_is_ordered_and_freed_in_turn,
        interop::borrowed_memory_is_ordered_on_every_stream_of_its_owner,
        interop::a_scope_that_panics_still_orders_its_work,
        interop::what_cannot_be_shared_is_refused,
    }
}

#[cfg(feature = "hip")]
mod hip {
    tests_of_a_gpu! { #[ignore = "needs an AMD GPU"] Hip }
}
