#include "execute/versions/open_transactions.h"

#include "base/text.h"
#include "execute/versions/ancestry.h"

static void add_listed(ingot_scope *scope, ingot_value *open, const endpoint *where,
                       const ingot_value *listed, bool peers_too)
{
    for (size_t i = 0; listed != NULL && i < listed->items.count; i++) {
        const ingot_value *transaction = listed->items.items[i];
        const char *name =
            ingot_format(scope, "%s %s", where->name, ingot_get_text(transaction, "id", ""));
        ingot_value *entry = ingot_new_value(scope, INGOT_MAPPING);
        ingot_put(scope, entry, "began", ingot_get(transaction, "began"));
        ingot_put(scope, entry, "horizon", ingot_get(transaction, "horizon"));
        if ((peers_too || !ingot_get_boolean(transaction, "peer", false)) &&
            ingot_get(open, name) == NULL) {
            ingot_put(scope, open, name, entry);
        }
    }
}

static void add_those_of_run(const job *self, ingot_value *open)
{
    const shared_run *run = self->run;
    for (size_t i = 0; i < run->compiled->endpoints.count; i++) {
        add_listed(self->ctx.scope, open, run->compiled->endpoints.items[i],
                   run->open_transactions[i], true);
    }
}

void open_transactions_record(const job *self)
{
    if (self->node->kind != NODE_MODEL || self->node->logic.is_live) {
        return;
    }
    ingot_value *lineage = self->lineage;
    ingot_value *open = (ingot_value *)ingot_get(lineage, "open");
    open = open != NULL ? open : ingot_new_value(self->ctx.scope, INGOT_MAPPING);
    add_those_of_run(self, open);
    ingot_put(self->ctx.scope, lineage, "open", open->items.count > 0 ? open : NULL);
}

/* Adds the transactions that were open when each input was built. Each key includes the input's
 * name, because a transaction stops mattering for one input when that input is rebuilt. */
static ingot_status add_those_of_inputs(job *self, ingot_value *open)
{
    ingot_scope *scope = self->ctx.scope;
    for (size_t i = 0; i < self->node->logic.reads.count; i++) {
        const node *input = self->node->logic.reads.items[i];
        const ingot_value *lineage = NULL;
        INGOT_TRY(ancestry_get(self, input, &lineage));
        const ingot_value *missed = ingot_get(lineage, "open");
        for (size_t j = 0; missed != NULL && j < missed->items.count; j++) {
            const ingot_value *entry = missed->items.items[j];
            ingot_put(scope, open, ingot_format(scope, "%s in %s", entry->key, input->name),
                      ingot_copy_value(scope, entry));
        }
    }
    return INGOT_OK;
}

ingot_status open_transactions_list(job *self, bool afresh, const ingot_value **open)
{
    ingot_scope *scope = self->ctx.scope;
    ingot_connection *connection = self->ctx.query_adapter;
    ingot_value *all = ingot_new_value(scope, INGOT_MAPPING);
    ingot_value *listed = NULL;
    INGOT_TRY(afresh && connection->engine->list_transactions != NULL
                  ? connection->engine->list_transactions(connection, &listed)
                  : ingot_flush(connection));
    add_those_of_run(self, all);
    add_listed(scope, all, self->node->engine, listed, false);
    INGOT_TRY(add_those_of_inputs(self, all));

    /* A horizon means something only on its own server. */
    const char *own = ingot_format(scope, "%s ", self->node->engine->name);
    for (size_t i = 0; i < all->items.count; i++) {
        if (!text_starts_with(all->items.items[i]->key, own)) {
            ingot_put(scope, all->items.items[i], "horizon", NULL);
        }
    }
    *open = all;
    return INGOT_OK;
}
