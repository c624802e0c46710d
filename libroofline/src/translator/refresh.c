#include "refresh.h"

#include "cache.h"
#include "context.h"
#include "linux/modules.h"
#include "traces.h"

/* The signs as they were when the traces were last known to be true. */
static struct {
    atomic_ullong modules_loaded, modules_unloaded;
    atomic_long page_faults;
} seen;

static void note_stale_copies(void)
{
    for (struct context *context = NULL; (context = translator_next_context(context));)
        if (context->open_regions > 0 || context->open_groups > 0)
            context_note_detach(context, DETACH_STALE_CODE, 0);
}

static void catch_up(void *argument)
{
    const struct signs_of_change *signs = argument;
    bool was_stale = signs->page_faults != seen.page_faults && traces_suspect_rewritten();
    if (signs->modules_unloaded != seen.modules_unloaded)
        was_stale |= traces_suspect_unloaded();
    if (was_stale)
        note_stale_copies();
    seen.modules_unloaded = signs->modules_unloaded;
    seen.page_faults = signs->page_faults;
}

void refresh_code(void)
{
    struct signs_of_change signs = modules_read_signs();
    traces_next_generation();
    if (signs.modules_loaded == seen.modules_loaded &&
        signs.modules_unloaded == seen.modules_unloaded && signs.page_faults == seen.page_faults)
        return;
    if (cache_is_inherited())
        return;
    if (signs.modules_loaded != seen.modules_loaded)
        modules_learn_all();
    seen.modules_loaded = signs.modules_loaded;
    cache_locked(catch_up, &signs);
}

void refresh_forget(void)
{
    seen.modules_loaded = 0;
}
