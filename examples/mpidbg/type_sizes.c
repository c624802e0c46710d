/*
 * Uses libmpidbg to print the size of each derived datatype in another process.
 *
 *   type_sizes PID
 */
#include <mpidbg/mpidbg.h>

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

static int print_size(mpid_process_handle_t *process, mpid_address_t c_handle)
{
    mpid_type_handle_t *type;
    int error = mpid_type_query(process, c_handle, MPID_TYPE_LANG_C, &type);
    if (error)
        return error;
    char *name;
    int64_t size;
    error = mpid_type_query_basic(type, &name, NULL, &size, NULL, NULL, NULL, NULL, NULL, NULL);
    if (!error) {
        printf("%#" PRIx64 " \"%s\" %" PRId64 " bytes\n", c_handle, name, size);
        mpid_free(name);
    }
    mpid_type_handle_free(type);
    return error;
}

int main(int argc, char **argv)
{
    if (argc != 2) {
        fputs("usage: type_sizes PID\n", stderr);
        return 2;
    }
    mpid_process_handle_t *process = NULL;
    mpid_address_t *handles = NULL;
    int64_t count = 0;
    int error = mpid_process_attach((int)strtol(argv[1], NULL, 10), &process);
    if (!error)
        error = mpid_type_list(process, &handles, &count);
    for (int64_t i = 0; !error && i < count; i++)
        error = print_size(process, handles[i]);
    if (error)
        fprintf(stderr, "type_sizes: %s\n", mpid_last_error());
    mpid_free(handles);
    mpid_process_free(process);
    return error ? 1 : 0;
}
