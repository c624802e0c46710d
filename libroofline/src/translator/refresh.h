/* Catches up with what was done to the program's code while no thread in the cache could see it. */
#ifndef ROOFLINE_TRANSLATOR_REFRESH_H
#define ROOFLINE_TRANSLATOR_REFRESH_H

/*
 * Out of the cache, where libc may be called. If copies that could run turn out to be stale, that
 * is noted as a detach of every thread that has a region or a group open.
 */
void refresh_code(void);

/* In a forked child. */
void refresh_forget(void);

#endif
