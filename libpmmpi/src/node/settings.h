/* What the environment says about how to read a node. */
#ifndef PMMPI_SETTINGS_H
#define PMMPI_SETTINGS_H

#include "sources/source.h"

struct settings {
    /* NULL for `auto`. */
    const struct energy_source *source;
    struct source_request request;
    /* 0 for no polling. */
    int poll_ms;
    char node_name[128];
    /* The tree is a simulator's, which marks it with a file named `simulated`. */
    bool simulated;
};

/* A value that can't be used gives false and its default. *complaint names every such value. */
bool settings_read(struct settings *settings, struct reason *complaint);

#endif
