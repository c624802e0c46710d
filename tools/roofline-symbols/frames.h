/* Source lines and inline frames, from DWARF. */
#ifndef ROOFLINE_SYMBOLS_FRAMES_H
#define ROOFLINE_SYMBOLS_FRAMES_H

#include "query.h"

/* Sets each address's line and deepest frame, and prints the member "frames". */
void frames_print(struct query *query);

#endif
