/* The process's time samples, added up by instruction. Adding and writing take no lock. */
#ifndef ROOFLINE_SAMPLES_H
#define ROOFLINE_SAMPLES_H

#include "json_stream.h"
#include "sampler/activity.h"

#define SAMPLE_COLUMNS                                                                             \
    "\"offset\", \"within\", \"thread\", \"samples\", \"ns\", \"kernel_ns\", \"recording_ns\""

void samples_add(const struct time_sample *sample);
void samples_write(struct json_stream *out, const struct loaded_module *module);

/* In a forked child. */
void samples_forget(void);

#endif
