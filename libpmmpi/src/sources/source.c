#include "source.h"

#include "setting.h"

#include <limits.h>
#include <stdio.h>
#include <unistd.h>

/* Best first. */
static const struct energy_source *const sources[] = {&cray_source};
enum { SOURCE_COUNT = sizeof sources / sizeof(struct energy_source *) };

static const char *sysfs_root(void)
{
    const char *root = setting_text("PMMPI_SYSFS_ROOT");
    return root ? root : "/sys";
}

bool source_from_settings(const struct energy_source **source, struct reason *why_not)
{
    const char *names[1 + SOURCE_COUNT] = {"auto"};
    for (size_t i = 0; i < SOURCE_COUNT; i++)
        names[1 + i] = sources[i]->name;
    size_t choice = 0;
    bool known = setting_choice("PMMPI_SOURCE", names, 1 + SOURCE_COUNT, &choice, why_not);
    *source = choice == 0 ? NULL : sources[choice - 1];
    return known;
}

void *source_open(const struct energy_source **source, struct reason *why_not)
{
    why_not->text[0] = '\0';
    for (size_t i = 0; i < SOURCE_COUNT; i++) {
        if (*source && *source != sources[i])
            continue;
        struct reason why;
        void *state = sources[i]->open(sysfs_root(), &why);
        if (state) {
            *source = sources[i];
            return state;
        }
        reason_set(why_not, "%s%s%s", why_not->text, why_not->text[0] ? "; " : "", why.text);
    }
    return NULL;
}

bool source_tree_is_simulated(void)
{
    char marker[PATH_MAX];
    snprintf(marker, sizeof marker, "%s/simulated", sysfs_root());
    return access(marker, F_OK) == 0;
}
