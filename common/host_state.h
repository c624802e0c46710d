/* The host program's errno and floating-point environment, kept from what we and our callees do. */
#ifndef HPCPROBES_HOST_STATE_H
#define HPCPROBES_HOST_STATE_H

#include <fenv.h>

struct host_state {
    int error_number;
    fenv_t floating_point;
};

/* Also switches floating-point traps off until the state is restored. */
void host_state_save(struct host_state *state);
void host_state_restore(const struct host_state *state);

#endif
