/* Maps of a target's types: against MPI_Pack, and for types that are too large to pack. */
#include "targets.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static mpid_typemap_t *map_of(mpid_type_handle_t *type)
{
    mpid_typemap_t *map;
    assert_success(mpid_type_query_typemap(type, &map));
    mpid_type_handle_free(type);
    return map;
}

static void check_order(const mpid_typemap_t *map, const struct pack *pack, int64_t elements)
{
    int at = 0;
    for (int64_t index = 0; index < elements; index++) {
        mpid_element_t element;
        assert_success(mpid_typemap_query_element(map, index, &element));
        for (int byte = 0; byte < element.size; byte++, at++)
            if (pack->offsets[at] != element.offset + byte)
                fail_msg("%d × %#" PRIx64 ": byte %d (%s) is from %d, not %" PRId64, pack->count,
                         pack->c_handle, at, element.name, pack->offsets[at],
                         element.offset + byte);
    }
    assert_int_equal(at, pack->size);
}

static void check_ranges(const mpid_typemap_t *map, const struct pack *pack,
                         const mpid_totals_t *totals)
{
    int *times = calloc((size_t)(totals->end - totals->start), sizeof *times);
    bool overlaps = false;
    for (int i = 0; i < pack->size; i++) {
        assert_true(pack->offsets[i] >= totals->start && pack->offsets[i] < totals->end);
        overlaps |= ++times[pack->offsets[i] - totals->start] > 1;
    }
    assert_int_equal(totals->overlap, overlaps ? MPID_OVERLAP_YES : MPID_OVERLAP_NO);
    assert_true(!overlaps || times[totals->overlap_offset - totals->start] > 1);

    mpid_byte_range_t *ranges;
    int64_t count, at = totals->start;
    assert_success(mpid_typemap_query_ranges(map, pack->count, INT64_MAX, &ranges, &count));
    assert_true(ranges[0].times > 0 && ranges[count - 1].times > 0);
    for (int64_t i = 0; i < count; i++) {
        assert_true(ranges[i].start == at && (i == 0 || ranges[i].times != ranges[i - 1].times));
        for (; at < ranges[i].end; at++)
            assert_int_equal(ranges[i].times, times[at - totals->start]);
    }
    assert_int_equal(at, totals->end);
    mpid_free(ranges);
    free(times);
}

TEST(random_types_touch_what_mpi_pack_takes)
{
    size_t count, overlapping = 0;
    mpid_process_handle_t *process = attach_to(start_zoo("init packed 1 1200 wait").pid);
    const struct pack *packs = read_packs(&count);
    for (const struct pack *pack = packs; pack < packs + count; pack++) {
        mpid_type_handle_t *type;
        mpid_totals_t totals;
        assert_success(mpid_type_query(process, pack->c_handle, MPID_TYPE_LANG_C, &type));
        mpid_typemap_t *map = map_of(type);
        assert_success(mpid_typemap_query_totals(map, pack->count, &totals));
        assert_int_equal(totals.size, pack->size);
        check_order(map, pack, totals.elements);
        check_ranges(map, pack, &totals);
        overlapping += totals.overlap == MPID_OVERLAP_YES;
        mpid_typemap_free(map);
    }
    assert_true(overlapping > 50 && count - overlapping > 200);
}

TEST(predefined_types_have_their_usual_layout)
{
    mpid_name_map_t *names;
    int64_t count;
    mpid_process_handle_t *process = attach_to(start_zoo("init wait").pid);
    assert_success(mpid_type_query_predefined_map(process, &names, &count));
    for (const mpid_name_map_t *name = names; name < names + count; name++) {
        if (name->type_c_handle == 0 || name->size == 0)
            continue;
        mpid_typemap_t *usual, *own = map_of(type_named(process, name->map_name));
        mpid_match_t match;
        assert_success(mpid_typemap_create(
            &(mpid_type_description_t){.standard_name = name->map_name, .size = -1}, 1, &usual));
        assert_success(mpid_typemap_match(own, 3, usual, 3, &match));
        if (match.verdict != MPID_MATCH_EXACT || match.send.size != match.receive.size ||
            match.send.end != match.receive.end)
            fail_msg("%s differs", name->map_name);
        mpid_typemap_free(usual);
        mpid_typemap_free(own);
    }
    mpid_free(names);
}

