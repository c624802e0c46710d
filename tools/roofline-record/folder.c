#include "folder.h"

#include "file_io.h"
#include "launcher.h"

#include <dirent.h>
#include <err.h>
#include <errno.h>
#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

/* A file that is younger may be that of another rank, which started before this one. */
enum { RANKS_START_WITHIN_SECONDS = 5 };

/* As `mkdir -p`. The other ranks may be making them too. */
static bool make_folders(const char *name)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s", name);
    for (char *slash = path; (slash = strchr(slash + 1, '/')); *slash = '/') {
        *slash = '\0';
        mkdir(path, 0777);
    }
    return mkdir(name, 0777) == 0 || errno == EEXIST;
}

static bool is_of_mode(const char *folder, const char *name, bool times)
{
    char path[PATH_MAX + NAME_MAX + 1], head[128];
    snprintf(path, sizeof path, "%s/%s", folder, name);
    return read_short_file(path, head, sizeof head) &&
           strstr(head, times ? "\"mode\": \"times\"" : "\"mode\": \"counts\"");
}

/* A counted run and a timed one belong together, so only a run of the same mode is in the way. */
static bool has_earlier_profile(DIR *folder, const char *path, bool times)
{
    time_t latest = time(NULL) - (launcher_rank() < 0 ? -1 : RANKS_START_WITHIN_SECONDS);
    struct stat status;
    for (struct dirent *entry; (entry = readdir(folder));)
        if (fnmatch("*.profile", entry->d_name, 0) == 0 &&
            fstatat(dirfd(folder), entry->d_name, &status, 0) == 0 && status.st_mtime <= latest &&
            is_of_mode(path, entry->d_name, times))
            return true;
    return false;
}

bool prepare_folder(const char *name, bool times, char path[PATH_MAX])
{
    bool is_writable = make_folders(name) && realpath(name, path) && access(path, W_OK) == 0;
    DIR *folder = is_writable ? opendir(path) : NULL;
    if (!folder) {
        warn("can't write profiles into %s", name);
        return false;
    }
    if (launcher_rank() <= 0 && has_earlier_profile(folder, path, times))
        warnx("%s holds profiles of an earlier run, which stay beside this run's", name);
    closedir(folder);
    return true;
}
