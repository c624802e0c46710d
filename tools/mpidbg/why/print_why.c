#include "print_why.h"

#include "answers/escape.h"
#include "rows.h"
#include "state/print_call.h"

enum { MAX_ROWS = 12, MAX_UNMATCHED_SHOWN = 4, MAX_PADDED_WIDTH = 60 };

/* Counts characters, not bytes. */
static int width_of(const char *text)
{
    int width = 0;
    for (; *text; text++)
        width += (*text & 0xc0) != 0x80;
    return width;
}

static void print_row(FILE *out, const struct row *row, const int widths[])
{
    int padding = 0;
    for (int i = 0; i < COLUMN_COUNT; i++) {
        int spare = widths[i] - width_of(row->cells[i]);
        if (row->cells[i][0]) {
            fprintf(out, "%*s%s", padding, "", row->cells[i]);
            padding = 0;
        }
        padding += 2 + (spare > 0 ? spare : 0);
    }
    fputc('\n', out);
}

static void print_table(FILE *out, const struct diagnosis *diagnosis)
{
    struct rows rows = rows_of(diagnosis, MAX_ROWS);
    int widths[COLUMN_COUNT] = {0};
    for (size_t i = 0; i < rows.shown.count; i++)
        for (int column = 0; column < COLUMN_COUNT; column++) {
            int width = width_of(rows.shown.items[i].cells[column]);
            if (width > widths[column] && width <= MAX_PADDED_WIDTH)
                widths[column] = width;
        }
    for (size_t i = 0; i < rows.shown.count; i++)
        print_row(out, &rows.shown.items[i], widths);
    if (rows.left_out.count > 0) {
        fputs("Not shown: ", out);
        print_rank_phrase(out, &rows.left_out);
        fputs(". `stacks` and --json have every rank.\n", out);
    }
    if (diagnosis->not_read.count > 0) {
        fputs("Not read: ", out);
        print_rank_phrase(out, &diagnosis->not_read);
        fputs(".\n", out);
    }
    rows_free(&rows);
}

static bool are_alike(const struct endpoint *a, const struct endpoint *b)
{
    return a->receiver == b->receiver && a->sender == b->sender &&
           a->request->tag == b->request->tag && a->request->view == b->request->view &&
           a->request->bytes == b->request->bytes;
}

static void print_unmatched(FILE *out, const endpoint_array *unmatched)
{
    size_t start = 0;
    fputs(unmatched->count > 0 ? "\nSent, and not received:\n" : "", out);
    for (int lines = 0; start < unmatched->count && lines < MAX_UNMATCHED_SHOWN; lines++) {
        const struct endpoint *first = &unmatched->items[start];
        size_t count = 1;
        while (start + count < unmatched->count && are_alike(first, first + count))
            count++;
        fputs("  ", out);
        if (count > 1)
            fprintf(out, "%zu × ", count);
        print_message(out, first->sender, first->receiver, first->request);
        fputc('\n', out);
        start += count;
    }
    if (start < unmatched->count)
        fprintf(out, "  … and %zu more\n", unmatched->count - start);
}

void print_why(FILE *out, const struct diagnosis *diagnosis)
{
    const char *reasons[MAX_REASONS];
    list_reasons(diagnosis, reasons);
    print_summary(out, diagnosis);
    fputc('\n', out);
    for (const char **reason = reasons; *reason; reason++)
        fprintf(out, "Not proved: %s.\n", *reason);
    fputc('\n', out);
    print_table(out, diagnosis);
    /* In a job that runs, messages that come before their receives are normal. */
    if (diagnosis->verdict != VERDICT_PROGRESSING)
        print_unmatched(out, &diagnosis->unmatched);
    for (size_t i = 0; i < diagnosis->hints.count; i++)
        fprintf(out, "%s%s\n", i == 0 ? "\n" : "", diagnosis->hints.items[i]);
}
