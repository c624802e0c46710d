/* Maps that are made from descriptions, with no MPI: against writing each element out. */
#include "random.h"
#include "targets.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_TYPES = 600, MEMBERS = 3, MAX_ELEMENTS = 4096 };

static mpid_type_description_t types[MAX_TYPES];
static int type_count;

static struct {
    int64_t count, lengths[MEMBERS], places[MEMBERS];
    mpid_address_t parts[MEMBERS];
    mpid_dict_item items[5];
} structs[MAX_TYPES];

/* A type's handle is its index. */
static mpid_address_t add_named(const char *name, int64_t size)
{
    types[type_count] = (mpid_type_description_t){
        .handle = (mpid_address_t)type_count, .standard_name = name, .size = size, .extent = size};
    return (mpid_address_t)type_count++;
}

static mpid_address_t add_struct(int count, const int64_t lengths[], const int64_t places[],
                                 const mpid_address_t parts[], int64_t extent)
{
    int n = type_count++;
    types[n] = (mpid_type_description_t){(mpid_address_t)n, NULL, MPID_COMBINER_STRUCT, 0, extent,
                                         structs[n].items};
    structs[n].count = count;
    for (int i = 0; i < count; i++) {
        structs[n].lengths[i] = lengths[i];
        structs[n].places[i] = places[i];
        structs[n].parts[i] = parts[i];
        types[n].size += lengths[i] * types[parts[i]].size;
    }
    mpid_dict_item *item = structs[n].items;
    item[0] = (mpid_dict_item){mpid_attr_count, mpid_int, 1, &structs[n].count};
    item[1] =
        (mpid_dict_item){mpid_attr_arr_of_blocklengths, mpid_int_arr, count, structs[n].lengths};
    item[2] =
        (mpid_dict_item){mpid_attr_arr_of_displacements, mpid_int_arr, count, structs[n].places};
    item[3] = (mpid_dict_item){mpid_attr_arr_of_types, mpid_dtype_arr, count, structs[n].parts};
    return (mpid_address_t)n;
}

static mpid_address_t add_copies(int64_t count, mpid_address_t part, int64_t extent)
{
    return add_struct(1, &count, (int64_t[]){0}, &part, extent);
}

static int create(mpid_address_t root, mpid_typemap_t **map)
{
    static mpid_type_description_t rooted[MAX_TYPES];
    memcpy(rooted, types, sizeof types);
    rooted[0] = types[root];
    rooted[root] = types[0];
    return mpid_typemap_create(rooted, type_count, map);
}

static mpid_match_t match_of(mpid_address_t send, int64_t send_count, mpid_address_t receive,
                             int64_t receive_count)
{
    mpid_typemap_t *maps[2];
    mpid_match_t match;
    assert_success(create(send, &maps[0]));
    assert_success(create(receive, &maps[1]));
    assert_success(mpid_typemap_match(maps[0], send_count, maps[1], receive_count, &match));
    mpid_typemap_free(maps[0]);
    mpid_typemap_free(maps[1]);
    return match;
}

struct expansion {
    int count;
    mpid_element_t elements[MAX_ELEMENTS];
};

static void expand(mpid_address_t type, int64_t copies, int64_t offset, struct expansion *out)
{
    for (int64_t copy = 0; copy < copies; copy++, offset += types[type].extent) {
        if (types[type].standard_name)
            out->elements[out->count++] =
                (mpid_element_t){types[type].standard_name, offset, types[type].size};
        for (int i = 0; !types[type].standard_name && i < structs[type].count; i++)
            expand(structs[type].parts[i], structs[type].lengths[i],
                   offset + structs[type].places[i], out);
    }
}

static bool overlaps(const struct expansion *all)
{
    for (const mpid_element_t *a = all->elements; a < all->elements + all->count; a++)
        for (const mpid_element_t *b = all->elements; b < a; b++)
            if (a->offset < b->offset + b->size && b->offset < a->offset + a->size)
                return true;
    return false;
}

