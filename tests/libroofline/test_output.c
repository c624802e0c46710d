/* Where rows go, what they say, and when they get there. */
#include "rows.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/time.h>
#include <sys/utsname.h>
#include <sys/wait.h>
#include <unistd.h>

static void write_one_run(const char *name, int append)
{
    setenv("ROOFLINE_COUNTERS", "manual", 1);
    roofline_sampling_init(name, append, ROOFLINE_MACHINE);
    sample_once(1, 1, "row");
    roofline_sampling_fini();
}

TEST(append_writes_the_header_only_to_an_empty_file)
{
    write_one_run(TABLE, 1);
    write_one_run(TABLE, 1);
    assert_int_equal(read_rows(TABLE).count, 2);
    write_one_run(TABLE, 0);
    assert_int_equal(read_rows(TABLE).count, 1);
    write_file(TABLE, "");
    write_one_run(TABLE, 1);
    assert_int_equal(read_rows(TABLE).count, 1);
}

TEST(numbers_of_every_length_are_written_as_printf_writes_them)
{
    const long digits = 9012345678901234567;
    init_manual(ROOFLINE_MACHINE);
    for (long number = digits, power = 1; number > 0; number /= 10, power *= number ? 10 : 1)
        sample_once(number, power, "row");
    roofline_sampling_fini();
    for (long number = digits, power = 1; number > 0; number /= 10, power *= number ? 10 : 1) {
        char columns[64];
        snprintf(columns, sizeof columns, " %16ld %16ld %10d ", power, number, 1);
        assert_contains(file_text(TABLE), columns);
    }
}

TEST(append_starts_on_a_new_line)
{
    write_file(TABLE, "a note with no newline");
    write_one_run(TABLE, 1);
    assert_contains(file_text(TABLE), "no newline\n       Machine:0 ");
}

TEST(info_is_joined_with_larm_info_at_every_stop)
{
    static const struct {
        const char *info, *larm_info, *expected;
    } cases[] = {
        {"a", NULL, "a"},
        {"a", "b", "a_b"},
        {NULL, "c", "c"},
        {NULL, NULL, ""},
        {"", "d", "d"},
        {"e", "", "e"},
        {"two  words", "x\ty", "two  words_x\\x09y"},
        {"a\nb\r\x7f", NULL, "a\\x0ab\\x0d\\x7f"},
        {"C:\\x41 %s é", NULL, "C:\\x41 %s é"},
    };
    init_manual(ROOFLINE_MACHINE);
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        unsetenv("LARM_INFO");
        if (cases[i].larm_info)
            setenv("LARM_INFO", cases[i].larm_info, 1);
        sample_once(1, 1, cases[i].info);
    }
    const struct row *rows = finish_with_rows(COUNT_OF(cases));
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_string_equal(rows[i].info, cases[i].expected);
}

TEST(a_long_info_is_kept_whole)
{
    static char info[200001];
    memset(info, '\n', sizeof info - 1);
    init_manual(ROOFLINE_MACHINE);
    sample_once(1, 1, info);
    finish_with_rows(1);
    assert_int_equal(strlen(strstr(file_text(TABLE), "\\x0a")), 4 * strlen(info) + 1);
}

static void print_around_rows(void)
{
    assert_non_null(freopen("stdout", "w", stdout));
    printf("before\n");
    setenv("ROOFLINE_COUNTERS", "manual", 1);
    setenv("PMI_RANK", "3", 1);
    roofline_sampling_init(NULL, 0, ROOFLINE_MACHINE);
    sample_once(1, 1, "first");
    printf("between\n");
    sample_once(1, 1, "second");
    roofline_sampling_fini();
    printf("after\n");
}

TEST(stdout_keeps_its_order_and_stays_open)
{
    assert_int_equal(run_in_child(print_around_rows), 0);
    const char *output = file_text("stdout");
    assert_contains(output, "before\n        Location");
    assert_contains(output, "first\nbetween\n");
    assert_contains(output, "second\nafter\n");
}

static void sample_to_standard_streams(void)
{
    dup2(open("log", O_WRONLY | O_APPEND), STDOUT_FILENO);
    dup2(STDOUT_FILENO, STDERR_FILENO);
    setenv("PMI_RANK", "3", 1);
    write_one_run("/dev/stdout", 0);
    write_one_run("/dev/stderr", 0);
}

TEST(naming_a_standard_stream_does_not_truncate_its_file)
{
    write_file("log", "earlier\n");
    assert_int_equal(run_in_child(sample_to_standard_streams), 0);
    assert_contains(file_text("log"), "earlier\n        Location");
    assert_contains(file_text("log"), "row\n        Location");
}

