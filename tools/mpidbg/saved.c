#include "saved.h"

#include "answers/checked.h"
#include "answers/escape.h"
#include "answers/lookup.h"
#include "answers/print_type.h"
#include "answers/questions.h"
#include "json_file.h"

#include <string.h>

struct saved {
    /* The types that the file describes, by handle. */
    json_t *objects;
    /* The type that was asked for, and then its parts as they are met. */
    ARRAY_OF(mpid_type_description_t) types;
    /* Their objects in that order, and a set of their handles. */
    json_t *queue, *met;
    /* Set if a type can't be described. */
    const char *problem;
};

static const char *text_of(const json_t *object, const char *key)
{
    const char *text = json_string_value(json_object_get(object, key));
    return text ? text : "";
}

/* A part on a line of its own has no format, so the rest of a broken file doesn't pass. */
static bool is_types(const json_t *value)
{
    const json_t *first = json_array_get(value, 0);
    return json_is_array(value) ? !first || json_object_get(first, "handle")
                                : json_object_get(value, "format") != NULL;
}

static void index_objects(struct saved *saved, json_t *document)
{
    json_t *list = json_is_array(document) ? document : json_object_get(document, "parts");
    if (json_is_object(document))
        json_object_set(saved->objects, text_of(document, "handle"), document);
    for (size_t i = 0; i < json_array_size(list); i++)
        json_object_set(saved->objects, text_of(json_array_get(list, i), "handle"),
                        json_array_get(list, i));
}

static bool has_handle(const json_t *object, langHandle wanted)
{
    langHandle handle;
    const json_t *fortran = json_object_get(object, "fortran_handle");
    return (parse_handle(text_of(object, "handle"), &handle) && handle == wanted) ||
           (json_is_integer(fortran) && json_integer_value(fortran) != -1 &&
            (langHandle)json_integer_value(fortran) == wanted);
}

/* Of types with one name a committed one is taken, as in a target. */
static json_t *find_object(const struct saved *saved, const char *type, struct answer *answer)
{
    json_t *found = NULL;
    struct found named = {.namesakes = -1};
    langHandle handle;
    bool is_number = parse_handle(type, &handle);
    for (void *at = json_object_iter(saved->objects); at;
         at = json_object_iter_next(saved->objects, at)) {
        json_t *object = json_object_iter_value(at);
        if (is_number && has_handle(object, handle))
            return object;
        if (!type[0] || strcmp(text_of(object, "name"), type) != 0)
            continue;
        named.namesakes++;
        if (!found || (!json_is_true(json_object_get(found, "committed")) &&
                       json_is_true(json_object_get(object, "committed"))))
            found = object;
    }
    if (parse_handle(text_of(found, "handle"), &named.c_handle))
        note_namesakes(answer, named, "types");
    return found;
}

/* Queues the type that {"handle", "name"} refers to. A list of types has no predefined ones. */
static int64_t meet(struct saved *saved, json_t *reference)
{
    const char *key = text_of(reference, "handle");
    json_t *object = json_object_get(saved->objects, key);
    langHandle handle = 0;
    if (!parse_handle(key, &handle))
        saved->problem = "a type has no handle";
    if (!json_object_get(saved->met, key)) {
        json_object_set_new(saved->met, key, json_true());
        json_array_append(saved->queue, object ? object : reference);
    }
    return (int64_t)handle;
}

static int64_t read_value(struct saved *saved, mpid_attr attr, json_t *value)
{
    static const int64_t constants[] = {MPID_ORDER_C,          MPID_ORDER_FORTRAN,
                                        MPID_DISTRIBUTE_BLOCK, MPID_DISTRIBUTE_CYCLIC,
                                        MPID_DISTRIBUTE_NONE,  MPID_DISTRIBUTE_DFLT_DARG,
                                        MPID_UNDEFINED};
    if (attr == mpid_oldtype || attr == mpid_attr_arr_of_types)
        return meet(saved, value);
    for (size_t i = 0; json_is_string(value) && i < sizeof constants / sizeof *constants; i++) {
        const char *name = constant_name(attr, constants[i]);
        if (name && strcmp(name, json_string_value(value)) == 0)
            return constants[i];
    }
    int64_t whole;
    if (!json_read_whole(value, &whole))
        saved->problem = "an argument is neither a whole number nor a constant";
    return whole;
}

