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

/* For a forced region in a program that brings no runtime. False if the system has none. */
bool openmp_require_runtime(void);

/* The number of parallel regions around the caller. */
int openmp_level(void);

/* The rest need a runtime. */
int openmp_thread_number(void);
int openmp_team_size(void);
int openmp_max_team_size(void);
void openmp_barrier(void);

/* Runs `task` in every thread of a team of at most `size`. */
void openmp_parallel(void (*task)(void *), void *argument, int size);

/* One thread of the team runs `make`, and all get its result. Holds a barrier. */
void *openmp_make_once(void *(*make)(void));

#endif
