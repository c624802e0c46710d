#include "metadata.h"

#include "file_io.h"
#include "place_in_job.h"
#include "text.h"

#include <limits.h>
#include <stdio.h>

enum { METADATA_FORMAT = 1 };

static void describe_run(struct text *line, off_t offset, const struct locations *locations)
{
    text_printf(line, "{\"format\": %d, \"offset\": %lld", METADATA_FORMAT, (long long)offset);
    describe_place_in_job(line);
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
