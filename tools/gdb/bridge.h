/* What the gdb extension calls through ctypes, beside libmpidbg itself. */
#ifndef MPIDBG_GDB_BRIDGE_H
#define MPIDBG_GDB_BRIDGE_H

#include <mpidbg/mpidbg.h>

#include <stdbool.h>

#define EXPORT __attribute__((visibility("default")))

/* A taker is called once for each question. The texts last until it returns. */
typedef void reply_taker(const char *text, const char *notes, bool has_failed);

/* `command` is "types", "type", "comms" or "comm". A `map_count` of -1 asks for no map. */
EXPORT void mpidbg_gdb_ask(mpid_process_handle_t *process, const char *command, const char *subject,
                           bool internal, int64_t map_count, reply_taker *take);

/* Each array has the send and the receive. A side is from its saved file, unless that is NULL. */
EXPORT void mpidbg_gdb_match(mpid_process_handle_t *process, const int64_t counts[2],
                             const char *const types[2], const char *const saved[2],
                             reply_taker *take);

/* The pending requests and the unexpected messages. */
EXPORT void mpidbg_gdb_requests(mpid_process_handle_t *process, bool internal, reply_taker *take);

/* One request, as a line without its end. Returns an error code, and then gives no reply. */
EXPORT int mpidbg_gdb_request(mpid_process_handle_t *process, langHandle request, int language,
                              reply_taker *take);

/* The MPI call that a thread is in, with the requests that it waits for. */
EXPORT void mpidbg_gdb_call(mpid_process_handle_t *process, int64_t thread, reply_taker *take);

/*
 * A breakpoint asks this at every call, so it isn't in Python. A predefined type always has its
 * standard name too, in any letter case. Returns an error code.
 */
EXPORT int mpidbg_gdb_type_has_name(mpid_process_handle_t *process, mpid_address_t c_handle,
                                    const char *name, bool or_a_part, bool *result);

#endif
