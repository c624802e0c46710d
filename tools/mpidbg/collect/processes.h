/* Finds the ranks of a job among this node's processes. */
#ifndef MPIDBG_TOOL_PROCESSES_H
#define MPIDBG_TOOL_PROCESSES_H

#include "answers/checked.h"
#include "launcher.h"

#include <sys/types.h>

struct process {
    pid_t pid, parent;
    struct launcher_place place;
    /* The ranks that the launcher has put on this node, or -1 if it doesn't tell. */
    long local_size;
    bool maps_mpi, has_children;
    /* It is a copy of its parent, and has run no program of its own. */
    bool is_forked;
};

typedef ARRAY_OF(struct process) process_array;

/* Reads what the launcher has told the process. */
struct process process_of(pid_t pid);

/* False for a process that has ended, even if its parent has yet to notice. */
bool is_alive(pid_t pid);

/* Lists the living descendants of a process, after the process itself. */
process_array list_family(pid_t ancestor);

/* The ranks that a launcher has started. A process that has started none may be one itself. */
process_array find_ranks_of_launcher(pid_t launcher);

/* The ranks of a Slurm job, "JOB" or "JOB.STEP", on the node where this process is a task. */
process_array find_ranks_of_slurm_job(const char *job_id);

/* Whether the launcher has put all ranks of the job on this node. */
bool is_whole_job(const process_array *ranks);

#endif
