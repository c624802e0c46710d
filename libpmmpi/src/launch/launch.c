#include "launch.h"

#include "clock.h"
#include "file_io.h"
#include "hash.h"
#include "launcher.h"
#include "proc_stat.h"
#include "rank_set.h"
#include "setting.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

/* An mpiexec comes before the schedulers, whose variables it passes on to its ranks. */
static const struct naming {
    /* Is set in a rank of this launcher. */
    const char *sign;
    const char *names[2];
} namings[] = {
    {"OMPI_COMM_WORLD_RANK", {"PMIX_NAMESPACE", "OMPI_MCA_orte_precondition_transports"}},
    {"MV2_COMM_WORLD_RANK", {"MPIRUN_ID", "MPIRUN_HOST"}},
    {"I_MPI_HYDRA_UUID", {"I_MPI_HYDRA_UUID"}},
    /* Hydra, whose name is not in the environment. */
    {"MPI_LOCALRANKID", {NULL}},
    {"PALS_RANKID", {"PALS_APID"}},
    {"ALPS_APP_PE", {"ALPS_APP_ID"}},
    {"FLUX_TASK_RANK", {"FLUX_JOB_ID"}},
    {"SLURM_STEP_NUM_TASKS", {"SLURM_JOB_ID", "SLURM_STEP_ID"}},
    {"PMIX_RANK", {"PMIX_NAMESPACE"}},
    {"SLURM_PROCID", {"SLURM_JOB_ID", "SLURM_STEP_ID"}},
};

uint64_t unique_id(void)
{
    struct utsname host = {0};
    uname(&host);
    uint64_t process = hash_number(hash_text(HASH_START, host.nodename), (uint64_t)getpid());
    return hash_number(process, clock_ns(CLOCK_REALTIME)) | 1;
}

/* Each of Hydra's proxies is started as `hydra_pmi_proxy --control-port HOST:PORT ...`. */
static bool add_hydra_port(uint64_t *id)
{
    for (pid_t pid = getppid(); pid > 0; pid = (pid_t)proc_stat_read_number(pid, STAT_PARENT)) {
        char path[64], words[4096] = "";
        snprintf(path, sizeof path, "/proc/%d/cmdline", (int)pid);
        read_short_file(path, words, sizeof words - 2);
        const char *option = words + strlen(words) + 1;
        if (strstr(words, "pmi_proxy") && strcmp(option, "--control-port") == 0) {
            *id = hash_text(*id, option + strlen(option) + 1);
            return true;
        }
    }
    return false;
}

static bool add_name(uint64_t *id)
{
    const struct naming *naming = namings, *end = namings + sizeof namings / sizeof *namings;
    while (naming < end && !setting_text(naming->sign))
        naming++;
    if (naming == end || !naming->names[0])
        return add_hydra_port(id);
    for (size_t i = 0; i < 2; i++)
        if (naming->names[i] && setting_text(naming->names[i]))
            *id = hash_text(*id, setting_text(naming->names[i]));
    return setting_text(naming->names[0]) != NULL;
}

struct launch launch_of_this_process(void)
{
    struct launcher_place place = launcher_place_in(environ);
    if (place.rank < 0 || place.rank >= MAX_RANKS)
        return (struct launch){.id = unique_id(), .size = 1};
    struct launch launch = {.id = hash_number(HASH_START, (uint64_t)place.size),
                            .rank = (int)place.rank,
                            .size = place.size};
    launch.is_named = add_name(&launch.id);
    launch.id |= 1;
    return launch;
}
