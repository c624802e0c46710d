/*
 * The event tables, on processors that this machine isn't. libpfm checks the names for each one.
 * The counters are ours: the functions here take the place of PAPI's.
 */
#include "rows.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <papi.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* What the imaginary processor does between any two reads, by unit mask. */
static const struct {
    const char *mask;
    long long count;
} activity[] = {
    {"SCALAR_DOUBLE", 1},
    {"SCALAR_SINGLE", 10},
    {"SCALAR", 1 + 10},
    {"128B_PACKED_DOUBLE", 100},
    {"128B_PACKED_SINGLE", 1000},
    {"256B_PACKED_DOUBLE", 10000},
    {"4_FLOPS", 1000 + 10000},
    {"256B_PACKED_SINGLE", 100000},
    {"512B_PACKED_DOUBLE", 1000000},
    {"8_FLOPS", 100000 + 1000000},
    {"512B_PACKED_SINGLE", 10000000},
    {"ALL_LOADS", 2000},
    {"ALL_STORES", 1000},
    {"ANY", 12345},
    {"LD_DISPATCH", 2000},
    {"STORE_DISPATCH", 800},
    {"LD_ST_DISPATCH", 100},
    {"PAPI_FP_OPS", 777},
    {"PAPI_LST_INS", 50},
};
#define AVX2_FLOPS (1 + 10 + 2 * 100 + 4 * (1000 + 10000) + 8 * 100000)
#define AVX512_FLOPS (AVX2_FLOPS + 8 * 1000000 + 16 * 10000000)

static struct {
    int counters;
    bool only_presets;
    /* If not NULL, the processor runs only this kind of arithmetic. */
    const char *only_masks;
    /* Parts of the names that another version of libpfm, or another processor, doesn't have. */
    const char *unknown[5];
    int names_without_component;
    bool multiplexed;
    int event_count;
    long long steps[16], reads;
} pmu = {.counters = 8};

static long long step_of(const char *event)
{
    char masks[128];
    long long step = 0;
    snprintf(masks, sizeof masks, "%s", event);
    for (char *mask = strtok(masks, ":"); mask; mask = strtok(NULL, ":"))
        for (size_t i = 0; i < COUNT_OF(activity); i++)
            if (strcmp(mask, activity[i].mask) == 0 &&
                (!pmu.only_masks || strstr(pmu.only_masks, mask) || strstr(event, "MEM_")))
                step += activity[i].count;
    return step;
}

int PAPI_event_name_to_code(const char *in, int *out)
{
    pmu.names_without_component += !strstr(in, ":::");
    for (const char **part = pmu.unknown; *part; part++)
        if (strstr(in, *part))
            return PAPI_ENOEVNT;
    __typeof__(PAPI_event_name_to_code) *real = dlsym(RTLD_NEXT, "PAPI_event_name_to_code");
    return real(in, out);
}

/* The kernel's list of efficiency cores is a file in the test's folder. */
int open(const char *file, int oflag, ...)
{
    va_list rest;
    va_start(rest, oflag);
    mode_t mode = oflag & O_CREAT ? va_arg(rest, mode_t) : 0;
    va_end(rest);
    bool is_list = strcmp(file, "/sys/devices/cpu_atom/cpus") == 0;
    return openat(AT_FDCWD, is_list ? "efficiency_cores" : file, oflag, mode);
}

int PAPI_create_eventset(int *EventSet)
{
    pmu.event_count = 0;
    pmu.multiplexed = false;
    *EventSet = 0;
    return PAPI_OK;
}

int PAPI_assign_eventset_component(int EventSet, int cidx)
{
    return EventSet == 0 && cidx == 0 ? PAPI_OK : PAPI_EINVAL;
}

int PAPI_set_multiplex(int EventSet)
{
    pmu.multiplexed = EventSet == 0;
    return PAPI_OK;
}

