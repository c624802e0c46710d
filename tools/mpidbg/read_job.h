/* From a command line's targets to a job. */
#ifndef MPIDBG_TOOL_READ_JOB_H
#define MPIDBG_TOOL_READ_JOB_H

#include "collect/observe.h"
#include "options.h"

/* Finds the ranks of --job, and says so if there are none. */
process_array find_job(int launcher);

struct observation observation_for(const struct options *options);

/* Reads a Slurm job's ranks from all its nodes. Returns false if it gave up, or said why not. */
bool read_slurm_job(struct job *job, const char *job_id, const struct options *options,
                    const struct observation *observation, bool *has_failed);

/* Arranges the job, and names the processes that can't be read. False if none can. */
bool finish_job(struct job *job, bool needs_queues);

/* Reads all targets, and finishes the job. */
bool read_job(struct job *job, const struct options *options);

#endif
