#include "output_name.h"

#include "launcher.h"
#include "text.h"

#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <unistd.h>

static bool job_may_have_other_ranks(void)
{
    return launcher_rank() >= 0 && launcher_size() != 1;
}

/* Ranks can share /dev/null, /dev/stderr or a pipe. */
static bool is_device_or_pipe(const char *path)
{
    struct stat status;
    if (strcmp(path, "/dev/stderr") == 0)
        return true;
    return stat(path, &status) == 0 && (S_ISCHR(status.st_mode) || S_ISFIFO(status.st_mode));
}

static void expand(struct output_name *name, struct text *path)
{
    long rank = launcher_rank() < 0 ? 0 : launcher_rank();
    bool is_per_rank = false;
    struct utsname host;
    uname(&host);
    for (const char *c = name->pattern; *c; c++) {
        switch (c[0] == '%' && c[1] && strchr("rhp%", c[1]) ? *++c : '\0') {
        case 'r':
            text_printf(path, "%ld", rank);
            is_per_rank = true;
            break;
        case 'p':
            name->process = getpid();
            text_printf(path, "%ld", (long)name->process);
            is_per_rank = true;
            break;
        case 'h':
            text_printf(path, "%s", host.nodename);
            break;
        default:
            text_printf(path, "%c", *c);
        }
    }
    if (!is_per_rank && job_may_have_other_ranks() && !is_device_or_pipe(name->pattern))
        text_printf(path, ".%ld", rank);
}

bool output_name_refresh(struct output_name *name, struct reason *why_not)
{
    struct text path = {0};
    expand(name, &path);
    bool fits = !path.out_of_memory && path.length < sizeof name->path;
    if (fits)
        snprintf(name->path, sizeof name->path, "%.*s", (int)path.length,
                 path.data ? path.data : "");
    text_free(&path);
    return fits || FAIL(why_not, "the output's name is too long: %.60s...", name->pattern);
}

bool output_name_set(struct output_name *name, const char *pattern, struct reason *why_not)
{
    if (snprintf(name->pattern, sizeof name->pattern, "%s", pattern) >= (int)sizeof name->pattern)
        return FAIL(why_not, "the output's name is too long: %.60s...", pattern);
    return output_name_refresh(name, why_not);
}

bool output_name_is_stale(const struct output_name *name)
{
    return name->process != 0 && name->process != getpid();
}
