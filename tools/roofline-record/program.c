#include "program.h"

#include "file_io.h"
#include "helpers.h"

#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

/* The linker's name for this program's own header. */
extern const ElfW(Ehdr) __ehdr_start;

static bool is_runnable(const char *path)
{
    struct stat status;
    if (access(path, X_OK) != 0 || stat(path, &status) != 0)
        return false;
    errno = S_ISDIR(status.st_mode) ? EISDIR : EACCES;
    return S_ISREG(status.st_mode);
}

/* False with errno set if there is no such program. */
static bool find_program(const char *command, char path[PATH_MAX])
{
    if (strchr(command, '/')) {
        snprintf(path, PATH_MAX, "%s", command);
        return is_runnable(path);
    }
    const char *folder = getenv("PATH");
    for (folder = folder ? folder : "/bin:/usr/bin";; folder++) {
        int length = (int)strcspn(folder, ":");
        snprintf(path, PATH_MAX, "%.*s%s%s", length, folder, length ? "/" : "", command);
        if (is_runnable(path))
            return true;
        folder += length;
        errno = ENOENT;
        if (!*folder)
            return false;
    }
}

static bool has_interpreter(int fd, const ElfW(Ehdr) * header)
{
    for (size_t i = 0; i < header->e_phnum; i++) {
        ElfW(Phdr) segment;
        if (read_fully(fd, &segment, sizeof segment,
                       (off_t)(header->e_phoff + i * sizeof segment)) &&
            segment.p_type == PT_INTERP)
            return true;
    }
    return false;
}

/* NULL for a dynamic program, for a script, and for a file that can't be read. */
static const char *linking_problem(const char *path)
{
    ElfW(Ehdr) header;
    const char *problem = NULL;
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return NULL;
    if (!read_fully(fd, &header, sizeof header, 0) || memcmp(header.e_ident, ELFMAG, SELFMAG) != 0)
        problem = NULL;
    else if (header.e_ident[EI_CLASS] != __ehdr_start.e_ident[EI_CLASS] ||
             header.e_machine != __ehdr_start.e_machine)
        problem = "it is built for another kind of processor than the profiler";
    else if (!has_interpreter(fd, &header) && strncmp(basename(path), "ld-", 3) != 0)
        problem =
            "it is statically linked, so no library can be preloaded. Link it without -static";
    close(fd);
    return problem;
}

static const char *privilege_problem(const char *path)
{
    struct stat status;
    if (stat(path, &status) != 0)
        return NULL;
    if (status.st_mode & S_ISUID)
        return "it is setuid, so the loader preloads nothing. Profile a copy that is not";
    if ((status.st_mode & S_ISGID) && (status.st_mode & S_IXGRP))
        return "it is setgid, so the loader preloads nothing. Profile a copy that is not";
    if (getxattr(path, "security.capability", NULL, 0) > 0)
        return "it has file capabilities, so the loader preloads nothing. Profile a copy";
    return NULL;
}

/* A wrapper passes the environment on, however it is linked. */
static bool names_another_program(char *const arguments[])
{
    char path[PATH_MAX];
    for (; *arguments; arguments++)
        if (find_program(*arguments, path))
            return true;
    return false;
}

bool can_profile(char *const words[])
{
    const char *command = words[0];
    char path[PATH_MAX];
    if (!find_program(command, path)) {
        warn("can't run %s", command);
        return false;
    }
    const char *problem = privilege_problem(path);
    /* A static launcher still passes the environment on. */
    if (!problem && !is_launcher(path))
        problem = linking_problem(path);
    if (!problem)
        return true;
    bool is_wrapper = names_another_program(words + 1);
    if (is_wrapper)
        warnx("only the programs that %s starts are profiled: %.*s", command,
              (int)strcspn(problem, "."), problem);
    else
        warnx("can't profile %s: %s", command, problem);
    return is_wrapper;
}
