/* MPI_Pcontrol, which sets the step and is then passed on. */
#include "preload.h"

#include "next_symbol.h"

#include <errno.h>

enum { PCONTROL_WORDS = 4 };

/* Apart from the phases' client, since the monitor may take another rank's phases. */
static struct client steps = CLIENT_INITIALIZER;

/* Under --ipm, level 0 is IPM's too: it names an event, which takes no time. */
static void mark(int level, const char *name)
{
    int error = errno;
    if (set_step_in_library)
        set_step_in_library(level);
    else if (!preload_settings.reads_ipm || level < -1 || level > 1)
        client_send(&steps, MESSAGE_STEP, level, NULL);
    else if (level != 0)
        change_ipm_region(level, name);
    errno = error;
}

/* C can't pass on arguments of unknown kinds. Profilers take a name, or a few words at most. */
static int pcontrol(const char *name, void *_Atomic *found, int level, va_list arguments)
{
    /* MPI_Pcontrol may lead to PMPI_Pcontrol, through a profiler or within MPI. */
    static _Thread_local bool is_under_way;
    void *words[PCONTROL_WORDS];
    for (size_t i = 0; i < PCONTROL_WORDS; i++)
        words[i] = va_arg(arguments, void *);
    bool is_outermost = !is_under_way;
    if (is_outermost)
        mark(level, words[0]);
    if (!*found)
        *found = next_symbol(name);
    __typeof__(MPI_Pcontrol) *next = *found;
    is_under_way = true;
    int result = next ? next(level, words[0], words[1], words[2], words[3]) : MPI_SUCCESS;
    is_under_way = !is_outermost;
    return result;
}

#define DEFINE_PCONTROL(name)                                                                      \
    int name(int level, ...)                                                                       \
    {                                                                                              \
        static void *_Atomic next;                                                                 \
        va_list arguments;                                                                         \
        va_start(arguments, level);                                                                \
        int result = pcontrol(#name, &next, level, arguments);                                     \
        va_end(arguments);                                                                         \
        return result;                                                                             \
    }

DEFINE_PCONTROL(MPI_Pcontrol)
DEFINE_PCONTROL(PMPI_Pcontrol)
