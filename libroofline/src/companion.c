#include "companion.h"

#include "output_name.h"
#include "text.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/utsname.h>
#include <unistd.h>

enum { COMPANION_FORMAT = 1 };

static void describe_run(struct text *line, off_t offset, const struct locations *locations)
{
    struct utsname host;
    text_printf(line, "{\"format\": %d, \"offset\": %lld, \"host\": ", COMPANION_FORMAT,
                (long long)offset);
    text_add_json_string(line, uname(&host) == 0 ? host.nodename : NULL);
    long rank = launcher_rank();
    if (rank < 0)
        text_printf(line, ", \"rank\": null");
    else
        text_printf(line, ", \"rank\": %ld", rank);
    text_printf(line, ", \"cpuset\": ");
    text_add_json_string(line, locations->process_cpuset);
    text_printf(line, ", \"cpu_model\": ");
    text_add_json_string(line, locations->cpu_model);
    text_printf(line, "}\n");
}

void companion_write(const char *table_path, off_t first_row_offset, bool append,
                     const struct locations *locations)
{
    char path[PATH_MAX + sizeof ".meta"];
    snprintf(path, sizeof path, "%s.meta", table_path);
    int flags = O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK;
    int fd = open(path, flags | (append ? 0 : O_TRUNC), 0666);
    if (fd < 0)
        return;
    struct text line = {0};
    describe_run(&line, first_row_offset, locations);
    text_write(&line, fd);
    text_free(&line);
    close(fd);
}
