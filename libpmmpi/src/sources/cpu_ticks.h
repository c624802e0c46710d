/* The time that all of a node's CPUs have spent, in the kernel's ticks. */
#ifndef PMMPI_CPU_TICKS_H
#define PMMPI_CPU_TICKS_H

#include <stdbool.h>
#include <stdint.h>

struct cpu_ticks {
    uint64_t busy;
    uint64_t idle;
};

/* `line` is the start of /proc/stat. */
bool cpu_ticks_parse(const char *line, struct cpu_ticks *ticks);

#endif
