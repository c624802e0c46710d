/* What /proc says about a process's threads, and about who may look at them. */
#ifndef MPIDBG_PROCFS_H
#define MPIDBG_PROCFS_H

#include <stdbool.h>
#include <sys/types.h>

/* A visitor returns false to end the visit. */
typedef bool thread_visitor(void *data, pid_t thread);

/* Visits each thread that hasn't ended. */
void procfs_visit_threads(pid_t pid, thread_visitor *visit, void *data);

/* Counts in one step, unlike a visit. The first thread counts until the last has ended. */
long procfs_thread_count(pid_t pid);
pid_t procfs_first_thread(pid_t pid);

/* The letter that ps shows, or 'X' for a thread that is gone. */
char procfs_thread_state(pid_t thread);
bool procfs_thread_has_ended(pid_t thread);

/* Sets the sentence for an attach that the kernel refused, and returns MPID_ERR_DENIED. */
int procfs_explain_denial(pid_t thread, pid_t pid);

#endif
