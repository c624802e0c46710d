/* Ways of reading one node's energy. Sources know nothing of MPI or of the log. */
#ifndef PMMPI_SOURCE_H
#define PMMPI_SOURCE_H

#include "diagnostic.h"
#include "record.h"

enum read_status {
    READ_OK,
    /* The counters started again, so the energy since the last reading is unknown. */
    READ_RESTARTED,
    /* A counter that the node has could not be read. */
    READ_FAILED,
};

struct energy_source {
    const char *name;
    /* NULL where this node has no such counters; *why_not then says what was missing. */
    void *(*open)(const char *sysfs_root, struct reason *why_not);
    /* Fills what this source measures and leaves the other fields NaN. */
    enum read_status (*read)(void *state, struct reading *out, struct reason *why_failed);
    void (*close)(void *state);
};

extern const struct energy_source cray_source;

/* The source that PMMPI_SOURCE names; NULL for `auto`, and for an unknown name, which gives false.
 */
bool source_from_settings(const struct energy_source **source, struct reason *why_not);

/* Opens *source and returns its state. If *source is NULL, sets it to the first that opens. */
void *source_open(const struct energy_source **source, struct reason *why_not);

/* True for the tree of a simulator, which marks it with a file named `simulated`. */
bool source_tree_is_simulated(void);

#endif
