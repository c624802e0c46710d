/* The cache model alone, against formulas and a plain simulation of every set. */
#include "harness.h"
#include "traffic/caches/model.h"

#include <stdlib.h>
#include <string.h>

#define KB UINT64_C(1024)
#define MB (1024 * KB)

enum { BATCH = 2048 };

/* A thread with caches of 32 KB, 512 KB and 8 MB. */
struct core {
    struct model *model;
    struct traffic traffic;
    struct account account;
    size_t accesses;
};

static struct core *new_core(const struct core *neighbour, uint32_t salt)
{
    static struct geometry geometry;
    assert_true(geometry_read_machine(&geometry, "32K/8,512K/16,8M/16"));
    struct core *core = calloc(1, sizeof *core);
    core->model = model_init(calloc(1, model_bytes(&geometry)), &geometry, salt);
    core->model->l3 = neighbour ? neighbour->model->l3
                                : (struct l3){calloc(1, shared_l3_bytes(&geometry)),
                                              calloc(1, other_slices_bytes(&geometry))};
    core->account.site = &core->traffic;
    return core;
}

static void free_core(struct core *core, bool owns_l3)
{
    if (owns_l3) {
        free(core->model->l3.shared);
        free(core->model->l3.other_slices);
    }
    free(core->model);
    free(core);
}

static void touch(struct core *core, uint64_t address, uint64_t size, enum access_kind kind)
{
    if (core->model->scope != SCOPE_SLICE || is_near_sampled_slice(address))
        model_access(core->model, address, size, kind, &core->account);
    if (++core->accesses % BATCH == 0)
        model_end_batch(core->model, BATCH);
}

static void sweep(struct core *core, uint64_t start, uint64_t size, uint64_t stride,
                  enum access_kind kind)
{
    for (uint64_t offset = 0; offset < size; offset += stride)
        touch(core, start + offset, stride < LINE_BYTES ? stride : LINE_BYTES, kind);
}

static struct traffic take_traffic(struct core *core)
{
    model_end_batch(core->model, 0);
    struct traffic traffic = core->traffic;
    core->traffic = (struct traffic){0};
    return traffic;
}

static void assert_near(uint64_t found, uint64_t expected, uint64_t whole)
{
    uint64_t leeway = whole / 20;
    assert_in_range(found, expected > leeway ? expected - leeway : 0, expected + leeway);
}

TEST(a_sweep_comes_from_the_nearest_level_that_holds_it)
{
    const uint64_t sizes[] = {16 * KB, 192 * KB, 3 * MB, 32 * MB};
    for (int holder = 0; holder < 4; holder++) {
        struct core *core = new_core(NULL, 1);
        sweep(core, 0, sizes[holder], LINE_BYTES, ACCESS_WRITE);
        sweep(core, 0, sizes[holder], LINE_BYTES, ACCESS_WRITE);
        take_traffic(core);
        sweep(core, 0, sizes[holder], 32, ACCESS_WRITE);
        struct traffic traffic = take_traffic(core);
        for (int level = 0; level < LEVEL_COUNT; level++) {
            uint64_t expected = level < holder ? sizes[holder] : 0;
            assert_near(traffic.columns[TRAFFIC_FILLS + level], expected, sizes[holder]);
            assert_near(traffic.columns[TRAFFIC_WRITE_BACKS + level], expected, sizes[holder]);
        }
        free_core(core, true);
    }
}

TEST(a_working_set_just_past_a_cache_has_near_misses)
{
    const uint64_t sizes[] = {48 * KB, 128 * KB};
    for (int i = 0; i < 2; i++) {
        struct core *core = new_core(NULL, 1);
        sweep(core, 0, sizes[i], LINE_BYTES, ACCESS_READ);
        take_traffic(core);
        sweep(core, 0, sizes[i], LINE_BYTES, ACCESS_READ);
        assert_int_equal(take_traffic(core).columns[TRAFFIC_NEAR_MISSES], i == 0 ? sizes[i] : 0);
        free_core(core, true);
    }
}

