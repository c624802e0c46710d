/* The queries for threads and their stacks. */
#include "array.h"
#include "call_site.h"
#include "error.h"
#include "module_file.h"
#include "python.h"
#include "source.h"
#include "text.h"

#include <string.h>

int mpid_thread_list(mpid_process_handle_t *process, int64_t **threads, int64_t *num_elements)
{
    int error = unwinder_open(process);
    if (error)
        return error;
    const struct threads *all = &process->unwinder->threads;
    if (threads) {
        int64_t *ids = calloc(all->count, sizeof *ids);
        if (!ids)
            return OUT_OF_MEMORY();
        for (size_t i = 0; i < all->count; i++)
            ids[i] = all->items[i].id;
        *threads = ids;
    }
    SET_OUTPUT(num_elements, (int64_t)all->count);
    return MPID_SUCCESS;
}

/* A frame whose strings are still offsets in a text, counted from 1. */
struct listed_frame {
    mpid_frame_t frame;
    size_t module, function, file;
};

struct listing {
    struct listed_frame *items;
    size_t count, capacity;
    struct text strings;
};

static size_t add_string(struct text *strings, const char *folder, const char *string)
{
    if (!string)
        return 0;
    size_t offset = strings->length + 1;
    if (folder && *string != '/')
        text_printf(strings, "%s/", folder);
    text_printf(strings, "%s%c", string, '\0');
    return offset;
}

static bool list_location(struct listing *listing, const struct frame *frame,
                          const struct source_location *location, unsigned flags)
{
    if (!ARRAY_MAKE_ROOM(listing))
        return false;
    char *demangled = demangle(location->function);
    bool has_line = location->file && location->line > 0;
    struct listed_frame *listed = &listing->items[listing->count++];
    listed->frame = (mpid_frame_t){.address = frame->pc,
                                   .offset = frame->module ? frame->pc - frame->module->start : 0,
                                   .line = has_line ? location->line : 0,
                                   .flags = (enum mpid_frame_info_bitmap_t)flags};
    listed->module =
        add_string(&listing->strings, NULL, frame->module ? frame->module->path : NULL);
    listed->function =
        add_string(&listing->strings, NULL, demangled ? demangled : location->function);
    listed->file =
        add_string(&listing->strings, location->folder, has_line ? location->file : NULL);
    free(demangled);
    return !listing->strings.out_of_memory;
}

/* Only the program's frames get lines: the C library's tables take 100 ms to unpack. */
static bool list_frame(struct listing *listing, const struct frame *frame, bool is_in_call)
{
    struct source_location locations[MAX_INLINE_DEPTH];
    unsigned flags = is_in_call || frame_has_role(frame, ROLE_MPI) ? MPID_FRAME_INFO_MPI : 0;
    int count = 1;
    if (!flags && frame_has_role(frame, ROLE_PROGRAM))
        count = source_locations(frame->module, frame_instruction(frame), locations);
    else
        locations[0] = (struct source_location){
            .function = module_symbol_at(frame->module, frame_instruction(frame), NULL)};
    for (int i = 0; i < count; i++)
        if (!list_location(listing, frame, &locations[i],
                           i < count - 1 ? MPID_FRAME_INFO_INLINED : flags))
            return false;
    return true;
}

static bool list_python_frames(struct listing *listing, const struct frame *frame,
                               const struct python_stack *python)
{
    for (const struct python_frame *at = python->items; at < python->items + python->count; at++) {
        struct source_location location = {at->function, at->file, NULL, at->line};
        if (!list_location(listing, frame, &location, MPID_FRAME_INFO_INTERPRETED))
            return false;
    }
    return true;
}

