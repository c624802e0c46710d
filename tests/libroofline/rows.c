#include "rows.h"

#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static struct row parse_row(const char *line)
{
    struct row row = {0};
    int info_at = 0;
    // NOLINTNEXTLINE(cert-err34-c): the line is checked against its own numbers below
    assert_int_equal(sscanf(line, "%31s %lu %lu %lu %d %15s%n", row.location, &row.nanoseconds,
                            &row.bytes, &row.flops, &row.threads, row.type, &info_at),
                     6);
    const char *info = line + info_at + 1;
    int info_length = (int)strcspn(info, "\n");
    snprintf(row.info, sizeof row.info, "%.*s", info_length, info);

    char *expected;
    assert_true(asprintf(&expected, "%16s %16lu %16lu %16lu %10d %10s %.*s\n", row.location,
                         row.nanoseconds, row.bytes, row.flops, row.threads, row.type, info_length,
                         info) > 0);
    assert_string_equal(line, expected);
    free(expected);
    return row;
}

struct rows read_rows(const char *path)
{
    static struct row *rows;
    static size_t room;
    size_t count = 0, capacity = 0;
    char *line = NULL;
    FILE *file = fopen(path, "r");
    assert_non_null(file);
    assert_true(getline(&line, &capacity, file) > 0);
    assert_string_equal(line, "        Location      Nanoseconds            Bytes            Flops"
                              "  n_threads       type info\n");
    while (getline(&line, &capacity, file) > 0) {
        if (count == room) {
            room = 2 * room + 64;
            struct row *larger = realloc(rows, room * sizeof *rows);
            assert_non_null(larger);
            rows = larger;
        }
        rows[count++] = parse_row(line);
    }
    free(line);
    fclose(file);
    return (struct rows){rows, count};
}

void init_manual(enum roofline_location level)
{
    setenv("ROOFLINE_COUNTERS", "manual", 1);
    roofline_sampling_init(TABLE, 0, level);
}

struct row *finish_with_rows(size_t count)
{
    roofline_sampling_fini();
    struct rows rows = read_rows(TABLE);
    assert_int_equal(rows.count, count);
    return rows.at;
}

struct row sum_rows(struct rows rows, const char *info)
{
    struct row sum = {0};
    for (const struct row *row = rows.at; row < rows.at + rows.count; row++) {
        if (strcmp(row->info, info) != 0)
            continue;
        sum.flops += row->flops;
        sum.bytes += row->bytes;
        sum.threads += row->threads;
        sum.nanoseconds = row->nanoseconds > sum.nanoseconds ? row->nanoseconds : sum.nanoseconds;
    }
    return sum;
}

void sample_once(long flops, long bytes, const char *info)
{
    roofline_sampling_stop(roofline_sampling_start(0, flops, bytes), info);
}

int usable_cpu(int nth)
{
    static cpu_set_t usable;
    if (CPU_COUNT(&usable) == 0)
        assert_int_equal(sched_getaffinity(0, sizeof usable, &usable), 0);
    for (int cpu = 0; cpu < CPU_SETSIZE; cpu++)
        if (CPU_ISSET(cpu, &usable) && nth-- == 0)
            return cpu;
    skip_because("needs two processors");
}

void move_to_cpu(int cpu)
{
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET(cpu, &one);
    assert_int_equal(sched_setaffinity(0, sizeof one, &one), 0);
}

void pretend_topology(const char *shape)
{
    char description[256];
    snprintf(description, sizeof description, "%s(indexes=%d,%d)", shape, usable_cpu(0),
             usable_cpu(1));
    setenv("HWLOC_SYNTHETIC", description, 1);
}
