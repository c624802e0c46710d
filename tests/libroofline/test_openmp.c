/* Regions with an OpenMP team. Built once for each OpenMP runtime. */
#include "rows.h"

#include <limits.h>
#include <omp.h>
#include <sched.h>
#include <stdlib.h>
#include <unistd.h>

TEST(eight_threads_on_two_pus_add_up_exactly)
{
    int cpus[] = {usable_cpu(0), usable_cpu(1)};
    pretend_topology("core:2 pu:1");
    init_manual(ROOFLINE_CORE);
#pragma omp parallel num_threads(8)
    {
        int number = omp_get_thread_num();
        move_to_cpu(cpus[number % 2]);
        void *sample = roofline_sampling_start(0, 1L << number, 100);
        sleep_ms(number == 5 ? 50 : 0);
        roofline_sampling_stop(sample, "team");
    }
    const struct row *rows = finish_with_rows(2);
    assert_true(rows[0].threads == 4 && rows[0].flops == 0x55 && rows[0].bytes == 400);
    assert_true(rows[1].threads == 4 && rows[1].flops == 0xaa && rows[1].bytes == 400);
    assert_true(rows[1].nanoseconds >= 50000000);
    assert_nothing_said();
}

TEST(time_is_the_longest_and_not_the_sum)
{
    init_manual(ROOFLINE_MACHINE);
    uint64_t before = now_ns(CLOCK_MONOTONIC);
#pragma omp parallel num_threads(8)
    {
        void *sample = roofline_sampling_start(1, 1, 1);
        sleep_ms(50);
        roofline_sampling_stop(sample, "team");
    }
    uint64_t around = now_ns(CLOCK_MONOTONIC) - before;
    assert_in_range(finish_with_rows(1)->nanoseconds, 50000000, around);
}

TEST(a_forced_total_keeps_its_remainder)
{
    for (int team = 1; team <= 8; team++) {
        omp_set_num_threads(team);
        init_manual(ROOFLINE_CORE);
        roofline_sampling_start(1, 1001, 8003);
        sleep_ms(2);
        roofline_sampling_stop(NULL, "forced");
        roofline_sampling_fini();
        struct row sum = sum_rows(read_rows(TABLE), "forced");
        assert_true(sum.flops == 1001 && sum.bytes == 8003 && sum.nanoseconds >= 2000000);
        assert_int_equal(sum.threads, team);
    }
    assert_nothing_said();
}

TEST(a_forced_total_is_spread_over_the_threads_that_exist)
{
    omp_set_num_threads(64);
    omp_set_dynamic(1);
    init_manual(ROOFLINE_MACHINE);
    roofline_sampling_stop(roofline_sampling_start(1, 1001, 8), "forced");
    assert_int_equal(finish_with_rows(1)->flops, 1001);
}

TEST(regions_of_all_kinds_nest)
{
    omp_set_num_threads(3);
    init_manual(ROOFLINE_MACHINE);
    void *alone = roofline_sampling_start(0, 1, 1), *forced = roofline_sampling_start(1, 20, 1);
#pragma omp parallel
    {
        void *outer = roofline_sampling_start(0, 100, 1);
        sample_once(1000, 1, "inner");
        roofline_sampling_stop(outer, "outer");
    }
    roofline_sampling_stop(forced, "forced");
    roofline_sampling_stop(alone, "alone");
    const struct row *rows = finish_with_rows(4);
    assert_true(rows[0].flops == 3000 && rows[1].flops == 300 && rows[2].flops == 20 &&
                rows[3].flops == 1);
    assert_nothing_said();
}

TEST(nested_teams_get_rows_of_their_own)
{
    omp_set_max_active_levels(2);
    init_manual(ROOFLINE_MACHINE);
#pragma omp parallel num_threads(2)
    {
        long outer = omp_get_thread_num();
#pragma omp parallel num_threads(3)
        sample_once(1 + outer, 1, "inner");
    }
    const struct row *rows = finish_with_rows(2);
    assert_true(rows[0].threads == 3 && rows[1].threads == 3);
    assert_int_equal(rows[0].flops * rows[1].flops, 3 * 6);
}

TEST(ten_thousand_short_regions_add_up)
{
    enum { REGIONS = 10000 };
    init_manual(ROOFLINE_MACHINE);
#pragma omp parallel num_threads(2)
    for (int i = 0; i < REGIONS; i++)
        sample_once(i, 1, "short");
    const struct row *rows = finish_with_rows(REGIONS);
    for (unsigned long i = 0; i < REGIONS; i++)
        assert_true(rows[i].flops == 2 * i && rows[i].bytes == 2 && rows[i].threads == 2);
}

