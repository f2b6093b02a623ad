#include "services/cursor/tracks.h"

#include "services/cursor/axis.h"
#include "services/cursor/mentions.h"

typedef struct tracking {
    ingot_ctx *ctx;
    cursor_binding *binding;
    ingot_map *relations; /* from an input's name to it, inspected, unless it is pending */
    ingot_map *columns;   /* and to its columns */
} tracking;

static const node *node_named(const tracking *self, const char *name)
{
    return ingot_map_get(self->ctx->scope, job_of(self->ctx)->run->compiled->by_name, name);
}

static ingot_status inspect_input(tracking *self, const ingot_input *input)
{
    ingot_ctx *ctx = self->ctx;
    const ingot_relation *found = NULL;
    if (!input->pending) {
        INGOT_TRY(ingot_inspect(ctx, input->relation, &found));
    }
    if (found != NULL && found->kind != INGOT_ABSENT) {
        ingot_relation *read = INGOT_CLONE(ctx->scope, ingot_relation, found);
        read->sql = input->relation->sql;
        ingot_map_put(ctx->scope, self->relations, input->name, read);
        ingot_map_put(ctx->scope, self->columns, input->name, &read->columns);
        return INGOT_OK;
    }
    if (ctx->planning) {
        const size_t index = node_named(self, input->name)->index;
        ingot_map_put(ctx->scope, self->columns, input->name, &job_of(ctx)->run->shapes[index]);
        return INGOT_OK;
    }
    ingot_fail(ctx->scope, "missing_relation", "input \"%s\" does not exist as %s", input->name,
               input->relation->sql);
    return ingot_hint(ctx->scope, "build or load it first");
}

/* A query may need the table itself, as when it groups by a primary key or reads a system column.
 */
static ingot_status withdraw_if_unbound(tracking *self)
{
    ingot_ctx *ctx = self->ctx;
    cursor_binding *binding = self->binding;
    mention *mentions = binding->proof.mentions.items;
    const size_t count = binding->proof.mentions.count;
    const char **stand_ins = ingot_allocate(ctx->scope, (count + 1) * sizeof *stand_ins);
    bool any = false;
    for (size_t i = 0; i < count; i++) {
        const ingot_relation *input =
            ingot_map_get(ctx->scope, self->relations, binding->mentioned[i]);
        if (input == NULL) {
            return INGOT_OK;
        }
        if (mentions[i].obstacle == NULL && input->kind != INGOT_QUERY) {
            stand_ins[i] = ingot_sql(ctx->scope, "(SELECT * FROM %s)", input->sql);
            any = true;
        }
    }
    if (!any) {
        return INGOT_OK;
    }
    const char *none = cursor_bound(ctx->scope, binding, NULL);
    const char *sql = NULL;
    ingot_columns columns = {0};
    INGOT_TRY(mentions_render(ctx, job_of(ctx)->node, stand_ins, none, none, &sql));
    const ingot_status status =
        ctx->query_adapter->engine->describe(ctx->query_adapter, sql, &columns);
    if (status != INGOT_FAILED) {
        return status;
    }
    ctx->scope->error = NULL;
    for (size_t i = 0; i < count; i++) {
        if (stand_ins[i] != NULL) {
            mentions[i].obstacle = "the query needs the table itself, such as its primary key";
            binding->proof.complete = false;
        }
    }
    return INGOT_OK;
}

static cursor_track *find_track(const cursor_binding *binding, const char *input,
                                const mention *proved)
{
    for (size_t i = 0; i < binding->tracks.count; i++) {
        cursor_track *track = &binding->tracks.items[i];
        if (ingot_equal(track->input, input) &&
            (proved != NULL ? track->proved == proved : track->ordered)) {
            return track;
        }
    }
    return NULL;
}

const cursor_track *tracks_filter_of(const cursor_binding *binding, size_t mention_index)
{
    const mention *read = &binding->proof.mentions.items[mention_index];
    const char *input = binding->mentioned[mention_index];
    const cursor_track *ordered = find_track(binding, input, NULL);
    if (read->obstacle != NULL ||
        (ordered != NULL && !ingot_equal(ordered->column->name, read->column->name))) {
        return ordered;
    }
    return find_track(binding, input, read);
}

bool tracks_obey_orders(const cursor_binding *binding)
{
    for (size_t i = 0; i < binding->proof.mentions.count; i++) {
        const cursor_track *track = tracks_filter_of(binding, i);
        if (track != NULL && track->proved == NULL) {
            return true;
        }
    }
    return false;
}

/* Two branches may read one column, and make different cursors of it. */
const char *tracks_key(ingot_scope *scope, const cursor_binding *binding, size_t index)
{
    const cursor_track *track = &binding->tracks.items[index];
    size_t earlier = 0;
    for (size_t i = 0; i < index; i++) {
        earlier += ingot_equal(binding->tracks.items[i].input, track->input);
    }
    return ingot_format(scope, "%s %s %zu", track->input, track->column->name, earlier);
}

static void add_proved(tracking *self)
{
    cursor_binding *binding = self->binding;
    for (size_t i = 0; i < binding->proof.mentions.count; i++) {
        const mention *read = &binding->proof.mentions.items[i];
        const char *input = binding->mentioned[i];
        if (read->obstacle == NULL) {
            INGOT_PUSH(
                self->ctx->scope, binding->tracks,
                (cursor_track){
                    .input = input,
                    .relation = ingot_map_get(self->ctx->scope, self->relations, input),
                    .column = read->column,
                    .proved = read,
                    .grain = binding->grain,
                    .watermark = binding->cursor->inputs.count == 0 && binding->proof.complete,
                });
        }
    }
}

