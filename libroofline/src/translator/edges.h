/* The targets that indirect jumps and calls have had. */
#ifndef ROOFLINE_TRANSLATOR_EDGES_H
#define ROOFLINE_TRANSLATOR_EDGES_H

#include "translator/detach.h"
#include "translator/translation.h"

/* Makes the edge if it is new, and spares later branches the dispatcher. NULL if it can't be had.
 */
const struct edge *edge_obtain(struct branch_site *site, struct place to,
                               enum detach_cause *why_not);

#endif
