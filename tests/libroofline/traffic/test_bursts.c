/* When bursts come and what they weigh, for threads and clocks that are made up. */
#include "harness.h"
#include "traffic/bursts.h"
#include "traffic/coverage.h"

#define MILLION UINT64_C(1000000)
#define SECOND (1000 * MILLION)

enum { BATCH = 2048, PLAIN_BATCH_NS = 1000, RECORDED_BATCH_NS = 4000 };

struct run {
    struct schedule schedule;
    uint64_t now_ns, batches[3], batches_apart;
};

static uint64_t native_ns(const struct run *run)
{
    return PLAIN_BATCH_NS * (run->batches[0] + run->batches[1] + run->batches[2]);
}

/* Two threads go on until then. One of them may keep meeting new code. */
static void run_until(struct run *run, uint64_t end_ns, bool triggers)
{
    struct burst bursts[2] = {0};
    enum activity activities[2] = {ACTIVITY_MEASURE, ACTIVITY_MEASURE};
    while (run->now_ns < end_ns) {
        bool rests = activities[0] == ACTIVITY_REST;
        run->batches[activities[0]]++;
        run->batches_apart += rests != (activities[1] == ACTIVITY_REST);
        run->now_ns += rests ? PLAIN_BATCH_NS : RECORDED_BATCH_NS;
        if (triggers && rests)
            burst_trigger(&run->schedule, true, run->now_ns);
        for (int i = 0; i < 2; i++) {
            if (activities[i] != ACTIVITY_REST)
                burst_add(&bursts[i], BATCH, RECORDED_BATCH_NS / 2, RECORDED_BATCH_NS / 2);
            activities[i] =
                burst_next(&bursts[i], &run->schedule, (struct l3_progress){0, 0, 1}, run->now_ns);
        }
    }
}

TEST(threads_record_together_and_at_a_bounded_cost)
{
    struct run run = {0};
    run_until(&run, 10 * SECOND, false);
    assert_in_range(run.now_ns, native_ns(&run) * 11 / 10, native_ns(&run) * 14 / 10);
    assert_in_range(run.batches[ACTIVITY_MEASURE], run.batches[ACTIVITY_WARM],
                    3 * run.batches[ACTIVITY_WARM]);
    assert_in_range(run.batches_apart, 0, run.schedule.phases_done);
}

/* The start and the credit take 1.8 s, and then a third of the time goes to bursts. */
TEST(triggers_spend_the_budget_and_no_more)
{
    struct run run = {0};
    run_until(&run, 20 * SECOND, true);
    uint64_t resting_ns = PLAIN_BATCH_NS * run.batches[ACTIVITY_REST];
    assert_in_range(resting_ns, 12 * SECOND, 12 * SECOND + SECOND / 3);
}

/* An access takes 200 ns here, as it may without the filter. */
TEST(a_costly_burst_is_cut_short_and_only_new_code_triggers_the_next)
{
    struct schedule schedule = {.phases_done = 2};
    struct burst burst = {0};
    uint64_t now_ns = 0, batch_ns = UINT64_C(200) * BATCH;
    while (burst_next(&burst, &schedule, (struct l3_progress){0, 0, 1}, now_ns) != ACTIVITY_REST) {
        burst_add(&burst, BATCH, 0, batch_ns);
        now_ns += batch_ns;
    }
    assert_in_range(now_ns / 200, schedule.accesses_to_measure * 5 / 4,
                    schedule.accesses_to_measure * 4 / 3);
    assert_false(burst_trigger(&schedule, false, now_ns + 3 * SECOND));
    assert_true(burst_trigger(&schedule, true, now_ns + 3 * SECOND));
}

TEST(a_site_triggers_a_burst_ever_more_seldom)
{
    struct coverage site = {0};
    int triggers = 0;
    for (uint64_t accesses = 0; accesses < 10000 * MILLION; accesses += MILLION) {
        if (coverage_add_polled(&site, MILLION, 0)) {
            coverage_note_trigger(&site);
            triggers++;
        }
    }
    /* At about 1, 8, 64, 512 and 4,096 million. */
    assert_int_equal(triggers, 5);
}

TEST(a_site_that_has_just_been_measured_triggers_none)
{
    struct coverage site = {0};
    coverage_add_measured(&site, MILLION, 9 * MILLION);
    assert_false(coverage_add_polled(&site, 60 * MILLION, 0));
    assert_true(coverage_add_polled(&site, 20 * MILLION, 0));
}

/* After a window that two sites share, each of which had so many accesses before the burst. */
static uint64_t weight_after(uint64_t first_before, uint64_t second_before)
{
    struct coverage sites[2] = {0};
    struct window window = {0};
    window_end(&window, 1);
    for (int part = 0; part < 4; part++) {
        uint64_t before = part % 2 ? second_before : first_before;
        coverage_add_recorded(&sites[part % 2], &window, MILLION / 2,
                              before + part / 2 * MILLION / 2);
    }
    window.length = 2 * MILLION;
    window_end(&window, 1);
    return window_weight(&window, 8 * MILLION);
}

TEST(a_window_weighs_as_much_as_the_accesses_that_it_stands_for)
{
    uint64_t itself = weight_after(0, 0);
    assert_true(itself > WARMING_WEIGHT);
    /* 8 million are measured, and 392 million were not. */
    assert_in_range(weight_after(196 * MILLION, 196 * MILLION), 49 * itself, 50 * itself);
    /* One site's accesses in other phases don't make this phase long. */
    assert_in_range(weight_after(0, 1000 * MILLION), itself, 2 * itself);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(threads_record_together_and_at_a_bounded_cost),
        cmocka_unit_test(triggers_spend_the_budget_and_no_more),
        cmocka_unit_test(a_costly_burst_is_cut_short_and_only_new_code_triggers_the_next),
        cmocka_unit_test(a_site_triggers_a_burst_ever_more_seldom),
        cmocka_unit_test(a_site_that_has_just_been_measured_triggers_none),
        cmocka_unit_test(a_window_weighs_as_much_as_the_accesses_that_it_stands_for),
    };
    return RUN_TESTS(tests, argc, argv);
}
