#include "services/changes/cause.h"

#include "execute/versions/lineage.h"

static const ingot_value *stored_record(const job *self)
{
    return self->ledger->record;
}

/* Rows that another materialization gathered are taken as they are, like those of a record that has
 * no version yet. */
static bool has_version(const job *self)
{
    return self->ctx.existing != NULL && ingot_get(stored_record(self), "version") != NULL &&
           ingot_equal(self->ctx.previous_materialization, self->node->materialized);
}

static bool differs(const job *self, const char *key)
{
    return !ingot_is(stored_record(self), key, ingot_get_text(self->lineage, key, NULL));
}

/* A version holds neither a secret nor the place of a source, but the fingerprint holds both. */
static const char *unversioned_change(const job *self)
{
    ingot_scope *scope = self->ctx.scope;
    const char *stored = ingot_get_text(stored_record(self), "sql", "");
    if (!self->ctx.query_changed) {
        return NULL;
    }
    if (ingot_equal(stored, ingot_redact(scope, self->node->query->text))) {
        return "a secret in the query changed";
    }
    for (size_t i = 0; i < self->node->inputs.count; i++) {
        const node *input = self->node->inputs.items[i];
        if (input->kind == NODE_SOURCE && input->query == NULL && input->materialization == NULL &&
            strstr(stored, ingot_redact(scope, input->relation->sql)) == NULL) {
            return ingot_format(scope, "source \"%s\" is another table", input->name);
        }
    }
    return NULL;
}

static const char *changed_parent(const job *self)
{
    ingot_scope *scope = self->ctx.scope;
    const ingot_value *stored = ingot_get(stored_record(self), "parents");
    const ingot_value *present = ingot_get(self->lineage, "parents");
    for (size_t i = 0; i < self->node->logic.reads.count; i++) {
        const node *parent = self->node->logic.reads.items[i];
        const char *name = lineage_name(scope, parent);
        if (!ingot_is(stored, name, ingot_get_text(present, name, NULL))) {
            return ingot_format(scope, "%s \"%s\" changed", node_kind_name(parent->kind),
                                parent->name);
        }
    }
    return NULL;
}

static const char *rebuilt_ancestor(const job *self)
{
    const ingot_value *stored = ingot_get(stored_record(self), "upstream");
    const ingot_value *present = ingot_get(self->lineage, "upstream");
    for (size_t i = 0; present != NULL && i < present->items.count; i++) {
        const ingot_value *now = present->items.items[i];
        const ingot_value *then = ingot_get(stored, now->key);
        if (then != NULL && (lineage_span(then, OLDEST_BUILD) != lineage_span(now, OLDEST_BUILD) ||
                             lineage_span(then, NEWEST_BUILD) != lineage_span(now, NEWEST_BUILD))) {
            return ingot_format(self->ctx.scope, "model \"%s\" was rebuilt", now->key);
        }
    }
    return NULL;
}

static const char *find_reason(const job *self, bool own_query)
{
    if (own_query) {
        return "query changed";
    }
    if (!has_version(self)) {
        return NULL;
    }
    const char *reason =
        differs(self, "logic") ? "header or time zone changed" : changed_parent(self);
    reason = reason != NULL ? reason : rebuilt_ancestor(self);
    return reason != NULL ? reason : unversioned_change(self);
}

const ingot_changes *cause_find(ingot_ctx *ctx)
{
    const job *self = job_of(ctx);
    ingot_scope *scope = ctx->scope;
    const ingot_value *upstream = ingot_get(self->lineage, "upstream");
    ingot_value *seen = ingot_new_value(scope, INGOT_MAPPING);
    uint64_t builds = 0;
    for (size_t i = 0; upstream != NULL && i < upstream->items.count; i++) {
        const ingot_value *span = upstream->items.items[i];
        ingot_value *writes = ingot_new_value(scope, INGOT_MAPPING);
        builds +=
            (uint64_t)lineage_span(span, OLDEST_BUILD) + (uint64_t)lineage_span(span, NEWEST_BUILD);
        ingot_put(scope, writes, "all", ingot_new_integer(scope, lineage_span(span, OLDEST_WRITE)));
        ingot_put(scope, writes, "some",
                  ingot_new_integer(scope, lineage_span(span, NEWEST_WRITE)));
        ingot_put(scope, seen, span->key, writes);
    }
    const bool own_query = ctx->query_changed && (!has_version(self) || differs(self, "logic"));
    return INGOT_MAKE(
        scope, ingot_changes, .reason = find_reason(self, own_query), .own_query = own_query,
        .key = has_version(self) && differs(self, "unique_key"),
        .basis = ingot_format(scope, "%s %llx", ctx->version, (unsigned long long)builds),
        .seen = seen);
}

bool cause_is_only_sql(const job *self)
{
    return !has_version(self) || (!differs(self, "setup") && rebuilt_ancestor(self) == NULL &&
                                  (differs(self, "logic") || unversioned_change(self) == NULL));
}
