/* Which location gets a sample, on machines that hwloc makes up. */
#include "rows.h"

#include <stdio.h>
#include <stdlib.h>

/* Samples on each of two processors, and checks that only the expected location was busy. */
static void check_locations(enum roofline_location level, const char *kind, size_t count,
                            size_t of_first_cpu, size_t of_second_cpu)
{
    init_manual(level);
    for (int i = 0; i < 2; i++) {
        move_to_cpu(usable_cpu(i));
        sample_once(5, 40, "here");
    }
    const struct row *rows = finish_with_rows(2 * count);
    for (size_t i = 0; i < 2 * count; i++) {
        char name[32];
        bool busy = i == of_first_cpu || i == count + of_second_cpu;
        snprintf(name, sizeof name, "%s:%zu", kind, i % count);
        assert_string_equal(rows[i].location, name);
        assert_int_equal(rows[i].threads, busy);
        assert_int_equal(rows[i].flops, busy ? 5 : 0);
        assert_int_equal(rows[i].bytes, busy ? 40 : 0);
        assert_true(busy || rows[i].nanoseconds == 0);
    }
}

TEST(numa_gives_numa_nodes)
{
    pretend_topology("pack:2 [numa] core:1 pu:1");
    check_locations(ROOFLINE_NUMA, "NUMANode", 2, 0, 1);
    check_locations(ROOFLINE_MACHINE, "Machine", 1, 0, 0);
    assert_nothing_said();
}

TEST(a_memory_only_node_beside_each_socket_stays_idle)
{
    pretend_topology("pack:2 [numa] [numa] core:1 pu:1");
    check_locations(ROOFLINE_NUMA, "NUMANode", 4, 0, 2);
}

TEST(a_memory_only_node_of_the_whole_machine_stays_idle)
{
    pretend_topology("[numa] pack:2 [numa] core:1 pu:1");
    check_locations(ROOFLINE_NUMA, "NUMANode", 3, 0, 1);
}

TEST(hardware_threads_share_their_core)
{
    pretend_topology("core:1 pu:2");
    check_locations(ROOFLINE_CORE, "Core", 1, 0, 0);
}

TEST(a_machine_that_shows_no_cores_has_one_for_each_pu)
{
    pretend_topology("pack:1 pu:2");
    check_locations(ROOFLINE_CORE, "Core", 2, 0, 1);
}

TEST(a_process_bound_to_one_cpu_at_init_still_sees_them_all)
{
    pretend_topology("core:2 pu:1");
    setenv("HWLOC_THISSYSTEM", "1", 1);
    move_to_cpu(usable_cpu(1));
    check_locations(ROOFLINE_CORE, "Core", 2, 0, 1);
}

/* As in a cgroup, where the operating system's numbers are not the logical ones. */
TEST(a_restricted_cpuset_is_numbered_from_zero)
{
    char description[64];
    snprintf(description, sizeof description, "core:2 pu:1(indexes=%d,%d)", usable_cpu(1),
             usable_cpu(1) + 40);
    setenv("HWLOC_SYNTHETIC", description, 1);
    check_locations(ROOFLINE_CORE, "Core", 2, 0, 0);
    assert_int_equal(times_said("which was not in the topology"), 1);
}

TEST(a_sample_belongs_to_the_cpu_that_it_starts_on)
{
    pretend_topology("core:2 pu:1");
    init_manual(ROOFLINE_CORE);
    move_to_cpu(usable_cpu(1));
    void *sample = roofline_sampling_start(0, 5, 40);
    move_to_cpu(usable_cpu(0));
    roofline_sampling_stop(sample, "moved");
    assert_int_equal(finish_with_rows(2)[1].flops, 5);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(numa_gives_numa_nodes),
        cmocka_unit_test(a_memory_only_node_beside_each_socket_stays_idle),
        cmocka_unit_test(a_memory_only_node_of_the_whole_machine_stays_idle),
        cmocka_unit_test(hardware_threads_share_their_core),
        cmocka_unit_test(a_machine_that_shows_no_cores_has_one_for_each_pu),
        cmocka_unit_test(a_process_bound_to_one_cpu_at_init_still_sees_them_all),
        cmocka_unit_test(a_restricted_cpuset_is_numbered_from_zero),
        cmocka_unit_test(a_sample_belongs_to_the_cpu_that_it_starts_on),
    };
    return RUN_TESTS(tests, argc, argv);
}
