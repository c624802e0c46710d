#include "snapshot.h"

#include "answers/lookup.h"
#include "json_file.h"
#include "state/print_call.h"
#include "terminal.h"

#include <ctype.h>
#include <dirent.h>
#include <errno.h>
#include <limits.h>
#include <sys/stat.h>

#define WORDS(array) (array), sizeof(array) / sizeof *(array)

struct parser {
    struct job *job;
    struct rank *rank;
    int highest_rank;
    /* The first key whose value is missing or wrong. */
    const char *bad_key;
};

static void refuse(struct parser *parser, const char *key)
{
    parser->bad_key = parser->bad_key ? parser->bad_key : key;
}

static int64_t in_range(struct parser *parser, const char *key, const json_t *value, int64_t least,
                        int64_t most)
{
    int64_t number;
    if (json_read_whole(value, &number) && number >= least && number <= most)
        return number;
    refuse(parser, key);
    return least;
}

static bool is_absent(const json_t *value)
{
    return !value || json_is_null(value);
}

/* Returns MPID_UNKNOWN for null. */
static int64_t number_at(struct parser *parser, const json_t *object, const char *key,
                         int64_t least, int64_t most)
{
    const json_t *value = json_object_get(object, key);
    return is_absent(value) ? MPID_UNKNOWN : in_range(parser, key, value, least, most);
}

static const char *text_at(struct parser *parser, const json_t *object, const char *key)
{
    const json_t *value = json_object_get(object, key);
    if (!is_absent(value) && !json_is_string(value))
        refuse(parser, key);
    return job_string(parser->job, json_string_value(value));
}

static bool flag_at(struct parser *parser, const json_t *object, const char *key)
{
    const json_t *value = json_object_get(object, key);
    if (value && !json_is_boolean(value))
        refuse(parser, key);
    return json_is_true(value);
}

static int word_at(struct parser *parser, const json_t *object, const char *key,
                   const char *const words[], size_t count)
{
    const char *text = json_string_value(json_object_get(object, key));
    for (size_t i = 0; text && i < count; i++)
        if (strcmp(words[i], text) == 0)
            return (int)i;
    refuse(parser, key);
    return 0;
}

static mpid_address_t address_at(struct parser *parser, const json_t *object, const char *key)
{
    const char *text = json_string_value(json_object_get(object, key));
    langHandle address = 0;
    if (!text || !parse_handle(text, &address))
        refuse(parser, key);
    return address;
}

static const json_t *objects_at(struct parser *parser, const json_t *object, const char *key)
{
    const json_t *list = json_object_get(object, key);
    bool is_good = json_is_array(list);
    for (size_t i = 0; i < json_array_size(list); i++)
        is_good &= json_is_object(json_array_get(list, i));
    if (!is_good)
        refuse(parser, key);
    return is_good ? list : NULL;
}

static struct rank_set runs_at(struct parser *parser, const json_t *object, const char *key)
{
    const json_t *list = json_object_get(object, key);
    struct rank_set set = {0};
    int previous = -1, highest = parser->highest_rank;
    if (list && json_array_size(list) == 0)
        refuse(parser, key);
    for (size_t i = 0; i < json_array_size(list) && !parser->bad_key; i++) {
        const json_t *item = json_array_get(list, i);
        struct rank_run run;
        run.first = (int)in_range(parser, key, json_array_get(item, 0), previous + 1, highest);
        run.last = (int)in_range(parser, key, json_array_get(item, 1), run.first, highest);
        run.step = (int)in_range(parser, key, json_array_get(item, 2), 1, MAX_JOB_SIZE);
        if ((run.last - run.first) % run.step != 0)
            refuse(parser, key);
        APPEND(&set.runs, run);
        previous = run.last;
    }
    return set;
}

static void read_comm(struct parser *parser, const json_t *object)
{
    struct comm_view view = {.handle = address_at(parser, object, "handle"),
                             .name = text_at(parser, object, "name")};
    if (json_object_get(object, "members")) {
        struct comm comm = {
            number_at(parser, object, "context", 0, INT64_MAX),
            {runs_at(parser, object, "members"), runs_at(parser, object, "other_members")}};
        view.comm = job_comm(parser->job, comm);
    }
    rank_add_view(parser->rank, view);
}