TEST(non_temporal_stores_go_straight_to_memory_and_leave_no_copy)
{
    struct core *core = new_core(NULL, 1);
    sweep(core, 0, 16 * KB, LINE_BYTES, ACCESS_READ);
    take_traffic(core);
    sweep(core, 0, 16 * KB, 16, ACCESS_NON_TEMPORAL);
    struct traffic expected = {.columns[TRAFFIC_WRITE_BACKS + LEVEL_L3] = 16 * KB};
    struct traffic found = take_traffic(core);
    assert_memory_equal(&found, &expected, sizeof found);
    sweep(core, 0, 16 * KB, LINE_BYTES, ACCESS_READ);
    assert_int_equal(take_traffic(core).columns[TRAFFIC_FILLS + LEVEL_L3], 16 * KB);
    free_core(core, true);
}

TEST(every_stride_of_a_power_of_two_is_seen_whichever_slices_it_uses)
{
    enum { LINES = 200000 };
    for (uint64_t stride = LINE_BYTES; stride <= 8 * KB; stride *= 2) {
        for (uint64_t slice = SAMPLED_SLICE - 1; slice <= SAMPLED_SLICE; slice++) {
            struct core *core = new_core(NULL, 1);
            sweep(core, slice * LINE_BYTES, stride * 2 * BATCH, stride, ACCESS_READ);
            take_traffic(core);
            sweep(core, 1024 * MB + slice * LINE_BYTES, LINES * stride, stride, ACCESS_READ);
            uint64_t expected = (uint64_t)LINES * LINE_BYTES;
            assert_near(take_traffic(core).columns[TRAFFIC_FILLS + LEVEL_L3], expected, expected);
            free_core(core, true);
        }
    }
}

TEST(the_filter_comes_back_when_the_aliasing_ends)
{
    struct core *core = new_core(NULL, 1);
    sweep(core, 0, 32 * MB, 4 * KB, ACCESS_READ);
    assert_int_equal(core->model->scope, SCOPE_ALL);
    sweep(core, 0, 4 * MB, LINE_BYTES, ACCESS_READ);
    assert_int_equal(core->model->scope, SCOPE_SLICE);
    free_core(core, true);
}

TEST(arrays_that_are_aligned_alike_seldom_drop_the_filter)
{
    enum { ARRAYS = 7, USES = 8, ELEMENTS = 50000 };
    struct core *core = new_core(NULL, 1);
    uint64_t unfiltered = 0;
    for (uint64_t i = 0; i < ELEMENTS; i++) {
        for (uint64_t access = 0; access < (uint64_t)ARRAYS * USES; access++)
            touch(core, access % ARRAYS * 16 * MB + 8 * i, 8, ACCESS_READ);
        unfiltered += core->model->scope == SCOPE_ALL;
    }
    assert_in_range(unfiltered, 0, ELEMENTS / 10);
    uint64_t expected = (uint64_t)ARRAYS * ELEMENTS * 8;
    assert_near(take_traffic(core).columns[TRAFFIC_FILLS], expected, expected);
    free_core(core, true);
}

TEST(the_filter_passes_every_access_that_touches_the_sampled_slice)
{
    for (uint64_t address = 0; address < 8 * KB; address++) {
        bool touches = address / LINE_BYTES % SLICE_COUNT == SAMPLED_SLICE ||
                       (address + LINE_BYTES - 1) / LINE_BYTES % SLICE_COUNT == SAMPLED_SLICE;
        assert_int_equal(is_near_sampled_slice(address), touches);
    }
}

/* Of two cores that take turns at reading 5 MB each. */
static uint64_t shared_fills(uint64_t second_start, uint32_t second_salt)
{
    struct core *first = new_core(NULL, 1), *second = new_core(first, second_salt);
    uint64_t fills = 0;
    for (int pass = 0; pass < 2; pass++) {
        sweep(first, 0, 5 * MB, LINE_BYTES, ACCESS_READ);
        fills = take_traffic(first).columns[TRAFFIC_FILLS + LEVEL_L3];
        sweep(second, second_start, 5 * MB, LINE_BYTES, ACCESS_READ);
        take_traffic(second);
    }
    free_core(second, false);
    free_core(first, true);
    return fills;
}

