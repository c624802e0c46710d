/* Calls whose accesses take three times as long when recorded, and 1 ns each to drain. */
#include "harness.h"
#include "traffic/overhead.h"

/* The time that is left to a call, once the overhead is taken off. */
static uint64_t reported_ns(const char *label, uint64_t plain, uint64_t recorded, uint64_t each_ns)
{
    struct overhead overhead = {.draining_ns = recorded,
                                .recording_ns = 3 * each_ns * recorded,
                                .records = recorded,
                                .recorded_accesses = recorded,
                                .plain_accesses = plain};
    uint64_t elapsed_ns = each_ns * plain + overhead.recording_ns + overhead.draining_ns;
    return elapsed_ns - overhead_of_call(&overhead, label, elapsed_ns);
}

TEST(a_long_call_is_judged_by_its_own_plain_part)
{
    assert_int_equal(reported_ns("long", 900000, 100000, 1), 1000000);
}

TEST(a_short_call_is_judged_by_calls_like_it)
{
    assert_int_equal(reported_ns("short", 5000, 0, 1), 5000);
    assert_int_equal(reported_ns("short", 0, 6000, 1), 6000);
    assert_int_equal(reported_ns("short", 3000, 3000, 1), 6000);
}

TEST(another_label_or_size_tells_nothing_and_only_draining_is_taken_off)
{
    assert_int_equal(reported_ns("near", 5000, 0, 1), 5000);
    assert_int_equal(reported_ns("far", 0, 5000, 10), 30 * 5000);
    assert_int_equal(reported_ns("near", 0, 50000, 1), 3 * 50000);
}

TEST(a_call_that_is_far_slower_than_its_like_stays_so_and_hardly_changes_them)
{
    for (int call = 0; call < 100; call++)
        reported_ns("uneven", call < 50 ? 5000 : 0, call < 50 ? 0 : 5000, 1);
    assert_in_range(reported_ns("uneven", 0, 5000, 10), 9 * 5000, 10 * 5000);
    assert_in_range(reported_ns("uneven", 0, 5000, 1), 4500, 5000);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_long_call_is_judged_by_its_own_plain_part),
        cmocka_unit_test(a_short_call_is_judged_by_calls_like_it),
        cmocka_unit_test(another_label_or_size_tells_nothing_and_only_draining_is_taken_off),
        cmocka_unit_test(a_call_that_is_far_slower_than_its_like_stays_so_and_hardly_changes_them),
    };
    return RUN_TESTS(tests, argc, argv);
}
