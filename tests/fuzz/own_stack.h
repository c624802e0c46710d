/*
 * A thread for a made-up memory to have: the fuzzer's own, inside a function with the name of one
 * of MPI's. A stack means nothing without the code that made it, so an input doesn't give the stack
 * itself, but the bits to flip in it.
 */
#ifndef TESTS_OWN_STACK_H
#define TESTS_OWN_STACK_H

#include <mpidbg/mpidbg.h>

#include <stdbool.h>

/* The pages of an input that have the flips for the registers and the stack, and two requests. */
enum { REGISTER_FLIPS = 0x1000, STACK_FLIPS = 0x2000, REQUEST_ARRAY = 0x3000 };

enum { OWN_STACK_BYTES = 4096 };

/* The thread as it was inside the call. */
struct own_thread {
    mpid_registers_t registers;
    mpid_address_t stack_pointer;
    uint8_t stack[OWN_STACK_BYTES];
};

/* Calls MPI_Waitall or MPI_Recv, and copies the thread there. False on other machines than x86-64.
 */
bool capture_own_thread(bool waits, struct own_thread *thread);

/* A callback for the fuzzer's own program and libraries. */
int list_own_modules(void *context, mpid_range_visitor_t *visit, void *visitor_data);

#endif
