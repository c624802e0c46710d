/*
 * A run of libpmmpi that starts on what a killed job left.
 *
 * The input is the files below, in that order, with SEPARATOR between. An empty one is missing.
 */
#include "fuzz.h"
#include "scratch.h"

#include "log/log_store.h"
#include "log/record.h"

#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>

#define SEPARATOR "\n----\n"

static const char *const names[] = {"log.d/owner.0",   "log.d/state", "log.d/0.journal",
                                    "log.d/1.journal", "log.meta",    "log"};
enum { FILES = sizeof names / sizeof *names, LOG = FILES - 1 };

struct file {
    const uint8_t *bytes;
    size_t size;
};

static void write_files(const uint8_t *data, const uint8_t *end, struct file files[])
{
    for (int i = 0; i < FILES; i++) {
        const uint8_t *next = memmem(data, (size_t)(end - data), SEPARATOR, strlen(SEPARATOR));
        files[i] = (struct file){data, (size_t)((next ? next : end) - data)};
        if (files[i].size > 0)
            scratch_write(names[i], data, files[i].size);
        data = next ? next + strlen(SEPARATOR) : end;
    }
}

static uint64_t size_of(const char *folder, const char *name)
{
    char path[PATH_MAX];
    struct stat status;
    snprintf(path, sizeof path, "%s/%s", folder, name);
    return stat(path, &status) == 0 ? (uint64_t)status.st_size : 0;
}

/* Starts a run and ends it. False if it had to write beside the log, or couldn't start. */
static bool run_on(const char *log, uint64_t *records)
{
    struct log_store store = {0};
    struct reason why;
    if (!log_store_open(&store, log, &(struct node_description){0}, 1, &why))
        return false;
    bool is_taken = strcmp(basename(store.log), names[LOG]) == 0;
    *records = store.state.valid;
    log_store_close(&store, true);
    return is_taken;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char log[PATH_MAX];
    struct file files[FILES];
    const char *folder = scratch_begin();
    snprintf(log, sizeof log, "%s/%s", folder, names[LOG]);
    write_files(data, data + size, files);

    uint64_t records, records_again;
    if (run_on(log, &records)) {
        TELL("the log has %" PRIu64 " records\n", records);
        REQUIRE(size_of(folder, names[LOG]) == records * RECORD_SIZE);
        /* No record is made up or doubled, by this run or by the next. */
        REQUIRE(records <= size / RECORD_SIZE);
        REQUIRE(!run_on(log, &records_again) || records_again == records);
    } else {
        for (int i = 1; i < FILES; i++)
            REQUIRE(size_of(folder, names[i]) == files[i].size);
    }
    scratch_end();
    return 0;
}
