/* The regions that a program marks for IPM with MPI_Pcontrol, taken as phases. */
#include "preload.h"

#include <errno.h>
#include <string.h>
#include <sys/uio.h>
#include <unistd.h>

enum { MAX_IPM_DEPTH = 32 };

/*
 * A call may have no name, and then passes whatever was in a register. So the kernel makes the
 * copy, a page at a time, and only printable text counts.
 */
static bool copy_ipm_name(char name[PHASE_NAME_SIZE], const char *address)
{
    enum { SMALLEST_PAGE = 4096 };
    char text[PHASE_NAME_SIZE + 1] = "";
    size_t first = SMALLEST_PAGE - (uintptr_t)address % SMALLEST_PAGE;
    first = first < PHASE_NAME_SIZE ? first : PHASE_NAME_SIZE;
    if (!address)
        return false;
    struct iovec pieces[] = {{(void *)address, first},
                             {(void *)(address + first), PHASE_NAME_SIZE - first}};
    ssize_t size =
        process_vm_readv(getpid(), &(struct iovec){text, PHASE_NAME_SIZE}, 1, pieces, 2, 0);
    /* Some containers forbid that call. The program is then trusted, as IPM trusts it. */
    phase_name_copy(name, size < 0 && errno != EFAULT ? address : text);
    for (const unsigned char *c = (const unsigned char *)name; *c; c++)
        if (*c < ' ' || *c > 0xf4)
            return false;
    return name[0] != '\0';
}

/* IPM's regions nest, and a phase is the innermost of them. */
void change_ipm_region(int level, const char *address)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static char regions[MAX_IPM_DEPTH][PHASE_NAME_SIZE];
    static int depth;
    char name[PHASE_NAME_SIZE];
    if (!phases_are_wanted() || (level == 1 && !copy_ipm_name(name, address)))
        return;
    pthread_mutex_lock(&lock);
    if (level == 1 && depth < MAX_IPM_DEPTH)
        memcpy(regions[depth], name, sizeof name);
    depth = depth + level > 0 ? depth + level : 0;
    if (depth <= MAX_IPM_DEPTH)
        pm_mpi_preload_phase(depth > 0 ? regions[depth - 1] : NULL);
    pthread_mutex_unlock(&lock);
}
