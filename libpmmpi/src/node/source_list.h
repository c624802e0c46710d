/* What `pmmpi-run --list-sources` prints. */
#ifndef PMMPI_SOURCE_LIST_H
#define PMMPI_SOURCE_LIST_H

#include <stdio.h>

void list_sources(FILE *out);

#endif
