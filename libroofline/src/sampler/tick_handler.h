/* The handler of TICK_SIGNAL. It takes a sample at each tick, and passes other signals on. */
#ifndef ROOFLINE_TICK_HANDLER_H
#define ROOFLINE_TICK_HANDLER_H

#include "activity.h"
#include "sampled_thread.h"

/* Callers take turns. Removing puts the program's own action back. */
void tick_handler_install(void);
void tick_handler_remove(void);

/* From now on the handler also gives each sample to `on_sample`. */
void tick_handler_send_samples_to(void (*on_sample)(const struct time_sample *));

/* Stops the calling thread's ticks for good, if it has blocked them. */
void silence_if_blocking_ticks(struct sampled_thread *thread);

/* Stands in for sigaction(TICK_SIGNAL): the program gets the signals that aren't ticks. */
void tick_swap_programs_action(const struct sigaction *action, struct sigaction *old);
bool tick_has_programs_handler(void);

#endif
