#include "harness.h"

#include "file_io.h"
#include "fortran_string.h"
#include "setting.h"
#include "text.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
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

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(settings_take_any_letter_case),
        cmocka_unit_test(an_unknown_setting_lists_the_accepted_values),
        cmocka_unit_test(a_closed_pipe_fails_without_a_signal),
        cmocka_unit_test(json_strings_are_escaped),
        cmocka_unit_test(fortran_strings_end_at_blanks_or_a_nul),
    };
    return RUN_TESTS(tests, argc, argv);
}
