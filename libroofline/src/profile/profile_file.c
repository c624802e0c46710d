#include "profile_file.h"

#include "counts.h"
#include "errors.h"
#include "process.h"
#include "sampler/load.h"
#include "sampler/sampler.h"
#include "samples.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <unistd.h>

enum { PROFILE_FORMAT = 1 };

static struct {
    char folder[PATH_MAX];
    char path[PATH_MAX + NAME_MAX], temporary[PATH_MAX + NAME_MAX + sizeof ".tmp"];
    bool counts;
    /* The start of the file, which never changes. */
    struct text head;
    uint64_t start_unix_ns, started_ns, machine_cpu_at_start;
} file;

void profile_file_open(const char *folder, bool counts)
{
    snprintf(file.folder, sizeof file.folder, "%s", folder);
    file.counts = counts;
}

void profile_file_begin(void)
{
    uint64_t start_unix_ns = clock_ns(CLOCK_REALTIME);
    struct utsname host;
    uname(&host);
    snprintf(file.path, sizeof file.path, "%s/%s.%d.%" PRIu64 ".profile", file.folder,
             host.nodename, (int)getpid(), start_unix_ns);
    snprintf(file.temporary, sizeof file.temporary, "%s.tmp", file.path);
    file.start_unix_ns = start_unix_ns;
    file.started_ns = monotonic_ns();
    file.machine_cpu_at_start = machine_cpu_ns();
    file.head.length = 0;
    text_printf(&file.head,
                "{\"kind\": \"roofline-profile\", \"format\": %d, \"mode\": \"%s\", "
                "\"start_unix_ns\": %" PRIu64,
                PROFILE_FORMAT, file.counts ? "counts" : "times", start_unix_ns);
    process_describe(&file.head);
    process_note_binding(0);
}

static void write_run(struct text *json, const char *cause)
{
    static const char *const sources[] = {[TICKS_PERF] = "cpu-clock", [TICKS_TIMER] = "cpu-timer"};
    text_add(json, file.head.data, file.head.length);
    text_printf(json, ",\n\"ended\": ");
    text_add_json_string(json, cause);
    text_printf(json, ", \"elapsed_ns\": %" PRIu64, monotonic_ns() - file.started_ns);
    if (file.machine_cpu_at_start > 0)
        text_printf(json, ", \"machine_cpu_ns\": %" PRIu64,
                    machine_cpu_ns() - file.machine_cpu_at_start);
    text_printf(json, ", \"sample_period_ns\": %" PRIu64 ", \"sampler\": ",
                tick_period_ns(sampler_source()));
    text_add_json_string(json, sources[sampler_source()]);
}

static void write_thread(const struct thread_summary *thread, void *out)
{
    struct text *json = json_stream_item(out);
    const struct thread_time *time = &thread->time;
    /* MPI may leave its threads unbound, in a rank that is bound. */
    if (thread->is_live && !thread->is_mpis)
        process_note_binding(thread->id);
    if (thread->id == 0)
        text_printf(json, "\n{\"tid\": null");
    else
        text_printf(json, "\n{\"tid\": %d, \"start_unix_ns\": %" PRIu64, (int)thread->id,
                    file.start_unix_ns + thread->started_ns - file.started_ns);
    text_printf(json, ", \"role\": \"%s\"", thread->is_mpis ? "mpi" : "program");
    text_printf(json, ", \"elapsed_ns\": %" PRId64 ", \"samples\": %" PRId64 ", \"time\": ",
                time->elapsed_ns, time->samples);
    thread_time_write(time, json);
    text_printf(json, "}");
}

static void describe_module(struct text *json, const struct loaded_module *module)
{
    text_printf(json, "\n{\"path\": ");
    text_add_json_string(json, module->path);
    text_printf(json, ", \"role\": \"%s\"",
                module->kind == MODULE_MPI      ? "mpi"
                : module->kind == MODULE_OPENMP ? "openmp"
                                                : "program");
    if (module->size > 0)
        text_printf(json, ", \"size\": %" PRIu64 ", \"mtime_ns\": %" PRIu64, module->size,
                    module->mtime_ns);
    if (module->build_id_length == 0)
        return;
    text_printf(json, ", \"build_id\": \"");
    for (size_t i = 0; i < module->build_id_length; i++)
        text_printf(json, "%02x", module->build_id[i]);
    text_printf(json, "\"");
}

static void write_modules(struct json_stream *out, bool has_counts)
{
    json_stream_start_list(out, "modules");
    for (size_t i = 0; i < modules_count(); i++) {
        const struct loaded_module *module = modules_at(i);
        out->needs_comma = i > 0;
        describe_module(json_stream_item(out), module);
        json_stream_start_list(out, "samples");
        samples_write(out, module);
        text_printf(json_stream_text(out), "]");
        if (has_counts)
            counts_write_tables(out, module);
        text_printf(json_stream_text(out), "}");
    }
    text_printf(json_stream_text(out), "]");
}

static void write_contents(struct json_stream *out, const char *cause)
{
    write_run(json_stream_text(out), cause);
    json_stream_start_list(out, "threads");
    sampler_visit_threads(write_thread, out);
    text_printf(json_stream_text(out), "],\n\"cpuset\": ");
    process_write_binding(json_stream_text(out));

    bool has_counts = file.counts && counts_gather(out);
    text_printf(json_stream_text(out), ",\n\"columns\": {\"samples\": [" SAMPLE_COLUMNS "]");
    if (has_counts)
        counts_write_columns(out);
    text_printf(json_stream_text(out), "}");
    write_modules(out, has_counts);
    text_printf(json_stream_text(out), "}\n");
    if (has_counts)
        counts_release();
}

/* Returns 0, or an errno. */
static int replace_file(const char *cause)
{
    /* The folder may be on a disk of this node's own, where nothing has made it. */
    mkdir(file.folder, 0777);
    int fd = open(file.temporary, O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW | O_CLOEXEC, 0666);
    if (fd < 0)
        return errno;
    /* With stdout closed, the program's output would go to this file. */
    struct descriptor descriptor;
    int error = descriptor_adopt(&descriptor, fd) ? 0 : errno;
    if (!error) {
        struct json_stream out = json_stream_open(&descriptor);
        write_contents(&out, cause);
        error = json_stream_close(&out);
    }
    if (!error && rename(file.temporary, file.path) != 0)
        error = errno;
    if (error)
        unlink(file.temporary);
    return error;
}

void profile_file_write(const char *cause)
{
    int error = file.head.out_of_memory ? ENOMEM : replace_file(cause);
    if (error)
        ERROR_REPORT_ONCE("can't write the profile %s: %s", file.path, strerror(error));
}
