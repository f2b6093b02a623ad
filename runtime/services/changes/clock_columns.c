#include "services/changes/clock_columns.h"

#include <ingot/tokens.h>

#include "execute/job.h"
#include "services/calendar.h"

static bool mentions_clock(ingot_scope *scope, const char *sql)
{
    static const char words[] = "now today current_date current_timestamp localtimestamp "
                                "clock_timestamp statement_timestamp transaction_timestamp "
                                "get_current_timestamp current_localtimestamp";
    for (ingot_scanner at = ingot_scan(scope, sql); ingot_scanning(&at); ingot_advance(&at)) {
        if (ingot_at(&at, words)) {
            return true;
        }
    }
    return false;
}

/* Parents come before their children, so one pass backwards meets every ancestor. */
static bool reads_clock(const job *self)
{
    const node_list *nodes = &self->run->compiled->nodes;
    bool *is_above = ingot_allocate(self->ctx.scope, nodes->count);
    is_above[self->node->index] = true;
    for (size_t i = self->node->index + 1; i-- > 0;) {
        const node *next = nodes->items[i];
        if (is_above[i] && next->query != NULL &&
            mentions_clock(self->ctx.scope, next->query->text)) {
            return true;
        }
        for (size_t j = 0; is_above[i] && j < next->logic.reads.count; j++) {
            is_above[next->logic.reads.items[j]->index] = true;
        }
    }
    return false;
}

ingot_status clock_columns_find(ingot_ctx *ctx, const ingot_columns *columns,
                                const ingot_relation *stored, const ingot_relation *fresh,
                                ingot_names *found)
{
    const bool may_have_any = reads_clock(job_of(ctx));
    for (size_t i = 0; may_have_any && i < columns->count; i++) {
        const char *name = columns->items[i]->name;
        const ingot_rows *moved = NULL;
        if (!calendar_holds(columns->items[i])) {
            continue;
        }
        INGOT_TRY(ingot_query(
            ctx->adapter,
            ingot_sql(ctx->scope,
                      "SELECT 1\n"
                      "FROM (SELECT MIN(%I) AS low, MAX(%I) AS high FROM %s AS stored) AS held,\n"
                      "    (SELECT MIN(%I) AS low FROM %s AS fresh) AS given\n"
                      "WHERE given.low >= held.high AND given.low > held.low",
                      name, name, stored->sql, name, fresh->sql),
            &moved));
        if (moved->count > 0) {
            INGOT_PUSH(ctx->scope, *found, name);
        }
    }
    return INGOT_OK;
}
