/* Keeps a thread from being cancelled in a system call of ours, with a lock held or a file open. */
#ifndef ROOFLINE_CANCELLATION_H
#define ROOFLINE_CANCELLATION_H

#include <pthread.h>

/* Returns the state to restore. */
static inline int cancellation_hold(void)
{
    int state;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &state);
    return state;
}

static inline void cancellation_restore(int state)
{
    pthread_setcancelstate(state, NULL);
}

#endif
