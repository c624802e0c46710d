/* Calls whose accesses take 1 ns in the plain copies, 3 ns in the recording ones, and 1 ns to
 * drain. */
#include "harness.h"
#include "traffic/overhead.h"

/* The time that is left to a call, once the overhead is taken off. */
static uint64_t reported_ns(uint32_t site, uint64_t plain, uint64_t recorded)
{
    struct overhead overhead = {.draining_ns = recorded,
                                .recording_ns = 3 * recorded,
                                .records = recorded,
                                .recorded_accesses = recorded,
                                .plain_accesses = plain};
    struct region_call call = {site, plain + recorded, plain + 4 * recorded};
    if (recorded == 0)
        overhead_note_plain_call(&call);
    return call.elapsed_ns - overhead_ns(&overhead, &call);
}

TEST(a_long_call_is_judged_by_its_own_plain_part)
{
    assert_int_equal(reported_ns(1, 900000, 100000), 1000000);
}

TEST(a_short_call_is_judged_by_plain_calls_like_it)
{
    assert_int_equal(reported_ns(2, 5000, 0), 5000);
    assert_int_equal(reported_ns(2, 0, 6000), 6000);
}

TEST(other_code_or_another_size_tells_nothing_and_only_draining_is_taken_off)
{
    assert_int_equal(reported_ns(3, 5000, 0), 5000);
    assert_int_equal(reported_ns(4, 0, 5000), 3 * 5000);
    assert_int_equal(reported_ns(3, 0, 50000), 3 * 50000);
}

TEST(no_more_is_taken_off_than_the_simulation_took)
{
    reported_ns(5, 5000, 0);
    struct overhead overhead = {10, 30, 10, 5000, 0};
    assert_int_equal(overhead_ns(&overhead, &(struct region_call){5, 5000, 1000000}), 40);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_long_call_is_judged_by_its_own_plain_part),
        cmocka_unit_test(a_short_call_is_judged_by_plain_calls_like_it),
        cmocka_unit_test(other_code_or_another_size_tells_nothing_and_only_draining_is_taken_off),
        cmocka_unit_test(no_more_is_taken_off_than_the_simulation_took),
    };
    return RUN_TESTS(tests, argc, argv);
}
