//! The primitives against `std`, on seeded data. One suite runs on every kind of device.

mod accuracy;
mod compilers;
mod data;
mod errors;
mod failures;
mod histogram;
mod huge;
mod loops;
mod narrow;
mod permute;
mod reduce;
mod rig;
mod runs;
mod scan;
mod search;
mod select;
mod sort;
mod sparse;
mod streams;
mod transpose;

/// A module for each device, with a test for each case.
macro_rules! suite {
    ($($module:ident: $($case:ident),*;)*) => {
        suite!(@on cpu [] $($($module $case)*)*);
        suite!(@on warp32 [ignore = "takes half a minute"] $($($module $case)*)*);
        suite!(@on warp64 [ignore = "takes half a minute"] $($($module $case)*)*);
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
            crate::$module::$case(&crate::rig::$device()?)
        }
    };
}

suite! {
    reduce: sums_and_dots, extremes_and_their_places, float_sums_repeat_their_bits,
        extremes_that_keep_nans, reductions_with_code, segments;
    accuracy: reductions_are_trees, segments_are_trees, scans_are_trees, long_float_sums;
    scan: running_sums, scans_keep_their_order, float_scans_repeat_their_bits;
    select: selections_by_flag, selections_by_predicate;
    sort: sorted_keys, sorted_pairs;
    histogram: histograms_of_keys, histograms_of_even_bins;
    search: bounds;
    runs: unique_keys_and_run_lengths, reductions_by_key, sums_by_key_are_accurate_and_repeat;
    narrow: narrow_integers, half_floats_add_up_in_f32, narrow_keys_sort, any_all_and_count;
    permute: gathers_and_scatters, counting_up;
    transpose: transposes;
    sparse: sparse_products, sparse_products_repeat_their_bits, triplets_are_checked;
    loops: loops_over_ranges, signed_indices, loops_over_halves, functors_small_and_large;
    streams: graphs_replay, primitives_run_in_batches_and_device_loops, threads_share_a_stream,
        cells_are_binned_in_batches_and_graphs;
}

huge::on!(huge_cuda, cuda, "needs an NVIDIA GPU with 40 GB");
huge::on!(huge_hip, hip, "needs an AMD GPU with 40 GB");
