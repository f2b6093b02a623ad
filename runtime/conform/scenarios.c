#include "conform/scenarios.h"

#include "conform/sweep.h"

static ingot_status build_and_observe(harness *self, const char *which, observation *seen)
{
    INGOT_TRY(harness_build(self, which));
    INGOT_TRY(harness_observe(self, seen));
    if (!seen->exists) {
        return harness_fail(self, "%s succeeded, but there is no destination", which);
    }
    return seen->has_working ? harness_fail(self, "%s left working relations", which) : INGOT_OK;
}

/* Runs a build that the materialization may refuse, as long as the refusal changes nothing. */
static ingot_status build_or_refuse(harness *self, build_options options, observation *after)
{
    observation before;
    const ingot_error *failure = NULL;
    INGOT_TRY(harness_observe(self, &before));
    INGOT_TRY(harness_try_build(self, options, &failure));
    INGOT_TRY(harness_observe(self, after));
    if (failure == NULL) {
        return after->exists ? INGOT_OK : harness_fail(self, "the build left no destination");
    }
    if (!ingot_equal(before.rows, after->rows)) {
        return harness_fail(self, "the build failed, and still changed the destination: %s",
                            failure->message);
    }
    self->remark = ingot_format(self->scope, "refused, with nothing changed: %s", failure->message);
    return INGOT_OK;
}

static ingot_status first_run(harness *self)
{
    observation seen;
    INGOT_TRY(build_and_observe(self, "the first build", &seen));
    if (seen.row_count == 0 && self->sample.request->model == NULL) {
        return harness_fail(self, "the query has rows, but the destination has none");
    }
    return INGOT_OK;
}

static ingot_status second_run(harness *self)
{
    observation first;
    observation second;
    INGOT_TRY(build_and_observe(self, "the first build", &first));
    INGOT_TRY(harness_feed(self, ROWS_SECOND));
    INGOT_TRY(build_and_observe(self, "the second build", &second));
    if (ingot_equal(first.rows, second.rows)) {
        self->remark = "the destination did not change with its input";
    }
    return INGOT_OK;
}

static ingot_status full_refresh(harness *self)
{
    observation fresh;
    observation refreshed;
    INGOT_TRY(build_and_observe(self, "the first build", &fresh));
    INGOT_TRY(build_or_refuse(self, (build_options){.full_refresh = true}, &refreshed));
    if (refreshed.row_count < fresh.row_count) {
        return harness_fail(self, "a full refresh left %zu rows of the first build's %zu",
                            refreshed.row_count, fresh.row_count);
    }
    return INGOT_OK;
}

static ingot_status empty_input(harness *self)
{
    observation seen;
    INGOT_TRY(harness_feed(self, ROWS_NONE));
    INGOT_TRY(build_and_observe(self, "a first build from no rows", &seen));
    INGOT_TRY(harness_feed(self, ROWS_FIRST));
    INGOT_TRY(build_and_observe(self, "the build after rows arrived", &seen));
    if (seen.row_count == 0 && self->sample.request->model == NULL) {
        return harness_fail(self, "the rows that came after an empty first build were not loaded");
    }
    INGOT_TRY(harness_feed(self, ROWS_NONE));
    return build_and_observe(self, "a later build from no rows", &seen);
}

static ingot_status null_keys(harness *self)
{
    observation once;
    observation twice;
    INGOT_TRY(build_and_observe(self, "the first build", &once));
    INGOT_TRY(build_and_observe(self, "the second build", &twice));
    const bool appends = twice.row_count > once.row_count;

    INGOT_TRY(harness_feed(self, ROWS_WITH_NULL_KEY));
    INGOT_TRY(build_or_refuse(self, (build_options){0}, &once));
    INGOT_TRY(build_or_refuse(self, (build_options){0}, &twice));
    if (!appends && twice.row_count > once.row_count) {
        return harness_fail(self, "a row with a NULL key is added again on every build");
    }
    return INGOT_OK;
}

static ingot_status changed_columns(harness *self)
{
    observation seen;
    INGOT_TRY(build_and_observe(self, "the first build", &seen));
    INGOT_TRY(harness_vary(self, (variation){.added_column = true}));
    INGOT_TRY(build_or_refuse(self, (build_options){0}, &seen));
    INGOT_TRY(harness_vary(self, (variation){0}));
    return build_or_refuse(self, (build_options){0}, &seen);
}

static bool makes_view(const harness *self)
{
    return (self->model->traits & INGOT_MAKES_VIEW) != 0;
}

static ingot_status change_of_kind(harness *self)
{
    const char *other = makes_view(self) ? "TABLE" : "VIEW";
    observation fresh;
    observation replaced;
    INGOT_TRY(build_and_observe(self, "the first build", &fresh));
    INGOT_TRY(harness_reset(self));
    INGOT_TRY(ingot_execute(self->connection,
                            ingot_sql(self->scope, "CREATE SCHEMA %I", self->sample.schema)));
    INGOT_TRY(ingot_execute(self->connection,
                            ingot_sql(self->scope, "CREATE %s %s AS SELECT 1 AS other_kind", other,
                                      self->model->relation->sql)));
    self->adopts = true;
    INGOT_TRY(build_and_observe(self, "the build over another kind of relation", &replaced));
    return ingot_equal(fresh.rows, replaced.rows)
               ? INGOT_OK
               : harness_fail(self,
                              "over another kind of relation, the rows are not a first build's");
}

