#include "processes.h"

#include "answers/order.h"
#include "file_io.h"
#include "proc_stat.h"

#include <dirent.h>
#include <unistd.h>

/* The kernel's PF_FORKNOEXEC, among the flags in /proc/PID/stat. */
enum { FORKED_WITHOUT_EXEC = 0x40 };

static FILE *open_proc(pid_t pid, const char *name)
{
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/%s", pid, name);
    return fopen(path, "re");
}

/* Ends with NULL. It is empty for another user's process. */
typedef ARRAY_OF(char *) environment;

static environment read_environment(pid_t pid)
{
    environment variables = {0};
    FILE *file = open_proc(pid, "environ");
    char *entry = NULL;
    for (size_t size = 0; file && getdelim(&entry, &size, '\0', file) > 0;)
        APPEND(&variables, checked(strdup(entry)));
    APPEND(&variables, NULL);
    free(entry);
    if (file)
        fclose(file);
    return variables;
}

static void free_environment(environment *variables)
{
    for (size_t i = 0; i < variables->count; i++)
        free(variables->items[i]);
    free(variables->items);
}

/* Returns "" for a variable that isn't set. */
static const char *value_in(char *const variables[], const char *name)
{
    for (; *variables; variables++)
        if (strncmp(*variables, name, strlen(name)) == 0 && (*variables)[strlen(name)] == '=')
            return *variables + strlen(name) + 1;
    return "";
}

static bool maps_mpi(pid_t pid)
{
    static const char *const names[] = {"/libmpi.", "/libmpi_", "/libmpi-", "/libmpich"};
    FILE *file = open_proc(pid, "maps");
    char *line = NULL;
    bool is_found = false;
    for (size_t size = 0; file && !is_found && getline(&line, &size, file) > 0;)
        for (size_t i = 0; i < sizeof names / sizeof *names && strchr(line, '/'); i++)
            is_found |= strncmp(strrchr(line, '/'), names[i], strlen(names[i])) == 0;
    free(line);
    if (file)
        fclose(file);
    return is_found;
}

static void describe(struct process *process)
{
    static const char *const local_sizes[] = {"OMPI_COMM_WORLD_LOCAL_SIZE", "MPI_LOCALNRANKS"};
    environment variables = read_environment(process->pid);
    process->place = launcher_place_in(variables.items);
    process->maps_mpi = maps_mpi(process->pid);
    process->local_size = -1;
    for (size_t i = 0; i < sizeof local_sizes / sizeof *local_sizes; i++)
        if (process->local_size < 0 && value_in(variables.items, local_sizes[i])[0])
            process->local_size = strtol(value_in(variables.items, local_sizes[i]), NULL, 10);
    free_environment(&variables);
}

struct process process_of(pid_t pid)
{
    struct process process = {.pid = pid};
    describe(&process);
    return process;
}

/* Returns false for a process that has ended. */
static bool read_parent(struct process *process)
{
    char path[64], text[1024];
    snprintf(path, sizeof path, "/proc/%d/stat", process->pid);
    const char *state =
        read_short_file(path, text, sizeof text) ? proc_stat_field(text, STAT_STATE) : NULL;
    if (!state || *state == 'Z' || *state == 'X')
        return false;
    process->parent = (pid_t)proc_stat_number(text, STAT_PARENT);
    process->is_forked = proc_stat_number(text, STAT_FLAGS) & FORKED_WITHOUT_EXEC;
    return true;
}

bool is_alive(pid_t pid)
{
    return read_parent(&(struct process){.pid = pid});
}

static int by_pid(const void *a, const void *b)
{
    return COMPARE(((const struct process *)a)->pid, ((const struct process *)b)->pid);
}

static struct process *find_pid(const process_array *sorted, pid_t pid)
{
    struct process key = {.pid = pid};
    return sorted->count > 0 ? bsearch(&key, sorted->items, sorted->count, sizeof key, by_pid)
                             : NULL;
}

/* Sorted by process id. */
static process_array list_all(void)
{
    process_array all = {0};
    DIR *folder = opendir("/proc");
    for (struct dirent *entry; folder && (entry = readdir(folder));) {
        struct process process = {.pid = (pid_t)strtol(entry->d_name, NULL, 10)};
        if (process.pid > 0 && process.pid != getpid() && read_parent(&process))
            APPEND(&all, process);
    }
    if (folder)
        closedir(folder);
    SORT(&all, by_pid);
    for (size_t i = 0; i < all.count; i++) {
        struct process *parent = find_pid(&all, all.items[i].parent);
        if (parent)
            parent->has_children = true;
    }
    return all;
}

