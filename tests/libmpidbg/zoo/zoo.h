/* An MPI program that builds types, writes down MPI's answers about them, and waits to be read. */
#ifndef TESTS_ZOO_H
#define TESTS_ZOO_H

#include "answer.h"

#include <mpi.h>

/* MPICH's handles are ints, and Open MPI's are pointers. */
#define HANDLE_VALUE(handle)                                                                       \
    (sizeof(MPI_Comm) == sizeof(uint32_t) ? (uint32_t)(uintptr_t)(handle) : (uintptr_t)(handle))

/* The standard ABI has other names for the conversions to an int. */
#ifdef MPI_ABI_VERSION
#define MPI_Type_c2f MPI_Type_toint
#define MPI_Comm_c2f MPI_Comm_toint
#endif

/* The large-count constructors came with MPI 4. */
#if MPI_VERSION >= 4
#define IF_LARGE_COUNTS(...) __VA_ARGS__
#else
#define IF_LARGE_COUNTS(...) (void)0
#endif

/* MPI's answer about `type`, with the contents of `twin`: the same type, or its classic twin. */
struct answer ask_mpi(MPI_Datatype type, MPI_Datatype twin);
void write_answer(const struct answer *answer);

/* Names the type, and writes MPI's answer. */
MPI_Datatype keep(const char *name, MPI_Datatype type);

/* Writes an answer for each predefined type, and returns one that suits any constructor. */
void answer_for_predefined_types(void);
MPI_Datatype random_predefined_type(uint64_t *seed);

void build_random_types(uint64_t seed, int count);
void build_odd_types(void);

/* Builds random types, and writes which bytes MPI_Pack takes for each. */
void build_packed_types(uint64_t seed, int count);
void write_pack(MPI_Datatype type, int count);

/* Builds types of a billion elements. Tests find them by name. */
void build_huge_types(void);

/* Builds communicators, and writes MPI's answers about them to comms.RANK, as lines of JSON. */
void build_comms(void);

#endif