static const struct comm_view *view_at(struct parser *parser, const json_t *object)
{
    int64_t index = number_at(parser, object, "comm", 0, (int64_t)parser->rank->views.count - 1);
    return index >= 0 && !parser->bad_key ? parser->rank->views.items[index] : NULL;
}

static request_array requests_at(struct parser *parser, const json_t *object, const char *key)
{
    const json_t *list = objects_at(parser, object, key);
    request_array requests = {0};
    for (size_t i = 0; i < json_array_size(list); i++) {
        const json_t *item = json_array_get(list, i);
        struct request request = {
            .kind = word_at(parser, item, "kind", WORDS(request_kind_names)),
            .view = view_at(parser, item),
            .peer = (int)number_at(parser, item, "peer", MPID_PROC_NULL, parser->highest_rank),
            .tag = (int)number_at(parser, item, "tag", MPID_ROOT, INT_MAX),
            .bytes = number_at(parser, item, "bytes", 0, INT64_MAX)};
        for (size_t bit = 0; bit < sizeof request_flag_words / sizeof *request_flag_words; bit++)
            request.flags |= (unsigned)flag_at(parser, item, request_flag_words[bit]) << bit;
        APPEND(&requests, request);
    }
    return requests;
}

static struct call read_call(struct parser *parser, const json_t *object)
{
    struct call call = {.name = text_at(parser, object, "name"),
                        .kind = word_at(parser, object, "kind", WORDS(call_kind_words)),
                        .is_poll = flag_at(parser, object, "poll"),
                        .is_working = flag_at(parser, object, "working"),
                        .is_aborting = flag_at(parser, object, "aborting"),
                        .waits_for_any = flag_at(parser, object, "any"),
                        .view = view_at(parser, object),
                        .root = (int)number_at(parser, object, "root", 0, parser->highest_rank),
                        .bytes = number_at(parser, object, "bytes", 0, INT64_MAX),
                        .requests = requests_at(parser, object, "requests")};
    if (!call.name)
        refuse(parser, "name");
    if (call.kind == MPID_CALL_SENDRECV && call.requests.count != 2)
        refuse(parser, "requests");
    return call;
}

static struct thread read_thread(struct parser *parser, const json_t *object)
{
    struct thread thread = {.id = number_at(parser, object, "id", INT64_MIN, INT64_MAX),
                            .is_truncated = flag_at(parser, object, "truncated"),
                            .polls_with = text_at(parser, object, "polls_with"),
                            .progress = word_at(parser, object, "progress", WORDS(progress_words)),
                            .activity = word_at(parser, object, "activity", WORDS(activity_words))};
    if (!is_absent(json_object_get(object, "call")))
        thread.call = read_call(parser, json_object_get(object, "call"));
    const json_t *frames = objects_at(parser, object, "frames");
    for (size_t i = 0; i < json_array_size(frames); i++) {
        const json_t *item = json_array_get(frames, i);
        struct frame frame = {.function = text_at(parser, item, "function"),
                              .file = text_at(parser, item, "file"),
                              .module = text_at(parser, item, "module"),
                              .line = (int)number_at(parser, item, "line", 0, INT_MAX),
                              .offset = address_at(parser, item, "offset")};
        if (frame.file && frame.line < 0)
            refuse(parser, "line");
        APPEND(&thread.frames, frame);
    }
    return thread;
}

static void read_identity(struct parser *parser, const json_t *object)
{
    struct rank *rank = parser->rank;
    int size = (int)number_at(parser, object, "size", 1, MAX_JOB_SIZE);
    int number = (int)number_at(parser, object, "rank", 0, (size > 0 ? size : MAX_JOB_SIZE) - 1);
    int pid = (int)number_at(parser, object, "pid", 1, INT_MAX);
    if (!json_object_get(object, "rank"))
        refuse(parser, "rank");
    /* A rank that doesn't know the job's size has read no communicator, and so has no peers. */
    parser->highest_rank = size > 0 ? size - 1 : -1;
    rank->job_size = size > 0 ? size : -1;
    rank->rank = number >= 0 ? number : -1;
    rank->pid = pid > 0 ? pid : -1;
    rank->host = text_at(parser, object, "host");
    rank->is_gone = flag_at(parser, object, "gone");
    rank->error = text_at(parser, object, "error");
    rank->watched_from =
        in_range(parser, "watched_from", json_object_get(object, "watched_from"), 0, INT64_MAX);
    rank->watched_to = in_range(parser, "watched_to", json_object_get(object, "watched_to"),
                                rank->watched_from, INT64_MAX);
}

