/* The JSON members `host`, `rank` and `ranks`, which a table's metadata and a profile share. */
#ifndef ROOFLINE_PLACE_IN_JOB_H
#define ROOFLINE_PLACE_IN_JOB_H

#include "launcher.h"
#include "text.h"

#include <sys/utsname.h>

static inline void add_number_if_known(struct text *json, const char *key, long number)
{
    if (number < 0)
        text_printf(json, ", \"%s\": null", key);
    else
        text_printf(json, ", \"%s\": %ld", key, number);
}

/* Adds them after other members. */
static inline void describe_place_in_job(struct text *json)
{
    struct utsname host;
    text_printf(json, ", \"host\": ");
    text_add_json_string(json, uname(&host) == 0 ? host.nodename : NULL);
    add_number_if_known(json, "rank", launcher_rank());
    add_number_if_known(json, "ranks", launcher_size());
}

#endif
