/* A snapshot of the process's traffic by instruction, which can be gone through by module. */
#ifndef ROOFLINE_TRAFFIC_ROWS_H
#define ROOFLINE_TRAFFIC_ROWS_H

#include "sampler/modules.h"
#include "traffic/traffic.h"

/* False without memory. It lasts until traffic_rows_free(). */
bool traffic_rows_build(const struct loaded_module *(*module_of)(uintptr_t pc));

void traffic_rows_visit(const struct loaded_module *module, traffic_visitor *visit, void *argument);

void traffic_rows_free(void);

#endif
