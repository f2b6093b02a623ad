#include "services/cursor/mentions.h"

#include <ingot/tokens.h>

#include "execute/query/render.h"
#include "sql/lexer.h"

typedef struct replacement {
    ingot_scope *scope;
    const char *const *stand_ins;
    ingot_names replaced; /* the inputs that have a stand-in somewhere */
    size_t next;
} replacement;

/* A reference before a dot only qualifies a column. */
static bool is_mention(const sql_template *sql, const sql_hole *hole)
{
    return hole->kind == HOLE_REFERENCE &&
           !token_is(lexer_next_code(sql->text + hole->offset + hole->length), ".");
}

ingot_names mentions_list(ingot_scope *scope, const node *model)
{
    ingot_names inputs = {0};
    for (size_t i = 0; i < model->query->holes.count; i++) {
        if (is_mention(model->query, &model->query->holes.items[i])) {
            INGOT_PUSH(scope, inputs, model->query->holes.items[i].name);
        }
    }
    return inputs;
}

static const char *fill_mention(void *argument, const sql_template *sql, const sql_hole *hole)
{
    replacement *self = argument;
    if (is_mention(sql, hole)) {
        const char *from = self->stand_ins[self->next++];
        return from == NULL ? NULL : template_stand_in(self->scope, sql, hole, from);
    }
    return hole->kind == HOLE_REFERENCE && ingot_contains(&self->replaced, hole->name)
               ? template_stand_in(self->scope, sql, hole, NULL)
               : NULL;
}

ingot_status mentions_render(ingot_ctx *ctx, const node *model, const char *const *stand_ins,
                             const char *start, const char *end, const char **sql)
{
    replacement work = {.scope = ctx->scope, .stand_ins = stand_ins};
    const ingot_names inputs = mentions_list(ctx->scope, model);
    for (size_t i = 0; stand_ins != NULL && i < inputs.count; i++) {
        if (stand_ins[i] != NULL) {
            INGOT_PUSH(ctx->scope, work.replaced, inputs.items[i]);
        }
    }
    const sql_template *query = stand_ins == NULL
                                    ? model->query
                                    : template_fill(ctx->scope, model->query, fill_mention, &work);
    const ingot_rendering bounds = {
        .size = sizeof bounds, .cursor_start = start, .cursor_end = end};
    render_request request = render_for_query(job_of(ctx));
    request.values = &bounds;
    return render_template(job_of(ctx), query, &request, sql);
}

ingot_status mentions_prove(ingot_ctx *ctx, const node *model, const ingot_map *columns,
                            const ingot_column *cursor, proof *found)
{
    ingot_scope *scope = ctx->scope;
    const ingot_names inputs = mentions_list(scope, model);
    ingot_names markers = {0};
    *found = (proof){0};
    for (size_t i = 0; i < inputs.count; i++) {
        const ingot_columns *known = ingot_map_get(scope, columns, inputs.items[i]);
        INGOT_PUSH(scope, markers, ingot_format(scope, "_ingot_mention_%zu", i));
        INGOT_PUSH(scope, found->mentions,
                   (mention){.marker = markers.items[i],
                             .columns = known != NULL ? *known : (ingot_columns){0}});
    }
    const char *none = ingot_sql(scope, "CAST(NULL AS %s)", cursor->type);
    const char *query = NULL;
    INGOT_TRY(mentions_render(ctx, model, markers.items, none, none, &query));
    return proof_find(ctx->query_adapter, query, cursor, found);
}

bool mentions_bounds(const node *model)
{
    for (size_t i = 0; i < model->query->holes.count; i++) {
        const hole_kind kind = model->query->holes.items[i].kind;
        if (kind == HOLE_CURSOR_START || kind == HOLE_CURSOR_END) {
            return true;
        }
    }
    return false;
}

bool mentions_combine_rows(ingot_scope *scope, const char *sql)
{
    for (ingot_scanner at = ingot_scan(scope, sql); ingot_scanning(&at); ingot_advance(&at)) {
        if (ingot_at(&at, "group over") ||
            (ingot_at(&at, "distinct") && !ingot_token_in(at.previous, "is not"))) {
            return true;
        }
    }
    return false;
}
