/* Unwrapping, integrating and doubting, with a clock that the test sets. */
#include "harness.h"
#include "random.h"

#include "clock.h"
#include "sources/channel.h"

#include <math.h>

/* In joules. */
enum { AMD_RANGE = 65536, INTEL_RANGE = 262144 };

static uint64_t sensor;

static bool read_sensor(const struct channel *channel, uint64_t *raw)
{
    (void)channel;
    *raw = sensor;
    return true;
}

static struct channel counter_with(uint64_t range)
{
    return (struct channel){.scale = 1, .range = range, .read = read_sensor};
}

static enum channel_state update(struct channel *channel, uint64_t value, uint64_t second)
{
    sensor = value;
    channel_update(channel, NAN, second * NS_PER_SECOND);
    return channel->state;
}

TEST(a_wrapped_counter_gives_the_true_total)
{
    uint64_t seed = 1;
    for (int trial = 0; trial < 200; trial++) {
        int range = random_between(&seed, 2, 1 << 30);
        uint64_t total = (uint64_t)random_between(&seed, 0, range - 1);
        struct channel counter = counter_with((uint64_t)range);
        counter.scale = 1.0 / (1 << 21);
        for (uint64_t second = 1; second < 100; second++) {
            update(&counter, total % (uint64_t)range, second);
            assert_true(counter.joules == (double)total * counter.scale && !counter.has_gap);
            total += (uint64_t)random_between(&seed, 0, range - 1);
        }
    }
}

TEST(twelve_kilowatts_count_in_full_through_wraps_and_after_idling)
{
    struct channel counter = counter_with(AMD_RANGE);
    uint64_t total = 5;
    for (uint64_t second = 1; second <= 100; second++) {
        total += second % 20 < 10 ? 100 : 12000;
        if (update(&counter, total % AMD_RANGE, second) == CHANNEL_SOUND)
            assert_true(counter.joules == (double)total);
    }
    assert_true(counter.state == CHANNEL_SOUND && !counter.has_gap && !counter.may_have_wrapped);
}

TEST(a_step_back_is_no_wrap)
{
    struct channel counter = counter_with(INTEL_RANGE);
    update(&counter, 1000, 1);
    assert_int_equal(update(&counter, 999, 60), CHANNEL_DOUBTED);
    assert_int_equal(update(&counter, 1100, 61), CHANNEL_SOUND);
    assert_true(counter.joules == 1100 && !counter.has_gap);
}

TEST(a_long_dip_is_taken_for_a_new_start_and_its_end_for_no_energy)
{
    struct channel counter = counter_with(0);
    const uint64_t values[] = {9000, 9100, 5200, 5300, 5400, 9500, 9600};
    for (uint64_t i = 0; i < COUNT_OF(values); i++)
        update(&counter, values[i], 1 + i);
    assert_true(counter.joules == 9600);
}

TEST(a_spike_that_was_believed_is_taken_back)
{
    struct channel counter = counter_with(0);
    const uint64_t values[] = {1000, 2000, 90000, 4000, 5000};
    for (uint64_t i = 0; i < COUNT_OF(values); i++)
        update(&counter, values[i], 10 + 10 * i);
    assert_true(counter.joules == 5000 && !counter.has_gap);
}

TEST(how_soon_a_wrap_can_hide_follows_from_the_range)
{
    const struct {
        uint64_t range, pause;
        bool may_have_wrapped;
    } cases[] = {{AMD_RANGE, 60, false},
                 {AMD_RANGE, 131, true},
                 {INTEL_RANGE, 250, false},
                 {INTEL_RANGE, 270, true},
                 {0, 100000, false}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct channel counter = counter_with(cases[i].range);
        update(&counter, 10, 1);
        update(&counter, 20, 1 + cases[i].pause);
        assert_true(counter.may_have_wrapped == cases[i].may_have_wrapped && counter.joules == 20);
    }
}

TEST(a_ramp_is_integrated_exactly)
{
    struct channel gauge = {.kind = POWER_GAUGE, .scale = 1, .read = read_sensor};
    for (uint64_t second = 1; second <= 101; second += 1 + second % 3)
        update(&gauge, 2 * second, second);
    uint64_t end = gauge.sound_power.ns / NS_PER_SECOND;
    assert_true(gauge.joules == (double)(end * end - 1) && !gauge.has_gap);
}

TEST(a_surge_of_power_counts_only_if_it_lasts)
{
    const uint64_t spike[] = {400, 30000, 400}, surge[] = {400, 12000, 12000};
    struct channel first = {.kind = POWER_GAUGE, .scale = 1, .read = read_sensor}, second = first;
    for (uint64_t i = 0; i < 3; i++) {
        update(&first, spike[i], 1 + i);
        update(&second, surge[i], 1 + i);
    }
    assert_true(first.joules == 800 && second.joules == 6200 + 12000);
    assert_false(first.has_gap || second.has_gap);
}

TEST(powers_that_are_far_apart_are_not_integrated)
{
    struct channel gauge = {.kind = POWER_GAUGE, .scale = 1, .read = read_sensor};
    update(&gauge, 10, 5000);
    update(&gauge, 10, 5200);
    assert_false(gauge.has_gap);
    update(&gauge, 20, 6000);
    assert_true(gauge.has_gap && gauge.joules == 2000);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_wrapped_counter_gives_the_true_total),
        cmocka_unit_test(twelve_kilowatts_count_in_full_through_wraps_and_after_idling),
        cmocka_unit_test(a_step_back_is_no_wrap),
        cmocka_unit_test(a_long_dip_is_taken_for_a_new_start_and_its_end_for_no_energy),
        cmocka_unit_test(a_spike_that_was_believed_is_taken_back),
        cmocka_unit_test(how_soon_a_wrap_can_hide_follows_from_the_range),
        cmocka_unit_test(a_ramp_is_integrated_exactly),
        cmocka_unit_test(a_surge_of_power_counts_only_if_it_lasts),
        cmocka_unit_test(powers_that_are_far_apart_are_not_integrated),
    };
    return RUN_TESTS(tests, argc, argv);
}
