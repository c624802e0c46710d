#include "preload_setup.h"

#include <err.h>
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

bool find_preload_folder(const char *subfolder, const char *library, char folder[PATH_MAX])
{
    /* The second is for a build tree. */
    static const char *const ways[] = {INSTALLED_BIN_TO_LIB, "../lib"};
    char self[PATH_MAX], path[2 * PATH_MAX];
    if (!realpath("/proc/self/exe", self)) {
        warn("can't tell where it is installed: /proc/self/exe");
        return false;
    }
    const char *bin = dirname(self);
    for (size_t i = 0; i < sizeof ways / sizeof *ways; i++) {
        snprintf(path, sizeof path, "%s/%s/%s/%s", bin, ways[i], subfolder, library);
        if (access(path, R_OK) == 0 && realpath(dirname(path), folder))
            return true;
    }
    warnx("can't find %s/%s/%s/%s; keep the installed folders together", bin, ways[0], subfolder,
          library);
    return false;
}

bool set_variable(const char *name, const char *value)
{
    if (setenv(name, value, 1) == 0)
        return true;
    warn("can't set %s", name);
    return false;
}

static bool prepend(const char *name, const char *item)
{
    const char *others = getenv(name);
    char *value;
    if (!others || !*others)
        return set_variable(name, item);
    if (asprintf(&value, "%s:%s", item, others) < 0) {
        warn("can't set %s", name);
        return false;
    }
    bool is_set = set_variable(name, value);
    free(value);
    return is_set;
}

bool add_preload(const char *folder, const char *library)
{
    char path[2 * PATH_MAX];
    const char *others = getenv("LD_PRELOAD");
    if (others && strstr(others, library))
        return true;
    if (strchr(folder, ':') || (strchr(folder, ' ') && strchr(folder, ';'))) {
        warnx("the loader can't take a library from %s; install it in a path with no ':' or ';'",
              folder);
        return false;
    }
    /* AddressSanitizer ends a program that has any library in front of its own. */
    if (!prepend("ASAN_OPTIONS", "verify_asan_link_order=0"))
        return false;
    /* LD_PRELOAD can't hold a space, and LD_LIBRARY_PATH can. */
    if (strchr(folder, ' '))
        return prepend("LD_LIBRARY_PATH", folder) && prepend("LD_PRELOAD", library);
    snprintf(path, sizeof path, "%s/%s", folder, library);
    return prepend("LD_PRELOAD", path);
}
