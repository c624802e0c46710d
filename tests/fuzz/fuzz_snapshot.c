/* `mpidbg why`, `stacks` and `requests`, on the snapshots of a job, one after another: the input.
 */
#include "fuzz.h"

#include "answers/string_stream.h"
#include "collect/snapshot.h"
#include "state/print_requests.h"
#include "state/print_stacks.h"
#include "why/print_why.h"

/* The time for a job grows with its size, which one digit more in the input multiplies. */
enum { MAX_RANKS = 10000 };

static void print_all(FILE *out, const struct job *job)
{
    struct diagnosis diagnosis;
    diagnose(&diagnosis, job);
    REQUIRE((diagnosis.verdict >= VERDICT_PROBABLE_DEADLOCK) == (diagnosis.cycle.count > 0));
    print_why(out, &diagnosis);
    print_why_json(out, &diagnosis);
    print_why_dot(out, &diagnosis);
    diagnosis_free(&diagnosis);
    for (int json = 0; json < 2; json++) {
        print_stacks(out, job, json);
        print_requests(out, job->ranks, job->size, (struct request_listing){json, true, true});
    }
}

/* What is written again must be read again. */
static void check_rewriting(const struct job *job)
{
    struct job copy = {0};
    struct string_stream stream;
    string_stream_open(&stream);
    for (size_t i = 0; i < job->processes.count; i++)
        print_snapshot(stream.out, job->processes.items[i]);
    string_stream_close(&stream);
    REQUIRE(!snapshots_parse(&copy, stream.text, stream.size));
    REQUIRE(copy.processes.count == job->processes.count);
    job_free(&copy);
    free(stream.text);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct job job = {0};
    /* The ranks before a damaged one are still a job. */
    snapshots_parse(&job, (const char *)data, size);
    if (!job_arrange(&job) && job.size <= MAX_RANKS) {
        struct string_stream stream;
        print_all(string_stream_open(&stream), &job);
        string_stream_close(&stream);
        TELL("%s", stream.text);
        free(stream.text);
        check_rewriting(&job);
    }
    job_free(&job);
    return 0;
}