/* The period that a value of another model's column stands for, as its header or query shows. */
static ingot_status find_period(tracking *self, const cursor_track *track, int32_t *period)
{
    ingot_scope *scope = self->ctx->scope;
    const node *parent = node_named(self, track->input);
    *period = cursor_finest(track->column);
    if (self->binding->integer || parent->kind != NODE_MODEL ||
        parent->engine != job_of(self->ctx)->node->engine) {
        return INGOT_OK;
    }
    if (ingot_is(parent->header, "cursor", track->column->name)) {
        *period = cursor_coarser(
            *period, ingot_grain_named(ingot_get_text(parent->header, "cursor_grain", "")));
    }
    proof seen;
    INGOT_TRY(mentions_prove(self->ctx, parent, ingot_new_map(scope), track->column, &seen));
    *period = cursor_coarser(*period, seen.grain);
    return INGOT_OK;
}

/* A column from which the cursor is proved to follow is a watermark in the cursor's own terms. */
static ingot_status add_declared(tracking *self, const ingot_cursor_input *declared)
{
    ingot_scope *scope = self->ctx->scope;
    cursor_binding *binding = self->binding;
    const ingot_columns *columns = ingot_map_get(scope, self->columns, declared->name);
    cursor_track track = {.input = declared->name,
                          .relation = ingot_map_get(scope, self->relations, declared->name),
                          .ordered = declared->filtered,
                          .watermark = declared->watermark};
    if (columns == NULL || columns->count == 0) {
        binding->pending = true;
        return INGOT_OK;
    }
    INGOT_TRY(ingot_require_column(scope, columns, declared->column, "cursor input",
                                   declared->place, &track.column));
    INGOT_TRY(cursor_require_fit(scope, binding, track.column, declared->place));
    int32_t period = INGOT_GRAIN_NONE;
    INGOT_TRY(find_period(self, &track, &period));
    track.grain = cursor_coarser(binding->grain, period);
    for (size_t i = 0; i < binding->tracks.count; i++) {
        cursor_track *known = &binding->tracks.items[i];
        if (known->proved != NULL && ingot_equal(known->input, track.input) &&
            ingot_equal(known->column->name, track.column->name)) {
            known->grain = cursor_coarser(binding->grain, proof_grain_of(known->proved, period));
            known->watermark = declared->watermark;
            track.watermark = false;
        }
    }
    if (track.watermark || track.ordered) {
        INGOT_PUSH(scope, binding->tracks, track);
    }
    return INGOT_OK;
}

static void report_filters(ingot_ctx *ctx, const cursor_binding *binding)
{
    ingot_scope *scope = ctx->scope;
    ingot_value *filters = ingot_new_value(scope, INGOT_SEQUENCE);
    for (size_t i = 0; i < binding->proof.mentions.count; i++) {
        const cursor_track *track = tracks_filter_of(binding, i);
        const char *reason =
            track == NULL ? binding->proof.mentions.items[i].obstacle
            : track->proved == NULL
                ? ingot_format(scope, "its role orders a filter on \"%s\"", track->column->name)
                : ingot_format(scope, "the cursor follows from \"%s\"", track->column->name);
        ingot_value *entry = ingot_new_value(scope, INGOT_MAPPING);
        ingot_put_text(scope, entry, "input", binding->mentioned[i]);
        ingot_put(scope, entry, "filtered", ingot_new_boolean(scope, track != NULL));
        ingot_put_text(scope, entry, "reason", reason);
        INGOT_PUSH(scope, filters->items, entry);
        if (!ctx->planning) {
            ingot_log(ctx, INGOT_LOG_DEBUG, "input \"%s\" is %s: %s", binding->mentioned[i],
                      track != NULL ? "filtered" : "read whole", reason);
        }
    }
    ingot_report(ctx, "input_filters", filters);
}

ingot_status tracks_bind(ingot_ctx *ctx, cursor_binding *binding)
{
    ingot_scope *scope = ctx->scope;
    const node *model = job_of(ctx)->node;
    tracking self = {ctx, binding, ingot_new_map(scope), ingot_new_map(scope)};
    for (size_t i = 0; i < ctx->inputs.count; i++) {
        INGOT_TRY(inspect_input(&self, ctx->inputs.items[i]));
    }
    binding->mentioned = mentions_list(scope, model).items;
    INGOT_TRY(mentions_prove(ctx, model, self.columns, binding->column, &binding->proof));
    INGOT_TRY(withdraw_if_unbound(&self));
    if (!binding->integer) {
        binding->grain = cursor_coarser(binding->grain, binding->proof.grain);
    }
    add_proved(&self);
    for (size_t i = 0; i < binding->cursor->inputs.count; i++) {
        INGOT_TRY(add_declared(&self, binding->cursor->inputs.items[i]));
    }
    report_filters(ctx, binding);

    binding->follows_output = binding->cursor->inputs.count == 0 && !binding->proof.complete;
    for (size_t i = 0; i < binding->tracks.count; i++) {
        binding->pending |= binding->tracks.items[i].relation == NULL;
    }
    /* The output, and so the batches of a query that is not proved, depend on every input. */
    for (size_t i = 0; !binding->proof.complete && i < ctx->inputs.count; i++) {
        binding->pending |=
            ingot_map_get(scope, self.relations, ctx->inputs.items[i]->name) == NULL;
    }
    if (binding->follows_output) {
        INGOT_PUSH(
            scope, binding->tracks,
            (cursor_track){.column = binding->column, .grain = binding->grain, .watermark = true});
    }
    return INGOT_OK;
}