TEST(runs_that_are_sent_to_one_file_keep_each_other)
{
    write_file(TABLE, "from another process\n");
    setenv("ROOFLINE_OUTPUT", TABLE, 1);
    write_one_run("first", 0);
    write_one_run("second", 0);
    assert_int_equal(read_rows(TABLE).count, 2);
}

TEST(the_name_may_hold_rank_host_and_process)
{
    struct utsname host;
    char expected[256];
    uname(&host);
    snprintf(expected, sizeof expected, "7-%s-%ld-%%-%%x%%", host.nodename, (long)getpid());
    setenv("PMI_RANK", "7", 1);
    setenv("ROOFLINE_OUTPUT", "%r-%h-%p-%%-%x%", 1);
    write_one_run(TABLE, 0);
    assert_int_equal(read_rows(expected).count, 1);
    assert_int_not_equal(access(TABLE, F_OK), 0);
}

TEST(ranks_never_share_a_file)
{
    static const struct {
        const char *variables[4][2];
        const char *expected;
    } jobs[] = {
        {{{"PMI_RANK", "0"}, {"PMI_SIZE", "2"}}, "t.0"},
        {{{"PMI_RANK", "0"}, {"PMI_SIZE", "1"}}, "t"},
        {{{"OMPI_COMM_WORLD_RANK", "5"}, {"OMPI_COMM_WORLD_SIZE", "8"}}, "t.5"},
        {{{"PMIX_RANK", "2"}}, "t.2"},
        {{{"PALS_RANKID", "4"}}, "t.4"},
        {{{"PMI_ID", "1"}, {"PMI_PORT", "node:4711"}}, "t.1"},
        {{{"FLUX_TASK_RANK", "6"}, {"FLUX_JOB_SIZE", "8"}}, "t.6"},
        {{{"SLURM_PROCID", "0"},
          {"SLURM_NTASKS", "128"},
          {"SLURM_JOB_ID", "9"},
          {"SLURM_STEP_ID", "-5"}},
         "t"},
        {{{"SLURM_PROCID", "0"},
          {"SLURM_NTASKS", "4"},
          {"SLURM_JOB_ID", "9"},
          {"SLURM_STEP_ID", "0"}},
         "t.0"},
        {{{"SLURM_PROCID", "0"}, {"SLURM_NTASKS", "4"}, {"SLURM_JOB_ID", "9"}}, "t"},
        {{{"SLURM_PROCID", "0"}, {"PMI_RANK", "3"}, {"PMI_SIZE", "4"}}, "t.3"},
    };
    for (size_t job = 0; job < COUNT_OF(jobs); job++) {
        for (int i = 0; i < 4 && jobs[job].variables[i][0]; i++)
            setenv(jobs[job].variables[i][0], jobs[job].variables[i][1], 1);
        write_one_run("t", 0);
        assert_int_equal(unlink(jobs[job].expected), 0);
        for (int i = 0; i < 4 && jobs[job].variables[i][0]; i++)
            unsetenv(jobs[job].variables[i][0]);
    }
}

TEST(the_metadata_says_where_each_run_was)
{
    skip_under_sanitizer("thread", "its own thread widens the process's binding");
    struct utsname host;
    char expected[256];
    uname(&host);
    move_to_cpu(usable_cpu(0));
    write_one_run("t%r", 0);
    setenv("PMI_RANK", "0", 1);
    setenv("PMI_SIZE", "1", 1);
    size_t first_run_size = strlen(file_text("t0"));
    write_one_run("t%r", 1);
    snprintf(expected, sizeof expected,
             "}\n{\"format\": 1, \"offset\": %zu, \"host\": \"%s\", \"rank\": 0, \"ranks\": 1, "
             "\"cpuset\": \"%d\", \"cpu_model\": ",
             first_run_size, host.nodename, usable_cpu(0));
    assert_contains(file_text("t0.meta"), expected);
    assert_contains(file_text("t0.meta"), "\"rank\": null, \"ranks\": null");
}

TEST(an_unwritable_path_is_reported_once)
{
    static char long_name[5000];
    memset(long_name, 'x', sizeof long_name - 1);
    assert_int_equal(mkfifo("unread pipe", 0600), 0);
    const char *const names[] = {"no/such/folder", ".", "unread pipe", long_name};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        write_one_run(names[i], 0);
        assert_contains(roofline_sampling_last_error(), "nothing is sampled");
        assert_int_equal(times_said("roofline:"), i + 1);
    }
    assert_int_equal(times_said("no/such/folder: No such file or directory"), 1);
}

