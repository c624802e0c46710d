#include "frames.h"

#include "answers/escape.h"
#include "answers/order.h"

#include <inttypes.h>

static bool is_named(const char *module, const char *const prefixes[])
{
    for (; module && *prefixes; prefixes++)
        if (strncmp(basename(module), *prefixes, strlen(*prefixes)) == 0)
            return true;
    return false;
}

bool is_thread_pool(const char *module)
{
    static const char *const pools[] = {"libgomp",   "libomp",  "libiomp",     "libnvomp",
                                        "libcraymp", "libtbb",  "libopenblas", "libscipy_openblas",
                                        "libblis",   "libmkl_", "libcuda.so",  "libhsa-runtime",
                                        NULL};
    return is_named(module, pools);
}

bool is_runtime(const char *module)
{
    static const char *const system[] = {"libc.so",   "libc-2",      "libpthread",
                                         "libstdc++", "libgfortran", "ld-linux",
                                         "[vdso",     "linux-vdso",  NULL};
    return is_named(module, system) || is_thread_pool(module);
}

static const struct frame *innermost_with(const struct thread *thread, bool needs_line,
                                          bool needs_name)
{
    for (size_t i = 0; i < thread->frames.count; i++) {
        const struct frame *frame = &thread->frames.items[i];
        if (!is_runtime(frame->module) && (frame->file || !needs_line) &&
            (frame->function || !needs_name))
            return frame;
    }
    return NULL;
}

struct site site_of(const struct thread *thread)
{
    const struct frame *frame = innermost_with(thread, true, false);
    frame = frame ? frame : innermost_with(thread, false, true);
    frame = frame ? frame : innermost_with(thread, false, false);
    bool has_callee = frame && frame > thread->frames.items && frame[-1].module != frame->module;
    return (struct site){frame, has_callee ? frame[-1].function : NULL};
}

int compare_frames(const struct frame *a, const struct frame *b)
{
    if (!a || !b)
        return COMPARE(a != NULL, b != NULL);
    ORDER_BY(compare_texts(a->function, b->function));
    ORDER_BY(compare_texts(a->file, b->file));
    if (a->file)
        return COMPARE(a->line, b->line);
    ORDER_BY(compare_texts(a->module, b->module));
    return a->function ? 0 : COMPARE(a->offset, b->offset);
}

void print_frame(FILE *out, const struct frame *frame)
{
    const char *path = frame->file ? frame->file : frame->module;
    if (frame->function) {
        print_for_terminal(out, frame->function);
        fputs(path ? ", " : "", out);
    }
    print_for_terminal(out, path ? basename(path) : frame->function ? "" : "(unknown code)");
    if (frame->file)
        fprintf(out, ":%d", frame->line);
    else if (path && !frame->function)
        fprintf(out, "+%#" PRIx64, frame->offset);
}

void print_site(FILE *out, struct site site)
{
    if (site.through) {
        print_for_terminal(out, site.through);
        fputs(" in ", out);
    }
    if (site.frame)
        print_frame(out, site.frame);
}

void print_json_place(FILE *out, const struct frame *frame)
{
    fputs("\"function\": ", out);
    print_json_string(out, frame ? frame->function : NULL);
    fputs(", \"file\": ", out);
    print_json_string(out, frame ? frame->file : NULL);
    if (frame && frame->file)
        fprintf(out, ", \"line\": %d", frame->line);
    else
        fputs(", \"line\": null", out);
}
