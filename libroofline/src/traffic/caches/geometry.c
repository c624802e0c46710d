#include "geometry.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_WAYS = 64, MIN_KILOBYTES = 4, MAX_GIGABYTES = 4 };

static bool read_number(const char **text, uint64_t *number)
{
    char *end;
    if (!isdigit((unsigned char)**text))
        return false;
    *number = strtoull(*text, &end, 10);
    *text = end;
    return true;
}

static bool skip(const char **text, char character)
{
    bool is_there = tolower((unsigned char)**text) == character;
    *text += is_there;
    return is_there;
}

static bool read_cache(const char **text, struct cache_size *cache, struct reason *why_not)
{
    uint64_t size, ways;
    bool has_size = read_number(text, &size);
    unsigned shift = skip(text, 'k') ? 10 : skip(text, 'm') ? 20 : skip(text, 'g') ? 30 : 0;
    if (!has_size || !skip(text, '/') || !read_number(text, &ways))
        return FAIL(why_not, "each cache is SIZE/WAYS, as in 48K/12,1M/16,32M/16");
    if (size > (uint64_t)MAX_GIGABYTES << 30 >> shift || size << shift < MIN_KILOBYTES << 10)
        return FAIL(why_not, "a size must be from %dK to %dG", MIN_KILOBYTES, MAX_GIGABYTES);
    if (ways < 1 || ways > MAX_WAYS)
        return FAIL(why_not, "a cache must have from 1 to %d ways", MAX_WAYS);
    *cache = (struct cache_size){size << shift, (unsigned)ways};
    return true;
}

static bool read_caches(struct geometry *geometry, const char *text, char end,
                        struct reason *why_not)
{
    struct cache_size levels[LEVEL_COUNT] = {0};
    size_t count = 0;
    do {
        if (!read_cache(&text, &levels[count++], why_not))
            return false;
    } while (count < LEVEL_COUNT && skip(&text, ','));
    if (count < 2 || *text != end)
        return FAIL(why_not, "there must be two or three caches, as in 48K/12,1M/16,32M/16");
    memcpy(geometry->levels, levels, sizeof levels);
    return true;
}

bool geometry_read_sizes(struct geometry *geometry, const char *text, struct reason *why_not)
{
    return read_caches(geometry, text, '\0', why_not);
}

bool geometry_read_machine(struct geometry *geometry, const char *text)
{
    *geometry = (struct geometry){.l3_count = 1};
    const char *sharing = strchr(text, ';');
    uint64_t l3;
    for (size_t pu = 0; sharing && pu < MAX_PUS; pu++) {
        if (!skip(&sharing, pu == 0 ? ';' : ',') || !read_number(&sharing, &l3))
            break;
        geometry->l3_of_pu[pu] = (uint8_t)(l3 % MAX_L3_COUNT);
        if (geometry->l3_of_pu[pu] >= geometry->l3_count)
            geometry->l3_count = geometry->l3_of_pu[pu] + 1U;
    }
    struct reason ignored;
    return read_caches(geometry, text, sharing ? ';' : '\0', &ignored);
}
