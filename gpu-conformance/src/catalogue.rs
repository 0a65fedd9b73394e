//! Every check by topic: the one list behind both [`checks`] and the tests. A check that is missing
//! from it is dead code, which the compiler reports.

use gpu_core::GpuBackend;

use crate::Check;

/// `$d` is a dollar sign, for the macro that this one defines.
macro_rules! catalogue {
    (
        $d:tt
        usual { $($usual:ident $usual_checks:tt)* }
        heavy { $($heavy:ident $heavy_checks:tt)* }
    ) => {
        catalogue!(@all $d [$($usual)*] $(false $usual $usual_checks)* $(true $heavy $heavy_checks)*);
    };
    (@all $d:tt [$($usual:ident)*] $($is_heavy:literal $topic:ident { $($check:ident,)* })*) => {
        /// All the checks, by topic.
        pub fn checks<B: GpuBackend>() -> Vec<Check<B>> {
            vec![$($(Check {
                name: concat!(stringify!($topic), "::", stringify!($check)),
                is_heavy: $is_heavy,
                body: crate::checks::$topic::$check,
            },)*)*]
        }

        #[doc(hidden)]
        #[macro_export]
        macro_rules! topic_tests {
            (@usual #[$d attribute:meta] $d open:expr) => {
                $($crate::topic_tests!($usual #[$d attribute] $d open);)*
            };
            $(($topic #[$d attribute:meta] $d open:expr) => {
                mod $topic {
                    #[allow(unused_imports)]
                    use super::*;
                    $(
                        #[test]
                        #[$d attribute]
                        fn $check() -> ::core::result::Result<(), $crate::TestError> {
                            let name = concat!(stringify!($topic), "::", stringify!($check));
                            $crate::run_as_test(name, $d open)
                        }
                    )*
                }
            };)*
        }
    };
}

catalogue! {
    $
    usual {
        memory {
            zeros_are_zero_in_reused_memory,
            views_reach_their_own_items,
            casts_keep_the_bytes,
            pinned_memory_serves_copies_and_kernels,
            managed_memory_works_or_is_unsupported,
            empty_buffers_copies_and_launches_succeed,
            buffers_move_to_other_threads_and_drop_there,
            handles_drop_in_any_order,
            foreign_work_is_ordered_by_its_accesses,
        }
        copies {
            slices_of_every_size_go_up_and_down,
            large_copies_keep_their_place_among_kernels,
            threads_copy_large_slices_at_once,
            many_small_writes_all_arrive,
            slices_are_copied_with_no_memory_to_pin,
            copies_join_every_kind_of_memory,
            fills_take_values_of_any_width,
            copies_within_a_buffer_may_overlap,
            pitched_copies_move_boxes,
            pitched_copies_fall_back_to_rows,
        }
        peers {
            copies_are_ordered_on_both_devices,
            copies_fall_back_to_the_host,
            kernels_reach_a_peer_or_it_is_unsupported,
        }
        launches {
            over_gives_each_item_one_thread,
            strided_loops_visit_each_item_once,
            kernels_see_the_shape_that_was_promised,
            scalars_of_every_size_arrive,
            pointers_take_aliases_addresses_and_null,
            structs_go_by_value_with_their_pointers,
            buffers_hold_aligned_structs,
            blocks_share_memory_across_barriers,
            dynamic_shared_memory_reaches_the_limit,
            warp_calls_span_the_whole_warp,
            kernels_are_found_and_launched_at_run_time,
            defines_and_options_reach_the_compiler,
            attributes_and_occupancy_are_within_the_limits,
        }
        symbols {
            constants_start_as_declared_and_can_be_set,
            writes_are_ordered_against_launches,
            each_load_has_its_own_variables,
            template_instances_share_the_variables,
            graphs_of_instances_share_the_variables,
        }
        order {
            one_stream_costs_no_extra_call,
            one_wait_covers_all_earlier_work,
            a_buffer_is_passed_round_many_streams,
            hundreds_of_slices_are_each_remembered,
            threads_share_a_stream_and_a_source,
        }
        gated_order {
            a_read_waits_for_a_write,
            a_write_waits_for_a_read,
            a_write_waits_for_a_write,
            declared_memory_is_ordered,
            reads_and_disjoint_ranges_run_side_by_side,
            a_symbol_write_waits_for_launches,
            a_replay_is_ordered_like_its_steps,
            drops_neither_wait_nor_free_early,
            small_writes_and_polls_do_not_wait,
            the_host_waits_for_pinned_memory,
            the_host_waits_for_managed_memory,
            a_stream_waits_for_an_event_of_any_device,
            a_raw_copy_waits_for_every_stream,
        }
        graphs {
            every_kind_of_step_replays,
            steps_are_queued_singly_where_there_are_no_graphs,
            arguments_change_between_replays,
            a_graph_keeps_its_memory_and_kernels,
            a_graph_is_bound_to_memory_and_not_to_names,
            what_cannot_be_captured_is_refused,
            a_capture_that_fails_or_panics_leaves_nothing,
            a_captured_allocation_is_initialised_at_once,
        }
    }
    heavy {
    }
}
