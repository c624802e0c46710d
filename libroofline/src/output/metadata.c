#include "metadata.h"

#include "file_io.h"
#include "launcher.h"
#include "text.h"

#include <limits.h>
#include <stdio.h>
#include <sys/utsname.h>

enum { METADATA_FORMAT = 1 };

static void add_number_if_known(struct text *line, const char *key, long number)
{
    if (number < 0)
        text_printf(line, ", \"%s\": null", key);
    else
        text_printf(line, ", \"%s\": %ld", key, number);
}

static void describe_run(struct text *line, off_t offset, const struct locations *locations)
{
    struct utsname host;
    text_printf(line, "{\"format\": %d, \"offset\": %lld, \"host\": ", METADATA_FORMAT,
                (long long)offset);
    text_add_json_string(line, uname(&host) == 0 ? host.nodename : NULL);
    add_number_if_known(line, "rank", launcher_rank());
    add_number_if_known(line, "ranks", launcher_size());
    text_printf(line, ", \"cpuset\": ");
    text_add_json_string(line, locations->process_cpuset);
    text_printf(line, ", \"cpu_model\": ");
    text_add_json_string(line, locations->cpu_model);
    text_printf(line, "}\n");
}

void metadata_write(const char *table_path, off_t first_row_offset, bool append,
                    const struct locations *locations)
{
    char path[PATH_MAX + sizeof ".meta"];
    snprintf(path, sizeof path, "%s.meta", table_path);
    struct text line = {0};
    describe_run(&line, first_row_offset, locations);
    if (!line.out_of_memory)
        append_to_file(path, line.data, line.length, !append);
    text_free(&line);
}