process_array list_family(pid_t ancestor)
{
    process_array all = list_all(), family = {0};
    const struct process *first = find_pid(&all, ancestor);
    APPEND(&family, first ? *first : (struct process){.pid = ancestor, .has_children = true});
    for (size_t next = 0; next < family.count && family.count <= all.count; next++)
        for (size_t i = 0; i < all.count; i++)
            if (all.items[i].parent == family.items[next].pid)
                APPEND(&family, all.items[i]);
    free(all.items);
    return family;
}

static bool is_fork_of_a_rank(const process_array *candidates, const struct process *process)
{
    const struct process *parent = find_pid(candidates, process->parent);
    return process->is_forked && parent && parent->maps_mpi;
}

/*
 * A rank maps an MPI. But it may be linked statically, or not have loaded its MPI yet, so a process
 * without children will do for a rank that no other claims.
 */
static bool stands_in(const process_array *ranks, const struct process *process)
{
    if (process->maps_mpi || process->has_children || process->place.rank < 0)
        return false;
    for (size_t i = 0; i < ranks->count; i++)
        if (ranks->items[i].place.rank == process->place.rank ||
            ranks->items[i].place.size != process->place.size)
            return false;
    return true;
}

/* Takes over the candidates. */
static process_array choose_ranks(process_array candidates)
{
    process_array ranks = {0};
    bool any_has_rank = false;
    SORT(&candidates, by_pid);
    for (size_t i = 0; i < candidates.count; i++) {
        describe(&candidates.items[i]);
        any_has_rank |= candidates.items[i].maps_mpi && candidates.items[i].place.rank >= 0;
    }
    for (size_t i = 0; i < candidates.count; i++) {
        const struct process *process = &candidates.items[i];
        if (process->maps_mpi && (process->place.rank >= 0 || !any_has_rank) &&
            !is_fork_of_a_rank(&candidates, process))
            APPEND(&ranks, *process);
    }
    for (size_t i = 0; i < candidates.count; i++)
        if (stands_in(&ranks, &candidates.items[i]))
            APPEND(&ranks, candidates.items[i]);
    free(candidates.items);
    return ranks;
}

process_array find_ranks_of_launcher(pid_t launcher)
{
    process_array ranks = choose_ranks(list_family(launcher));
    /* Beneath a rank, or a script around one, the node's other ranks are out of sight, not gone. */
    if (process_of(launcher).local_size >= 0)
        for (size_t i = 0; i < ranks.count; i++)
            ranks.items[i].local_size = -1;
    return ranks;
}

static bool is_in_slurm_job(char *const variables[], const char *job_id)
{
    size_t length = strcspn(job_id, ".");
    const char *job = value_in(variables, "SLURM_JOB_ID"),
               *step = value_in(variables, "SLURM_STEP_ID");
    /* One machine may be several nodes. */
    return strlen(job) == length && strncmp(job, job_id, length) == 0 &&
           (!job_id[length] || strcmp(step, job_id + length + 1) == 0) &&
           strcmp(step, value_in(environ, "SLURM_STEP_ID")) != 0 &&
           strcmp(value_in(variables, "SLURMD_NODENAME"), value_in(environ, "SLURMD_NODENAME")) ==
               0;
}

process_array find_ranks_of_slurm_job(const char *job_id)
{
    process_array all = list_all(), candidates = {0};
    for (size_t i = 0; i < all.count; i++) {
        environment variables = read_environment(all.items[i].pid);
        if (is_in_slurm_job(variables.items, job_id))
            APPEND(&candidates, all.items[i]);
        free_environment(&variables);
    }
    free(all.items);
    return choose_ranks(candidates);
}

bool is_whole_job(const process_array *ranks)
{
    for (size_t i = 0; i < ranks->count; i++) {
        const struct process *rank = &ranks->items[i];
        bool is_alone = rank->place.rank < 0 && ranks->count == 1;
        if (!is_alone && rank->place.size != (long)ranks->count &&
            (rank->local_size < 0 || rank->local_size != rank->place.size))
            return false;
    }
    return ranks->count > 0;
}
