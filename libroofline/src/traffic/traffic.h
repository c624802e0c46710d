/*
 * The bytes that each level of memory serves, from a model of the caches that is fed with the
 * program's addresses. It is a client of the translator. docs/roofline-traffic.md has the method.
 */
#ifndef ROOFLINE_TRAFFIC_H
#define ROOFLINE_TRAFFIC_H

#include "columns.h"
#include "text.h"

/* Whether ROOFLINE_TRAFFIC asks for it. An unknown value is reported, and counts as off. */
bool traffic_is_wanted(void);

/*
 * Starts the model if it is wanted, and says why if it can't be had. To be called before the
 * translator opens. `machine_caches` is from traffic_describe_machine(), or NULL if unknown.
 * With `is_on_by_default`, an unset ROOFLINE_TRAFFIC means `sampled`. A second call does nothing.
 */
void traffic_open(const char *machine_caches, bool is_on_by_default);
bool traffic_is_on(void);

/* The mode and the caches as a JSON object, or "null". */
const char *traffic_settings_json(void);

/* Regions */

/* What each site did in some calls of a region. It is scaled only when it is written. */
struct traffic_sums;

/*
 * Starts to sum the traffic of the calling thread, or of all. NULL if traffic is off. It goes
 * before the region's clock starts, and traffic_end() after that has stopped.
 */
struct traffic_sums *traffic_begin(bool of_all_threads);

/*
 * Returns the part of `elapsed_ns` that simulating has added, judging by earlier calls with that
 * label too. Any thread may end it. Either pointer may be NULL.
 */
uint64_t traffic_end(struct traffic_sums *sums, const char *label, uint64_t elapsed_ns);

/* Adds `part` to `*total` and frees it. Either may be NULL. */
void traffic_merge(struct traffic_sums **total, struct traffic_sums *part);

/* Adds an object with the columns, or null for NULL. */
void traffic_write_json(struct text *text, const struct traffic_sums *sums);

/* For sums that have been ended, or NULL. */
void traffic_free(struct traffic_sums *sums);

/* Profiles */

/*
 * Gives the process's scaled traffic by instruction. An address may come several times. It neither
 * allocates nor waits, so any thread or signal handler may call it.
 */
typedef void traffic_visitor(uintptr_t pc, const uint64_t columns[TRAFFIC_COLUMN_COUNT],
                             void *argument);
void traffic_for_each_site(traffic_visitor *visit, void *argument);

#endif
