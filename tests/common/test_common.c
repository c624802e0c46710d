#include "harness.h"

#include "descriptor.h"
#include "file_io.h"
#include "fortran_string.h"
#include "launcher.h"
#include "proc_stat.h"
#include "setting.h"
#include "text.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

static const char *const colours[] = {"pink", "white"};

TEST(settings_take_any_letter_case)
{
    struct reason why;
    size_t choice = 0;
    bool on = true;
    setenv("COLOUR", "WhITe", 1);
    setenv("SWITCH", "Off", 1);
    assert_true(setting_choice("COLOUR", colours, 2, &choice, &why));
    assert_true(setting_switch("SWITCH", &on, &why));
    assert_int_equal(choice, 1);
    assert_false(on);
}

TEST(an_unknown_setting_lists_the_accepted_values)
{
    struct reason why;
    size_t choice = 0;
    setenv("COLOUR", "whit\ne", 1);
    assert_false(setting_choice("COLOUR", colours, 2, &choice, &why));
    assert_string_equal(why.text, "COLOUR=whit?e is not one of: pink, white; using pink");
    setenv("COLOUR", "", 1);
    assert_true(setting_choice("COLOUR", colours, 2, &choice, &why));
    assert_int_equal(choice, 0);
}

TEST(a_closed_pipe_fails_without_a_signal)
{
    int ends[2];
    sigset_t signals;
    signal(SIGPIPE, SIG_DFL);
    assert_int_equal(pipe(ends), 0);
    close(ends[0]);
    assert_int_equal(write_fully(ends[1], "x", 1, AT_FILE_POSITION), 0);
    assert_int_equal(errno, EPIPE);
    sigprocmask(SIG_BLOCK, NULL, &signals);
    assert_false(sigismember(&signals, SIGPIPE));
}

TEST(a_write_changes_the_mask_only_for_its_own_signals)
{
    sigset_t saved, other, signals;
    sigemptyset(&other);
    sigaddset(&other, SIGURG);
    write_signals_hold(&saved);
    sigprocmask(SIG_BLOCK, &other, NULL);
    write_signals_release(&saved, false);
    sigprocmask(SIG_UNBLOCK, &other, &signals);
    assert_true(sigismember(&signals, SIGURG));
    assert_false(sigismember(&signals, SIGXFSZ));
}

TEST(json_strings_are_escaped)
{
    struct text text = {0};
    const char expected[] = "\"a\\u0022\\u005c\\u000a\\u00e9\"null";
    text_add_json_string(&text, "a\"\\\n\xe9");
    text_add_json_string(&text, NULL);
    assert_int_equal(text.length, strlen(expected));
    assert_memory_equal(text.data, expected, text.length);
    text_free(&text);
}

TEST(utf8_stays_and_other_bytes_are_escaped)
{
    struct text text = {0};
    const char expected[] = "\"nœud €😀\"é\\x1b\\xc2\\x9b\\xc0\\xaf\\xed\\xa0\\x80\\xe2\\x82";
    text_add_json_string(&text, "nœud €😀");
    text_add_printable(&text, "é\x1b\xc2\x9b\xc0\xaf\xed\xa0\x80\xe2\x82");
    assert_int_equal(text.length, strlen(expected));
    assert_memory_equal(text.data, expected, text.length);
    text_free(&text);
}

TEST(each_launcher_gives_its_rank_and_size)
{
    static const struct {
        char *environment[7];
        long rank, size;
    } cases[] = {
        {{"PMI_RANK_X=1", "PMI_RANK=", "PMIX_RANK=2x"}, -1, -1},
        {{"OMPI_COMM_WORLD_RANK=3", "OMPI_COMM_WORLD_SIZE=4", "PMIX_RANK=3"}, 3, 4},
        {{"SLURM_PROCID=0", "SLURM_NTASKS=1", "PMI_RANK=5", "PMI_SIZE=8"}, 5, 8},
        {{"PMI_PORT=host:1", "PMI_ID=2", "SLURM_PROCID=0", "SLURM_NTASKS=1"}, 2, -1},
        {{"FLUX_TASK_RANK=6", "FLUX_JOB_SIZE=7", "SLURM_PROCID=1", "PMIX_RANK=1"}, 6, 7},
        {{"SLURM_JOB_ID=9", "SLURM_PROCID=1", "SLURM_NTASKS=128", "SLURM_STEP_ID=0"}, 1, 128},
        {{"SLURM_JOB_ID=9", "SLURM_PROCID=0", "SLURM_NTASKS=128"}, -1, -1},
        {{"SLURM_JOB_ID=9", "SLURM_PROCID=0", "SLURM_NTASKS=128", "SLURM_STEP_ID=-5"}, -1, -1},
        {{"SLURM_JOB_ID=9", "SLURM_PROCID=0", "SLURM_STEP_ID=4294967290"}, -1, -1},
        {{"SLURM_JOB_ID=9", "SLURM_PROCID=0", "SLURM_STEP_ID=-5", "PMI_RANK=1"}, 1, -1},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        struct launcher_place place = launcher_place_in(cases[i].environment);
        assert_int_equal(place.rank, cases[i].rank);
        assert_int_equal(place.size, cases[i].size);
    }
}

