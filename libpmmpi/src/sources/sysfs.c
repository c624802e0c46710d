#include "sysfs.h"

#include "descriptor.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <locale.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define OPEN_FLAGS (O_RDONLY | O_CLOEXEC | O_NONBLOCK)

struct sysfs_file {
    struct descriptor descriptor;
    /* What it last read as, if that fitted. */
    char last[LINE_SIZE];
    char path[];
};

const char *sysfs_path(char path[PATH_MAX], const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    if (vsnprintf(path, PATH_MAX, format, arguments) >= PATH_MAX)
        path[0] = '\0';
    va_end(arguments);
    return path;
}

bool sysfs_has(const char *folder, const char *file)
{
    char path[PATH_MAX];
    return access(sysfs_path(path, "%s/%s", folder, file), F_OK) == 0;
}

struct sysfs_file *sysfs_open(const char *folder, const char *file)
{
    char path[PATH_MAX];
    size_t size = strlen(sysfs_path(path, "%s/%s", folder, file)) + 1;
    struct sysfs_file *opened = malloc(sizeof *opened + size);
    if (!opened)
        return NULL;
    opened->last[0] = '\0';
    memcpy(opened->path, path, size);
    if (descriptor_adopt(&opened->descriptor, open(path, OPEN_FLAGS)))
        return opened;
    int error = errno;
    free(opened);
    errno = error;
    return NULL;
}

void sysfs_close(void *file)
{
    struct sysfs_file *opened = file;
    if (opened)
        descriptor_close(&opened->descriptor);
    free(opened);
}

static const char *read_trimmed(int fd, char *text, size_t size)
{
    ssize_t length = fd < 0 ? -1 : pread(fd, text, size - 1, 0);
    while (length > 0 && (unsigned char)text[length - 1] <= ' ')
        length--;
    if (length <= 0)
        return NULL;
    text[length] = '\0';
    return skip_blanks(text);
}

const char *sysfs_reread(struct sysfs_file *file, char *text, size_t size)
{
    if (!file)
        return NULL;
    int fd = file->descriptor.fd;
    const char *found = read_trimmed(fd, text, size);
    if (!descriptors_need_checks())
        return found;
    /*
     * The check costs as much as the read. It can wait for a new text, as pread() takes nothing
     * from a file that the program has opened under our number.
     */
    if (found && strcmp(found, file->last) == 0)
        return found;
    if (descriptor_fd(&file->descriptor) < 0) {
        fd = descriptor_fd_or_reopen(&file->descriptor, file->path, OPEN_FLAGS);
        found = read_trimmed(fd, text, size);
    }
    if (!found || !memccpy(file->last, found, '\0', sizeof file->last))
        file->last[0] = '\0';
    return found;
}

const char *sysfs_line(const char *folder, const char *file, char line[LINE_SIZE])
{
    char path[PATH_MAX];
    int fd = open(sysfs_path(path, "%s/%s", folder, file), OPEN_FLAGS);
    const char *text = read_trimmed(fd, line, LINE_SIZE);
    if (fd >= 0)
        close(fd);
    return text ? text : "";
}

void sysfs_each(const char *folder, const char *prefix,
                void (*visit)(const char *folder, const char *name, void *context), void *context)
{
    struct dirent **entries = NULL;
    int count = scandir(folder, &entries, NULL, versionsort);
    for (int i = 0; i < count; i++) {
        if (strncmp(entries[i]->d_name, prefix, strlen(prefix)) == 0)
            visit(folder, entries[i]->d_name, context);
        free(entries[i]);
    }
    free(entries);
}

int sysfs_package_of(const char *sysfs_root, const char *cpu)
{
    char folder[PATH_MAX], line[LINE_SIZE];
    sysfs_path(folder, "%s/devices/system/cpu/%s/topology", sysfs_root, cpu);
    return number_after(sysfs_line(folder, "physical_package_id", line), "");
}

/* Not strspn: a sample finds the caches cold, and a call into libc then costs more than this. */
const char *skip_blanks(const char *text)
{
    while (*text == ' ' || *text == '\t' || *text == '\r' || *text == '\n')
        text++;
    return text;
}

static bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

const char *parse_digits(const char *text, uint64_t *value)
{
    if (!text || !is_digit(*text))
        return NULL;
    for (*value = 0; is_digit(*text); text++)
        if (__builtin_mul_overflow(*value, 10, value) ||
            __builtin_add_overflow(*value, *text - '0', value))
            return NULL;
    return text;
}

bool parse_integer(const char *text, uint64_t *value)
{
    text = parse_digits(text, value);
    return text && *text == '\0';
}

bool parse_real(const char *text, double *value)
{
    locale_t plain = text ? newlocale(LC_ALL_MASK, "C", NULL) : NULL;
    if (!plain)
        return false;
    char *end;
    *value = strtod_l(text, &end, plain);
    freelocale(plain);
    return end != text && *end == '\0' && isfinite(*value);
}

int number_after(const char *text, const char *prefix)
{
    uint64_t number;
    size_t length = strlen(prefix);
    bool found = strncmp(text, prefix, length) == 0 && parse_digits(text + length, &number);
    return found && number <= INT_MAX ? (int)number : -1;
}
