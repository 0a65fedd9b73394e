//! Rust kernels against native Rust. One suite runs on every kind of device.
#![deny(unsafe_code)]

mod atomics;
#[cfg(feature = "complex")]
mod complex;
mod cpp_grids;
mod crates;
mod data;
mod flow;
mod generics;
mod grids;
mod hatches;
mod huge;
mod iterators;
mod launches;
mod numbers;
mod random;
mod reductions;
mod rig;
mod safety;
mod scalars;
mod scans;
mod teams;
#[cfg(feature = "glam")]
mod vectors;

/// A module for each device, with a test for each case.
macro_rules! suite {
    ($($module:ident: $($case:ident),*;)*) => {
        suite!(@on cpu [] $($($module $case)*)*);
        suite!(@on cuda [ignore = "needs an NVIDIA GPU"] $($($module $case)*)*);
        suite!(@on hip [ignore = "needs an AMD GPU"] $($($module $case)*)*);
    };
    (@on $device:ident $ignore:tt $($module:ident $case:ident)*) => {
        mod $device {
            $(suite!(@case $device $ignore $module $case);)*
        }
    };
    (@case $device:ident [$($ignore:meta)?] $module:ident $case:ident) => {
        #[test]
        $(#[$ignore])?
        fn $case() -> anygpu::Result<()> {
            crate::$module::$case(crate::rig::$device()?.stream())
        }
    };
}

suite! {
    numbers: inference_and_casts, integer_methods, float_methods, functions_within_their_error,
        order_of_evaluation;
    data: structs_and_enums, slices_and_constants, borrowed_constants, results_are_plain_data,
        comparisons, sorts;
    flow: patterns, jumps, closures;
    iterators: ranges, adaptors, long_strides, iterators_as_values;
    generics: traits_and_operators, one_kernel_for_both_precisions;
    launches: zips_and_captures, values_are_laid_out_for_the_device, bad_loops_are_refused,
        vectors_are_plain_data, loops_are_ordered_and_captured;
    grids: parts_of_grids, stencils, edges, ghosts, colours, runs, rows_and_chunks,
        clones_are_apart;
    cpp_grids: grids_and_their_parts_reach_cpp, wrong_grids_are_refused,
        cpp_grids_are_ordered_and_captured, a_users_own_grid_is_left_alone;
    reductions: several_results, shapes_and_sizes, operators_of_users, long_sums_stay_accurate;
    scans: running_totals, scans_join_only_neighbours, the_largest_items_are_scanned,
        float_scans_stay_accurate, selections_keep_their_order, short_outputs_are_refused,
        heavy_closures, chains_are_ordered_and_captured;
    scalars: scalars_hold_any_plain_data, results_pass_between_kernels,
        the_device_repeats_until_a_flag_or_a_cap, a_body_that_cannot_repeat_is_refused;
    atomics: histograms_and_extremes, cell_lists_and_queues;
    teams: tiled_products, reductions_and_scans, shared_arrays;
    hatches: cpp_and_pointers, captured_pointers, shuffles_and_barriers;
    safety: empty_arrays_touch_nothing, nothing_is_lent_to_all_threads, hidden_functions_are_refused,
        extreme_shapes;
    random: kernels_draw_the_hosts_numbers, cpp_draws_the_hosts_numbers,
        fills_do_not_depend_on_their_parts, bad_distributions_are_refused;
    crates: items_of_another_crate;
    atomics: additions_are_seen_in_order;
}

#[cfg(feature = "complex")]
mod with_complex {
    suite! {
        complex: complex_numbers_reach_cpp, complex_numbers_compute_as_on_the_host;
    }
}

#[cfg(feature = "glam")]
mod with_glam {
    suite! {
        vectors: double_precision_is_the_hosts, vectors_reach_cpp;
    }

    mod single {
        suite!(@on cpu [ignore = "takes 4 seconds"] vectors single_precision_is_the_hosts);
        suite!(@on cuda [ignore = "needs an NVIDIA GPU"] vectors single_precision_is_the_hosts);
        suite!(@on hip [ignore = "needs an AMD GPU"] vectors single_precision_is_the_hosts);
    }
}

// The kernels of a GPU, run on the CPU's fibers with warps of 64.
suite! {
    @on lanes [ignore = "takes half a minute"]
        grids parts_of_grids grids stencils grids colours reductions several_results
        reductions shapes_and_sizes teams tiled_products teams reductions_and_scans teams shared_arrays
        scans running_totals scans scans_join_only_neighbours
        scans the_largest_items_are_scanned scans float_scans_stay_accurate
        scans selections_keep_their_order scans heavy_closures scans short_outputs_are_refused
        random fills_do_not_depend_on_their_parts
}

mod past_32_bits {
    #[test]
    #[ignore = "needs 5 GiB of memory, and a minute"]
    fn huge_on_the_cpu() -> anygpu::Result<()> {
        crate::huge::past_32_bits(crate::rig::cpu()?.stream())
    }

    mod cuda {
        #[test]
        #[ignore = "needs an NVIDIA GPU with 5 GiB"]
        fn huge() -> anygpu::Result<()> {
            crate::huge::past_32_bits(crate::rig::cuda()?.stream())
        }
    }

    mod hip {
        #[test]
        #[ignore = "needs an AMD GPU with 5 GiB"]
        fn huge() -> anygpu::Result<()> {
            crate::huge::past_32_bits(crate::rig::hip()?.stream())
        }
    }
}