static const char *add_rank(struct job *job, const json_t *object)
{
    struct parser parser = {.job = job};
    if (in_range(&parser, "format", json_object_get(object, "format"), 1, INT_MAX) >
        SNAPSHOT_FORMAT)
        return "a later mpidbg wrote it, in a format that this one doesn't know";
    struct rank *rank = parser.rank = rank_new();
    read_identity(&parser, object);
    const json_t *comms = objects_at(&parser, object, "comms");
    for (size_t i = 0; i < json_array_size(comms); i++)
        read_comm(&parser, json_array_get(comms, i));
    const json_t *threads = objects_at(&parser, object, "threads");
    for (size_t i = 0; i < json_array_size(threads); i++)
        APPEND(&rank->threads, read_thread(&parser, json_array_get(threads, i)));
    rank->requests = requests_at(&parser, object, "requests");
    rank->messages = requests_at(&parser, object, "messages");
    rank->requests_error = text_at(&parser, object, "requests_error");
    rank->messages_error = text_at(&parser, object, "messages_error");
    rank->arguments_error = text_at(&parser, object, "arguments_error");
    for (size_t i = 0; i < rank->messages.count; i++)
        if (rank->messages.items[i].kind != MPID_REQUEST_OTHER)
            refuse(&parser, "kind");
    if (parser.bad_key) {
        rank_free(rank);
        return job_format(job, "the value of \"%s\" is missing or wrong", parser.bad_key);
    }
    rank_trim(rank);
    APPEND(&job->processes, rank);
    return NULL;
}

static bool is_snapshot(const json_t *value)
{
    return json_object_get(value, "format") != NULL;
}

static const char *load_file(struct job *job, const char *path)
{
    char file_problem[JSON_PROBLEM_SIZE];
    json_t *object = json_file_read(path, is_snapshot, "a rank", file_problem);
    const char *problem = object ? add_rank(job, object) : file_problem;
    json_decref(object);
    return problem ? job_format(job, "can't read the snapshot %s: %s", path, problem) : NULL;
}

static int is_snapshot_name(const struct dirent *entry)
{
    const char *suffix = strrchr(entry->d_name, '.');
    return strncmp(entry->d_name, "rank", strlen("rank")) == 0 && suffix &&
           strcmp(suffix, ".json") == 0;
}

const char *snapshots_load(struct job *job, const char *path)
{
    struct dirent **entries;
    int count = scandir(path, &entries, is_snapshot_name, versionsort);
    if (count < 0)
        return errno == ENOTDIR ? load_file(job, path)
                                : job_format(job, "can't read %s: %s", path, strerror(errno));
    const char *problem =
        count == 0 ? job_format(job, "%s holds no snapshots, named rank-N.json", path) : NULL;
    for (int i = 0; i < count; i++) {
        char *file;
        progress_step("reading snapshots", (size_t)i, (size_t)count);
        if (asprintf(&file, "%s/%s", path, entries[i]->d_name) < 0)
            checked(NULL);
        problem = problem ? problem : load_file(job, file);
        free(file);
        free(entries[i]);
    }
    free(entries);
    return problem;
}

const char *snapshots_parse(struct job *job, const char *text, size_t size)
{
    const char *problem = NULL;
    for (const char *end = text + size; text < end && !problem;) {
        if (isspace((unsigned char)*text)) {
            text++;
            continue;
        }
        json_error_t error;
        json_t *object = json_loadb(text, (size_t)(end - text), JSON_DISABLE_EOF_CHECK, &error);
        problem = object ? add_rank(job, object) : job_string(job, error.text);
        text += error.position;
        json_decref(object);
    }
    return problem;
}
