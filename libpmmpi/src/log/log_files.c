#include "log_files.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

const char *log_file(struct path *path, const char *log, const char *suffix_format, ...)
{
    int length = snprintf(path->text, sizeof path->text, "%s", log);
    va_list arguments;
    va_start(arguments, suffix_format);
    vsnprintf(path->text + length, sizeof path->text - (size_t)length, suffix_format, arguments);
    va_end(arguments);
    return path->text;
}

bool log_make_folder(const char *log, const char *suffix, struct reason *why_not)
{
    struct path folder;
    struct stat status;
    if (mkdir(log_file(&folder, log, "%s", suffix), 0777) != 0 && errno != EEXIST)
        return FAIL(why_not, "can't make the folder %s: %s", folder.text, strerror(errno));
    return lstat(folder.text, &status) != 0 || S_ISDIR(status.st_mode) ||
           FAIL(why_not, "%s is not a plain folder", folder.text);
}

static bool write_new_file(const char *path, const struct text *contents)
{
    unlink(path);
    int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (fd < 0)
        return false;
    bool written = text_write(contents, fd);
    return close(fd) == 0 && written;
}

bool log_replace_file(const char *log, const char *suffix, const struct text *contents,
                      struct reason *why_not)
{
    struct path next, path;
    if (write_new_file(log_file(&next, log, "%s.new", suffix), contents) &&
        rename(next.text, log_file(&path, log, "%s", suffix)) == 0)
        return true;
    reason_set(why_not, "can't write %s: %s", next.text, strerror(errno));
    unlink(next.text);
    return false;
}

int log_folder_each(const char *log, const char *pattern,
                    void (*visit)(const char *path, void *context), void *context)
{
    struct path path;
    DIR *folder = opendir(log_file(&path, log, ".d"));
    if (!folder)
        return 0;
    int count = 0;
    for (const struct dirent *entry; (entry = readdir(folder));) {
        if (fnmatch(pattern, entry->d_name, 0) != 0)
            continue;
        count++;
        if (visit)
            visit(log_file(&path, log, ".d/%s", entry->d_name), context);
    }
    closedir(folder);
    return count;
}

/* `folder` ends with a slash. */
static bool make_folders(char *folder, struct reason *why_not)
{
    for (char *slash = strchr(folder + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        struct stat status;
        *slash = '\0';
        if (stat(folder, &status) != 0 && mkdir(folder, 0777) != 0 && errno != EEXIST)
            return FAIL(why_not, "can't make the folder %s: %s", folder, strerror(errno));
        *slash = '/';
    }
    return true;
}

bool log_resolve(const char *name, char log[LOG_PATH_SIZE], struct reason *why_not)
{
    if (strlen(name) >= LOG_PATH_SIZE)
        return FAIL(why_not, "the log's name is too long: %.60s...", name);
    const char *last_slash = strrchr(name, '/');
    const char *base = last_slash ? last_slash + 1 : name;
    struct path folder, resolved;
    snprintf(folder.text, sizeof folder.text, "%.*s./", (int)(base - name), name);
    if (!make_folders(folder.text, why_not))
        return false;

    int length;
    struct stat status;
    /* A link to a log that is still to be made can be resolved only once it is. */
    if (lstat(name, &status) == 0 && stat(name, &status) != 0) {
        int fd = open(name, O_WRONLY | O_CREAT | O_CLOEXEC, 0666);
        if (fd < 0)
            return FAIL(why_not, "can't follow the link %s: %s", name, strerror(errno));
        close(fd);
    }
    if (realpath(name, resolved.text) && stat(resolved.text, &status) == 0) {
        if (!S_ISREG(status.st_mode))
            return FAIL(why_not, "%s is not a regular file", name);
        length = snprintf(log, LOG_PATH_SIZE, "%s", resolved.text);
    } else if (realpath(folder.text, resolved.text)) {
        length = snprintf(log, LOG_PATH_SIZE, "%s/%s", resolved.text, base);
    } else {
        return FAIL(why_not, "can't reach the folder of %s: %s", name, strerror(errno));
    }
    return length < LOG_PATH_SIZE || FAIL(why_not, "the log's path is too long: %.60s...", log);
}