static bool list_stack(struct listing *listing, const struct stack *stack, int64_t thread,
                       const struct call_site *site)
{
    struct python_stack python = python_stack_of(stack, thread);
    size_t caller = python_caller(&python, stack, site->program.caller);
    bool is_listed = true;
    for (size_t i = 0; is_listed && i < stack->count; i++) {
        const struct frame *frame = &stack->items[i];
        if (python.count == 0 || frame->module != python.interpreter || i < caller)
            is_listed = list_frame(listing, frame, i < caller);
        else if (i == python.place)
            is_listed = list_python_frames(listing, frame, &python);
    }
    free(python.items);
    return is_listed;
}

static const char *string_at(const char *strings, size_t offset)
{
    return offset ? strings + offset - 1 : NULL;
}

/* One allocation, so that mpid_free() frees the strings too. */
static mpid_frame_t *pack(const struct listing *listing)
{
    mpid_frame_t *frames = malloc((listing->count + 1) * sizeof *frames + listing->strings.length);
    if (!frames)
        return NULL;
    char *strings = (char *)&frames[listing->count];
    if (listing->strings.length > 0)
        memcpy(strings, listing->strings.data, listing->strings.length);
    for (size_t i = 0; i < listing->count; i++) {
        const struct listed_frame *listed = &listing->items[i];
        frames[i] = listed->frame;
        frames[i].module = string_at(strings, listed->module);
        frames[i].function = string_at(strings, listed->function);
        frames[i].file = string_at(strings, listed->file);
    }
    return frames;
}

static int list_frames(const struct stack *stack, int64_t thread, const struct call_site *site,
                       mpid_frame_t **frames, int64_t *num_frames)
{
    struct listing listing = {0};
    mpid_frame_t *packed = list_stack(&listing, stack, thread, site) ? pack(&listing) : NULL;
    free(listing.items);
    text_free(&listing.strings);
    if (!packed)
        return OUT_OF_MEMORY();
    SET_OUTPUT(num_frames, (int64_t)listing.count);
    if (frames)
        *frames = packed;
    else
        free(packed);
    return MPID_SUCCESS;
}

int mpid_thread_query_stack(mpid_process_handle_t *process, int64_t thread, mpid_frame_t **frames,
                            int64_t *num_frames, enum mpid_stack_info_bitmap_t *stack_bitflags)
{
    struct stack stack;
    int error = unwind(process, thread, &stack);
    if (!error) {
        struct call_site site = find_call_site(&stack);
        unsigned flags = (stack.is_truncated ? MPID_STACK_INFO_TRUNCATED : 0) |
                         (site.is_mpi_thread ? MPID_STACK_INFO_MPI_THREAD : 0);
        if (frames || num_frames)
            error = list_frames(&stack, thread, &site, frames, num_frames);
        if (!error)
            SET_OUTPUT(stack_bitflags, (enum mpid_stack_info_bitmap_t)flags);
    }
    free(stack.items);
    return error;
}

static mpid_address_t find_in_role(const struct modules *modules, enum module_role role,
                                   const char *name)
{
    mpid_address_t address = 0;
    for (size_t i = 0; !address && i < modules->count; i++) {
        const struct module *module = &modules->items[i];
        if (module->role == role && (role != ROLE_MPI || module_is_mpi_library(module->path)))
            address = module_find_symbol(module, name);
    }
    return address;
}

int mpid_process_find_mpi_function(mpid_process_handle_t *process, const char *name,
                                   mpid_address_t *address)
{
    if (!name || !*name)
        return ERROR(MPID_ERR_BAD_ARGUMENT, "the name is empty");
    int error = unwinder_open(process);
    if (error)
        return error;
    mpid_address_t found = find_in_role(&process->unwinder->modules, ROLE_MPI, name);
    /* The MPI may be linked into the program. */
    if (!found)
        found = find_in_role(&process->unwinder->modules, ROLE_PROGRAM, name);
    if (!found)
        return ERROR(MPID_ERR_NOT_FOUND, "the MPI of %s has no function %s", process->target.name,
                     name);
    SET_OUTPUT(address, found);
    return MPID_SUCCESS;
}
