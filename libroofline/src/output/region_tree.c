/* Regions may nest thousands deep, so the walks here keep a list and don't recurse. */
#include "region_tree.h"

#include "clock.h"
#include "traffic/traffic.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

/* Bounds the memory of a program that gives every stop a new label inside one long region. */
enum { MAX_NODES = 65536 };

struct thread_total {
    int pu;
    bool has_time;
    uint64_t ns;
    struct work work;
    struct thread_time time;
};

struct region_key {
    enum region_kind kind;
    /* NULL for the sum of the labels past the limit. */
    const char *label;
    size_t length;
    uint32_t hash;
};

struct region_node {
    /* In a bucket, or in the list of a walk. */
    struct region_node *next;
    struct region_key key;
    uint64_t calls, partial_calls, first_started_ns, ns;
    struct thread_total *threads;
    int thread_count;
    bool has_mix;
    uint64_t mix[MIX_COLUMN_COUNT];
    struct traffic_sums *traffic;
    struct region_set children;
    /* During a walk: where the node is going, or its parent's index in the file. */
    struct region_set *destination;
    long parent_index;
    char label[];
};

static size_t live_nodes;
static unsigned generation;

/* Sets */

static struct region_key key_of(enum region_kind kind, const char *label, size_t length)
{
    /* This is FNV-1a. */
    uint32_t hash = 2166136261U + kind;
    for (size_t i = 0; i < length; i++)
        hash = (hash ^ (unsigned char)label[i]) * 16777619U;
    return (struct region_key){kind, label, length, hash};
}

static bool keys_are_equal(const struct region_key *a, const struct region_key *b)
{
    if (a->hash != b->hash || a->kind != b->kind || a->length != b->length)
        return false;
    return a->label && b->label ? memcmp(a->label, b->label, a->length) == 0 : a->label == b->label;
}

static struct region_node **bucket_of(const struct region_set *set, const struct region_key *key)
{
    return &set->buckets[key->hash & (set->bucket_count - 1)];
}

static struct region_node *find(const struct region_set *set, const struct region_key *key)
{
    struct region_node *node = set->count > 0 ? *bucket_of(set, key) : NULL;
    while (node && !keys_are_equal(&node->key, key))
        node = node->next;
    return node;
}

static void push(struct region_node **list, struct region_node *node)
{
    node->next = *list;
    *list = node;
}

static struct region_node *pop(struct region_node **list)
{
    struct region_node *node = *list;
    if (node)
        *list = node->next;
    return node;
}

/* Empties the set onto a walk's list. */
static void take_all(struct region_set *set, struct region_node **list,
                     struct region_set *destination, long parent_index)
{
    for (uint32_t i = 0; i < set->bucket_count; i++) {
        for (struct region_node *node; (node = pop(&set->buckets[i]));) {
            node->destination = destination;
            node->parent_index = parent_index;
            push(list, node);
        }
    }
    free(set->buckets);
    *set = (struct region_set){0};
}

static bool insert(struct region_set *set, struct region_node *node)
{
    if (set->count == set->bucket_count) {
        uint32_t bucket_count = set->count ? 2 * set->count : 2;
        struct region_set larger = {.buckets = calloc(bucket_count, sizeof(struct region_node *)),
                                    .bucket_count = bucket_count,
                                    .count = set->count,
                                    .generation = generation};
        if (!larger.buckets)
            return false;
        struct region_node *list = NULL;
        take_all(set, &list, NULL, 0);
        for (struct region_node *old; (old = pop(&list));)
            push(bucket_of(&larger, &old->key), old);
        *set = larger;
    }
    push(bucket_of(set, &node->key), node);
    set->count++;
    return true;
}

/* Nodes */

static void free_node(struct region_node *node)
{
    live_nodes--;
    traffic_free(node->traffic);
    free(node->threads);
    free(node);
}

static bool have_threads(struct region_node *node, int count)
{
    if (count <= node->thread_count)
        return true;
    struct thread_total *threads = reallocarray(node->threads, (size_t)count, sizeof *threads);
    if (!threads)
        return false;
    memset(threads + node->thread_count, 0, (size_t)(count - node->thread_count) * sizeof *threads);
    node->threads = threads;
    node->thread_count = count;
    return true;
}

