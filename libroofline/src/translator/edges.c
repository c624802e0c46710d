#include "edges.h"

#include "arch.h"
#include "cache.h"
#include "linux/modules.h"
#include "traces.h"

static struct edge *find_edge(const struct branch_site *site, uintptr_t target)
{
    struct edge *edge = site->edges;
    while (edge && edge->target != target)
        edge = edge->next;
    return edge;
}

/* A runtime reaches the libraries that serve it by name, and the program's through pointers. */
static bool is_callback(const struct branch_site *site, const struct trace_entry *to)
{
    const struct module *module = to->latest->trace.module;
    const struct module *caller = site->from->trace.module;
    if (to->place.mode != MODE_RUNTIME || site->is_by_name || site->from->role == ROLE_LOADER ||
        to->latest->role != ROLE_LIBRARY || module == caller || module_serves_runtime(module))
        return false;
    /* What libc or hwloc calls, and the program has never seen, is a plug-in of the runtime's. */
    return site->from->role != ROLE_LIBRARY || module_is_programs(module);
}

static bool is_forwarded(const struct branch_site *site, const struct trace_entry *to)
{
    return to->place.mode != MODE_RUNTIME && site->from->role == ROLE_SAMPLER &&
           to->latest->role == ROLE_LIBRARY;
}

/* Where such an edge leads depends on the thread's callbacks, which only the dispatcher knows. */
static bool needs_dispatcher(const struct edge *edge)
{
    return edge->is_callback || edge->is_forwarded;
}

static struct edge *add_edge(struct branch_site *site, const struct trace_entry *to)
{
    const struct trace *trace = &site->from->trace;
    struct edge *edge = cache_allocate(sizeof *edge);
    if (!edge)
        return NULL;
    *edge = (struct edge){.target = to->place.address,
                          .counter = NO_COUNTER,
                          .is_callback = is_callback(site, to),
                          .is_forwarded = is_forwarded(site, to),
                          .next = site->edges};
    if (site->is_counted)
        edge->counter = counter_add((struct counter){
            trace, edge->target, site->first, (uint16_t)trace->instruction_count, COUNTER_EDGE});
    if (site->is_counted && edge->counter == NO_COUNTER)
        return NULL;
    if (site->is_counted && to->latest->trace.module && to->latest->trace.module != trace->module)
        module_note_use_by_program(to->latest->trace.module);
    site->edges = edge;
    return edge;
}

struct request {
    struct branch_site *site;
    struct place to;
    struct edge *edge;
    enum detach_cause why_not;
};

static void serve(void *argument)
{
    struct request *request = argument;
    struct branch_site *site = request->site;
    const struct trace_entry *to = traces_obtain(request->to, &request->why_not);
    if (!to)
        return;
    /* A call by name may first go to the dynamic linker, and then never again. */
    bool may_be_unbound = site->is_by_name && !site->edges;
    struct edge *edge = find_edge(site, to->place.address);
    request->edge = edge = edge ? edge : add_edge(site, to);
    if (edge && !edge->is_cached && !needs_dispatcher(edge) && !may_be_unbound)
        lookup_add_edge(site, edge, to);
    request->why_not = cache_shortage(DETACH_CACHE_FULL);
}

const struct edge *edge_obtain(struct branch_site *site, struct place to,
                               enum detach_cause *why_not)
{
    const struct edge *known = find_edge(site, to.address);
    if (known && needs_dispatcher(known))
        return known;
    struct request request = {site, to, NULL, DETACH_FORK};
    if (!cache_is_inherited())
        cache_locked(serve, &request);
    *why_not = request.why_not;
    return request.edge;
}
