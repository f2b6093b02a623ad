#include "services/changes/stored_query.h"

#include <ingot/tokens.h>

#include "base/secrets.h"
#include "base/text.h"
#include "execute/versions/lineage.h"

static node_list nodes_named(const job *self, const node *subject, const ingot_value *parents)
{
    ingot_scope *scope = self->ctx.scope;
    node_list named = {0};
    for (size_t i = 0; parents != NULL && i < parents->items.count; i++) {
        const node *parent = lineage_node(scope, self->run->compiled, parents->items.items[i]->key);
        if (parent != NULL) {
            INGOT_PUSH(scope, named, parent);
        }
    }
    return parents != NULL ? named : subject->logic.reads;
}

/* The text of the open spot that starts at `at`, or NULL. */
static const char *find_hole(ingot_scope *scope, const node_list *named, const char *at,
                             sql_hole *hole)
{
    if (text_starts_with(at, "__cursor_start()")) {
        *hole = (sql_hole){.kind = HOLE_CURSOR_START};
        return "__cursor_start()";
    }
    if (text_starts_with(at, "__cursor_end()")) {
        *hole = (sql_hole){.kind = HOLE_CURSOR_END};
        return "__cursor_end()";
    }
    for (size_t i = 0; i < named->count; i++) {
        const ingot_relation *relation = named->items[i]->relation;
        const bool is_call =
            text_starts_with(at, relation->sql) &&
            ingot_token_in(ingot_first_token(scope, at + strlen(relation->sql)), "(");
        if (text_starts_with(at, relation->sql) &&
            is_call == (named->items[i]->kind == NODE_FUNCTION)) {
            *hole = (sql_hole){.kind = HOLE_REFERENCE,
                               .name = lineage_name(scope, named->items[i]),
                               .alias = relation->name};
            return relation->sql;
        }
    }
    return NULL;
}

const sql_template *stored_query_read(const job *self, const node *subject,
                                      const ingot_value *lineage)
{
    ingot_scope *scope = self->ctx.scope;
    const char *copied = ingot_get_text(lineage, "sql", NULL);
    if (copied == NULL || strstr(copied, SECRETS_MASK) != NULL) {
        return NULL;
    }
    const node_list named = nodes_named(self, subject, ingot_get(lineage, "parents"));
    template_writer writer = template_start(scope);
    ingot_token token = ingot_first_token(scope, copied);
    while (token.kind != INGOT_TOKEN_END) {
        sql_hole hole;
        const char *text = find_hole(scope, &named, token.start, &hole);
        if (text != NULL) {
            template_write(&writer, copied, (size_t)(token.start - copied), INGOT_NOWHERE, true);
            template_write_hole(&writer, hole, text);
            copied = token.start + strlen(text);
        }
        token = ingot_first_token(scope, text != NULL ? copied : ingot_token_end(token));
    }
    template_write(&writer, copied, strlen(copied), INGOT_NOWHERE, true);
    return template_finish(&writer);
}
