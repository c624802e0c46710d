/* Which of a thread's frames are the program's own, and how they are shown. */
#ifndef MPIDBG_TOOL_FRAMES_H
#define MPIDBG_TOOL_FRAMES_H

#include "job.h"

/* Whether the module is the C library, or a runtime that keeps a pool of threads. */
bool is_runtime(const char *module);
/* Whether it is such a runtime: OpenMP's, a BLAS or a GPU's driver. */
bool is_thread_pool(const char *module);

/* Where a user would say that the thread is. */
struct site {
    /* The innermost frame with a line, or else with a name, outside those runtimes. May be NULL. */
    const struct frame *frame;
    /* The function of another library that it has called on the way to MPI, or NULL. */
    const char *through;
};

struct site site_of(const struct thread *thread);

/* Frames are equal if they are printed alike. NULL comes first. */
int compare_frames(const struct frame *a, const struct frame *b);

/* Prints "exchange, solver.c:42", "exchange, solver" or "solver+0x1234". */
void print_frame(FILE *out, const struct frame *frame);
void print_site(FILE *out, struct site site);

/* Prints the members "function", "file" and "line" of a JSON object. The frame may be NULL. */
void print_json_place(FILE *out, const struct frame *frame);

#endif
