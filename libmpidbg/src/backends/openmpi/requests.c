/* Open MPI's requests. */
#include "openmpi.h"

enum { REQUEST_TYPE_OFFSET = 56, REQUEST_NULL = 5 };

bool ompi_is_null_request(void *state, mpid_address_t c_handle)
{
    const struct openmpi *ompi = state;
    int32_t type;
    return MEMORY_READ(ompi->memory, c_handle + REQUEST_TYPE_OFFSET, &type) && type == REQUEST_NULL;
}
