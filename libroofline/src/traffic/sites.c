#include "sites.h"

#include "scale.h"
#include "sparse_array.h"

enum { BUCKET_BITS = 16 };

/* A site is simulated if so many of its accesses were measured, or one in so many. */
enum { ENOUGH_ACCESSES = 16384, ENOUGH_ONE_IN = 16 };
enum { HOT_ACCESSES = 1 << 20 };

struct site {
    uintptr_t key;
    uint32_t next_in_bucket;
};

static struct sparse_array sites, operands;
static _Atomic uint32_t buckets[1 << BUCKET_BITS];
static _Atomic uint32_t site_count, operand_count;

/* Sites */

static struct site *find_site(uint32_t number)
{
    return sparse_find(&sites, number, sizeof(struct site));
}

static uint32_t search_bucket(uint32_t number, uintptr_t key)
{
    while (number && find_site(number)->key != key)
        number = find_site(number)->next_in_bucket;
    return number;
}

uint32_t site_number(uintptr_t address, bool has_elements)
{
    const uint64_t golden_ratio = UINT64_C(0x9e3779b97f4a7c15);
    uintptr_t key = 2 * address + has_elements;
    _Atomic uint32_t *bucket = &buckets[key * golden_ratio >> (64 - BUCKET_BITS)];
    uint32_t first = *bucket, added = 0;
    do {
        uint32_t found = search_bucket(first, key);
        if (found)
            return found;
        added = added ? added : ++site_count;
        struct site *site = sparse_at(&sites, added, sizeof *site);
        if (!site)
            return 0;
        *site = (struct site){key, first};
    } while (!atomic_compare_exchange_strong(bucket, &first, added));
    return added;
}

uintptr_t site_address(uint32_t site)
{
    return find_site(site)->key / 2;
}

uint32_t last_site(void)
{
    return site_count;
}

/* Operands */

uint32_t operand_add(const struct traced_operand *operand)
{
    bool has_elements = operand->shape != SHAPE_WHOLE;
    uint32_t site = site_number(has_elements ? operand->pc : operand->trace_pc, has_elements);
    struct operand_entry *entry = sparse_at(&operands, operand_count + 1, sizeof *entry);
    if (!site || !entry)
        return 0;
    *entry = (struct operand_entry){*operand, site};
    return ++operand_count;
}

const struct operand_entry *operand_entry(uint32_t operand)
{
    return operand - 1 < operand_count
               ? sparse_find(&operands, operand, sizeof(struct operand_entry))
               : NULL;
}

uint32_t last_operand(void)
{
    return operand_count;
}

/* Scaling */

void traffic_add(struct traffic *sum, const struct traffic *more)
{
    for (int i = 0; i < TRAFFIC_COLUMN_COUNT; i++)
        sum->columns[i] += more->columns[i];
    sum->weighted_accesses += more->weighted_accesses;
}

bool site_is_simulated(const struct traffic *site)
{
    uint64_t sampled = site->columns[TRAFFIC_SAMPLED_ACCESSES];
    return sampled >= ENOUGH_ACCESSES || sampled * ENOUGH_ONE_IN >= site->columns[TRAFFIC_ACCESSES];
}

/* What a site did while the caches warmed says more about it than other sites do. */
static bool is_rare(const struct traffic *site)
{
    return !site_is_simulated(site) && site->columns[TRAFFIC_RECORDED_ACCESSES] < ENOUGH_ACCESSES;
}

static struct traffic scaled(const struct traffic *part, uint64_t accesses, uint64_t weighted)
{
    struct traffic result = {0};
    for (int i = TRAFFIC_FILLS; i < TRAFFIC_COLUMN_COUNT; i++)
        result.columns[i] = scale(part->columns[i], accesses, weighted);
    return result;
}

struct traffic scaled_to_site(const struct traffic *part, const struct traffic *site)
{
    return scaled(part, site->columns[TRAFFIC_ACCESSES], site->weighted_accesses);
}

void pool_add(struct pool *pool, const struct traffic *site)
{
    traffic_add(&pool->all, site);
    if (is_rare(site))
        traffic_add(&pool->rare, site);
}

struct traffic site_estimate(const struct traffic *site, const struct pool *pool)
{
    uint64_t accesses = site->columns[TRAFFIC_ACCESSES];
    const struct traffic *like = site;
    /* The rare sites' misses are mostly cold ones, which a hot site doesn't have. */
    bool is_like_rare =
        accesses < HOT_ACCESSES && pool->rare.columns[TRAFFIC_RECORDED_ACCESSES] >= ENOUGH_ACCESSES;
    if (is_rare(site))
        like = is_like_rare ? &pool->rare : &pool->all;
    struct traffic estimate = scaled(like, accesses, like->weighted_accesses);
    estimate.columns[TRAFFIC_ACCESSES] = accesses;
    estimate.columns[TRAFFIC_RECORDED_ACCESSES] = site->columns[TRAFFIC_RECORDED_ACCESSES];
    estimate.columns[TRAFFIC_SAMPLED_ACCESSES] = site_is_simulated(site) ? accesses : 0;
    return estimate;
}
