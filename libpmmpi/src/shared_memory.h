/*
 * Memory that the processes of a node share. System V's needs no descriptor, and Linux frees it
 * after its last user, even on a kill. shmdt lets go of it.
 */
#ifndef PMMPI_SHARED_MEMORY_H
#define PMMPI_SHARED_MEMORY_H

#include <stddef.h>
#include <sys/shm.h>

/* Zeroed. NULL with errno set on failure. */
void *shared_memory_create(size_t size, int *id);

/* NULL unless `id` names memory of that size. In another IPC namespace it may be another's. */
void *shared_memory_attach(int id, size_t size);

#endif
