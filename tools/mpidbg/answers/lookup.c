#include "lookup.h"

#include "checked.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

/* What to look for: by name if there is one, and else by handle. */
struct key {
    const char *name;
    langHandle handle;
    int language;
};

struct identity {
    mpid_address_t c_handle;
    /* The name is for mpid_free(). */
    char *name;
    bool is_predefined;
};

typedef int identifier(mpid_process_handle_t *process, struct key key, struct identity *identity);
typedef int lister(mpid_process_handle_t *process, mpid_address_t **c_handles, int64_t *count);

static int identify_type(mpid_process_handle_t *process, struct key key, struct identity *identity)
{
    mpid_type_handle_t *type = NULL;
    enum mpid_type_info_bitmap_t flags = 0;
    int error = key.name ? mpid_type_query_by_name(process, key.name, &type)
                         : mpid_type_query(process, key.handle, key.language, &type);
    if (!error)
        error = mpid_type_query_basic(type, &identity->name, &flags, NULL, NULL, NULL, NULL, NULL,
                                      &identity->c_handle, NULL);
    identity->is_predefined = flags & MPID_TYPE_INFO_PREDEFINED;
    mpid_type_handle_free(type);
    return error;
}

static int identify_comm(mpid_process_handle_t *process, struct key key, struct identity *identity)
{
    mpid_comm_handle_t *comm = NULL;
    enum mpid_comm_info_bitmap_t flags = 0;
    int error = key.name ? mpid_comm_query_by_name(process, key.name, &comm)
                         : mpid_comm_query(process, key.handle, key.language, &comm);
    if (!error)
        error = mpid_comm_query_basic(comm, &identity->name, &flags, NULL, NULL, NULL,
                                      &identity->c_handle);
    identity->is_predefined = flags & MPID_COMM_INFO_PREDEFINED;
    mpid_comm_handle_free(comm);
    return error;
}

bool parse_handle(const char *text, langHandle *handle)
{
    char *end;
    bool is_hex = text[0] == '0' && (text[1] == 'x' || text[1] == 'X');
    errno = 0;
    *handle = strtoull(text, &end, is_hex ? 16 : 10);
    return errno == 0 && end != text && *end == '\0';
}

char *in_standard_spelling(const char *name)
{
    char *copy = checked(strdup(name));
    bool is_standard = strncasecmp(name, "mpi_", 4) == 0 || strncasecmp(name, "mpix_", 5) == 0;
    for (char *letter = copy; is_standard && *letter; letter++)
        if (*letter >= 'a' && *letter <= 'z')
            *letter = (char)(*letter - 'a' + 'A');
    return copy;
}

/* The program's own "mpi_cell" comes first, and an error gives the name as it was typed. */
static int identify_by_name(mpid_process_handle_t *process, identifier *identify, const char *name,
                            struct identity *identity)
{
    char *standard = in_standard_spelling(name);
    int error = identify(process, (struct key){.name = name}, identity);
    if (error == MPID_ERR_NOT_FOUND && strcmp(standard, name) != 0) {
        error = identify(process, (struct key){.name = standard}, identity);
        if (error)
            error = identify(process, (struct key){.name = name}, identity);
    }
    free(standard);
    return error;
}

static int64_t count_namesakes(mpid_process_handle_t *process, identifier *identify, lister *list,
                               const struct identity *shown)
{
    mpid_address_t *handles = NULL;
    int64_t count = 0, namesakes = 0;
    list(process, &handles, &count);
    for (int64_t i = 0; i < count; i++) {
        struct identity other = {0};
        if (handles[i] != shown->c_handle &&
            !identify(process, (struct key){NULL, handles[i], MPID_TYPE_LANG_C}, &other))
            namesakes += strcmp(other.name, shown->name) == 0;
        mpid_free(other.name);
    }
    mpid_free(handles);
    return namesakes;
}

static int look_up(mpid_process_handle_t *process, identifier *identify, lister *list,
                   const char *text, struct found *found)
{
    struct identity identity = {0};
    langHandle handle;
    bool is_number = parse_handle(text, &handle);
    /* Where the two languages differ, a C handle is an address and a Fortran one a small index. */
    struct key by_handle = {NULL, handle,
                            handle < (1 << 16) ? MPID_TYPE_LANG_FORTRAN : MPID_TYPE_LANG_C};
    struct key by_large_index = {NULL, handle, MPID_TYPE_LANG_FORTRAN};
    bool is_handle = is_number && (!identify(process, by_handle, &identity) ||
                                   !identify(process, by_large_index, &identity));
    int error = is_handle ? MPID_SUCCESS : identify_by_name(process, identify, text, &identity);
    /* A name may be a number too. If it is neither, the handle's error is the one to give. */
    if (error && is_number)
        error = identify(process, by_handle, &identity);
    *found = (struct found){.c_handle = identity.c_handle};
    if (!error && !is_handle && !identity.is_predefined && identity.name[0])
        found->namesakes = count_namesakes(process, identify, list, &identity);
    mpid_free(identity.name);
    return error;
}

int look_up_type(mpid_process_handle_t *process, const char *text, struct found *found)
{
    return look_up(process, identify_type, mpid_type_list, text, found);
}

int look_up_comm(mpid_process_handle_t *process, const char *text, struct found *found)
{
    return look_up(process, identify_comm, mpid_comm_list, text, found);
}

int world_rank(mpid_process_handle_t *process)
{
    mpid_comm_handle_t *world = NULL;
    int rank = -1;
    if (!mpid_comm_query_by_name(process, "MPI_COMM_WORLD", &world))
        mpid_comm_query_basic(world, NULL, NULL, &rank, NULL, NULL, NULL);
    mpid_comm_handle_free(world);
    return rank;
}
