#include "rank_set.h"

#include <string.h>

static unsigned char *bytes_of(struct rank_set *set, size_t count)
{
    size_t missing = count > set->bits.length ? count - set->bits.length : 0;
    char *end = missing ? text_reserve(&set->bits, missing) : NULL;
    if (end) {
        memset(end, 0, missing);
        set->bits.length = count;
    }
    return count <= set->bits.length ? (unsigned char *)set->bits.data : NULL;
}

void rank_set_add(struct rank_set *set, long rank)
{
    unsigned char *bytes = bytes_of(set, (size_t)rank / 8 + 1);
    if (bytes)
        bytes[rank / 8] |= 1U << rank % 8;
}

void rank_set_remove(struct rank_set *set, long rank)
{
    if (rank_set_has(set, rank))
        ((unsigned char *)set->bits.data)[rank / 8] ^= 1U << rank % 8;
}

void rank_set_add_all(struct rank_set *set, const struct rank_set *others)
{
    unsigned char *bytes = bytes_of(set, others->bits.length);
    for (size_t i = 0; bytes && i < others->bits.length; i++)
        bytes[i] |= (unsigned char)others->bits.data[i];
}

bool rank_set_has(const struct rank_set *set, long rank)
{
    return (size_t)rank / 8 < set->bits.length &&
           ((unsigned char)set->bits.data[rank / 8] >> rank % 8 & 1);
}

long rank_set_count(const struct rank_set *set)
{
    long count = 0;
    for (size_t i = 0; i < set->bits.length; i++)
        count += __builtin_popcount((unsigned char)set->bits.data[i]);
    return count;
}