static void add_random_types(uint64_t *seed)
{
    type_count = 0;
    add_named("MPI_INT", 4);
    add_named("MPI_INT", 4);
    add_named("MPI_FLOAT", 4);
    while (type_count < 9) {
        int64_t lengths[MEMBERS], places[MEMBERS];
        mpid_address_t parts[MEMBERS];
        for (int i = 0; i < MEMBERS; i++) {
            parts[i] = (mpid_address_t)random_between(seed, 0, type_count - 1);
            lengths[i] = types[parts[i]].size > 200 ? 0 : random_between(seed, 0, 3);
            places[i] = random_between(seed, -300, 300);
        }
        add_struct(random_between(seed, 1, MEMBERS), lengths, places, parts,
                   random_between(seed, -100, 100));
    }
}

TEST(random_matches_agree_with_writing_both_sides_out)
{
    static struct expansion sent, room;
    int verdicts[MPID_MATCH_DIFFERENT + 1] = {0}, overlapping = 0;
    for (uint64_t round = 0, seed = 1; round < 3000; round++) {
        add_random_types(&seed);
        mpid_address_t send = (mpid_address_t)random_between(&seed, 2, type_count - 1);
        mpid_address_t receive = (mpid_address_t)random_between(&seed, 5, type_count - 1);
        int send_count = random_between(&seed, 1, 4), receive_count = random_between(&seed, 1, 4);
        sent.count = room.count = 0;
        expand(send, send_count, 0, &sent);
        expand(receive, receive_count, 0, &room);
        int agreeing = 0;
        while (agreeing < sent.count && agreeing < room.count &&
               strcmp(sent.elements[agreeing].name, room.elements[agreeing].name) == 0)
            agreeing++;
        enum mpid_verdict verdict =
            agreeing < sent.count
                ? (agreeing < room.count ? MPID_MATCH_DIFFERENT : MPID_MATCH_TRUNCATED)
                : (agreeing < room.count ? MPID_MATCH_SHORTER : MPID_MATCH_EXACT);

        mpid_match_t match = match_of(send, send_count, receive, receive_count);
        assert_int_equal(match.verdict, verdict);
        assert_int_equal(match.agreeing, agreeing);
        assert_int_equal(match.receive.overlap, overlaps(&room));
        verdicts[verdict]++;
        overlapping += match.receive.overlap == MPID_OVERLAP_YES;
    }
    for (size_t i = 0; i < COUNT_OF(verdicts); i++)
        assert_true(verdicts[i] > 50);
    assert_in_range(overlapping, 300, 2700);
}

TEST(packed_data_matches_by_size_and_bytes_do_not)
{
    mpid_address_t real = add_named("MPI_DOUBLE", 8), packed = add_named("MPI_PACKED", 1);
    assert_int_equal(match_of(packed, 24, real, 3).verdict, MPID_MATCH_EXACT);
    assert_int_equal(match_of(real, 4, packed, 24).verdict, MPID_MATCH_TRUNCATED);
    assert_int_equal(match_of(add_named("MPI_BYTE", 1), 24, real, 3).verdict, MPID_MATCH_DIFFERENT);
}

TEST(bad_descriptions_are_refused)
{
    mpid_address_t real = add_named("MPI_DOUBLE", 8), three = add_copies(3, real, 24);
    assert_outcome(create(add_named("MPI_DOUBEL", 8), NULL), MPID_ERR_NOT_FOUND, "MPI_DOUBEL");
    assert_outcome(create(add_copies(INT64_C(1) << 58, real, 8), NULL), MPID_ERR_UNSUPPORTED,
                   "limit");
    structs[three].parts[0] = three;
    assert_outcome(create(three, NULL), MPID_ERR_CORRUPT, "contains itself");
    structs[three].parts[0] = 999;
    assert_outcome(create(three, NULL), MPID_ERR_NOT_FOUND, "not described");
    structs[three].parts[0] = real;
    structs[three].lengths[0] = 4;
    assert_outcome(create(three, NULL), MPID_ERR_CORRUPT, "add up to 32");
    structs[three].lengths[0] = -4;
    assert_outcome(create(three, NULL), MPID_ERR_CORRUPT, "negative count");
    structs[three].count = 2;
    assert_outcome(create(three, NULL), MPID_ERR_CORRUPT, "no valid blocklengths");
    assert_outcome(mpid_typemap_create(NULL, 1, NULL), MPID_ERR_BAD_ARGUMENT, "no type");
}

