//! What a user sees when something goes wrong: blame, checks, typical bugs, and the timeline.
//!
//! The tests of a GPU are ignored. Most fault it on purpose, each in a process of its own:
//! `cargo test --test debugging -- --ignored --nocapture cuda::`.

mod aborts;
mod blame;
mod caught;
mod checks;
mod child;
mod excerpts;
mod gallery;
mod guards;
mod hangs;
mod nans;
mod races;
mod recorders;
mod rig;
mod rust;
mod shapes;
mod simulated;
mod stream_reports;
mod stuck;
mod timeline;
mod tools;
mod warnings;

/// Makes a test of each generic function, on one back end.
macro_rules! tests {
    ($backend:ty, #[$attribute:meta], $($file:ident::{$($name:ident),* $(,)?}),* $(,)?) => {$($(
        #[test]
        #[$attribute]
        fn $name() {
            crate::$file::$name::<$backend>();
        }
    )*)*};
}

/// The tests that every back end passes, and then those that are named.
macro_rules! suite {
    ($backend:ty, #[$attribute:meta], $($more:tt)*) => {
        tests! {
            $backend, #[$attribute],
            aborts::{a_fault_that_no_call_meets_is_printed_at_exit},
            blame::{
                an_illegal_address_first,
                an_illegal_address_midway,
                an_illegal_address_last,
                a_trap_first,
                a_trap_midway,
                a_trap_last,
                a_failed_assert_first,
                a_failed_assert_midway,
                a_failed_assert_last,
                one_of_four_streams,
                one_of_four_threads,
                a_launch_in_a_graph,
                a_launch_in_a_batch,
                a_launch_in_a_loop_that_the_device_runs,
                a_launch_100_000_back,
                a_late_block_of_a_huge_grid,
                blame_survives_drops_in_a_panic,
                every_later_call_returns_the_first_fault,
                an_uninstrumented_kernel_gives_honest_suspects,
                blame_binaries_names_an_uninstrumented_kernel,
            },
            checks::{
                with_sync_the_launch_returns_its_own_failed_assert,
                a_span_names_its_index_length_and_buffer,
                a_grid_names_the_axis_that_an_index_leaves,
                checks_that_are_off_do_not_fire,
            },
            hangs::{
                every_wait_times_out,
                no_slice_stays_lent_after_a_timeout,
                with_sync_the_launch_itself_times_out,
                a_long_queue_of_short_kernels_is_no_hang,
                a_drop_gives_up_and_says_so,
                a_hang_that_nothing_waits_for_gets_a_warning,
                borrowed_memory_goes_back_behind_the_hang,
                the_process_exits_while_the_kernel_runs,
            },
            stream_reports::{
                another_thread_learns_what_each_stream_is_running,
                a_signal_prints_what_each_stream_is_running,
            },
            guards::{
                an_overrun_by_one_item_is_named,
                an_overrun_that_reads_another_band_is_named,
                an_overrun_through_an_undeclared_pointer_blames_no_later_launch,
                the_checks_leak_nothing,
            },
            nans::{
                the_first_launch_that_makes_a_nan_is_named,
                old_nans_are_no_findings_and_hide_none,
                a_nan_is_found_in_any_type,
                a_nan_is_found_behind_pointers,
                infinities_count_if_asked,
                nans_of_rust_kernels_and_primitives_are_named,
                with_debug_a_nan_is_a_fault,
            },
            shapes::{
                a_launch_with_too_few_dimensions_is_named,
                a_launch_with_an_axis_that_is_never_read_is_named,
            },
            rust::{
                a_bad_index_in_rust,
                a_bad_offset_in_rust,
                a_panic_in_rust,
                a_division_by_zero_in_rust,
                rust_kernels_print,
                the_timeline_names_rust_kernels,
            },
            timeline::{
                each_stream_has_a_track_of_its_work,
                times_are_those_of_the_device,
                kernels_in_a_graph_have_their_own_times,
                a_long_run_is_written_as_it_goes,
            },
            $($more)*
        }
    };
}

mod host {
    suite! {
        anygpu::Host, #[cfg(test)],
        blame::{a_misaligned_address_first, a_misaligned_address_midway, a_misaligned_address_last},
    }
}

mod like_a_gpu {
    suite!(crate::simulated::Simulated<false>, #[ignore = "takes half a minute"], hangs::{waits_inside_the_driver_time_out});
}

#[cfg(feature = "cuda")]
mod cuda {
    suite! {
        anygpu::Cuda, #[ignore = "needs an NVIDIA GPU"],
        hangs::{waits_inside_the_driver_time_out},
        blame::{a_misaligned_address_first, a_misaligned_address_midway, a_misaligned_address_last},
    }
}

/// AMD's GPUs allow misaligned addresses.
#[cfg(feature = "hip")]
mod hip {
    suite!(anygpu::Hip, #[ignore = "needs an AMD GPU"], hangs::{waits_inside_the_driver_time_out});
}
