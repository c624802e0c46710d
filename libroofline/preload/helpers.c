#include "helpers.h"

#include <fnmatch.h>
#include <stddef.h>
#include <string.h>

static const char *const launchers[] = {
    /* MPI and schedulers */
    "mpiexec*", "mpirun*", "hydra_*_proxy*", "orted", "orterun", "prte", "prted", "prterun", "prun",
    "srun", "salloc", "sbatch", "slurmstepd", "aprun", "jsrun", "flux", "flux-*", "ssh", "rsh",
    /* Shells */
    "sh", "bash", "dash", "ksh", "ksh93", "zsh", "csh", "bsd-csh", "tcsh", "fish", "busybox",
    /* Wrappers */
    "env", "time", "timeout", "nice", "nohup", "setsid", "stdbuf", "xargs", "taskset", "numactl",
    "hwloc-bind", "setarch", "chrt", "prlimit", "perf", "make", "pmmpi-run", "roofline-record",
    NULL};

static const char *const utilities[] = {
    "basename", "cat",  "chmod",    "cp",       "cut",  "date",  "dirname", "echo",   "expr",
    "grep",     "head", "hostname", "id",       "ln",   "ls",    "mkdir",   "mktemp", "mv",
    "nproc",    "ps",   "readlink", "realpath", "rm",   "sed",   "seq",     "sleep",  "sort",
    "tail",     "tee",  "touch",    "tr",       "true", "uname", "wc",      "which",  NULL};

/* A user's own program may well be called "flux", but is seldom where those are installed. */
static const char *const installed[] = {"*/bin/*", "*/sbin/*", "*/libexec/*", "/usr/lib*", NULL};

static bool matches_any(const char *name, const char *const patterns[])
{
    for (; *patterns; patterns++)
        if (fnmatch(*patterns, name, 0) == 0)
            return true;
    return false;
}

bool is_launcher(const char *path)
{
    return matches_any(path, installed) && matches_any(basename(path), launchers);
}

bool is_utility(const char *name)
{
    return matches_any(name, utilities);
}
