/* What stands in for the readers of JSON in a build without Jansson. */
#include "collect/snapshot.h"
#include "saved.h"
#include "since.h"

#define NEEDS_JANSSON "an mpidbg that was built with Jansson (libjansson-dev)"

void side_read_saved(struct side *side, const char *path, const char *type, struct answer *answer)
{
    (void)side, (void)path, (void)type;
    fputs("--saved needs " NEEDS_JANSSON "\n", answer->notes);
    answer->has_failed = true;
}

void drop_listed(struct answer *answer, const char *path, int rank)
{
    (void)path, (void)rank;
    fputs("--since needs " NEEDS_JANSSON "\n", answer->notes);
    answer->has_failed = true;
    answer->is_given = false;
}

const char *snapshots_load(struct job *job, const char *path)
{
    (void)job, (void)path;
    return "--snapshot needs " NEEDS_JANSSON;
}

const char *snapshots_parse(struct job *job, const char *text, size_t size)
{
    (void)job, (void)text, (void)size;
    return "reading other nodes needs " NEEDS_JANSSON;
}
