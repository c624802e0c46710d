/* mpidbg: reads what was asked for, lets the target go, and only then prints. */
#include "options.h"
#include "print.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static int open_target(const struct options *options, mpid_process_handle_t **process)
{
    if (options->core)
        return mpid_process_open_core(options->core, process);
    if (!options->no_stop)
        return mpid_process_attach(options->pid, process);
    int error = mpid_process_open_running(options->pid, process);
    if (!error)
        fprintf(stderr,
                "mpidbg: read process %d without stopping it; a type that it was changing may be "
                "wrong\n",
                options->pid);
    return error;
}

static bool parse_handle(const char *text, langHandle *handle)
{
    char *end;
    bool is_hex = text[0] == '0' && (text[1] == 'x' || text[1] == 'X');
    errno = 0;
    *handle = strtoull(text, &end, is_hex ? 16 : 10);
    return errno == 0 && end != text && *end == '\0';
}

static int64_t count_namesakes(mpid_process_handle_t *process, const char *name,
                               mpid_address_t shown)
{
    mpid_address_t *handles = NULL;
    int64_t count = 0, namesakes = 0;
    mpid_type_list(process, &handles, &count);
    for (int64_t i = 0; i < count; i++) {
        mpid_type_handle_t *type = NULL;
        char *its_name = NULL;
        if (handles[i] != shown && !mpid_type_query(process, handles[i], MPID_TYPE_LANG_C, &type))
            mpid_type_query_basic(type, &its_name, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL);
        namesakes += its_name && strcmp(its_name, name) == 0;
        mpid_free(its_name);
        mpid_type_handle_free(type);
    }
    mpid_free(handles);
    return namesakes;
}

struct answer {
    struct type_graph graph;
    struct type_node **types;
    int64_t count;
    /* Other types with the name that was asked for. */
    int64_t namesakes;
};

static int find_type(struct answer *answer, const char *text, mpid_address_t *c_handle)
{
    mpid_process_handle_t *process = answer->graph.process;
    mpid_type_handle_t *type = NULL;
    langHandle handle;
    bool is_number = parse_handle(text, &handle);
    bool by_handle = is_number && !mpid_type_query(process, handle, MPID_TYPE_LANG_C, &type);
    int error = by_handle ? MPID_SUCCESS : mpid_type_query_by_name(process, text, &type);
    /* A name may be a number too. If it is neither, the handle's error is the one to give. */
    if (error && is_number)
        error = mpid_type_query(process, handle, MPID_TYPE_LANG_C, &type);
    if (!error)
        error =
            mpid_type_query_basic(type, NULL, NULL, NULL, NULL, NULL, NULL, NULL, c_handle, NULL);
    if (!error && !by_handle)
        answer->namesakes = count_namesakes(process, text, *c_handle);
    mpid_type_handle_free(type);
    return error;
}

static int read_answer(const struct options *options, struct answer *answer)
{
    mpid_address_t one, *all = NULL;
    answer->count = 1;
    int error = options->type ? find_type(answer, options->type, &one)
                              : mpid_type_list(answer->graph.process, &all, &answer->count);
    if (error)
        return error;
    answer->types = checked(calloc((size_t)answer->count + 1, sizeof(struct type_node *)));
    for (int64_t i = 0; i < answer->count; i++)
        answer->types[i] = type_graph_add(&answer->graph, options->type ? one : all[i]);
    mpid_free(all);
    return MPID_SUCCESS;
}

static void print_answer(const struct options *options, const struct answer *answer)
{
    if (answer->namesakes > 0)
        fprintf(stderr,
                "mpidbg: showing %#" PRIx64 "; `mpidbg types` lists %" PRId64
                " more of that name\n",
                answer->types[0]->handle, answer->namesakes);
    if (options->type && options->json)
        print_json_type(answer->types[0]);
    else if (options->type)
        print_tree(answer->types[0]);
    else if (options->json)
        print_json_list(answer->types, answer->count);
    else if (answer->count == 0)
        fputs("mpidbg: the program has no derived datatypes at this moment\n", stderr);
    else
        print_lines(answer->types, answer->count);
}

static int exit_status(const struct type_graph *graph)
{
    if (fflush(stdout) != 0 || ferror(stdout)) {
        fprintf(stderr, "mpidbg: can't write the output: %s\n", strerror(errno));
        return EXIT_BAD_INPUT;
    }
    for (const struct type_node *node = graph->first; node; node = node->next) {
        if (node->error) {
            fprintf(stderr, "mpidbg: the answer is incomplete at %#" PRIx64 ": %s\n", node->handle,
                    node->error);
            return EXIT_BAD_INPUT;
        }
    }
    return EXIT_SUCCESS;
}

int main(int argc, char **argv)
{
    struct options options = parse_options(argc, argv);
    struct answer answer = {0};
    int error = open_target(&options, &answer.graph.process);
    if (!error)
        error = read_answer(&options, &answer);
    mpid_process_free(answer.graph.process);
    if (error) {
        fprintf(stderr, "mpidbg: %s\n", mpid_last_error());
        return EXIT_BAD_INPUT;
    }
    print_answer(&options, &answer);
    int status = exit_status(&answer.graph);
    type_graph_free(&answer.graph);
    free(answer.types);
    return status;
}
