/* Real PAPI with no PMU: "flops" are nanoseconds of CPU time, and "bytes" are pages touched. */
#include "perf_stand_in.h"
#include "rows.h"

#include <dirent.h>
#include <fcntl.h>
#include <omp.h>
#include <papi.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

/* The library, the runtime and the test itself touch a few pages too. */
enum { PAGES = 2000, STRAY_PAGES = 200, PAGE_WEIGHT = 4096 };

static const char *clock_event = "perf::TASK-CLOCK", *fault_event = "perf::PAGE-FAULTS";

/*
 * PAPI disables itself on a processor that it doesn't know. Forced to take it for a Skylake, it
 * knows that one's events alone, so its loads and stores stand for the two software events.
 */
int stand_in_for_perf_event_open(struct perf_event_attr *event, int group)
{
    enum { ALL_STORES = 0x82d0 };
    if (event->type == PERF_TYPE_RAW) {
        bool is_faults = (event->config & 0xffff) == ALL_STORES;
        event->type = PERF_TYPE_SOFTWARE;
        event->config = is_faults ? PERF_COUNT_SW_PAGE_FAULTS : PERF_COUNT_SW_TASK_CLOCK;
    }
    return real_perf_event_open(event, group);
}

static bool program_starts_papi(void)
{
    int set = PAPI_NULL;
    return PAPI_library_init(PAPI_VER_CURRENT) == PAPI_VER_CURRENT && !PAPI_create_eventset(&set) &&
           !PAPI_add_named_event(set, clock_event) && !PAPI_start(set);
}

static void exit_unless_papi_counts(void)
{
    _exit(!program_starts_papi());
}

static void set_events(const char *variable, const char *event, const char *rest)
{
    char list[128];
    snprintf(list, sizeof list, "%s%s", event, rest);
    setenv(variable, list, 1);
}

static void choose_software_events(void)
{
    if (run_in_child(exit_unless_papi_counts) != 0) {
        setenv("LIBPFM_FORCE_PMU", "skx", 1);
        clock_event = "MEM_INST_RETIRED:ALL_LOADS";
        fault_event = "MEM_INST_RETIRED:ALL_STORES";
    }
    if (run_in_child(exit_unless_papi_counts) != 0) {
        PAPI_library_init(PAPI_VER_CURRENT);
        const PAPI_component_info_t *cpu = PAPI_get_component_info(0);
        skip_because(cpu && cpu->disabled ? cpu->disabled_reason
                                          : "the kernel lets PAPI count no software events");
    }
    set_events("ROOFLINE_PAPI_FLOPS", clock_event, "*2");
    set_events("ROOFLINE_PAPI_BYTES", fault_event, "*4096");
}

static void init_with_software_events(void)
{
    choose_software_events();
    roofline_sampling_init(TABLE, 0, ROOFLINE_MACHINE);
}

