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
        devices {
            properties_are_consistent,
            an_ordinal_always_gives_the_same_device,
            opening_creates_nothing,
            requirements_give_wanted_and_found,
            a_stream_pool_takes_turns_across_threads,
            streams_of_every_priority_run_and_are_destroyed,
            events_time_the_work_between_them,
            locals_are_made_once_and_dropped_with_their_owner,
        }
        raw {
            memory_is_set_and_copied_in_every_direction,
            queued_calls_run_in_stream_order,
            managed_memory_migrates_or_is_unsupported,
            any_address_has_a_memory_type,
            calls_on_no_bytes_succeed,
            a_vendor_status_becomes_an_error,
            an_error_in_a_drop_is_reported_once,
            a_reset_is_refused_while_anything_lives,
        }
        raw_memory {
            pitched_rows_are_set_and_copied,
            a_bad_pitch_is_refused_and_no_rows_succeed,
            kernels_reach_registered_memory_or_it_is_unsupported,
            advice_changes_no_result,
            attributes_agree_with_the_properties,
        }
        raw_streams {
            events_give_milliseconds_once_they_are_recorded,
            what_is_of_another_device_is_refused,
            parts_of_symbols_are_copied_and_reach_instances,
        }
        memory {
            zeros_are_zero_in_reused_memory,
            views_reach_their_own_items,
            casts_keep_the_bytes,
            pinned_memory_serves_copies_and_kernels,
            managed_memory_works_or_is_unsupported,
            empty_buffers_copies_and_launches_succeed,
            buffers_move_to_other_threads_and_drop_there,
            handles_drop_in_any_order,
        }
        foreign {
            work_is_ordered_by_its_accesses,
            raw_handles_serve_the_back_end,
            a_borrowed_stream_carries_our_work_and_outlives_us,
            a_stream_that_is_given_back_idle_leaves_nothing,
            borrowed_memory_of_every_kind_is_used_in_place,
            what_is_no_memory_cannot_be_borrowed,
            a_borrow_that_cannot_be_handed_back_waits,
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
            references_and_groups_of_active_lanes_work,
            kernels_are_found_and_launched_at_run_time,
            defines_and_options_reach_the_compiler,
            attributes_and_occupancy_are_within_the_limits,
        }
        language {
            every_part_works_or_it_is_unsupported,
        }
        symbols {
            constants_start_as_declared_and_can_be_set,
            writes_are_ordered_against_launches,
            each_load_has_its_own_variables,
            template_instances_share_the_variables,
            an_instance_loses_no_write_of_another_thread,
            padding_is_written_as_zeros,
            graphs_of_instances_share_the_variables,
        }
        textures {
            arrays_of_every_shape_keep_their_texels,
            texels_live_until_their_last_texture_drops,
            a_bad_shape_or_sampling_is_refused,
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
            borrowed_memory_is_ordered_with_its_owner,
            work_on_a_returned_stream_is_still_waited_for,
        }
        gated_raw {
            a_raw_event_orders_two_streams,
        }
        gated_futures {
            a_task_sleeps_until_its_work_is_finished,
            later_work_holds_up_no_future,
            many_futures_are_all_woken,
            a_dropped_future_neither_waits_nor_is_woken,
            a_failed_wait_is_the_futures_error,
            a_failed_wait_holds_up_no_later_future,
        }
        graphs {
            every_kind_of_step_replays,
            a_graph_that_takes_no_update_is_built_anew,
            steps_are_queued_singly_where_there_are_no_graphs,
            arguments_change_between_replays,
            a_graph_keeps_its_memory_and_kernels,
            a_graph_keeps_nothing_for_a_closed_stream,
            a_dropped_graph_goes_with_its_module,
            a_graph_is_bound_to_memory_and_not_to_names,
            what_cannot_be_captured_is_refused,
            a_capture_that_fails_or_panics_leaves_nothing,
            a_captured_allocation_is_initialised_at_once,
        }
        batches {
            work_that_repeats_goes_out_as_graphs,
            a_back_end_need_not_update_its_graphs,
            whatever_waits_or_asks_sends_first,
            held_work_goes_out_while_the_closure_blocks,
            an_error_or_a_panic_ends_the_batch_and_loses_nothing,
            a_stream_whose_handle_is_out_is_not_held,
            captures_and_batches_nest,
            a_late_refusal_names_its_launch_and_stops_what_follows,
            a_buffer_whose_zeroing_is_refused_is_never_read,
            kept_graphs_go_with_their_module_and_their_stream,
        }
        pool {
            a_warm_allocation_calls_no_driver,
            memory_passes_safely_between_streams,
            blocks_split_and_merge,
            statistics_follow_use_and_trim,
            the_limit_holds_until_it_is_lifted,
            a_full_device_gets_a_release_and_a_retry,
        }
        report {
            live_buffers_are_listed_by_label_size_and_site,
            the_peak_is_exact_across_streams,
            out_of_memory_lists_the_five_largest_sites,
        }
        bad_input {
            a_size_that_overflows,
            more_memory_than_there_is,
            a_bad_ordinal,
            unequal_lengths,
            a_range_out_of_bounds,
            something_of_another_device,
            a_launch_past_a_limit,
            arguments_that_are_too_large,
            a_wrong_argument_at_run_time,
            an_unknown_kernel_or_symbol,
            source_that_does_not_compile,
        }
        locations {
            of_devices_streams_and_events,
            of_memory_and_copies,
            of_modules_kernels_and_symbols,
            of_graphs,
            of_device_functions,
            of_raw_streams_events_and_symbols,
            of_textures,
        }
        failures {
            a_program_survives_any_one_error,
            a_program_survives_any_one_shortage,
            a_program_ends_cleanly_at_any_fatal_error,
            a_batch_survives_any_one_error,
            a_batch_ends_cleanly_at_any_fatal_error,
            a_dead_device_refuses_calls_that_need_no_driver,
            copies_of_slices_survive_any_one_error,
            copies_of_slices_end_cleanly_at_any_fatal_error,
            an_error_gives_the_call_the_code_and_the_device,
        }
        library {
            a_generic_struct_runs_in_both_precisions,
        }
        stencil {
            the_solver_matches_plain_rust,
        }
        model {
            one_thread_matches_the_sequential_model,
            four_threads_match_the_sequential_model,
            batches_match_the_sequential_model,
        }
    }
    heavy {
        huge {
            fills_launches_and_copies_reach_past_32_bits,
        }
    }
}
