/* Calls and requests as text, and the parts of their JSON. */
#ifndef MPIDBG_TOOL_PRINT_CALL_H
#define MPIDBG_TOOL_PRINT_CALL_H

#include "job.h"

/* In a call that stands for those of several ranks: they differ in this peer, tag or root. */
enum { VARIOUS = MPID_UNKNOWN - 1 };

/* Prints the name, or else the context, on which ranks agree, or else the rank's own handle. */
void print_view(FILE *out, const struct comm_view *view);
/* Views are equal if they are printed alike. */
int compare_views(const struct comm_view *a, const struct comm_view *b);

/* Prints as in "MPI_Recv(source 1, tag 7, halo)". */
void print_call(FILE *out, const struct call *call);
/* Prints as in "receive from rank 1, tag 7, halo, 40 bytes". */
void print_request(FILE *out, const struct request *request, bool is_message);
/* Prints as in "rank 1 → rank 0, tag 8, halo, 40 bytes". */
void print_message(FILE *out, int sender, int receiver, const struct request *message);

/* The thread's call. One that is between tests is taken to wait for the rank's requests. */
struct call call_or_poll(const struct rank *rank, const struct thread *thread);

/* The request that stands for a call: the first that hasn't completed, receives first; or NULL. */
const struct request *leading_request(const struct call *call);

/* "send", "receive", "collective" or "other". */
extern const char *const request_kind_names[MPID_REQUEST_COLLECTIVE + 1];

/* These print `, "key": value`, with null for what is unknown. */
void print_json_number(FILE *out, const char *key, int64_t number);
void print_json_text(FILE *out, const char *key, const char *text);
void print_json_flag(FILE *out, const char *key, bool flag);
/* The key is "comm", and the value the name or else the handle. */
void print_json_view(FILE *out, const struct comm_view *view);

#endif
