/* For a build without the translator, whose profiles have only times. */
#include "counts.h"

void counts_start(void)
{
}

void counts_exempt_this_thread(void)
{
}

bool counts_pause(void)
{
    return false;
}

void counts_resume(void)
{
}

bool counts_gather(struct json_stream *out)
{
    json_stream_start_list(out, "not_counted");
    text_printf(json_stream_text(out),
                "\"this build of libroofline has no exact counts, which need x86-64 and Zydis\"]");
    return false;
}

void counts_write_columns(struct json_stream *out)
{
    (void)out;
}

void counts_write_tables(struct json_stream *out, const struct loaded_module *module)
{
    (void)out, (void)module;
}

void counts_release(void)
{
}