TEST(the_team_may_share_one_sample_variable)
{
    void *_Atomic shared;
    init_manual(ROOFLINE_MACHINE);
#pragma omp parallel num_threads(4)
    {
        shared = roofline_sampling_start(0, 1, 1);
        roofline_sampling_stop(shared, "shared");
    }
    assert_int_equal(finish_with_rows(1)->threads, 4);
    assert_nothing_said();
}

TEST(start_and_stop_hold_barriers)
{
    _Atomic int arrived = 0, finished = 0, early = 0;
    init_manual(ROOFLINE_MACHINE);
#pragma omp parallel num_threads(4)
    {
        sleep_ms(5L * omp_get_thread_num());
        arrived++;
        void *sample = roofline_sampling_start(0, 1, 1);
        early += arrived != 4;
        sleep_ms(5L * omp_get_thread_num());
        finished++;
        roofline_sampling_stop(sample, "team");
        early += finished != 4;
    }
    assert_int_equal(early, 0);
}

TEST(without_barriers_regions_may_stand_in_single_and_in_tasks)
{
    setenv("ROOFLINE_BARRIER", "0", 1);
    init_manual(ROOFLINE_MACHINE);
#pragma omp parallel num_threads(4)
    {
        sample_once(1, 1, "each");
#pragma omp single
        {
            sample_once(1, 1, "single");
            for (int i = 0; i < 10; i++) {
#pragma omp task
                sample_once(1, 1, "task");
            }
        }
    }
    struct rows rows = {finish_with_rows(15), 15};
    assert_int_equal(sum_rows(rows, "each").threads, 4);
    assert_int_equal(sum_rows(rows, "task").threads, 10);
    assert_nothing_said();
}

TEST(a_region_across_the_edge_of_a_parallel_region_is_reported)
{
    init_manual(ROOFLINE_MACHINE);
    void *sample = roofline_sampling_start(0, 1, 1);
#pragma omp parallel num_threads(3)
    roofline_sampling_stop(sample, "started outside");
#pragma omp parallel num_threads(3)
    roofline_sampling_start(0, 1, 1);
    roofline_sampling_stop(NULL, "started inside");
#pragma omp parallel num_threads(3)
    sample_once(1, 1, "fine");
    assert_string_equal(finish_with_rows(1)->info, "fine");
    assert_int_equal(times_said("crossed the edge"), 1);
}

TEST(a_team_that_changed_between_start_and_stop_does_not_hang)
{
    init_manual(ROOFLINE_MACHINE);
#pragma omp parallel num_threads(2)
    roofline_sampling_start(0, 1, 1);
#pragma omp parallel num_threads(4)
    roofline_sampling_stop(NULL, "grown");
    for (int i = 0; i < 100; i++) {
#pragma omp parallel num_threads(4)
        {
            sample_once(1, 1, "fine");
            roofline_sampling_stop(NULL, "stopped twice");
        }
    }
    assert_int_equal(sum_rows((struct rows){finish_with_rows(100), 100}, "fine").flops, 400);
    assert_int_equal(times_said("one scope and thread"), 1);
}

/* OpenMP forbids a barrier there, but with equal shares one works, and programs rely on it. */
TEST(a_region_in_a_worksharing_loop_leaves_the_loop_alone)
{
    for (int team = 1; team <= 2; team++) {
        long sum = 0;
        omp_set_schedule(team == 1 ? omp_sched_dynamic : omp_sched_static, 1);
        init_manual(ROOFLINE_MACHINE);
#pragma omp parallel for num_threads(team) schedule(runtime) reduction(+ : sum)
        for (int i = 0; i < 100; i++) {
            sample_once(1, 1, "iteration");
            sum += i;
        }
        assert_int_equal(sum, 4950);
        finish_with_rows(100 / (size_t)team);
    }
}

TEST(a_regions_time_includes_its_tasks)
{
    init_manual(ROOFLINE_MACHINE);
#pragma omp parallel num_threads(2)
    {
        void *sample = roofline_sampling_start(0, 1, 1);
#pragma omp single nowait
#pragma omp task
        sleep_ms(50);
        roofline_sampling_stop(sample, "tasks");
    }
    assert_true(finish_with_rows(1)->nanoseconds >= 50000000);
}

