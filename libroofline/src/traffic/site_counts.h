/* The translator's hooks that tell how many accesses each site has made. */
#ifndef ROOFLINE_TRAFFIC_SITE_COUNTS_H
#define ROOFLINE_TRAFFIC_SITE_COUNTS_H

#include "translator/client.h"

void site_counts_add(struct context *context, const struct counter *counter, int64_t count);

/* It may trigger a burst. */
void site_counts_poll(struct context *context, const struct trace *trace);

#endif