/* Gives the program's file every number that the library could have had. */
static void replace_all_descriptors(void)
{
    for (int fd = 3; fd < 512; fd++)
        close(fd);
    int own = open("own", O_WRONLY | O_CREAT | O_APPEND, 0644);
    for (int fd = own + 1; fd < 512; fd++)
        dup2(own, fd);
}

static void sample_after_closing_all(void)
{
    init_manual(ROOFLINE_MACHINE);
    sample_once(1, 1, "before");
    replace_all_descriptors();
    assert_int_equal(mkdir("elsewhere", 0700) | chdir("elsewhere"), 0);
    sample_once(1, 1, "after");
    roofline_sampling_fini();
    for (int fd = 3; fd < 512; fd++)
        assert_true(fcntl(fd, F_GETFD) >= 0);
}

TEST(a_program_may_close_all_descriptors)
{
    assert_int_equal(run_in_child(sample_after_closing_all), 0);
    assert_string_equal(file_text("own"), "");
    assert_int_equal(read_rows(TABLE).count, 2);
    assert_nothing_said();
}

static void sample_with_closed_streams(void)
{
    close(STDIN_FILENO);
    close(STDOUT_FILENO);
    init_manual(ROOFLINE_MACHINE);
    assert_int_equal(write(STDIN_FILENO, "own\n", 4), -1);
    assert_int_equal(write(STDOUT_FILENO, "own\n", 4), -1);
    sample_once(1, 1, "row");
    finish_with_rows(1);

    roofline_sampling_init(NULL, 0, ROOFLINE_MACHINE);
    replace_all_descriptors();
    sample_once(1, 1, "row");
    roofline_sampling_fini();
}

TEST(the_table_never_stands_in_for_a_closed_stream)
{
    assert_int_equal(run_in_child(sample_with_closed_streams), 0);
    assert_string_equal(file_text("own"), "");
    assert_int_equal(times_said("stdout is closed"), 1);
}

TEST(settings_are_read_as_open_mpi_forwards_them)
{
    setenv("OMPI_ROOFLINE_OUTPUT", "forwarded", 1);
    setenv("OMPI_ROOFLINE_BARRIER", "perhaps", 1);
    setenv("OMPI_LARM_INFO", "far", 1);
    write_one_run(TABLE, 0);
    assert_string_equal(read_rows("forwarded").at->info, "row_far");
    assert_int_equal(times_said("perhaps"), 1);
}

TEST(a_full_disk_is_reported_once)
{
    write_one_run("/dev/full", 0);
    assert_contains(roofline_sampling_last_error(), "No space left");
    assert_int_equal(times_said("roofline:"), 1);
}

static void write_past_file_size_limit(void)
{
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){5000, 5000});
    init_manual(ROOFLINE_MACHINE);
    for (int i = 0; i < 5000; i++)
        sample_once(1, 1, "row");
}

TEST(a_file_that_fills_up_keeps_whole_rows)
{
    assert_int_equal(run_in_child(write_past_file_size_limit), 0);
    assert_int_equal(read_rows(TABLE).count, (5000 - 95) / 94);
    assert_int_equal(times_said("File too large"), 1);
}

TEST(a_long_region_is_written_at_once)
{
    init_manual(ROOFLINE_MACHINE);
    void *outer = roofline_sampling_start(0, 1, 1);
    sleep_ms(110);
    sample_once(1, 1, "just written");
    roofline_sampling_stop(outer, "long");
    assert_int_equal(read_rows(TABLE).count, 2);
}

static void sample_at_exit(void)
{
    sample_once(1, 1, "at exit");
}

static void exit_without_fini(void)
{
    atexit(sample_at_exit);
    init_manual(ROOFLINE_MACHINE);
    for (int i = 0; i < 1000; i++)
        sample_once(1, 1, "row");
}

TEST(exit_without_fini_loses_nothing)
{
    assert_int_equal(run_in_child(exit_without_fini), 0);
    assert_int_equal(read_rows(TABLE).count, 1001);
}

/* Shared with a child that will not live to report. */
static struct progress {
    size_t count;
    uint64_t before_stop_ns[400], after_stop_ns[400];
} * progress;

