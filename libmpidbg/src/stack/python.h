/* The Python frames of a thread in CPython 3.11 to 3.14, which stand in for the interpreter's. */
#ifndef MPIDBG_STACK_PYTHON_H
#define MPIDBG_STACK_PYTHON_H

#include "unwinder.h"

enum { PYTHON_STRING_SIZE = 512 };

struct python_frame {
    char function[PYTHON_STRING_SIZE], file[PYTHON_STRING_SIZE];
    /* 0 if unknown. */
    int line;
};

/* Innermost first. It is empty if the thread runs no Python, or none that can be read. */
struct python_stack {
    struct python_frame *items;
    size_t count, capacity;
    const struct module *interpreter;
    /* The index of the interpreter's innermost frame in the native stack. */
    size_t place;
};

/* The items are to be freed. */
struct python_stack python_stack_of(const struct stack *stack, int64_t thread);

/* The index of the frame that made an MPI call as its user sees it, which is past mpi4py. */
size_t python_caller(const struct python_stack *python, const struct stack *stack, size_t caller);

#endif
