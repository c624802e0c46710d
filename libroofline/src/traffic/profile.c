/* The traffic of the whole process, by instruction. Each site is scaled over all threads together.
 */
#include "recorder.h"
#include "traffic.h"

static struct traffic sum_of_site(uint32_t site)
{
    struct traffic sum = {0};
    for (struct context *context = NULL; (context = translator_next_context(context));) {
        struct recorder *recorder = recorder_of(context);
        const struct site_total *total =
            recorder ? sparse_find(&recorder->sites, site, sizeof *total) : NULL;
        if (total)
            traffic_add(&sum, &total->total);
    }
    return sum;
}

/* False if it has no traffic. */
static bool sum_operand(uint32_t operand, struct traffic *sum)
{
    bool has_any = false;
    for (struct context *context = NULL; (context = translator_next_context(context));) {
        struct recorder *recorder = recorder_of(context);
        const struct account *account =
            recorder ? sparse_find(&recorder->accounts, operand, sizeof *account) : NULL;
        if (account && account->site)
            traffic_add(sum, &account->own);
    }
    for (int i = 0; i < TRAFFIC_COLUMN_COUNT; i++)
        has_any |= sum->columns[i] > 0;
    return has_any;
}

/* A simulated site gives only its accesses here, as its instructions give their own bytes. */
static void visit_sites(traffic_visitor *visit, void *argument)
{
    uint32_t last = last_site();
    struct pool pool = {0};
    for (uint32_t site = 1; site <= last; site++) {
        struct traffic sum = sum_of_site(site);
        pool_add(&pool, &sum);
    }
    for (uint32_t site = 1; site <= last; site++) {
        struct traffic sum = sum_of_site(site), estimate = site_estimate(&sum, &pool);
        for (int i = TRAFFIC_FILLS; i < TRAFFIC_COLUMN_COUNT && site_is_simulated(&sum); i++)
            estimate.columns[i] = 0;
        if (sum.columns[TRAFFIC_ACCESSES] > 0)
            visit(site_address(site), estimate.columns, argument);
    }
}

static void visit_operands(traffic_visitor *visit, void *argument)
{
    for (uint32_t operand = last_operand(); operand > 0; operand--) {
        struct traffic own = {0};
        if (!sum_operand(operand, &own))
            continue;
        const struct operand_entry *entry = operand_entry(operand);
        struct traffic site = sum_of_site(entry->site), estimate = scaled_to_site(&own, &site);
        if (site_is_simulated(&site))
            visit(entry->traced.pc, estimate.columns, argument);
    }
}

void traffic_for_each_site(traffic_visitor *visit, void *argument)
{
    if (!traffic_is_on())
        return;
    for (struct context *context = NULL; (context = translator_next_context(context));)
        if (translator_collect_and_hold(context))
            translator_allow_collecting(context);
    visit_sites(visit, argument);
    visit_operands(visit, argument);
}
