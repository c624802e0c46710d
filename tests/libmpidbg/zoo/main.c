/*
 * type_zoo [COMMAND...] runs its commands in order, and then ends.
 *
 *   init, finalize        MPI_Init, MPI_Finalize
 *   random SEED COUNT     build random types
 *   packed SEED COUNT     build random types, and pack them
 *   huge                  build types of a billion elements
 *   uneven                build types that differ between ranks
 *   comms                 build communicators
 *   ballast MIB           take that much memory from malloc, and leave it untouched
 *   odd                   build the odd ones
 *   predefined            write answers for the predefined types
 *   make, free            build a type named "latest", or free it
 *   chain                 build types named "kept" and "freed" inside others, and free the latter
 *   wait                  print "ready", and wait for a line on stdin; end if there is none
 *   hold                  print "rank R is process PID", and wait for a signal
 *   leave                 the same on rank 0, while the others print it and call MPI_Finalize
 *   abort                 dump core
 */
#include "zoo.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <unistd.h>

static void *volatile ballast;
static MPI_Datatype latest;

static void wait_for_reader(void)
{
    fflush(NULL);
    puts("ready");
    fflush(stdout);
    if (getchar() == EOF)
        _exit(EXIT_SUCCESS);
}

static int announce(void)
{
    int rank;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    printf("rank %d is process %d\n", rank, getpid());
    fflush(NULL);
    return rank;
}

/* Not for ever, in case the test is killed. */
static void sleep_long(void)
{
    for (unsigned left = 600; left > 0;)
        left = sleep(left);
}

static void hold(void)
{
    announce();
    sleep_long();
}

static void leave(void)
{
    if (announce() == 0)
        sleep_long();
    MPI_Finalize();
}

static void build_uneven_types(void)
{
    int rank, places[20];
    MPI_Datatype type;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    if (rank % 2 == 1) {
        MPI_Type_contiguous(2, MPI_INT, &type);
        MPI_Type_set_name(type, "odd ranks only");
    }
    for (int i = 0; i < 20; i++)
        places[i] = i + (rank == 2 && i == 19);
    MPI_Type_create_indexed_block(20, 1, places, MPI_INT, &type);
    MPI_Type_set_name(type, "edge");
}

static void dump_core(void)
{
    struct rlimit limit;
    getrlimit(RLIMIT_CORE, &limit);
    setrlimit(RLIMIT_CORE, &(struct rlimit){limit.rlim_max, limit.rlim_max});
    abort();
}

static void initialise(void)
{
    MPI_Init(NULL, NULL);
}

static void finalise(void)
{
    MPI_Finalize();
}

static void make_latest(void)
{
    MPI_Type_vector(3, 2, 7, MPI_INT, &latest);
    keep("latest", latest);
}

static void free_latest(void)
{
    MPI_Type_free(&latest);
}

static void build_chain(void)
{
    MPI_Datatype inner[2], middle, outer;
    for (int i = 0; i < 2; i++) {
        MPI_Type_contiguous(3, MPI_INT, &inner[i]);
        MPI_Type_commit(&inner[i]);
    }
    MPI_Type_create_struct(3, (int[]){1, 1, 1}, (MPI_Aint[]){0, 16, 32},
                           (MPI_Datatype[]){inner[0], inner[1], inner[1]}, &middle);
    MPI_Type_dup(middle, &outer);
    MPI_Type_create_subarray(1, (int[]){4}, (int[]){2}, (int[]){1}, MPI_ORDER_C, inner[1], &outer);
    MPI_Type_set_name(inner[0], "kept");
    MPI_Type_set_name(inner[1], "freed");
    MPI_Type_set_name(middle, "freed");
    MPI_Type_free(&inner[1]);
    MPI_Type_free(&middle);
}

static void run_plain_command(const char *name)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } commands[] = {
        {"init", initialise},
        {"finalize", finalise},
        {"huge", build_huge_types},
        {"uneven", build_uneven_types},
        {"comms", build_comms},
        {"odd", build_odd_types},
        {"predefined", answer_for_predefined_types},
        {"make", make_latest},
        {"free", free_latest},
        {"chain", build_chain},
        {"wait", wait_for_reader},
        {"hold", hold},
        {"leave", leave},
        {"abort", dump_core},
    };
    for (size_t i = 0; i < sizeof commands / sizeof *commands; i++) {
        if (strcmp(commands[i].name, name) == 0) {
            commands[i].run();
            return;
        }
    }
    exit(EXIT_FAILURE);
}

int main(int argc, char **argv)
{
    prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
    for (char **word = argv + 1; word < argv + argc; word++) {
        if (strcmp(*word, "random") == 0 && word + 2 < argv + argc) {
            build_random_types(strtoull(word[1], NULL, 10), (int)strtol(word[2], NULL, 10));
            word += 2;
        } else if (strcmp(*word, "packed") == 0 && word + 2 < argv + argc) {
            build_packed_types(strtoull(word[1], NULL, 10), (int)strtol(word[2], NULL, 10));
            word += 2;
        } else if (strcmp(*word, "ballast") == 0 && word + 1 < argv + argc) {
            ballast = malloc(strtoull(*++word, NULL, 10) << 20);
        } else {
            run_plain_command(*word);
        }
    }
    return EXIT_SUCCESS;
}
