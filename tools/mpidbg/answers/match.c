#include "match.h"

#include "checked.h"
#include "escape.h"
#include "print_map.h"
#include "print_type.h"
#include "questions.h"

#include <inttypes.h>
#include <string.h>

static const char *const roles[SIDE_COUNT] = {"send", "receive"};

struct outcome {
    mpid_match_t match;
    bool is_allowed;
    /* The first elements that differ. */
    mpid_element_t elements[SIDE_COUNT];
};

void side_read(struct side *side, mpid_process_handle_t *process, const char *type,
               struct answer *answer)
{
    mpid_address_t c_handle;
    mpid_type_handle_t *handle = NULL;
    char *name = NULL;
    if (!find_type(process, type, &c_handle, answer))
        return;
    side->map = read_typemap(process, c_handle, answer);
    if (!mpid_type_query(process, c_handle, MPID_TYPE_LANG_C, &handle))
        mpid_type_query_basic(handle, &name, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL);
    side->name = checked(strdup(name && name[0] ? name : type));
    mpid_free(name);
    mpid_type_handle_free(handle);
}

void side_free(struct side *side)
{
    mpid_typemap_free(side->map);
    free(side->name);
}

static const mpid_totals_t *totals_of(const struct outcome *outcome, int role)
{
    return role == SEND ? &outcome->match.send : &outcome->match.receive;
}

static void print_side(FILE *out, const struct side *side, int role, const mpid_totals_t *totals)
{
    fprintf(out, "%-8s %" PRId64 " × ", roles[role], side->count);
    print_for_terminal(out, side->name);
    if (side->rank >= 0) {
        fprintf(out, " on rank %d", side->rank);
    } else if (side->target) {
        fputs(" in ", out);
        print_for_terminal(out, side->target);
    }
    fputs(": ", out);
    print_amounts(out, totals);
    fputc('\n', out);
}

static void print_verdict(FILE *out, const struct outcome *outcome)
{
    const mpid_match_t *match = &outcome->match;
    const mpid_element_t *elements = outcome->elements;
    const char *unit = match->is_packed ? "bytes" : "elements";
    int64_t sent = match->is_packed ? match->send.size : match->send.elements;
    int64_t room = match->is_packed ? match->receive.size : match->receive.elements;
    if (match->verdict == MPID_MATCH_EXACT)
        fputs("match: the send fits the receive exactly\n", out);
    else if (match->verdict == MPID_MATCH_SHORTER)
        fprintf(out, "match: the send fills %" PRId64 " of the receive's %" PRId64 " %s\n", sent,
                room, unit);
    else if (match->verdict == MPID_MATCH_TRUNCATED)
        fprintf(out,
                "truncated: the receive has room for %" PRId64 " of the send's %" PRId64 " %s\n",
                room, sent, unit);
    else
        fprintf(out,
                "mismatch at element %" PRId64 ": %s at byte %" PRId64
                " is received as %s at byte %" PRId64 "\n",
                match->agreeing, elements[SEND].name, elements[SEND].offset, elements[RECEIVE].name,
                elements[RECEIVE].offset);
    if (match->is_packed)
        fputs("one side is MPI_PACKED, so only the sizes were compared\n", out);
    if (match->receive.overlap == MPID_OVERLAP_YES)
        fprintf(out, "overlap: the receive writes byte %" PRId64 " twice, which MPI forbids\n",
                match->receive.overlap_offset);
    else if (match->receive.overlap == MPID_OVERLAP_UNKNOWN)
        fputs("the receive is too irregular to tell whether it overlaps itself\n", out);
}

static void print_json(FILE *out, const struct side sides[], const struct outcome *outcome)
{
    static const char *const verdicts[] = {[MPID_MATCH_EXACT] = "exact",
                                           [MPID_MATCH_SHORTER] = "shorter",
                                           [MPID_MATCH_TRUNCATED] = "truncated",
                                           [MPID_MATCH_DIFFERENT] = "different"};
    const mpid_match_t *match = &outcome->match;
    fprintf(out,
            "{\"format\": %d, \"fits\": %s, \"verdict\": \"%s\", \"packed\": %s, "
            "\"agreeing\": %" PRId64,
            JSON_FORMAT, outcome->is_allowed ? "true" : "false", verdicts[match->verdict],
            match->is_packed ? "true" : "false", match->agreeing);
    for (int role = 0; role < SIDE_COUNT; role++) {
        fprintf(out, ",\n \"%s\": {\"name\": ", roles[role]);
        print_json_string(out, sides[role].name);
        fputs(", ", out);
        if (sides[role].rank >= 0)
            fprintf(out, "\"rank\": %d, ", sides[role].rank);
        print_json_totals(out, sides[role].count, totals_of(outcome, role));
        if (match->verdict == MPID_MATCH_DIFFERENT)
            fprintf(out, ", \"element\": {\"name\": \"%s\", \"offset\": %" PRId64 "}",
                    outcome->elements[role].name, outcome->elements[role].offset);
        fputc('}', out);
    }
    fputc('}', out);
}

static int compare(const struct side sides[], struct outcome *outcome)
{
    mpid_match_t *match = &outcome->match;
    int error = mpid_typemap_match(sides[SEND].map, sides[SEND].count, sides[RECEIVE].map,
                                   sides[RECEIVE].count, match);
    for (int role = 0; role < SIDE_COUNT && !error && match->verdict == MPID_MATCH_DIFFERENT;
         role++)
        error =
            mpid_typemap_query_element(sides[role].map, match->agreeing, &outcome->elements[role]);
    outcome->is_allowed =
        (match->verdict == MPID_MATCH_EXACT || match->verdict == MPID_MATCH_SHORTER) &&
        match->receive.overlap != MPID_OVERLAP_YES;
    return error;
}

bool print_match(FILE *out, const struct side sides[SIDE_COUNT], bool json, struct answer *answer)
{
    struct outcome outcome = {0};
    if (!sides[SEND].map || !sides[RECEIVE].map || answer_fails(answer, compare(sides, &outcome)))
        return false;
    if (json) {
        print_json(out, sides, &outcome);
        return outcome.is_allowed;
    }
    for (int role = 0; role < SIDE_COUNT; role++)
        print_side(out, &sides[role], role, totals_of(&outcome, role));
    print_verdict(out, &outcome);
    return outcome.is_allowed;
}
