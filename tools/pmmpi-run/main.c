/* pmmpi-run: becomes the program, so its process id, signals and exit status are the program's. */
#include "options.h"

#include "node/source_list.h"
#include "preload_setup.h"
#include "run/attach.h"
#include "setting.h"

#include <pmmpi/pm_mpi_run.h>

#include <err.h>
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* In full, so that the closing line names it for a reader in any folder. */
static const char *absolute(const char *log)
{
    static char path[2 * PATH_MAX];
    char here[PATH_MAX];
    if (log[0] == '/' || strlen(log) >= PATH_MAX || !getcwd(here, sizeof here))
        return log;
    snprintf(path, sizeof path, "%s/%s", here, log);
    return path;
}

static bool set_number(const char *name, uint64_t value)
{
    char text[32];
    snprintf(text, sizeof text, "%" PRIu64, value);
    return set_variable(name, text);
}

static bool prepare_environment(const struct options *options)
{
    char folder[PATH_MAX];
    return find_preload_folder("pmmpi", PRELOAD_LIBRARY, folder) &&
           add_preload(folder, PRELOAD_LIBRARY) &&
           set_variable(PM_MPI_RUN_LOG_VARIABLE, options->run.log) &&
           set_number(PM_MPI_RUN_INTERVAL_VARIABLE, options->run.interval_us) &&
           set_number(PID_VARIABLE, (uint64_t)getpid()) &&
           (options->reads_ipm ? set_variable(IPM_VARIABLE, "1") : unsetenv(IPM_VARIABLE) == 0);
}

/* Where one pmmpi-run has become another, the inner one counts. */
static void cancel_outer_run(void)
{
    const char *monitor = setting_text(MONITOR_VARIABLE), *pid = setting_text(PID_VARIABLE);
    if (monitor && pid && strtol(pid, NULL, 10) == getpid())
        protocol_request(monitor, &(struct message){.kind = MESSAGE_CANCEL});
}

int main(int argc, char **argv)
{
    struct options options = parse_options(argc, argv);
    if (options.list_sources) {
        list_sources(stdout);
        if (fflush(stdout) != 0)
            err(EXIT_FAILURE, "can't write the list");
        return EXIT_SUCCESS;
    }
    options.run.log = absolute(options.run.log);
    cancel_outer_run();
    if (!prepare_environment(&options))
        return EXIT_FAILURE;

    char monitor[SOCKET_NAME_SIZE];
    attach_to_monitor(&options.run, monitor);
    if (set_variable(MONITOR_VARIABLE, monitor)) {
        execvp(options.run.command[0], options.run.command);
        warn("can't run %s", options.run.command[0]);
    }
    protocol_request(monitor,
                     &(struct message){.kind = MESSAGE_CANCEL, .exit_status = EXIT_FAILURE});
    return EXIT_FAILURE;
}