static void share_progress(void)
{
    progress =
        mmap(NULL, sizeof *progress, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    assert_true(progress != MAP_FAILED);
}

static void sample_until_killed(void)
{
    init_manual(ROOFLINE_MACHINE);
    for (; progress->count < COUNT_OF(progress->after_stop_ns); progress->count++) {
        sleep_ms(1);
        progress->before_stop_ns[progress->count] = now_ns(CLOCK_MONOTONIC);
        sample_once(1, 1, "row");
        progress->after_stop_ns[progress->count] = now_ns(CLOCK_MONOTONIC);
    }
    raise(SIGKILL);
}

TEST(a_kill_loses_only_a_tenth_of_a_second)
{
    share_progress();
    assert_int_equal(WTERMSIG(run_in_child(sample_until_killed)), SIGKILL);
    size_t kept = read_rows(TABLE).count, last = progress->count - 1;
    assert_in_range(kept, 1, progress->count);
    if (kept < last)
        assert_in_range(progress->before_stop_ns[last] - progress->after_stop_ns[kept], 0,
                        100000000);
}

static void exit_from_handler(int signal_number)
{
    (void)signal_number;
    exit(0); // NOLINT(bugprone-signal-handler,cert-sig30-c): programs do this at a time limit
}

static void sample_until_alarm(void)
{
    init_manual(ROOFLINE_MACHINE);
    /* Until the buffer has stopped growing, as exit may not interrupt malloc. */
    for (; progress->count < 2000; progress->count++)
        sample_once(1, 1, "row");
    signal(SIGALRM, exit_from_handler);
    setitimer(ITIMER_REAL, &(struct itimerval){.it_value.tv_usec = 3000}, NULL);
    for (;; progress->count++)
        sample_once(1, 1, "row");
}

TEST(exit_from_a_signal_handler_neither_hangs_nor_loses_rows)
{
    share_progress();
    for (int attempt = 0; attempt < 5; attempt++) {
        progress->count = 0;
        assert_int_equal(run_in_child(sample_until_alarm), 0);
        assert_in_range(read_rows(TABLE).count, progress->count, progress->count + 1);
    }
}

static void sample_in_child(void)
{
    sample_once(1, 1, "child");
}

TEST(a_forked_child_does_not_repeat_its_parents_rows)
{
    init_manual(ROOFLINE_MACHINE);
    for (int i = 0; i < 10; i++)
        sample_once(1, 1, "parent");
    assert_int_equal(run_in_child(sample_in_child), 0);
    struct rows rows = {finish_with_rows(11), 11};
    assert_int_equal(sum_rows(rows, "parent").flops, 10);
    assert_int_equal(sum_rows(rows, "child").flops, 1);
}

static void check_own_file(void)
{
    char name[32];
    snprintf(name, sizeof name, "t%ld", (long)getpid());
    sample_once(1, 1, "own");
    roofline_sampling_fini();
    assert_int_equal(read_rows(name).count, 1);
}

TEST(a_forked_child_gets_its_own_file_for_percent_p)
{
    setenv("ROOFLINE_OUTPUT", "t%p", 1);
    init_manual(ROOFLINE_MACHINE);
    assert_int_equal(run_in_child(check_own_file), 0);
    check_own_file();
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(append_writes_the_header_only_to_an_empty_file),
        cmocka_unit_test(numbers_of_every_length_are_written_as_printf_writes_them),
        cmocka_unit_test(append_starts_on_a_new_line),
        cmocka_unit_test(info_is_joined_with_larm_info_at_every_stop),
        cmocka_unit_test(a_long_info_is_kept_whole),
        cmocka_unit_test(stdout_keeps_its_order_and_stays_open),
        cmocka_unit_test(naming_a_standard_stream_does_not_truncate_its_file),
        cmocka_unit_test(runs_that_are_sent_to_one_file_keep_each_other),
        cmocka_unit_test(the_name_may_hold_rank_host_and_process),
        cmocka_unit_test(ranks_never_share_a_file),
        cmocka_unit_test(the_metadata_says_where_each_run_was),
        cmocka_unit_test(an_unwritable_path_is_reported_once),
        cmocka_unit_test(a_program_may_close_all_descriptors),
        cmocka_unit_test(the_table_never_stands_in_for_a_closed_stream),
        cmocka_unit_test(settings_are_read_as_open_mpi_forwards_them),
        cmocka_unit_test(a_full_disk_is_reported_once),
        cmocka_unit_test(a_file_that_fills_up_keeps_whole_rows),
        cmocka_unit_test(a_long_region_is_written_at_once),
        cmocka_unit_test(exit_without_fini_loses_nothing),
        cmocka_unit_test(a_kill_loses_only_a_tenth_of_a_second),
        cmocka_unit_test(exit_from_a_signal_handler_neither_hangs_nor_loses_rows),
        cmocka_unit_test(a_forked_child_does_not_repeat_its_parents_rows),
        cmocka_unit_test(a_forked_child_gets_its_own_file_for_percent_p),
    };
    return RUN_TESTS(tests, argc, argv);
}
