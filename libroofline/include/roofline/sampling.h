/*
 * libroofline: the flops, bytes and elapsed time of regions of code, as rows of a table.
 *
 * No call ends the program or changes errno or the floating-point environment. A failure is said
 * once on stderr, and the program goes on without that measurement.
 */
#ifndef ROOFLINE_SAMPLING_H
#define ROOFLINE_SAMPLING_H

#ifdef __cplusplus
extern "C" {
#endif

/* The level of the machine that gets a row each: flops, bytes and threads add up within it. */
enum roofline_location { ROOFLINE_MACHINE, ROOFLINE_NUMA, ROOFLINE_CORE };

/*
 * Opens the table and chooses the counters. Call it from one thread, before any region.
 *
 * `output` names the table's file, and NULL means stdout; ROOFLINE_OUTPUT overrides it. In the
 * name, %r, %h and %p stand for rank, host and process id. In a job of several ranks, a name with
 * neither %r nor %p gets ".RANK" added. The file is truncated unless `append_output` is not 0.
 */
void roofline_sampling_init(const char *output, int append_output,
                            enum roofline_location reduction_location);

/* Writes the last rows and closes the table. Init may be called again afterwards. */
void roofline_sampling_fini(void);

/*
 * Starts a region, and returns a token for roofline_sampling_stop(). The token is not memory to
 * read or free. It is NULL if nothing is being sampled. Regions nest.
 *
 *   called from         force_parallel   covers            `flops` and `bytes` are
 *   sequential code     0                this thread       the region's total
 *   sequential code     not 0            the OpenMP team   the total, to be spread over the team
 *   a parallel region   any              the OpenMP team   this thread's share
 *
 * `flops` and `bytes` are used only where there are no counters.
 *
 * In a parallel region the whole team must call start and stop, since each holds a barrier. With
 * ROOFLINE_BARRIER=0 each thread has regions of its own, as threads outside OpenMP always do.
 */
void *roofline_sampling_start(int force_parallel, long flops, long bytes);

/*
 * Ends a region, in the scope and thread that started it, and writes a row per location. A NULL
 * `sample` means the caller's innermost region. `info` labels the rows, and may be NULL.
 */
void roofline_sampling_stop(void *sample, const char *info);

/*
 * The latest failure in any thread since init was last called, or NULL if there was none. The
 * string is the library's, and lasts until this thread asks again.
 */
const char *roofline_sampling_last_error(void);

#ifdef __cplusplus
}
#endif

#endif
