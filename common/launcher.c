#include "launcher.h"

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Schedulers come last, since their variables are also set under an mpiexec inside their job. */
static const struct launcher {
    const char *rank;
    /* NULL where a launcher doesn't tell. */
    const char *size;
    bool needs_slurm_step;
} launchers[] = {
    {"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE", false},
    {"MV2_COMM_WORLD_RANK", "MV2_COMM_WORLD_SIZE", false},
    {"PMI_RANK", "PMI_SIZE", false},
    {"PMI_ID", NULL, false},
    {"PALS_RANKID", NULL, false},
    {"ALPS_APP_PE", NULL, false},
    {"FLUX_TASK_RANK", "FLUX_JOB_SIZE", false},
    {"PMIX_RANK", "SLURM_STEP_NUM_TASKS", false},
    {"SLURM_PROCID", "SLURM_NTASKS", true},
};

/* NULL for a variable that is unset or empty. */
static const char *value_of(char *const environment[], const char *name)
{
    size_t length = strlen(name);
    for (; environment && *environment; environment++)
        if (strncmp(*environment, name, length) == 0 && (*environment)[length] == '=')
            return (*environment)[length + 1] ? *environment + length + 1 : NULL;
    return NULL;
}

/* -1 unless the variable holds a whole number. */
static long number_in(char *const environment[], const char *name)
{
    const char *text = name ? value_of(environment, name) : NULL;
    if (!text)
        return -1;
    char *end;
    long number = strtol(text, &end, 10);
    return *end == '\0' && number >= 0 ? number : -1;
}

/*
 * A batch script has the variables of a rank, though nothing launched it as one. Its step has no
 * id, or one of the last 16 of 32 bits, which some versions of Slurm print as negative.
 */
static bool is_in_slurm_script(char *const environment[])
{
    long long step = number_in(environment, "SLURM_STEP_ID");
    return value_of(environment, "SLURM_JOB_ID") && (step < 0 || step >= 0xfffffff0);
}

struct launcher_place launcher_place_in(char *const environment[])
{
    for (size_t i = 0; i < sizeof launchers / sizeof *launchers; i++) {
        long rank = number_in(environment, launchers[i].rank);
        if (rank >= 0 && !(launchers[i].needs_slurm_step && is_in_slurm_script(environment)))
            return (struct launcher_place){rank, number_in(environment, launchers[i].size)};
    }
    return (struct launcher_place){-1, -1};
}

long launcher_rank(void)
{
    return launcher_place_in(environ).rank;
}

long launcher_size(void)
{
    return launcher_place_in(environ).size;
}