TEST(one_wrong_sample_does_not_hang_the_team)
{
    init_manual(ROOFLINE_MACHINE);
#pragma omp parallel num_threads(3)
    {
        void *sample = roofline_sampling_start(0, 1, 1);
        roofline_sampling_stop(omp_get_thread_num() == 1 ? &sample : sample, "team");
    }
    assert_int_equal(finish_with_rows(1)->threads, 3);
    assert_int_equal(times_said("one scope and thread"), 1);
}

TEST(a_sum_past_64_bits_is_partial)
{
    init_manual(ROOFLINE_MACHINE);
#pragma omp parallel num_threads(3)
    sample_once(LONG_MAX, 1, "huge");
    assert_string_equal(finish_with_rows(1)->type, "PARTIAL");
}

static void force_a_region(void)
{
    alarm(20);
    roofline_sampling_stop(roofline_sampling_start(1, 1001, 8), "child");
    _exit(0);
}

TEST(a_forced_region_in_a_forked_child_does_not_hang)
{
    omp_set_num_threads(2);
    init_manual(ROOFLINE_MACHINE);
    roofline_sampling_stop(roofline_sampling_start(1, 1, 1), "parent");
    assert_int_equal(run_in_child(force_a_region), 0);
    assert_int_equal(sum_rows((struct rows){finish_with_rows(2), 2}, "child").flops, 1001);
}

static void init_and_force_a_region(void)
{
    init_manual(ROOFLINE_MACHINE);
    force_a_region();
}

TEST(a_child_may_be_the_first_to_call_init)
{
    omp_set_num_threads(2);
#pragma omp parallel
    sleep_ms(1);
    assert_int_equal(run_in_child(init_and_force_a_region), 0);
    assert_int_equal(sum_rows(read_rows(TABLE), "child").flops, 1001);
}

TEST(a_pinned_parallel_region_may_come_before_init)
{
    int cpus[2];
    if (!getenv("OMP_PROC_BIND") || sysconf(_SC_NPROCESSORS_ONLN) < 2)
        skip_because("needs two processors, and OMP_PROC_BIND=true as ctest sets it");
#pragma omp parallel num_threads(2) proc_bind(spread)
    cpus[omp_get_thread_num()] = sched_getcpu();
    /* Loading libgomp beside another runtime would have left it one processor. */
    assert_int_not_equal(cpus[0], cpus[1]);

    init_manual(ROOFLINE_CORE);
#pragma omp parallel num_threads(2) proc_bind(spread)
    sample_once(1, 1, "pinned");
    roofline_sampling_fini();
    struct rows rows = read_rows(TABLE);
    assert_int_equal(sum_rows(rows, "pinned").threads, 2);
    for (size_t i = 0; rows.count > 1 && i < rows.count; i++)
        assert_in_range(rows.at[i].threads, 0, 1);
    assert_int_equal(sched_getcpu(), cpus[0]);
    assert_nothing_said();
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(eight_threads_on_two_pus_add_up_exactly),
        cmocka_unit_test(time_is_the_longest_and_not_the_sum),
        cmocka_unit_test(a_forced_total_keeps_its_remainder),
        cmocka_unit_test(a_forced_total_is_spread_over_the_threads_that_exist),
        cmocka_unit_test(regions_of_all_kinds_nest),
        cmocka_unit_test(nested_teams_get_rows_of_their_own),
        cmocka_unit_test(ten_thousand_short_regions_add_up),
        cmocka_unit_test(the_team_may_share_one_sample_variable),
        cmocka_unit_test(start_and_stop_hold_barriers),
        cmocka_unit_test(without_barriers_regions_may_stand_in_single_and_in_tasks),
        cmocka_unit_test(a_region_across_the_edge_of_a_parallel_region_is_reported),
        cmocka_unit_test(a_team_that_changed_between_start_and_stop_does_not_hang),
        cmocka_unit_test(a_region_in_a_worksharing_loop_leaves_the_loop_alone),
        cmocka_unit_test(a_regions_time_includes_its_tasks),
        cmocka_unit_test(one_wrong_sample_does_not_hang_the_team),
        cmocka_unit_test(a_sum_past_64_bits_is_partial),
        cmocka_unit_test(a_forced_region_in_a_forked_child_does_not_hang),
        cmocka_unit_test(a_child_may_be_the_first_to_call_init),
        cmocka_unit_test(a_pinned_parallel_region_may_come_before_init),
    };
    return RUN_TESTS(tests, argc, argv);
}
