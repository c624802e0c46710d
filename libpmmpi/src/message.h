/* What the library says on stderr. */
#ifndef PMMPI_MESSAGE_H
#define PMMPI_MESSAGE_H

#include "diagnostic.h"

#define SAY(...) diagnostic_print("pm_mpi_lib", __VA_ARGS__)

#endif
