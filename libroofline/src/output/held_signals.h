/* The signals to block while a file is written, so that no handler ends the process halfway. */
#ifndef ROOFLINE_HELD_SIGNALS_H
#define ROOFLINE_HELD_SIGNALS_H

#include <signal.h>

static inline sigset_t signals_held_in_a_write(void)
{
    sigset_t held;
    sigfillset(&held);
    /* write_fully discards these two, but only if it finds them unblocked. */
    sigdelset(&held, SIGPIPE);
    sigdelset(&held, SIGXFSZ);
    return held;
}

#endif
