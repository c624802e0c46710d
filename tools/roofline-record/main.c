/* roofline-record: becomes the program, so its process id, signals and exit status are the
 * program's. */
#include "folder.h"
#include "options.h"
#include "preload_setup.h"
#include "program.h"
#include "traffic/topology.h"
#include "variables.h"

#include <err.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static bool set_flag(const char *name, bool is_on)
{
    return is_on ? set_variable(name, "1") : unsetenv(name) == 0;
}

/* The profiler can't ask hwloc, since a second hwloc in the program would replace its MPI's own. */
static bool set_caches(void)
{
    struct text caches = {0};
    traffic_describe_machine(&caches);
    bool is_set =
        caches.out_of_memory || !caches.data || set_variable(MACHINE_CACHES_VARIABLE, caches.data);
    text_free(&caches);
    return is_set;
}

static bool set_traffic(const struct options *options)
{
    if (options->times || (options->traffic && strcmp(options->traffic, "off") == 0))
        return set_variable("ROOFLINE_TRAFFIC", "off");
    if (!set_caches())
        return false;
    if (options->traffic)
        return set_variable("ROOFLINE_TRAFFIC", options->traffic);
    /* A marked program that is left alone keeps its own counters, unless the user asks. */
    return options->skip_marked || getenv("ROOFLINE_TRAFFIC") ||
           set_variable("ROOFLINE_TRAFFIC", "sampled");
}

static bool prepare_environment(const struct options *options)
{
    char preload_folder[PATH_MAX], folder[PATH_MAX];
    return find_preload_folder("roofline", PRELOAD_LIBRARY, preload_folder) &&
           prepare_folder(options->folder, options->times, folder) &&
           add_preload(preload_folder, PRELOAD_LIBRARY) &&
           set_variable(PROFILE_FOLDER_VARIABLE, folder) &&
           set_variable(PROFILE_COMMAND_VARIABLE, basename(options->command[0])) &&
           set_flag(PROFILE_TIMES_VARIABLE, options->times) &&
           set_flag(PROFILE_SKIP_MARKED_VARIABLE, options->skip_marked) && set_traffic(options);
}

int main(int argc, char **argv)
{
    struct options options = parse_options(argc, argv);
    if (!can_profile(options.command))
        return EXIT_FAILURE;
    if (options.only_check)
        return EXIT_SUCCESS;
    if (!prepare_environment(&options))
        return EXIT_FAILURE;
    execvp(options.command[0], options.command);
    err(EXIT_FAILURE, "can't run %s", options.command[0]);
}