static ingot_status build_twice_as(harness *self, const char *alias)
{
    observation seen;
    INGOT_TRY(harness_vary(self, (variation){.alias = alias}));
    INGOT_TRY(harness_feed(self, ROWS_FIRST));
    INGOT_TRY(build_and_observe(self, "the first build", &seen));
    INGOT_TRY(harness_feed(self, ROWS_SECOND));
    return build_and_observe(self, "the second build", &seen);
}

static ingot_status awkward_names(harness *self)
{
    return build_twice_as(self, "Odd \"name\"; it's 100% é.x");
}

/* Builds two models whose names have the greatest length and differ only in the last byte. They
 * must not collide. */
static ingot_status longest_names(harness *self)
{
    const size_t limit = self->connection->engine->name_limit;
    const size_t length = limit < 255 ? limit : 255;
    char *stem = memset(ingot_allocate(self->lasting, length), 'n', length - 1);
    observation first;
    observation second;
    INGOT_TRY(build_twice_as(self, ingot_format(self->lasting, "%sa", stem)));
    INGOT_TRY(harness_observe(self, &first));
    INGOT_TRY(build_twice_as(self, ingot_format(self->lasting, "%sb", stem)));
    INGOT_TRY(harness_observe(self, &second));
    return ingot_equal(first.rows, second.rows)
               ? INGOT_OK
               : harness_fail(self,
                              "two models whose names differ in the last byte affect each other");
}

static ingot_status fail_audit(harness *self)
{
    observation before;
    observation after;
    const ingot_error *failure = NULL;
    INGOT_TRY(harness_vary(self, (variation){.failing_audit = true}));
    INGOT_TRY(harness_observe(self, &before));
    INGOT_TRY(harness_try_build(self, (build_options){0}, &failure));
    INGOT_TRY(harness_observe(self, &after));
    if (!ingot_equal(before.rows, after.rows)) {
        return harness_fail(self, "rows that failed an audit were published");
    }
    /* With nothing new to write there may be nothing to audit. */
    if (failure == NULL && !before.exists) {
        return harness_fail(self, "the build succeeded although an audit fails");
    }
    return harness_vary(self, (variation){0});
}

static ingot_status failing_audit(harness *self)
{
    INGOT_TRY(fail_audit(self));
    INGOT_TRY(harness_build(self, "the build after a failed audit"));
    INGOT_TRY(harness_feed(self, ROWS_SECOND));
    return fail_audit(self);
}

/* Builds again, first plainly and then with --full-refresh, and calls `verify` after each. */
static ingot_status rebuild_under(harness *self, const char *statement,
                                  ingot_status (*verify)(harness *self, const observation *seen))
{
    observation seen;
    INGOT_TRY(harness_build(self, "the first build"));
    INGOT_TRY(ingot_execute(self->connection,
                            ingot_sql(self->scope, statement, self->model->relation->sql)));
    INGOT_TRY(harness_feed(self, ROWS_SECOND));
    INGOT_TRY(build_and_observe(self, "the second build", &seen));
    INGOT_TRY(verify(self, &seen));
    INGOT_TRY(build_or_refuse(self, (build_options){.full_refresh = true}, &seen));
    return verify(self, &seen);
}

static ingot_status verify_view(harness *self, const observation *seen)
{
    const ingot_rows *rows = NULL;
    if (ingot_query(self->connection,
                    ingot_sql(self->scope, "SELECT * FROM %I.kit_reader", self->sample.schema),
                    &rows) != INGOT_OK) {
        return harness_fail(self, "a view of the destination did not survive: %s",
                            self->scope->error->message);
    }
    return rows->count == seen->row_count
               ? INGOT_OK
               : harness_fail(self, "a view of the destination does not show its new rows");
}

static ingot_status dependent_view(harness *self)
{
    return rebuild_under(self,
                         ingot_format(self->scope, "CREATE VIEW %s.kit_reader AS SELECT * FROM %%s",
                                      self->sample.schema),
                         verify_view);
}

static ingot_status verify_grant(harness *self, const observation *seen)
{
    const ingot_relation *named = self->model->relation;
    ingot_relation *relation = ingot_new_relation(self->scope, named->schema, named->name);
    (void)seen;
    INGOT_TRY(
        self->connection->engine->inspect(self->connection, &(ingot_relations){&relation, 1, 0}));
    for (size_t i = 0; i < relation->grants.count; i++) {
        if (relation->grants.items[i]->role == NULL) {
            return INGOT_OK;
        }
    }
    return harness_fail(self, "a grant on the destination was lost");
}

static ingot_status grant(harness *self)
{
    if ((self->connection->engine->capabilities & INGOT_CAN_GRANT) == 0) {
        self->remark = "this engine has no grants";
        return INGOT_OK;
    }
    if (!self->model->copy_grants || self->model->grants_mode == GRANTS_EXACT) {
        self->remark = "the model's header asks for other grants to be dropped";
        return INGOT_OK;
    }
    /* This grant exposes nothing, since no other role may use the scratch schema. */
    return rebuild_under(self, "GRANT SELECT ON %s TO PUBLIC", verify_grant);
}

const scenario scenarios[] = {
    {"first_run", first_run},           {"second_run", second_run},
    {"full_refresh", full_refresh},     {"empty_input", empty_input},
    {"null_keys", null_keys},           {"changed_columns", changed_columns},
    {"change_of_kind", change_of_kind}, {"awkward_names", awkward_names},
    {"longest_names", longest_names},   {"failing_audit", failing_audit},
    {"dependent_view", dependent_view}, {"grant", grant},
    {"fault_sweep", sweep_run},         {NULL, NULL},
};