TEST(a_descriptor_never_stands_in_for_a_standard_stream)
{
    struct descriptor ours;
    close(STDIN_FILENO);
    assert_true(descriptor_adopt(&ours, open("/dev/null", O_RDONLY)));
    assert_int_equal(fcntl(STDIN_FILENO, F_GETFD), -1);
    assert_int_equal(fcntl(descriptor_fd(&ours), F_GETFD), FD_CLOEXEC);
    assert_true(descriptor_close(&ours));
}

TEST(a_descriptor_whose_number_was_reused_is_left_to_the_program)
{
    struct descriptor ours;
    char byte = 1;
    assert_true(descriptor_adopt(&ours, open("/dev/zero", O_RDONLY)));
    int theirs = dup2(open("/dev/null", O_RDONLY), ours.fd);
    assert_int_equal(descriptor_fd(&ours), -1);
    assert_int_equal(descriptor_fd_or_reopen(&ours, "/dev/full", O_RDONLY), -1);
    assert_int_equal(errno, ESTALE);

    struct descriptor lost = ours;
    assert_int_equal(read(descriptor_fd_or_reopen(&ours, "/dev/zero", O_RDONLY), &byte, 1), 1);
    assert_int_equal(byte, 0);
    assert_true(descriptor_close(&lost));
    assert_int_equal(fcntl(theirs, F_GETFD), 0);
}

TEST(fortran_strings_end_at_blanks_or_a_nul)
{
    char buffer[8];
    assert_string_equal(fortran_string_to_c(&(struct fortran_string){" a b  ", 6}, buffer, 8),
                        " a b");
    assert_string_equal(fortran_string_to_c(&(struct fortran_string){"ab \0cd", 6}, buffer, 8),
                        "ab");
    assert_string_equal(fortran_string_to_c(&(struct fortran_string){"abcd", 2}, buffer, 8), "ab");
    assert_string_equal(fortran_string_to_c(&(struct fortran_string){"0123456789", 10}, buffer, 8),
                        "0123456");
    assert_null(fortran_string_to_c(&(struct fortran_string){"   ", 3}, buffer, 8));
    assert_null(fortran_string_to_c(NULL, buffer, 8));
}

TEST(a_programs_name_does_not_shift_the_fields_of_stat)
{
    assert_int_equal(prctl(PR_SET_NAME, "a) Z 1 (b c)"), 0);
    assert_int_equal(proc_stat_read_number(getpid(), STAT_PARENT), getppid());
    assert_int_equal(*proc_stat_field("7 (a) Z) R 5", STAT_STATE), 'R');
    assert_null(proc_stat_field("7 (a) R 5", STAT_FLAGS));
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(settings_take_any_letter_case),
        cmocka_unit_test(an_unknown_setting_lists_the_accepted_values),
        cmocka_unit_test(a_closed_pipe_fails_without_a_signal),
        cmocka_unit_test(a_write_changes_the_mask_only_for_its_own_signals),
        cmocka_unit_test(json_strings_are_escaped),
        cmocka_unit_test(utf8_stays_and_other_bytes_are_escaped),
        cmocka_unit_test(each_launcher_gives_its_rank_and_size),
        cmocka_unit_test(a_descriptor_never_stands_in_for_a_standard_stream),
        cmocka_unit_test(a_descriptor_whose_number_was_reused_is_left_to_the_program),
        cmocka_unit_test(fortran_strings_end_at_blanks_or_a_nul),
        cmocka_unit_test(a_programs_name_does_not_shift_the_fields_of_stat),
    };
    return RUN_TESTS(tests, argc, argv);
}
