/*
 * The program's own OpenMP runtime, found at run time.
 *
 * Linking one would bring libgomp into programs built on another runtime, and under OMP_PROC_BIND
 * libgomp pins the first thread as it loads, leaving the other runtime one core. GCC's, LLVM's and
 * Intel's runtimes all offer libgomp's entry points, so those are the ones used.
 */
#ifndef ROOFLINE_OPENMP_H
#define ROOFLINE_OPENMP_H

#include <stdbool.h>

/* Looks for a runtime that is already loaded. Without one, all code is sequential. */
void openmp_find_runtime(void);

/* May load the system's runtime into a program that has none. False if no team can be had. */
bool openmp_can_start_team(void);

/* A forked child has none of the runtime's threads, and would wait for them for ever. */
void openmp_before_fork(void);
void openmp_after_fork_in_child(void);

/* The number of parallel regions around the caller. */
int openmp_level(void);

/* The functions below need a runtime. */
int openmp_thread_number(void);
int openmp_team_size(void);
int openmp_max_team_size(void);
void openmp_barrier(void);
void openmp_wait_for_tasks(void);

/* Runs `task` in every thread of a team of at most `size`. */
void openmp_parallel(void (*task)(void *), void *argument, int size);

/*
 * Every thread of the team runs `task`, between barriers, with the first thread's `shared`.
 * Not `single copyprivate`, which would wreck a worksharing loop that the caller stands in.
 */
void openmp_on_shared(void (*task)(void *shared, void *own), void *shared, void *own);

#endif
