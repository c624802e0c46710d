#include "closing_line.h"

#include <math.h>
#include <stdio.h>

struct summary {
    int nodes;
    double joules;
    double seconds;
    bool lost_energy;
    bool is_estimate;
    bool is_simulated;
    bool is_partial;
};

static struct summary summarise(const struct launch_file *launch)
{
    struct summary all = {0};
    for (uint32_t i = 0; i < launch->header.node_count; i++) {
        const struct node_description *description = &launch->descriptions[i];
        const struct launch_node *node = &launch->nodes[i];
        if (description->stage != NODE_HAS_ENDED)
            continue;
        all.nodes++;
        all.joules += fmax(node->joules, 0);
        all.seconds = fmax(all.seconds, node->seconds);
        all.lost_energy |= node->lost_energy || isnan(node->joules);
        all.is_estimate |= description->estimated;
        all.is_simulated |= description->simulated;
        all.is_partial |= !node->is_whole_node;
    }
    return all;
}

/* To three digits, with the prefix that fits. */
static const char *quantity(char text[32], double value, const char *unit, int most_prefix)
{
    static const char *const prefixes[] = {"m", "", "k", "M", "G", "T"};
    int prefix = value > 0 && value < 0.9995 ? 0 : 1;
    value *= prefix == 0 ? 1000 : 1;
    for (; value >= 999.5 && prefix < most_prefix; prefix++)
        value /= 1000;
    int decimals = value == 0 || value >= 99.95 ? 0 : value >= 9.995 ? 1 : 2;
    snprintf(text, 32, "%.*f %s%s", decimals, value, prefixes[prefix], unit);
    return text;
}

void print_closing_line(const struct launch_file *launch, const char *log)
{
    char joules[32], seconds[32], others[64] = "";
    struct summary all = summarise(launch);
    int running = (int)launch->header.node_count - all.nodes;
    if (running > 0)
        snprintf(others, sizeof others, ", with %d more still running", running);
    bool is_known = all.joules > 0;
    diagnostic_print("pmmpi-run", "%s%s%s in %s on %d node%s%s%s; the log is %s",
                     is_known && all.lost_energy ? "at least " : "",
                     is_known ? quantity(joules, all.joules, "J", 5)
                              : "the counters gave no energy",
                     all.is_estimate    ? " (ESTIMATE)"
                     : all.is_simulated ? " (SIMULATED)"
                                        : "",
                     quantity(seconds, all.seconds, "s", 1), all.nodes, all.nodes == 1 ? "" : "s",
                     is_known && all.is_partial ? " (metered parts only)" : "", others, log);
}