static mpid_dict_item read_argument(struct saved *saved, mpid_attr attr, json_t *value)
{
    bool is_array = json_is_array(value);
    size_t length = is_array ? json_array_size(value) : 1;
    int64_t *values = checked(calloc(length + 1, sizeof *values));
    for (size_t i = 0; i < length; i++)
        values[i] = read_value(saved, attr, is_array ? json_array_get(value, i) : value);
    mpid_type kind = is_array ? mpid_int_arr : mpid_int;
    if (attr == mpid_oldtype || attr == mpid_attr_arr_of_types)
        kind = is_array ? mpid_dtype_arr : mpid_dtype;
    return (mpid_dict_item){attr, kind, (int)length, values};
}

static mpid_dict_item *read_arguments(struct saved *saved, const json_t *arguments)
{
    mpid_dict_item *items = checked(calloc(json_object_size(arguments) + 1, sizeof *items));
    size_t count = 0;
    for (mpid_attr attr = mpid_attr_count; mpid_attr_name(attr); attr++) {
        json_t *value = json_object_get(arguments, mpid_attr_name(attr));
        if (value)
            items[count++] = read_argument(saved, attr, value);
    }
    return items;
}

static mpid_type_description_t describe(struct saved *saved, const json_t *object)
{
    const char *standard_name = text_of(object, "standard_name");
    mpid_type_description_t type = {
        .standard_name = standard_name[0] ? standard_name : text_of(object, "name"), .size = -1};
    parse_handle(text_of(object, "handle"), &type.handle);
    if (json_object_get(object, "error"))
        saved->problem = "a part of the type was damaged when it was saved";
    if (!json_object_get(object, "combiner"))
        return type;
    while (mpid_combiner_name(type.combiner) &&
           strcmp(mpid_combiner_name(type.combiner), text_of(object, "combiner")) != 0)
        type.combiner++;
    if (!json_read_whole(json_object_get(object, "size"), &type.size) ||
        !json_read_whole(json_object_get(object, "extent"), &type.extent))
        saved->problem = "a type has no size or extent that is a whole number";
    type.arguments = read_arguments(saved, json_object_get(object, "arguments"));
    return type;
}

static void refuse(struct answer *answer, const char *path, const char *type, const char *problem)
{
    fputs("can't take \"", answer->notes);
    print_for_terminal(answer->notes, type);
    fputs("\" from ", answer->notes);
    print_for_terminal(answer->notes, path);
    fputs(": ", answer->notes);
    print_for_terminal(answer->notes, problem);
    fputc('\n', answer->notes);
    answer->has_failed = true;
}

/* Returns what is wrong, or NULL. */
static const char *make_map(struct saved *saved, const char *type, struct side *side,
                            struct answer *answer)
{
    json_t *object = find_object(saved, type, answer);
    const char *name = text_of(object, "name");
    side->name = checked(strdup(name[0] ? name : type));
    if (!object) {
        char *standard = in_standard_spelling(type);
        mpid_type_description_t predefined = {.standard_name = standard, .size = -1};
        int error = mpid_typemap_create(&predefined, 1, &side->map);
        free(standard);
        return error ? "it has no such type" : NULL;
    }
    meet(saved, object);
    while (saved->types.count < json_array_size(saved->queue))
        APPEND(&saved->types, describe(saved, json_array_get(saved->queue, saved->types.count)));
    if (!saved->problem &&
        mpid_typemap_create(saved->types.items, (int64_t)saved->types.count, &side->map))
        return mpid_last_error();
    return saved->problem;
}

static void saved_free(struct saved *saved)
{
    for (size_t i = 0; i < saved->types.count; i++) {
        const mpid_dict_item *items = saved->types.items[i].arguments;
        for (const mpid_dict_item *item = items; item && item->attr != mpid_attr_end; item++)
            free(item->value);
        free((void *)items);
    }
    free(saved->types.items);
    json_decref(saved->objects);
    json_decref(saved->met);
    json_decref(saved->queue);
}

void side_read_saved(struct side *side, const char *path, const char *type, struct answer *answer)
{
    char file_problem[JSON_PROBLEM_SIZE];
    struct saved saved = {.objects = checked(json_object()),
                          .met = checked(json_object()),
                          .queue = checked(json_array())};
    json_t *document = json_file_read(path, is_types, "one target's types", file_problem);
    const char *problem = file_problem;
    if (json_integer_value(json_object_get(document, "format")) > JSON_FORMAT) {
        problem = "a later mpidbg wrote it, in a format that this one doesn't know";
    } else if (document) {
        index_objects(&saved, document);
        problem = make_map(&saved, type, side, answer);
    }
    if (problem)
        refuse(answer, path, type, problem);
    saved_free(&saved);
    json_decref(document);
}
