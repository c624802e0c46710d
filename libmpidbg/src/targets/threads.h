/* The threads of a stopped target, each with its registers. */
#ifndef MPIDBG_THREADS_H
#define MPIDBG_THREADS_H

#include <mpidbg/mpidbg.h>

#include <stdbool.h>

enum { MAX_THREADS = 1 << 16 };

struct thread {
    int64_t id;
    mpid_registers_t registers;
};

/* Starts as {0}. */
struct threads {
    struct thread *items;
    size_t count, capacity;
};

/* False without memory. Threads past the limit are left out. */
bool threads_add(struct threads *threads, int64_t id, const mpid_registers_t *registers);

/* Returns 0, as a callback does. */
int threads_visit(const struct threads *threads, mpid_thread_visitor_t *visit, void *data);

/*
 * Converts the registers as ptrace and a core's notes give them. Their size tells the processor.
 * False for one that is neither x86-64 nor aarch64.
 */
bool registers_from_kernel(const void *bytes, size_t size, mpid_registers_t *registers);

#endif
