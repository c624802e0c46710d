#include "process.h"

#include "file_io.h"
#include "output/place_in_job.h"

#include <limits.h>
#include <sched.h>
#include <string.h>
#include <unistd.h>

/* Enough for 4,096 processors. */
static cpu_set_t binding[4];

static void describe_processor(struct text *json)
{
    char text[1024];
    char *line =
        read_short_file("/proc/cpuinfo", text, sizeof text) ? strstr(text, "model name") : NULL;
    char *model = line ? strstr(line, ": ") : NULL;
    if (model) {
        model += strlen(": ");
        model[strcspn(model, "\n")] = '\0';
    }
    text_printf(json, ", \"cpu_model\": ");
    text_add_json_string(json, model);
}

static void describe_command(struct text *json)
{
    char text[PATH_MAX] = "";
    bool has_path = readlink("/proc/self/exe", text, sizeof text - 1) > 0;
    text_printf(json, ", \"program\": ");
    text_add_json_string(json, has_path ? text : NULL);

    /* The list ends at an empty argument, or where a long command is cut. */
    memset(text, 0, sizeof text);
    read_short_file("/proc/self/cmdline", text, sizeof text / 2);
    text_printf(json, ", \"arguments\": [");
    for (const char *argument = text; *argument; argument += strlen(argument) + 1) {
        text_printf(json, "%s", argument > text ? ", " : "");
        text_add_json_string(json, argument);
    }
    text_printf(json, "]");
}

void process_describe(struct text *json)
{
    describe_place_in_job(json);
    text_printf(json, ", \"pid\": %d, \"parent_pid\": %d", (int)getpid(), (int)getppid());
    describe_processor(json);
    describe_command(json);
}

void process_note_binding(pid_t thread)
{
    cpu_set_t own[sizeof binding / sizeof *binding];
    if (sched_getaffinity(thread, sizeof own, own) == 0)
        CPU_OR_S(sizeof binding, binding, binding, own);
}

static bool is_bound_to(size_t cpu)
{
    return CPU_ISSET_S(cpu, sizeof binding, binding);
}

void process_write_binding(struct text *json)
{
    const char *separator = "";
    text_printf(json, "\"");
    for (size_t cpu = 0; cpu < CHAR_BIT * sizeof binding; cpu++) {
        if (!is_bound_to(cpu))
            continue;
        text_printf(json, "%s%zu", separator, cpu);
        separator = ",";
        size_t first = cpu;
        while (is_bound_to(cpu + 1))
            cpu++;
        if (cpu > first)
            text_printf(json, "-%zu", cpu);
    }
    text_printf(json, "\"");
}