/* A sanitizer's checks would touch pages of their own. */
__attribute__((no_sanitize("address"))) static void touch_pages(size_t count)
{
    size_t page = (size_t)sysconf(_SC_PAGESIZE);
    volatile char *memory =
        mmap(NULL, count * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    madvise((void *)memory, count * page, MADV_NOHUGEPAGE);
    for (size_t i = 0; i < count; i++)
        memory[i * page] = 1;
    munmap((void *)memory, count * page);
}

static void assert_counted(const struct row *row, unsigned long pages, int threads)
{
    assert_string_equal(row->type, "PAPI");
    assert_int_equal(row->bytes % PAGE_WEIGHT, 0);
    assert_in_range(row->bytes / PAGE_WEIGHT, pages, pages + STRAY_PAGES);
    assert_int_equal(row->threads, threads);
}

TEST(counts_follow_the_kernels_own_clock)
{
    init_with_software_events();
    void *sample = roofline_sampling_start(0, -1, -1);
    uint64_t start = now_ns(CLOCK_THREAD_CPUTIME_ID);
    while (now_ns(CLOCK_THREAD_CPUTIME_ID) - start < 50000000)
        continue;
    sleep_ms(100);
    roofline_sampling_stop(sample, "spin");
    const struct row *row = finish_with_rows(1);
    assert_in_range(row->flops / 2, 45000000, row->nanoseconds - 90000000);
    assert_nothing_said();
}

TEST(an_outer_region_includes_its_inner_ones)
{
    init_with_software_events();
    touch_pages(PAGES);
    void *outer = roofline_sampling_start(0, 0, 0);
    touch_pages(PAGES);
    void *inner = roofline_sampling_start(0, 0, 0);
    touch_pages(PAGES);
    roofline_sampling_stop(inner, "inner");
    roofline_sampling_stop(outer, "outer");
    const struct row *rows = finish_with_rows(2);
    assert_counted(&rows[0], PAGES, 1);
    assert_counted(&rows[1], 2UL * PAGES, 1);
}

TEST(each_kind_of_region_counts_its_own_threads)
{
    init_with_software_events();
    omp_set_num_threads(4);
    void *alone = roofline_sampling_start(0, 0, 0), *forced = roofline_sampling_start(1, 0, 0);
#pragma omp parallel
    {
        touch_pages(PAGES);
        void *shared = roofline_sampling_start(0, 0, 0);
        touch_pages(PAGES);
        roofline_sampling_stop(shared, "shared");
    }
    roofline_sampling_stop(forced, "forced");
    roofline_sampling_stop(alone, "alone");
    const struct row *rows = finish_with_rows(3);
    assert_counted(&rows[0], 4UL * PAGES, 4);
    assert_counted(&rows[1], 8UL * PAGES, 4);
    assert_counted(&rows[2], 2UL * PAGES, 1);
    assert_nothing_said();
}

TEST(a_forced_region_that_loses_a_thread_is_partial)
{
    init_with_software_events();
    omp_set_num_threads(4);
    /* Often, since the new threads race with the old one at stop. */
    for (int i = 0; i < 30; i++) {
        void *forced = roofline_sampling_start(1, 0, 0);
        /* This ends the runtime's threads, as libgomp does when a team shrinks. */
        assert_int_equal(omp_pause_resource_all(omp_pause_hard), 0);
        roofline_sampling_stop(forced, "forced");
    }
    const struct row *rows = finish_with_rows(30);
    for (int i = 0; i < 30; i++)
        assert_string_equal(rows[i].type, "PARTIAL");
    assert_int_equal(times_said("started or replaced"), 1);
}

TEST(a_forced_region_around_a_larger_team_is_partial)
{
    init_with_software_events();
    omp_set_num_threads(2);
    void *forced = roofline_sampling_start(1, 0, 0);
#pragma omp parallel num_threads(4)
    touch_pages(PAGES);
    roofline_sampling_stop(forced, "forced");
    assert_string_equal(finish_with_rows(1)->type, "PARTIAL");
}

static void *sample_pages(void *unused)
{
    void *sample = roofline_sampling_start(0, 0, 0);
    touch_pages(PAGES / 10);
    roofline_sampling_stop(sample, "thread");
    return unused;
}

static void sample_in_new_thread(void)
{
    pthread_t thread;
    assert_int_equal(pthread_create(&thread, NULL, sample_pages, NULL), 0);
    pthread_join(thread, NULL);
}

static int open_descriptors(void)
{
    int count = 0;
    DIR *folder = opendir("/proc/self/fd");
    while (readdir(folder))
        count++;
    closedir(folder);
    return count;
}

TEST(threads_that_come_and_go_leave_no_counters_open)
{
    init_with_software_events();
    int before = open_descriptors();
    for (int i = 0; i < 50; i++)
        sample_in_new_thread();
    assert_int_equal(open_descriptors(), before);
    const struct row *rows = finish_with_rows(50);
    for (int i = 0; i < 50; i++)
        assert_counted(&rows[i], PAGES / 10, 1);
}

TEST(a_thread_that_cannot_be_counted_is_partial)
{
    struct rlimit limit;
    init_with_software_events();
    /* An OpenMP runtime may need files to start. */
    omp_get_max_threads();
    getrlimit(RLIMIT_NOFILE, &limit);
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){0, limit.rlim_max});
    sample_in_new_thread();
    setrlimit(RLIMIT_NOFILE, &limit);
    assert_string_equal(finish_with_rows(1)->type, "PARTIAL");
    assert_int_equal(times_said("a thread can't be counted"), 1);
}

TEST(a_second_run_may_count_other_events)
{
    choose_software_events();
    for (int weight = 1; weight <= 2; weight++) {
        set_events("ROOFLINE_PAPI_FLOPS", fault_event, weight == 1 ? "" : "*2");
        roofline_sampling_init(TABLE, 0, ROOFLINE_MACHINE);
#pragma omp parallel num_threads(2)
        sample_pages(NULL);
        const struct row *row = finish_with_rows(1);
        assert_counted(row, 2 * PAGES / 10, 2);
        assert_int_equal(row->flops, row->bytes / PAGE_WEIGHT * weight);
    }
}

TEST(events_are_also_read_under_the_names_that_open_mpi_forwards)
{
    choose_software_events();
    unsetenv("ROOFLINE_PAPI_FLOPS");
    unsetenv("ROOFLINE_PAPI_BYTES");
    set_events("OMPI_ROOFLINE_PAPI_FLOPS", clock_event, "*2");
    set_events("OMPI_ROOFLINE_PAPI_BYTES", fault_event, "*4096");
    roofline_sampling_init(TABLE, 0, ROOFLINE_MACHINE);
    sample_pages(NULL);
    assert_counted(finish_with_rows(1), PAGES / 10, 1);
}

