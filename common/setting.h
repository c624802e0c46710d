/* Settings from the environment. An empty variable counts as unset. */
#ifndef HPCPROBES_SETTING_H
#define HPCPROBES_SETTING_H

#include "diagnostic.h"

#include <stddef.h>

/* The variable's value, or NULL. */
const char *setting_text(const char *name);

/*
 * Sets *choice to the index of the variable's value, in any letter case, and leaves it if the
 * variable is unset. An unknown value leaves it too, and gives false with the accepted values.
 */
bool setting_choice(const char *name, const char *const choices[], size_t count, size_t *choice,
                    struct reason *why_not);

/* The same for 1/0, on/off, yes/no and true/false. */
bool setting_switch(const char *name, bool *on, struct reason *why_not);

#endif