static void add_saturating(uint64_t *sum, uint64_t count)
{
    if (__builtin_add_overflow(*sum, count, sum))
        *sum = UINT64_MAX;
}

static void add_work(struct work *sum, struct work work)
{
    add_saturating(&sum->flops, work.flops);
    add_saturating(&sum->bytes, work.bytes);
}

/* `time` is NULL where it wasn't sampled. */
static void add_to_thread(struct thread_total *total, int pu, uint64_t ns, struct work work,
                          const struct thread_time *time)
{
    total->pu = pu;
    total->ns += ns;
    add_work(&total->work, work);
    total->has_time |= time != NULL;
    if (time)
        thread_time_add(&total->time, time, 1);
}

static void add_mix(struct region_node *node, const uint64_t mix[])
{
    node->has_mix = true;
    for (int i = 0; i < MIX_COLUMN_COUNT; i++)
        node->mix[i] += mix[i];
}

static void take_traffic(struct region_node *node, struct traffic_sums **traffic)
{
    if (*traffic)
        traffic_merge(&node->traffic, *traffic);
    *traffic = NULL;
}

static bool add_node(struct region_node *sum, struct region_node *node)
{
    if (!have_threads(sum, node->thread_count))
        return false;
    sum->calls += node->calls;
    sum->partial_calls += node->partial_calls;
    sum->first_started_ns = MIN(sum->first_started_ns, node->first_started_ns);
    sum->ns += node->ns;
    if (node->has_mix)
        add_mix(sum, node->mix);
    take_traffic(sum, &node->traffic);
    for (int i = 0; i < node->thread_count; i++) {
        const struct thread_total *thread = &node->threads[i];
        add_to_thread(&sum->threads[i], thread->pu, thread->ns, thread->work,
                      thread->has_time ? &thread->time : NULL);
    }
    return true;
}

static void move_nodes(struct region_set *set, struct region_set *from)
{
    struct region_node *list = NULL;
    take_all(from, &list, set, 0);
    for (struct region_node *node; (node = pop(&list));) {
        struct region_node *twin = node->destination ? find(node->destination, &node->key) : NULL;
        if (!twin && node->destination && insert(node->destination, node))
            continue;
        take_all(&node->children, &list, twin && add_node(twin, node) ? &twin->children : NULL, 0);
        free_node(node);
    }
}

static void drop_if_disowned(struct region_set *set)
{
    if (set->count > 0 && set->generation != generation)
        move_nodes(NULL, set);
}

void region_tree_move(struct region_set *set, struct region_set *from)
{
    drop_if_disowned(from);
    if (set)
        drop_if_disowned(set);
    move_nodes(set, from);
}

static struct region_node *add_key(struct region_set *set, const struct region_key *key)
{
    struct region_node *node = malloc(sizeof *node + key->length + 1);
    if (!node)
        return NULL;
    *node = (struct region_node){.key = *key, .first_started_ns = UINT64_MAX};
    if (key->label) {
        node->key.label = memcpy(node->label, key->label, key->length);
        node->label[key->length] = '\0';
    }
    if (!insert(set, node)) {
        free(node);
        return NULL;
    }
    live_nodes++;
    return node;
}

static bool is_node_of(const struct region_node *node, enum region_kind kind, const char *label,
                       size_t length)
{
    if (!node || !node->key.label || node->key.kind != kind || node->key.length != length)
        return false;
    /* The label was written a moment ago, byte by byte, and memcmp's wide loads would stall. */
    size_t same = 0;
    while (same < length && node->label[same] == label[same])
        same++;
    return same == length;
}

static struct region_node *find_or_add(struct region_set *set, const struct region_stop *stop,
                                       const char *label, size_t length)
{
    struct region_key key = key_of(stop->kind, label, length);
    struct region_node *node = find(set, &key);
    /* The region around all those labels should keep its own. */
    size_t limit = stop->inner->count > 0 ? 2 * MAX_NODES : MAX_NODES;
    if (!node && live_nodes >= limit) {
        key = key_of(stop->kind, NULL, 0);
        node = find(set, &key);
    }
    return node ? node : add_key(set, &key);
}