int PAPI_add_named_event(int EventSet, const char *EventName)
{
    int code;
    bool is_preset = strncmp(EventName, "PAPI_", 5) == 0;
    if (EventSet != 0 || is_preset != pmu.only_presets ||
        (is_preset ? step_of(EventName) == 0
                   : PAPI_event_name_to_code(EventName, &code) != PAPI_OK))
        return PAPI_ENOEVNT;
    if (pmu.event_count >= pmu.counters && !pmu.multiplexed)
        return PAPI_ECNFLCT;
    pmu.steps[pmu.event_count++] = step_of(EventName);
    return PAPI_OK;
}

int PAPI_start(int EventSet)
{
    return EventSet == 0 && pmu.counters > 0 ? PAPI_OK : PAPI_ESYS;
}

int PAPI_read(int EventSet, long long *values)
{
    pmu.reads++;
    for (int i = 0; i < pmu.event_count; i++)
        values[i] = pmu.steps[i] * pmu.reads;
    return EventSet == 0 ? PAPI_OK : PAPI_ENOEVST;
}

static const char *forced_pmu, *needed_event;

static void exit_unless_libpfm_knows_pmu(void)
{
    const PAPI_component_info_t *cpu =
        PAPI_library_init(PAPI_VER_CURRENT) == PAPI_VER_CURRENT ? PAPI_get_component_info(0) : NULL;
    int code;
    if (needed_event && PAPI_event_name_to_code(needed_event, &code) != PAPI_OK)
        exit(1);
    for (int i = 0; cpu && i < PAPI_PMU_MAX; i++)
        if (cpu->pmu_names[i] && strcmp(cpu->pmu_names[i], forced_pmu) == 0)
            exit(0);
    exit(1);
}

static const struct row *sample_on(const char *libpfm_name)
{
    forced_pmu = libpfm_name;
    setenv("LIBPFM_FORCE_PMU", libpfm_name, 1);
    if (run_in_child(exit_unless_libpfm_knows_pmu) != 0)
        skip_because("PAPI here can't pretend to be that processor");
    roofline_sampling_init(TABLE, 0, ROOFLINE_MACHINE);
    sample_once(5, 6, "given");
    return finish_with_rows(1);
}

static void check_family(const char *libpfm_name, unsigned long flops)
{
    const struct row *row = sample_on(libpfm_name);
    assert_string_equal(row->type, "PAPI");
    assert_int_equal(row->flops, flops);
    assert_in_range(row->bytes, 3000 * 8, 3000 * 64);
    assert_int_equal(pmu.names_without_component, 0);
}

TEST(broadwell)
{
    check_family("bdw", AVX2_FLOPS);
}

TEST(skylake)
{
    check_family("skx", AVX512_FLOPS);
}

TEST(ice_lake)
{
    check_family("icx", AVX512_FLOPS);
}

TEST(sapphire_rapids)
{
    check_family("spr", AVX512_FLOPS);
}

TEST(a_libpfm_that_joins_no_masks)
{
    memcpy(pmu.unknown, (const char *[]){"_FLOPS", "DOUBLE:", "SINGLE:"}, 3 * sizeof(char *));
    check_family("icx", AVX512_FLOPS);
    pmu.only_masks = "512B_PACKED_DOUBLE";
    assert_int_equal(sample_on("icx")->bytes, 64 * 3000);
}

/* Its performance cores have the events of Sapphire Rapids, less those of AVX-512. */
static void be_alder_lake(int efficiency_core)
{
    char list[32];
    needed_event = "FP_ARITH_INST_RETIRED:4_FLOPS";
    memcpy(pmu.unknown, (const char *[]){"8_FLOPS", "512B"}, 2 * sizeof(char *));
    snprintf(list, sizeof list, "%d,1020-1023\n", efficiency_core);
    write_file("efficiency_cores", list);
}

TEST(alder_lake)
{
    be_alder_lake(1019);
    check_family("spr", AVX2_FLOPS);
}

TEST(a_thread_that_may_run_on_efficiency_cores_is_partial)
{
    be_alder_lake(sched_getcpu());
    assert_string_equal(sample_on("spr")->type, "PARTIAL");
    assert_int_equal(times_said("efficiency cores"), 1);
}