#define BILLION INT64_C(1000000000)

TEST(a_billion_elements_are_matched)
{
    static const struct {
        const char *send, *receive;
        int64_t agreeing, overlap_offset;
        enum mpid_verdict verdict;
    } cases[] = {
        {"every other", "cube", BILLION, -1, MPID_MATCH_EXACT},
        {"cube", "transposed", BILLION, -1, MPID_MATCH_EXACT},
        {"pairs", "shifted pairs", BILLION, -1, MPID_MATCH_EXACT},
        {"cube", "one float", BILLION - 1, -1, MPID_MATCH_DIFFERENT},
        {"pairs", "every other", 1, -1, MPID_MATCH_DIFFERENT},
        {"wraps around", "cube", BILLION, -1, MPID_MATCH_TRUNCATED},
        {"cube", "wraps around", BILLION, 8000000, MPID_MATCH_SHORTER},
        {"cube", "last twice", BILLION, 16 * (BILLION - 2), MPID_MATCH_EXACT},
    };
    mpid_process_handle_t *process = attach_to(start_zoo("init huge wait").pid);
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        mpid_match_t match;
        mpid_typemap_t *send = map_of(type_named(process, cases[i].send));
        mpid_typemap_t *receive = map_of(type_named(process, cases[i].receive));
        assert_success(mpid_typemap_match(send, 1, receive, 1, &match));
        assert_int_equal(match.verdict, cases[i].verdict);
        assert_int_equal(match.agreeing, cases[i].agreeing);
        assert_int_equal(match.receive.overlap,
                         cases[i].overlap_offset < 0 ? MPID_OVERLAP_NO : MPID_OVERLAP_YES);
        if (cases[i].overlap_offset >= 0)
            assert_int_equal(match.receive.overlap_offset, cases[i].overlap_offset);
        mpid_typemap_free(send);
        mpid_typemap_free(receive);
    }
}

TEST(odd_types_have_maps_that_outlive_their_process)
{
    const int64_t levels = is_open_mpi() ? DOUBLING_LEVELS_OPEN_MPI : DOUBLING_LEVELS_MPICH;
    const struct {
        const char *name;
        mpid_totals_t totals;
    } cases[] = {
        {"negative extent", {12, 12, -18, 4, MPID_OVERLAP_NO, 0}},
        {"empty struct", {0}},
        {"zero count", {0}},
        {"far empty block", {3, 24, 16, 40, MPID_OVERLAP_NO, 0}},
        {"deep", {1, 4, 0, 4, MPID_OVERLAP_NO, 0}},
        {"wide", {200000, 800000, 0, 1199996, MPID_OVERLAP_NO, 0}},
        {"doubling",
         {INT64_C(1) << levels, INT64_C(4) << levels, 0, 8 * levels + 4, MPID_OVERLAP_YES, 8}},
    };
    mpid_typemap_t *maps[COUNT_OF(cases)];
    mpid_process_handle_t *process = attach_to(start_zoo("init odd wait").pid);
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        maps[i] = map_of(type_named(process, cases[i].name));
    mpid_process_free(process);
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        mpid_totals_t got, want = cases[i].totals;
        assert_success(mpid_typemap_query_totals(maps[i], 1, &got));
        assert_true(got.elements == want.elements && got.size == want.size);
        assert_true(got.start == want.start && got.end == want.end && got.overlap == want.overlap);
        assert_success(mpid_typemap_query_ranges(maps[i], 1, 10, NULL, NULL));
        mpid_typemap_free(maps[i]);
    }
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_types_touch_what_mpi_pack_takes),
        cmocka_unit_test(predefined_types_have_their_usual_layout),
        cmocka_unit_test(a_billion_elements_are_matched),
        cmocka_unit_test(odd_types_have_maps_that_outlive_their_process),
    };
    return RUN_TESTS(tests, argc, argv);
}
