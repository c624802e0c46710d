/* Tells whether the program's MPI takes the handles of the one that libpmmpi was built with. */
#ifndef PMMPI_ABI_H
#define PMMPI_ABI_H

#include "diagnostic.h"

bool abi_is_ours(struct reason *why_not);

#endif
