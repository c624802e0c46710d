/* Feeds a buffer of records to the model. */
#ifndef ROOFLINE_TRAFFIC_DRAIN_H
#define ROOFLINE_TRAFFIC_DRAIN_H

#include "recorder.h"

/* Returns the number of accesses, with a string's lines as one each. */
uint64_t drain(struct recorder *recorder, const struct access_record *records, size_t count);

#endif
