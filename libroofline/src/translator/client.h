/*
 * The translator as its clients see it.
 *
 * A thread that has entered runs from copies of the program's code, which are called traces. The
 * translator counts how often each thread runs each part of a trace, and knows nothing of what
 * the counts are for.
 */
#ifndef ROOFLINE_TRANSLATOR_CLIENT_H
#define ROOFLINE_TRANSLATOR_CLIENT_H

#include "diagnostic.h"
#include "translator/trace.h"

/* One thread's. It is never freed, and serves another thread once its own has ended. */
struct context;

/* These belong to the processor's folder. */
struct instruction;
struct trace_builder;

enum { RUNS_PER_POLL = 8192 };

/*
 * Every hook is optional. Hooks run wherever the program has stopped, perhaps inside malloc or the
 * dynamic linker, so they must leave errno alone and call nothing that locks. linux/kernel.h has
 * system calls and memory for them. The program's vector registers have been saved.
 */
struct client {
    /* What it needs in every context. */
    size_t storage_bytes;

    /*
     * These two emit code, in MODE_INSTRUMENTED only: at a trace's start, and before each copy. The
     * first returns false if the client has nothing to add to the trace.
     */
    bool (*instrument_trace)(struct trace_builder *builder);
    void (*instrument_instruction)(struct trace_builder *builder, const struct instruction *next);
    /* The thread has taken the exit that emit_client_exit() made. It goes on in its own mode. */
    void (*on_exit)(struct context *context);
    /*
     * Each time that a loop in MODE_PROGRAM, or a tight one with no client's code, has gone round
     * RUNS_PER_POLL times, or eight times that if only `inc` or `dec` sets its flags. on_exit
     * follows it, and is then also called as a callback begins and ends. A client with this hook
     * has to be added before any thread enters.
     */
    void (*on_poll)(struct context *context, const struct trace *trace);
    /* A fault took the thread out of a trace, before that instruction. */
    void (*on_fault)(struct context *context, const struct trace *trace, size_t instruction);

    /* From translator_collect(): that thread's counter has gained `count` since the last call. */
    void (*on_count)(struct context *context, const struct counter *counter, int64_t count);

    /* In a thread that has just got its context, and in one that is about to end in the cache. */
    void (*on_thread_start)(struct context *context);
    void (*on_thread_end)(struct context *context);
    /* Before a thread in the cache ends the process, or tries to replace it with exec. */
    void (*on_process_end)(struct context *context);
    /* The calling thread has just taken so many page faults for the translator's own memory. */
    void (*on_page_faults)(long count);

    /* Set by translator_add_client(): where its storage is, from the start of a context. */
    size_t storage_offset;
};

/* Starting */

/* Clients stay for good, in a forked child too. Adding one again does nothing. False if there is no
 * room. */
bool translator_add_client(struct client *client);

/* Readies the code cache, unless that has been done. A forked child has to call it again. */
bool translator_open(struct reason *why_not);

/*
 * Returns in the cache. The caller stays there for good, and so does every thread that it starts
 * from now on, and theirs. A forked child runs natively until it calls this itself.
 */
bool translator_follow_program(struct reason *why_not);

/* The caller goes on natively. If it was in the cache this is true, and it has to resume. */
bool translator_pause(void);
void translator_resume(void);

/* Why a thread last went on natively when it should have been counted. NULL if none has. */
const char *translator_detach_reason(void);

/* Threads */

/* The calling thread's, or NULL. Safe in a signal handler. */
struct context *translator_context(void);

/* All contexts, newest first. Start with NULL. */
struct context *translator_next_context(const struct context *context);

/* The client's part of a context. It is zeroed at first, and kept for the context's next thread. */
static inline void *translator_storage(struct context *context, const struct client *client)
{
    return (char *)context + client->storage_offset;
}

/*
 * Chooses between MODE_PROGRAM and MODE_INSTRUMENTED for the calling thread. That takes effect as
 * it enters the cache, after on_exit, and as a runtime returns or calls back.
 */
void translator_instrument(struct context *context, bool is_instrumented);

/* The same for every thread, in place of the default of MODE_PROGRAM. Call it before any enters. */
void translator_instrument_all(void);

/* For signal handlers, whose third argument is `machine_state` */

struct program_location {
    /* In the program's own code, also if the thread was in a copy. */
    uintptr_t address;
    /* NULL outside the cache. */
    const struct trace *trace;
    /* ROLE_OPENMP, ROLE_MPI or ROLE_SAMPLER in MODE_RUNTIME, and else ROLE_LIBRARY. */
    enum role runtime;
    /* The translator itself was at work. In a system call for the program it is not. */
    bool is_in_translator;
    /* That work was to make or link a copy, and any system calls were its own. */
    bool is_translating;
};

struct program_location translator_locate(const void *machine_state);

/* True, with the call's number, if the translator was making a system call for the program. */
bool translator_interrupted_syscall(const void *machine_state, long *number);

/* After translator_follow_program(), takes in a thread that runs natively. False if it doesn't. */
bool translator_attach(void *machine_state);

/* Counts */

/*
 * Hands what a thread has run since the last call to every client's on_count. Any thread may call
 * it, and calls for one context take turns. The time follows the amount of code that ran.
 */
void translator_collect(struct context *context);

/*
 * The same, but other calls then wait until they are allowed again. False if its turn doesn't come,
 * as when a signal handler has interrupted a call and is ending the process.
 */
bool translator_collect_and_hold(struct context *context);
void translator_allow_collecting(struct context *context);

/* Counters are numbered from 0, and never go away. Safe in a signal handler, as are the next two.
 */
size_t translator_counter_count(void);
const struct counter *translator_counter(size_t number);

/* Summed over all threads, living or not, since the cache was opened. Needs no collecting. */
uint64_t translator_counter_total(size_t number);

/* An instruction's memory operands, for instrument_instruction */

struct memory_access {
    /* Which of the instruction's operands it is, for the processor's folder. */
    uint8_t operand;
    bool is_read, is_written, is_non_temporal;
    /* At a constant address, and at a constant distance from the stack pointer. */
    bool is_static, is_on_stack;
    /* Each element has an address of its own: a gather or a scatter. */
    bool is_indexed_by_vector;
    /* A mask chooses among the elements, or a count repeats the access. */
    bool is_masked, is_repeated;
    /* Of one element if the access is repeated or indexed by a vector. */
    uint16_t bytes;
};

enum { MAX_MEMORY_ACCESSES = 4 };

/* Returns their number. Prefetches and other hints have none. */
size_t instruction_accesses(const struct instruction *instruction,
                            struct memory_access accesses[MAX_MEMORY_ACCESSES]);

#endif
