#include "lost_arguments.h"

#include "x86_64/registers.h"

#include <string.h>

enum { OWN_FRAMES = 2 };

static bool agrees(int known, int value)
{
    return known == MPID_UNKNOWN || known == value;
}

static bool could_be_own(const struct request_info *info, enum mpid_request_kind kind,
                         mpid_address_t comm, int peer, int tag)
{
    const unsigned foreign =
        MPID_REQUEST_INFO_COMPLETE | MPID_REQUEST_INFO_INTERNAL | MPID_REQUEST_INFO_PERSISTENT;
    const mpid_envelope_t *envelope = &info->envelope;
    return info->kind == kind && !(info->flags & foreign) && envelope->comm != 0 &&
           (comm == 0 || comm == envelope->comm) && agrees(peer, envelope->peer) &&
           agrees(tag, envelope->tag);
}

/* A register that no frame has changed holds the program's value, such as another request. */
static bool was_set_by_mpi(const struct frame *frame, const struct frame *caller, int number)
{
    return is_callee_saved(number) && frame_knows(frame, number) && frame_knows(caller, number) &&
           frame->registers[number] != caller->registers[number];
}

/*
 * Open MPI stores a call's peer and tag in its request, and then keeps only that. The request is in
 * a register of the MPI function or of its callee, which deal with no other request.
 */
static void complete_side(mpid_process_handle_t *process, const struct frame *caller, size_t depth,
                          enum mpid_request_kind kind, mpid_address_t *comm, int *peer, int *tag)
{
    struct request_info own = {0}, info;
    if (*comm != 0 && *peer != MPID_UNKNOWN && *tag != MPID_UNKNOWN)
        return;
    for (const struct frame *frame = caller - depth; frame < caller; frame++) {
        for (int i = 0; i < REGISTER_COUNT; i++) {
            if (!was_set_by_mpi(frame, caller, i) ||
                process->backend->read_request(process->mpi, frame->registers[i], MPID_TYPE_LANG_C,
                                               &info) != MPID_SUCCESS ||
                !could_be_own(&info, kind, *comm, *peer, *tag))
                continue;
            if (own.c_handle && own.c_handle != info.c_handle)
                return;
            own = info;
        }
    }
    if (!own.c_handle)
        return;
    *comm = own.envelope.comm;
    *peer = own.envelope.peer;
    *tag = own.envelope.tag;
}

/*
 * MPICH's library for the standard ABI turns the communicator into an inner handle at once, and
 * keeps that for its error messages. Only the MPI function's own frame deals in such handles.
 */
static mpid_address_t find_inner_comm(mpid_process_handle_t *process, const struct frame *caller)
{
    /* An inner handle has one of its top two bits set, unlike a count or an ABI constant. */
    enum { PLACE_SHIFT = 30 };
    const struct frame *frame = caller - 1;
    mpid_address_t found = 0;
    for (int i = 0; i < REGISTER_COUNT; i++) {
        struct comm_info comm;
        uint64_t value = frame->registers[i];
        if (!was_set_by_mpi(frame, caller, i) || value > UINT32_MAX || value >> PLACE_SHIFT == 0 ||
            process->backend->read_comm(process->mpi, value, MPID_TYPE_LANG_FORTRAN, &comm) !=
                MPID_SUCCESS)
            continue;
        if (found && found != comm.c_handle)
            return 0;
        found = comm.c_handle;
    }
    return found;
}

void find_lost_arguments(mpid_process_handle_t *process, const struct stack *stack,
                         const struct mpi_entry *entry, mpid_call_t *call)
{
    const struct frame *caller = &stack->items[entry->caller];
    size_t depth = entry->caller < OWN_FRAMES ? entry->caller : OWN_FRAMES;
    if (process->backend == &mpich_abi_backend && call->comm == 0 && entry->caller > 1 &&
        strchr(entry->function.signature, PARAMETER_COMM))
        call->comm = find_inner_comm(process, caller);
    /* MPICH inlines its progress engine, whose registers hold any request. */
    if (process->backend != &openmpi_backend || call->is_poll)
        return;
    if (call->kind == MPID_CALL_SEND || call->kind == MPID_CALL_SENDRECV)
        complete_side(process, caller, depth, MPID_REQUEST_SEND, &call->comm, &call->dest,
                      &call->send_tag);
    if (call->kind == MPID_CALL_RECEIVE || call->kind == MPID_CALL_SENDRECV)
        complete_side(process, caller, depth, MPID_REQUEST_RECEIVE, &call->comm, &call->source,
                      &call->receive_tag);
}