TEST(best_keeps_papi_though_traffic_is_wanted)
{
    setenv("ROOFLINE_COUNTERS", "best", 1);
    setenv("ROOFLINE_TRAFFIC", "sampled", 1);
    init_with_software_events();
    sample_pages(NULL);
    assert_counted(finish_with_rows(1), PAGES / 10, 1);
    assert_null(roofline_sampling_last_error());
}

static void sample_and_finish(void)
{
    sample_once(5, 6, "child");
    roofline_sampling_fini();
}

TEST(a_forked_child_leaves_its_parents_counters_running)
{
    init_with_software_events();
    sample_once(0, 0, "warm");
    assert_int_equal(run_in_child(sample_and_finish), 0);
    sample_pages(NULL);
    struct rows rows = {finish_with_rows(3), 3};
    assert_int_equal(sum_rows(rows, "child").flops, 5);
    assert_counted(&rows.at[2], PAGES / 10, 1);
}

TEST(a_missing_event_is_never_a_silent_zero)
{
    static const char *const lists[][2] = {
        {",NO_SUCH_EVENT*8", "NO_SUCH_EVENT"},
        {"*1,5", "can't count 5"},
        {",OTHER*eight", "ROOFLINE_PAPI_BYTES: \"OTHER*eight\""},
    };
    choose_software_events();
    for (size_t i = 0; i < COUNT_OF(lists); i++) {
        set_events("ROOFLINE_PAPI_BYTES", clock_event, lists[i][0]);
        roofline_sampling_init(TABLE, 0, ROOFLINE_MACHINE);
        sample_once(5, 6, "given");
        const struct row *row = finish_with_rows(1);
        assert_true(row->flops == 5 && row->bytes == 6);
        assert_string_equal(row->type, "APP");
        assert_contains(roofline_sampling_last_error(), lists[i][1]);
    }
}

TEST(a_program_may_start_papi_after_it_was_of_no_use_to_us)
{
    choose_software_events();
    setenv("ROOFLINE_PAPI_BYTES", "NO_SUCH_EVENT", 1);
    roofline_sampling_init(TABLE, 0, ROOFLINE_MACHINE);
    assert_true(program_starts_papi());
}

TEST(a_program_that_uses_papi_keeps_it)
{
    choose_software_events();
    PAPI_library_init(PAPI_VER_CURRENT);
    roofline_sampling_init(TABLE, 0, ROOFLINE_MACHINE);
    sample_once(5, 6, "given");
    assert_true(program_starts_papi());
    assert_string_equal(finish_with_rows(1)->type, "APP");
}

TEST(files_that_take_the_numbers_of_papis_descriptors_are_left_alone)
{
    enum { FILES = 32 };
    init_with_software_events();
    sample_once(0, 0, "before");
    write_file("input", "more than PAPI would read of it at once");
    for (int fd = STDERR_FILENO + 1; fd < FILES; fd++)
        close(fd);
    while (open("input", O_RDONLY) < FILES)
        continue;
    sample_once(0, 0, "after");
    assert_string_equal(finish_with_rows(2)[1].type, "PARTIAL");
    assert_int_equal(times_said("closed PAPI's descriptors"), 1);
    for (int fd = STDERR_FILENO + 1; fd < FILES; fd++)
        assert_int_equal(lseek(fd, 0, SEEK_CUR), 0);
}

TEST(no_counter_stands_in_for_a_closed_stream)
{
    choose_software_events();
    close(STDIN_FILENO);
    roofline_sampling_init(TABLE, 0, ROOFLINE_MACHINE);
    sample_pages(NULL);
    assert_int_equal(fcntl(STDIN_FILENO, F_GETFD), -1);
    assert_counted(finish_with_rows(1), PAGES / 10, 1);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(counts_follow_the_kernels_own_clock),
        cmocka_unit_test(an_outer_region_includes_its_inner_ones),
        cmocka_unit_test(each_kind_of_region_counts_its_own_threads),
        cmocka_unit_test(a_forced_region_that_loses_a_thread_is_partial),
        cmocka_unit_test(a_forced_region_around_a_larger_team_is_partial),
        cmocka_unit_test(threads_that_come_and_go_leave_no_counters_open),
        cmocka_unit_test(a_thread_that_cannot_be_counted_is_partial),
        cmocka_unit_test(a_second_run_may_count_other_events),
        cmocka_unit_test(events_are_also_read_under_the_names_that_open_mpi_forwards),
        cmocka_unit_test(best_keeps_papi_though_traffic_is_wanted),
        cmocka_unit_test(a_forked_child_leaves_its_parents_counters_running),
        cmocka_unit_test(a_missing_event_is_never_a_silent_zero),
        cmocka_unit_test(a_program_may_start_papi_after_it_was_of_no_use_to_us),
        cmocka_unit_test(a_program_that_uses_papi_keeps_it),
        cmocka_unit_test(files_that_take_the_numbers_of_papis_descriptors_are_left_alone),
        cmocka_unit_test(no_counter_stands_in_for_a_closed_stream),
    };
    return RUN_TESTS(tests, argc, argv);
}
