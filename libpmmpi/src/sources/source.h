/* Ways of reading one node's energy. Sources know nothing of MPI or of the log. */
#ifndef PMMPI_SOURCE_H
#define PMMPI_SOURCE_H

#include "diagnostic.h"
#include "reading.h"

#include <stdint.h>

/* From the least grave to the most. */
enum read_status {
    READ_OK,
    /* A counter that the node has could not be read, or gave a reading that can't be true. */
    READ_FAILED,
    /* Some of a counter's energy since the last reading is unknown, or may be. */
    READ_GAP,
    /* The same for all counters, because their controller started again. */
    READ_RESTARTED,
};

/* What a source can give: the record's fields, and the accelerators of each make. */
enum { AMD_ACCELERATORS = FIELD_COUNT, INTEL_ACCELERATORS, NVIDIA_ACCELERATORS, QUANTITY_COUNT };
#define QUANTITY(which) (1U << (which))
#define ALL_QUANTITIES (QUANTITY(QUANTITY_COUNT) - 1)
#define ACCELERATORS                                                                               \
    (QUANTITY(AMD_ACCELERATORS) | QUANTITY(INTEL_ACCELERATORS) | QUANTITY(NVIDIA_ACCELERATORS))
#define TEMPERATURES (QUANTITY(SOCKET0_TEMPERATURE) | QUANTITY(SOCKET1_TEMPERATURE))

/* The quantities in groups, as people and the metadata name them. */
enum { PART_COUNT = 5 };
extern const struct node_part {
    const char *name;
    unsigned quantities;
} node_parts[PART_COUNT];

struct source_request {
    const char *sysfs_root;
    /* The quantities that no better source gives. */
    unsigned wanted;
    double model_idle_watts;
    double model_full_watts;
    /* It will be read at an interval, so a temperature may be held for a while. */
    bool is_sampled;
    /* When the source is opened, on the clock of its readings. */
    uint64_t now_ns;
};

/* Starts as {0}. */
struct source_offer {
    unsigned quantities;
    int accelerator_count;
    /* The same number in every process that sees that accelerator, or 0 if all see it. */
    uint64_t accelerator_ids[MAX_ACCELERATORS];
    /* Other processes of the node may see other accelerators, even if this one sees none. */
    bool is_partial;
    /* How often its energies change. */
    int refresh_ms;
    bool needs_polling;
    /* The node has counters that this user may not read. *why_not then says how to allow it. */
    bool denied;
    /* A word for the metadata, where the node's or the CPU's meter covers something else. */
    const char *scope;
};

struct energy_source {
    const char *name;
    /* NULL where this node has no such counters; *why_not then says what was missing. */
    void *(*open)(const struct source_request *request, struct source_offer *offer,
                  struct reason *why_not);
    /*
     * Fills the quantities that it offered, with NaN for one that can't be had now. `now_ns` is
     * above 0 and never goes back. A source reads no clock of its own.
     */
    enum read_status (*read)(void *state, uint64_t now_ns, struct measurement *out,
                             struct reason *why_failed);
    /* Called between readings, if the offer asked for it. */
    void (*poll)(void *state, uint64_t now_ns);
    void (*close)(void *state);
    /* It computes its figures, so it is used only when PMMPI_SOURCE names it. */
    bool is_estimate;
    /* Optional: words for the monitor's first line, where this make of node has its own. */
    bool (*announce)(const char *node_name, struct reason *words);
};

extern const struct energy_source cray_source, powercap_source, perf_source, hwmon_source,
    nvml_source, model_source;

/* Best first. */
enum { SOURCE_COUNT = 6 };
extern const struct energy_source *const energy_sources[SOURCE_COUNT];

#endif