static mpid_address_t add_hvector(const int64_t numbers[3], mpid_address_t *part)
{
    mpid_dict_item *item = structs[type_count].items;
    item[0] = (mpid_dict_item){mpid_attr_count, mpid_int, 1, (void *)&numbers[0]};
    item[1] = (mpid_dict_item){mpid_attr_blocklength, mpid_int, 1, (void *)&numbers[1]};
    item[2] = (mpid_dict_item){mpid_attr_stride, mpid_int, 1, (void *)&numbers[2]};
    item[3] = (mpid_dict_item){mpid_oldtype, mpid_dtype, 1, part};
    int64_t size = numbers[0] * numbers[1] * types[*part].size;
    types[type_count] = (mpid_type_description_t){
        (mpid_address_t)type_count, NULL, MPID_COMBINER_HVECTOR, size, size, item};
    return (mpid_address_t)type_count++;
}

TEST(a_distance_that_separates_no_bytes_may_be_anything)
{
    mpid_address_t real = add_named("MPI_DOUBLE", 8), empty = add_copies(0, real, INT64_MAX);
    const mpid_address_t nothing[] = {
        add_struct(2, (int64_t[]){0, 5}, (int64_t[]){INT64_MAX, INT64_MIN},
                   (mpid_address_t[]){real, empty}, 0),
        add_hvector((int64_t[]){7, 0, INT64_MAX}, &real),
        add_hvector((int64_t[]){7, 2, INT64_MIN}, &empty),
        add_hvector((int64_t[]){0, INT64_MAX / 2, INT64_MAX}, &real),
    };
    mpid_address_t three = add_hvector((int64_t[]){1, 3, INT64_MAX}, &real);
    for (size_t i = 0; i < COUNT_OF(nothing); i++) {
        mpid_typemap_t *map;
        mpid_totals_t totals;
        mpid_address_t type = add_struct(2, (int64_t[]){1, 1}, (int64_t[]){16, INT64_MAX},
                                         (mpid_address_t[]){three, nothing[i]}, 24);
        assert_success(create(type, &map));
        assert_success(mpid_typemap_query_totals(map, 1, &totals));
        assert_true(totals.start == 16 && totals.end == 40 && totals.elements == 3);
        mpid_typemap_free(map);
    }
}

TEST(a_count_past_the_limit_is_refused)
{
    mpid_typemap_t *map;
    assert_success(create(add_named("MPI_DOUBLE", 8), &map));
    assert_outcome(mpid_typemap_query_totals(map, INT64_MAX, NULL), MPID_ERR_UNSUPPORTED, "limit");
    assert_outcome(mpid_typemap_match(map, -1, map, 1, NULL), MPID_ERR_BAD_ARGUMENT, "negative");
    assert_outcome(mpid_typemap_query_element(map, -1, NULL), MPID_ERR_BAD_ARGUMENT, "no element");
    mpid_typemap_free(map);
}

TEST(more_blocks_than_the_limit_are_refused)
{
    int64_t count = (1 << 23) + 1, one = 1, *places = calloc((size_t)count, sizeof *places);
    mpid_address_t real = add_named("MPI_DOUBLE", 8);
    const mpid_dict_item arguments[] = {
        {mpid_attr_count, mpid_int, 1, &count},
        {mpid_attr_blocklength, mpid_int, 1, &one},
        {mpid_attr_arr_of_displacements, mpid_int_arr, (int)count, places},
        {mpid_oldtype, mpid_dtype, 1, &real},
        {mpid_attr_end, 0, 0, NULL}};
    types[type_count++] =
        (mpid_type_description_t){1, NULL, MPID_COMBINER_INDEXED_BLOCK, 8 * count, 8, arguments};
    assert_outcome(create(1, NULL), MPID_ERR_UNSUPPORTED, "limit of 8388608");
    free(places);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_matches_agree_with_writing_both_sides_out),
        cmocka_unit_test(packed_data_matches_by_size_and_bytes_do_not),
        cmocka_unit_test(bad_descriptions_are_refused),
        cmocka_unit_test(a_distance_that_separates_no_bytes_may_be_anything),
        cmocka_unit_test(a_count_past_the_limit_is_refused),
        cmocka_unit_test(more_blocks_than_the_limit_are_refused),
    };
    return RUN_TESTS(tests, argc, argv);
}
