/* MPICH's requests. */
#include "mpich.h"

bool mpich_is_null_request(void *state, mpid_address_t c_handle)
{
    (void)state;
    return c_handle == make_handle(KIND_REQUEST, PLACE_NULL, 0);
}
