#include "commands.h"
#include "terminal.h"

#include <errno.h>
#include <string.h>

static int run(const struct options *options)
{
    /* Under `watch`, the terminal is the job's. */
    if (options->command != COMMAND_WATCH)
        progress_start();
    if (options->command == COMMAND_ASK || options->command == COMMAND_MATCH)
        return run_handle_command(options);
    if (options->collector_job)
        return run_job_collector(options);
    return options->command == COMMAND_WATCH ? run_watch(options) : run_job_command(options);
}

int main(int argc, char **argv)
{
    struct options options = parse_options(argc, argv);
    int status = run(&options);
    if (fflush(stdout) != 0 || ferror(stdout)) {
        complain("can't write the output: %s", strerror(errno));
        status = status == EXIT_SUCCESS ? EXIT_BAD_INPUT : status;
    }
    targets_free(&options.targets);
    return status;
}