TEST(cores_share_their_l3_and_only_threads_share_their_lines)
{
    assert_in_range(shared_fills(0, 1), 0, MB / 2);
    assert_in_range(shared_fills(64 * MB, 1), 3 * MB, 5 * MB);
    assert_in_range(shared_fills(0, 2), 3 * MB, 5 * MB);
}

TEST(a_set_agrees_with_a_list_of_when_each_line_was_last_used)
{
    enum { WAYS = 4, LINES = 12 };
    uint32_t set[2 * WAYS] = {0};
    unsigned last_used[LINES] = {0};
    unsigned short seed[3] = {14};
    for (unsigned now = 1; now < 20000; now++) {
        unsigned line = (unsigned)nrand48(seed) % LINES, newer = 0;
        for (unsigned other = 0; other < LINES; other++)
            newer += last_used[other] > last_used[line];
        struct lru_result result = lru_touch(set, WAYS, 2 * line + 2, line % 2);
        assert_int_equal(result.missed, !last_used[line] || newer >= WAYS);
        assert_int_equal(result.was_near, last_used[line] && newer >= WAYS && newer < 2 * WAYS);
        /* Only odd lines are written, and their tags are multiples of 4. */
        assert_int_equal(result.written_back % 4, 0);
        last_used[line] = now;
    }
}

TEST(sizes_are_read_or_refused_with_the_cause)
{
    static struct geometry geometry;
    struct reason why_not;
    assert_true(geometry_read_machine(&geometry, "49152/12,1048576/16;0,0,2,1"));
    assert_int_equal(geometry.levels[LEVEL_L3].bytes, 0);
    assert_int_equal(geometry.l3_count, 3);
    assert_true(geometry_read_sizes(&geometry, "48k/12,1M/16,1g/11", &why_not));
    const char *const refused[][2] = {
        {"48K,1M,32M", "SIZE/WAYS"},         {"48K/12", "two or three"},
        {"8K/1,8K/1,8K/1,8K/1", "or three"}, {"48/12,1M/16", "from 4K"},
        {"48K/0,1M/16", "from 1 to 64"},     {"99999999999999999999999G/1,1M/1", "to 4G"},
        {"48K/12,-1M/16", "SIZE/WAYS"},      {"48K/12,1M/16 ", "two or three"}};
    for (size_t i = 0; i < sizeof refused / sizeof *refused; i++) {
        assert_false(geometry_read_sizes(&geometry, refused[i][0], &why_not));
        assert_non_null(strstr(why_not.text, refused[i][1]));
    }
    assert_int_equal(geometry.levels[LEVEL_L3].bytes, 1024 * MB);
    assert_int_equal(geometry.l3_of_pu[2], 2);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_sweep_comes_from_the_nearest_level_that_holds_it),
        cmocka_unit_test(a_working_set_just_past_a_cache_has_near_misses),
        cmocka_unit_test(non_temporal_stores_go_straight_to_memory_and_leave_no_copy),
        cmocka_unit_test(every_stride_of_a_power_of_two_is_seen_whichever_slices_it_uses),
        cmocka_unit_test(the_filter_comes_back_when_the_aliasing_ends),
        cmocka_unit_test(arrays_that_are_aligned_alike_seldom_drop_the_filter),
        cmocka_unit_test(the_filter_passes_every_access_that_touches_the_sampled_slice),
        cmocka_unit_test(cores_share_their_l3_and_only_threads_share_their_lines),
        cmocka_unit_test(a_set_agrees_with_a_list_of_when_each_line_was_last_used),
        cmocka_unit_test(sizes_are_read_or_refused_with_the_cause),
    };
    return RUN_TESTS(tests, argc, argv);
}
