/* TABLE.meta: a line of JSON for each run in a table, saying where it ran. */
#ifndef ROOFLINE_METADATA_H
#define ROOFLINE_METADATA_H

#include "locations.h"

#include <sys/types.h>

/* Readers can do without the file, so a failure to write it is passed over. */
void metadata_write(const char *table_path, off_t first_row_offset, bool append,
                    const struct locations *locations);

#endif
