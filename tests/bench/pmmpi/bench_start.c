/* The time of a whole command, such as `pmmpi-run -- true`, against that of its last word alone. */
#include "timing.h"

#include <err.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

enum { RUNS = 5 };

static char **whole_command, **last_word;

static void run(char **command, int count)
{
    posix_spawn_file_actions_t silence;
    posix_spawn_file_actions_init(&silence);
    posix_spawn_file_actions_addopen(&silence, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
    for (int i = 0; i < count; i++) {
        pid_t child;
        int status;
        if (posix_spawnp(&child, command[0], &silence, NULL, command, environ) != 0 ||
            waitpid(child, &status, 0) != child || status != 0)
            errx(EXIT_FAILURE, "%s failed", command[0]);
    }
    posix_spawn_file_actions_destroy(&silence);
}

static void run_whole(int count)
{
    run(whole_command, count);
}

static void run_last_word(int count)
{
    run(last_word, count);
}

int main(int argc, char **argv)
{
    if (argc < 3)
        errx(2, "usage: bench_start WRAPPER... PROGRAM");
    whole_command = argv + 1;
    last_word = argv + argc - 1;
    struct comparison result = compare(run_whole, run_last_word, RUNS);
    printf("pmmpi-run: adds %.1f ms (goal: 20) to the %.1f ms of `%s`: %.1f\n",
           1e3 * (result.ours - result.baseline), 1e3 * result.baseline, *last_word,
           result.ours / result.baseline);
    return 0;
}