void region_tree_add(struct region_set *set, const struct region_stop *stop, const char *label,
                     size_t label_length, bool is_partial)
{
    drop_if_disowned(set);
    struct region_node *node = set->latest;
    if (!is_node_of(node, stop->kind, label, label_length))
        node = find_or_add(set, stop, label, label_length);
    set->latest = node;
    if (!node || !have_threads(node, stop->count))
        return;
    uint64_t longest_ns = 0;
    for (int i = 0; i < stop->count; i++) {
        const struct thread_sample *sample = &stop->samples[i];
        add_to_thread(&node->threads[i], sample->pu, sample->elapsed_ns, sample->work,
                      sample->sampled ? &sample->time : NULL);
        if (sample->has_mix)
            add_mix(node, sample->mix);
        longest_ns = MAX(longest_ns, sample->elapsed_ns);
        node->first_started_ns = MIN(node->first_started_ns, sample->started_ns);
    }
    node->calls++;
    node->partial_calls += is_partial;
    node->ns += longest_ns;
    take_traffic(node, stop->traffic);
    if (stop->inner->count > 0)
        region_tree_move(&node->children, stop->inner);
}

/* Writing */

static void write_totals(struct text *json, uint64_t ns, struct work work)
{
    text_printf(json, ", \"ns\": %" PRIu64 ", \"flops\": %" PRIu64 ", \"bytes\": %" PRIu64, ns,
                work.flops, work.bytes);
}

static void write_threads(const struct region_node *node, struct text *json)
{
    struct work work = {0};
    text_printf(json, ", \"threads\": [");
    for (int i = 0; i < node->thread_count; i++) {
        const struct thread_total *thread = &node->threads[i];
        text_printf(json, "%s{\"pu\": %d", i > 0 ? ", " : "", thread->pu);
        write_totals(json, thread->ns, thread->work);
        if (thread->has_time) {
            text_printf(json, ", \"time\": ");
            thread_time_write(&thread->time, json);
        }
        text_printf(json, "}");
        add_work(&work, thread->work);
    }
    text_printf(json, "]");
    write_totals(json, node->ns, work);
}

static void write_mix(const struct region_node *node, struct text *json)
{
    text_printf(json, ", \"mix\": {");
    for (int i = 0; i < MIX_COLUMN_COUNT; i++)
        text_printf(json, "%s\"%s\": %" PRIu64, i > 0 ? ", " : "", mix_column_names[i],
                    node->mix[i]);
    text_printf(json, "}");
}

static void write_node(const struct region_node *node, uint64_t boot_unix_ns, struct text *json)
{
    static const char *const kinds[] = {
        [REGION_ALONE] = "thread", [REGION_FORCED] = "forced", [REGION_TEAM] = "team"};
    text_printf(json, "{\"label\": ");
    text_add_json_string(json, node->key.label);
    if (node->parent_index < 0)
        text_printf(json, ", \"parent\": null");
    else
        text_printf(json, ", \"parent\": %ld", node->parent_index);
    text_printf(json,
                ", \"kind\": \"%s\", \"calls\": %" PRIu64 ", \"partial_calls\": %" PRIu64
                ", \"start_unix_ns\": %" PRIu64,
                kinds[node->key.kind], node->calls, node->partial_calls,
                boot_unix_ns + node->first_started_ns);
    write_threads(node, json);
    if (node->has_mix)
        write_mix(node, json);
    if (node->traffic) {
        text_printf(json, ", \"traffic\": ");
        traffic_write_json(json, node->traffic);
    }
    text_printf(json, "}");
}

void region_tree_write(struct region_set *set, struct text *json)
{
    uint64_t boot_unix_ns = clock_ns(CLOCK_REALTIME) - monotonic_ns();
    struct region_node *list = NULL, *node;
    drop_if_disowned(set);
    take_all(set, &list, NULL, -1);
    text_printf(json, "[");
    for (long index = 0; (node = pop(&list)); index++) {
        text_printf(json, "%s", index > 0 ? ", " : "");
        write_node(node, boot_unix_ns, json);
        take_all(&node->children, &list, NULL, index);
        free_node(node);
    }
    text_printf(json, "]");
}

void region_tree_restart(void)
{
    generation++;
}

size_t region_tree_node_count(void)
{
    return live_nodes;
}
