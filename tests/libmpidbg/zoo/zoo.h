/* An MPI program that builds types, writes down MPI's answers about them, and waits to be read. */
#ifndef TESTS_ZOO_H
#define TESTS_ZOO_H

#include "answer.h"

#include <mpi.h>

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

#endif
