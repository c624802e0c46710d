/*
 * The profiler of a whole process, as the preload library drives it.
 *
 * libroofline and the preload library each hold a copy. A process can have only one translator, so
 * the preload library uses libroofline's copy in a program that links libroofline.
 */
#ifndef ROOFLINE_PROFILER_H
#define ROOFLINE_PROFILER_H

#include <pthread.h>
#include <signal.h>
#include <stdbool.h>

typedef int thread_creator(pthread_t *, const pthread_attr_t *, void *(*)(void *), void *);

struct profiler {
    /* The release, since this interface is private and may change. */
    const char *version;
    /* Profiles the calling thread, and those that create_thread starts. */
    void (*start)(const char *folder, bool counts, thread_creator *libc_create_thread);
    thread_creator *create_thread;
    /* Writes the last profile. Safe in a signal handler, and does nothing in a child of vfork. */
    void (*finish)(const char *cause);
    /* Undoes finish, when the process turns out to live on. */
    void (*resume)(const char *cause);
    /* Stands in for dlclose, so that the next library in that place is not taken for the last. */
    int (*unload)(void *handle, int (*libc_dlclose)(void *));
    void (*swap_tick_action)(const struct sigaction *action, struct sigaction *old);
    bool (*program_handles_tick)(void);
};

/* The name under which libroofline exports its copy. */
#define PROFILER_SYMBOL "roofline_private_profiler"
extern const struct profiler roofline_private_profiler __attribute__((visibility("default")));

#endif
