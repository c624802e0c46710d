#include "print_stacks.h"

#include "answers/escape.h"
#include "answers/order.h"
#include "answers/rank_list.h"
#include "frames.h"
#include "print_call.h"

/* Branches that are nested deeper than this are indented no further. */
enum { MAX_INDENT = 40 };

struct stack {
    const struct thread *thread;
    int rank;
    /* Of the frames that are shown, from the innermost. The MPI call, if any, is one more level. */
    size_t frame_count;
};

/* What runs before `main`, or before a thread's function, is the same in every program. */
static size_t count_shown(const struct thread *thread)
{
    size_t count = thread->frames.count;
    for (; count > 1; count--) {
        const struct frame *frame = &thread->frames.items[count - 1];
        bool is_entry = count == thread->frames.count && !thread->is_truncated &&
                        is_runtime(frame[-1].module) && !is_thread_pool(frame[-1].module);
        if (!is_entry && (!is_runtime(frame->module) || is_thread_pool(frame->module)))
            break;
    }
    return count;
}

static size_t depth_of(const struct stack *stack)
{
    return stack->frame_count + (stack->thread->call.name != NULL);
}

/* Level 0 is the outermost. Returns NULL at the level of the call, and beyond. */
static const struct frame *frame_at(const struct stack *stack, size_t level)
{
    return level < stack->frame_count ? &stack->thread->frames.items[stack->frame_count - 1 - level]
                                      : NULL;
}

static int compare_at(const struct stack *a, const struct stack *b, size_t level)
{
    ORDER_BY(compare_frames(frame_at(a, level), frame_at(b, level)));
    if (level < a->frame_count)
        return 0;
    return compare_texts(level == a->frame_count ? a->thread->call.name : NULL,
                         level == b->frame_count ? b->thread->call.name : NULL);
}

static int compare_stacks(const struct stack *a, const struct stack *b)
{
    for (size_t level = 0; level < depth_of(a) || level < depth_of(b); level++)
        ORDER_BY(compare_at(a, b, level));
    return 0;
}

static int by_levels(const void *first, const void *second)
{
    const struct stack *a = first, *b = second;
    ORDER_BY(compare_stacks(a, b));
    return COMPARE(a->rank, b->rank);
}

static rank_array ranks_of(const struct stack stacks[], size_t count)
{
    rank_array ranks = {0};
    for (size_t i = 0; i < count; i++)
        APPEND(&ranks, stacks[i].rank);
    rank_array_sort(&ranks);
    return ranks;
}

/* Bit i of `open` says that the branch at indent i has more below it. */
static void print_indent(FILE *out, int indent, uint64_t open)
{
    for (int i = 0; i < indent && i < MAX_INDENT; i++)
        fputs(open >> i & 1 ? "│  " : "   ", out);
}

static void print_level(FILE *out, const struct stack *stack, size_t level)
{
    if (level == 0 && stack->thread->is_truncated)
        fputs("… ", out);
    if (frame_at(stack, level))
        print_frame(out, frame_at(stack, level));
    else
        print_for_terminal(out, stack->thread->call.name);
}

static void print_branches(FILE *out, const struct stack stacks[], size_t count, size_t level,
                           int indent, uint64_t open);

/* The stacks agree at `level`. Their ranks are named once, for all the levels that they share. */
static void print_branch(FILE *out, const struct stack stacks[], size_t count, size_t level,
                         int indent, uint64_t open)
{
    rank_array ranks = ranks_of(stacks, count);
    print_level(out, stacks, level);
    fputs("  [", out);
    print_rank_phrase(out, &ranks);
    fputs("]\n", out);
    free(ranks.items);
    while (++level < depth_of(stacks) && compare_at(stacks, &stacks[count - 1], level) == 0) {
        print_indent(out, indent, open);
        print_level(out, stacks, level);
        fputc('\n', out);
    }
    print_branches(out, stacks, count, level, indent, open);
}

static void print_branches(FILE *out, const struct stack stacks[], size_t count, size_t level,
                           int indent, uint64_t open)
{
    for (size_t start = 0, end; start < count; start = end) {
        for (end = start + 1; end < count && compare_at(&stacks[start], &stacks[end], level) == 0;)
            end++;
        if (level >= depth_of(&stacks[start]))
            continue;
        bool is_open = end < count && indent < MAX_INDENT;
        print_indent(out, indent, open);
        fputs(end < count ? "├─ " : "└─ ", out);
        print_branch(out, &stacks[start], end - start, level, indent + 1,
                     is_open ? open | UINT64_C(1) << indent : open);
    }
}

static void print_json_stack(FILE *out, const struct stack stacks[], size_t count)
{
    rank_array ranks = ranks_of(stacks, count);
    fputs("\n  {\"ranks\": ", out);
    print_json_ints(out, ranks.items, (int)ranks.count);
    print_json_text(out, "call", stacks->thread->call.name);
    print_json_flag(out, "truncated", stacks->thread->is_truncated);
    fputs(", \"frames\": [", out);
    for (size_t level = 0; level < stacks->frame_count; level++) {
        fputs(level > 0 ? ", {" : "{", out);
        print_json_place(out, frame_at(stacks, level));
        print_json_text(out, "module", frame_at(stacks, level)->module);
        fputc('}', out);
    }
    fputs("]}", out);
    free(ranks.items);
}

static void print_json(FILE *out, const struct stack stacks[], size_t count)
{
    fputs("{\"format\": 1, \"stacks\": [", out);
    for (size_t start = 0, end; start < count; start = end) {
        for (end = start + 1; end < count && compare_stacks(&stacks[start], &stacks[end]) == 0;)
            end++;
        fputs(start > 0 ? "," : "", out);
        print_json_stack(out, &stacks[start], end - start);
    }
    fputs("]}\n", out);
}

void print_stacks(FILE *out, const struct job *job, bool json)
{
    ARRAY_OF(struct stack) stacks = {0};
    for (int rank = 0; rank < job->size; rank++)
        for (size_t i = 0; job->ranks[rank] && i < job->ranks[rank]->threads.count; i++) {
            const struct thread *thread = &job->ranks[rank]->threads.items[i];
            APPEND(&stacks, (struct stack){thread, rank, count_shown(thread)});
        }
    SORT(&stacks, by_levels);
    if (json) {
        print_json(out, stacks.items, stacks.count);
    } else if (stacks.count > 0) {
        rank_array ranks = ranks_of(stacks.items, stacks.count);
        print_rank_phrase(out, &ranks);
        fputc('\n', out);
        print_branches(out, stacks.items, stacks.count, 0, 0, 0);
        free(ranks.items);
    }
    free(stacks.items);
}