TEST(papis_own_reason_for_counting_nothing_is_passed_on)
{
    setenv("LIBPFM_FORCE_PMU", "no such processor", 1);
    setenv("ROOFLINE_COUNTERS", "papi", 1);
    roofline_sampling_init(TABLE, 0, ROOFLINE_MACHINE);
    const char *reason = PAPI_get_component_info(0)->disabled_reason;
    assert_true(strlen(reason) > 0);
    assert_contains(roofline_sampling_last_error(), reason);
}

TEST(events_may_be_looked_up_after_a_run)
{
    int code;
    check_family("skx", AVX512_FLOPS);
    assert_int_equal(PAPI_event_name_to_code("perf_event:::INST_RETIRED", &code), PAPI_OK);
    check_family("skx", AVX512_FLOPS);
}

TEST(zen_2)
{
    check_family("amd64_fam17h_zen2", 12345);
}

TEST(zen_3)
{
    check_family("amd64_fam19h_zen3", 12345);
}

TEST(zen_4)
{
    check_family("amd64_fam19h_zen4", 12345);
    assert_int_equal(read_rows(TABLE).at->bytes, 8 * (2000 + 800 + 2 * 100));
}

TEST(accesses_are_as_wide_as_the_arithmetic)
{
    pmu.only_masks = "256B_PACKED_DOUBLE";
    const struct row *row = sample_on("skx");
    assert_int_equal(row->flops, 4 * 10000);
    assert_int_equal(row->bytes, 32 * 3000);
}

TEST(events_that_do_not_fit_are_multiplexed)
{
    pmu.counters = 4;
    check_family("skx", AVX512_FLOPS);
    assert_true(pmu.multiplexed);
    assert_int_equal(times_said("counts are estimates"), 1);
}

TEST(presets_are_the_last_resort)
{
    pmu.only_presets = true;
    const struct row *row = sample_on("skx");
    assert_int_equal(row->flops, 777);
    assert_int_equal(row->bytes, 8 * 50);
}

TEST(events_that_will_not_start_leave_the_callers_numbers)
{
    pmu.counters = 0;
    assert_string_equal(sample_on("skx")->type, "APP");
    assert_null(roofline_sampling_last_error());
    setenv("ROOFLINE_COUNTERS", "papi", 1);
    assert_string_equal(sample_on("skx")->type, "APP");
    assert_contains(roofline_sampling_last_error(), "using the caller's numbers");
}

TEST(one_override_leaves_the_other_to_the_table)
{
    setenv("ROOFLINE_PAPI_BYTES", "MEM_INST_RETIRED:ALL_LOADS*64", 1);
    const struct row *row = sample_on("icx");
    assert_int_equal(row->flops, AVX512_FLOPS);
    assert_int_equal(row->bytes, 64 * 2000);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(broadwell),
        cmocka_unit_test(skylake),
        cmocka_unit_test(ice_lake),
        cmocka_unit_test(sapphire_rapids),
        cmocka_unit_test(a_libpfm_that_joins_no_masks),
        cmocka_unit_test(alder_lake),
        cmocka_unit_test(a_thread_that_may_run_on_efficiency_cores_is_partial),
        cmocka_unit_test(papis_own_reason_for_counting_nothing_is_passed_on),
        cmocka_unit_test(events_may_be_looked_up_after_a_run),
        cmocka_unit_test(zen_2),
        cmocka_unit_test(zen_3),
        cmocka_unit_test(zen_4),
        cmocka_unit_test(accesses_are_as_wide_as_the_arithmetic),
        cmocka_unit_test(events_that_do_not_fit_are_multiplexed),
        cmocka_unit_test(presets_are_the_last_resort),
        cmocka_unit_test(events_that_will_not_start_leave_the_callers_numbers),
        cmocka_unit_test(one_override_leaves_the_other_to_the_table),
    };
    return RUN_TESTS(tests, argc, argv);
}
