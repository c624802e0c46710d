/* From chunks of work to rates, and the limit on memory. Times and files are made up. */
#include "harness.h"
#include "memory_limit.h"
#include "score.h"

#include <sys/resource.h>
#include <sys/stat.h>

enum { START = 5000, SLOT = 1000, SLOTS = 3 };

static const struct kernel two_flops = {.work = {.instructions = 4, .flops = 8}};
static const struct kernel bypassing = {.work = {.instructions = 4, .flops = 8},
                                        .bypasses_caches = true};
static struct hwloc_obj resources[2];

static struct trace new_trace(void)
{
    return (struct trace){.start_ns = START, .slot_ns = SLOT, .slot_count = SLOTS};
}

/* A chunk in each slot, at these instructions a nanosecond. */
static struct trace trace_of(double first, double second, double third)
{
    struct trace trace = new_trace();
    double rates[SLOTS] = {first, second, third};
    for (uint64_t slot = 0; slot < SLOTS; slot++)
        trace_add(&trace, rates[slot] * SLOT, START + slot * SLOT, START + (slot + 1) * SLOT);
    return trace;
}

/* Of two threads, the second of which works from resources[second]. */
static double gflops(const struct kernel *kernel, enum source source, int second, struct trace a,
                     struct trace b)
{
    struct seat seats[] = {{.resource = &resources[0]}, {.resource = &resources[second]}};
    struct task task = {.source = source, .seat_count = 2, .seats = seats};
    struct score score = score_new(&task, kernel);
    score_add(&score, (struct trace[]){a, b});
    score_add(&score, (struct trace[]){trace_of(1, 1, 1), trace_of(1, 1, 1)});
    double result = score_rate(&score).flops;
    score_free(&score);
    return result;
}

TEST(a_chunk_is_spread_over_the_slots_that_it_took)
{
    struct trace trace = new_trace();
    assert_true(trace_add(&trace, 3000, START, START + 1500));
    assert_false(trace_add(&trace, 20000, START + 1500, START + 6500));
    assert_float_equal(trace.rate[0], 2, 1e-6);
    assert_float_equal(trace.rate[1], 3, 1e-6);
    assert_float_equal(trace.rate[2], 4, 1e-6);
    assert_float_equal(trace.rate[SLOTS], 0, 1e-6);
}

/* A coarse clock, as in some virtual machines, may not tick during a chunk. */
TEST(a_chunk_that_took_no_time_spoils_nothing)
{
    struct trace trace = new_trace();
    assert_true(trace_add(&trace, 1000, START, START));
    assert_true(trace_add(&trace, 1000, START, START + SLOT));
    assert_float_equal(trace.rate[0], 2, 1e-6);
    assert_false(trace.stalled[0]);
}

TEST(the_mean_is_that_of_all_slots)
{
    struct seat seat = {.resource = &resources[0]};
    struct task task = {.source = FROM_REGISTERS, .seat_count = 1, .seats = &seat};
    struct score score = score_new(&task, &two_flops);
    score_add(&score, (struct trace[]){trace_of(4, 3, 2)});
    score_add(&score, (struct trace[]){trace_of(1, 1, 1)});
    assert_float_equal(score_mean_rate(&score).flops, 2 * 2, 1e-6);
    score_free(&score);
}

TEST(separate_caches_each_keep_their_best_slot)
{
    assert_float_equal(gflops(&two_flops, FROM_CACHE, 1, trace_of(4, 3, 3), trace_of(2, 2, 4)),
                       2 * (4 + 4), 1e-6);
}

TEST(what_is_shared_counts_only_within_one_slot)
{
    struct trace a = trace_of(4, 3, 3), b = trace_of(2, 2, 4);
    assert_float_equal(gflops(&two_flops, FROM_CACHE, 0, a, b), 2 * (3 + 4), 1e-6);
    assert_float_equal(gflops(&two_flops, FROM_MEMORY, 1, a, b), 2 * (3 + 4), 1e-6);
    assert_float_equal(gflops(&bypassing, FROM_CACHE, 1, a, b), 2 * (3 + 4), 1e-6);
}

/* Two "cores" that are one: each is twice as fast while the other is paused. */
TEST(a_thread_gains_nothing_from_the_pause_of_another)
{
    assert_float_equal(gflops(&two_flops, FROM_REGISTERS, 1, trace_of(2, 4, 0), trace_of(2, 0, 4)),
                       2 * (2 + 2), 1e-6);
}

static void make_system(const char *groups)
{
    static const char *const folders[] = {"proc",
                                          "proc/self",
                                          "sys",
                                          "sys/fs",
                                          "sys/fs/cgroup",
                                          "sys/fs/cgroup/job",
                                          "sys/fs/cgroup/job/step",
                                          "sys/fs/cgroup/memory",
                                          "sys/fs/cgroup/memory/job"};
    for (size_t i = 0; i < COUNT_OF(folders); i++)
        assert_int_equal(mkdir(folders[i], 0700), 0);
    write_file("proc/meminfo", "MemTotal:  9000 kB\nMemFree:  10 kB\nMemAvailable:  8000 kB\n");
    write_file("proc/self/cgroup", groups);
}

TEST(memory_is_what_is_available)
{
    make_system("0::/job/step\n");
    write_file("sys/fs/cgroup/job/step/memory.max", "max\n");
    assert_int_equal(memory_limit("."), 8000 * 1024);
}

TEST(memory_is_limited_by_any_group_above_ours)
{
    make_system("0::/job/step\n");
    write_file("sys/fs/cgroup/job/step/memory.max", "7000000\n");
    write_file("sys/fs/cgroup/job/memory.max", "5000000\n");
    assert_int_equal(memory_limit("."), 5000000);
}

TEST(memory_is_limited_by_the_older_groups_too)
{
    make_system("5:cpu:/other\n4:memory:/job\n0::/\n");
    write_file("sys/fs/cgroup/memory/memory.limit_in_bytes", "9223372036854771712\n");
    write_file("sys/fs/cgroup/memory/job/memory.limit_in_bytes", "3000000\n");
    assert_int_equal(memory_limit("."), 3000000);
}

TEST(memory_is_limited_by_ulimit_alone_where_there_are_no_files)
{
    struct rlimit limit;
    assert_int_equal(getrlimit(RLIMIT_AS, &limit), 0);
    limit.rlim_cur = limit.rlim_max / 2;
    assert_int_equal(setrlimit(RLIMIT_AS, &limit), 0);
    assert_int_equal(memory_limit("."), limit.rlim_cur);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_chunk_is_spread_over_the_slots_that_it_took),
        cmocka_unit_test(a_chunk_that_took_no_time_spoils_nothing),
        cmocka_unit_test(the_mean_is_that_of_all_slots),
        cmocka_unit_test(separate_caches_each_keep_their_best_slot),
        cmocka_unit_test(what_is_shared_counts_only_within_one_slot),
        cmocka_unit_test(a_thread_gains_nothing_from_the_pause_of_another),
        cmocka_unit_test(memory_is_what_is_available),
        cmocka_unit_test(memory_is_limited_by_any_group_above_ours),
        cmocka_unit_test(memory_is_limited_by_the_older_groups_too),
        cmocka_unit_test(memory_is_limited_by_ulimit_alone_where_there_are_no_files),
    };
    return RUN_TESTS(tests, argc, argv);
}
