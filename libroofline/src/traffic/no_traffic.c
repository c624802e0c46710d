/* Stands in for the simulation in a build that has no translator. */
#include "forwarded.h"
#include "traffic.h"

#include <strings.h>

const char *const traffic_columns[TRAFFIC_COLUMN_COUNT];

bool traffic_is_wanted(void)
{
    const char *mode = setting_text(FORWARDED("ROOFLINE_TRAFFIC"));
    return mode && strcasecmp(mode, "off") != 0;
}

void traffic_open(const char *machine_caches, bool is_on_by_default)
{
    (void)is_on_by_default;
    (void)machine_caches;
}

bool traffic_is_on(void)
{
    return false;
}

const char *traffic_settings_json(void)
{
    return "null";
}

struct traffic_sums *traffic_begin(bool of_all_threads)
{
    (void)of_all_threads;
    return NULL;
}

uint64_t traffic_end(struct traffic_sums *sums, const char *label, uint64_t elapsed_ns)
{
    (void)sums, (void)label, (void)elapsed_ns;
    return 0;
}

void traffic_merge(struct traffic_sums **total, struct traffic_sums *part)
{
    (void)total;
    (void)part;
}

void traffic_write_json(struct text *text, const struct traffic_sums *sums)
{
    (void)sums;
    text_printf(text, "null");
}

void traffic_free(struct traffic_sums *sums)
{
    (void)sums;
}

void traffic_for_each_site(traffic_visitor *visit, void *argument)
{
    (void)visit;
    (void)argument;
}
