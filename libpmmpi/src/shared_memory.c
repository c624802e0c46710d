#include "shared_memory.h"

#include <stdint.h>

static void *attach(int id)
{
    void *memory = shmat(id, NULL, 0);
    return (intptr_t)memory == -1 ? NULL : memory;
}

void *shared_memory_create(size_t size, int *id)
{
    *id = shmget(IPC_PRIVATE, size, 0600);
    if (*id < 0)
        return NULL;
    void *memory = attach(*id);
    shmctl(*id, IPC_RMID, NULL);
    return memory;
}

void *shared_memory_attach(int id, size_t size)
{
    struct shmid_ds status;
    return shmctl(id, IPC_STAT, &status) == 0 && status.shm_segsz == size ? attach(id) : NULL;
}
