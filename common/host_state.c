#include "host_state.h"

#include <errno.h>

void host_state_save(struct host_state *state)
{
    state->error_number = errno;
    feholdexcept(&state->floating_point);
}

void host_state_restore(const struct host_state *state)
{
    fesetenv(&state->floating_point);
    errno = state->error_number;
}
