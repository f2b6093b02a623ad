/* snapshot: every version that each key has had. Its rows cannot be rebuilt, so it guards them. */
#include <ingot/plugin.h>

static const ingot_option options[] = {
    INGOT_OPTION("snapshot_strategy", INGOT_OPTION_TEXT, .choices = "timestamp check",
                 .required = true,
                 .help = "What opens a version: a newer updated_at, or a change."),
    INGOT_OPTION("updated_at", INGOT_OPTION_TEXT,
                 .help = "The column that says when a row changed."),
    INGOT_OPTION("check_columns", INGOT_OPTION_NAMES,
                 .help = "The columns whose change opens a version; [*] for all."),
    INGOT_OPTION("invalidate_hard_deletes", INGOT_OPTION_BOOLEAN, .fallback = "false",
                 .help = "Close the keys that left the input."),
    INGOT_OPTION("observed_at", INGOT_OPTION_TEXT,
                 .help = "The column that says when a row of historical input was seen."),
    INGOT_OPTION("historical_input", INGOT_OPTION_TEXT, .choices = "snapshot changes",
                 .help = "Each observed_at is a complete picture, or each row is a version."),
    INGOT_OPTION("initial_valid_from", INGOT_OPTION_TEXT,
                 .choices = "updated_at observed_at execution_time",
                 .help = "When a key's first version starts; by default, as any other does."),
    INGOT_OPTION("valid_from_column", INGOT_OPTION_TEXT, .fallback = "valid_from",
                 .help = "The name for a version's start, inclusive."),
    INGOT_OPTION("valid_to_column", INGOT_OPTION_TEXT, .fallback = "valid_to",
                 .help = "The name for its end, exclusive; NULL while it is current."),
    INGOT_OPTION("snapshot_full_refresh", INGOT_OPTION_TEXT, .flags = INGOT_NOT_LOGIC,
                 .choices = "deny require_confirmation allow",
                 .help = "Whether --full-refresh may discard the history. By default deny, or "
                         "require_confirmation for historical input."),
    INGOT_OPTION("snapshot_schema_change", INGOT_OPTION_TEXT, .flags = INGOT_NOT_LOGIC,
                 .choices = "append_new_columns require_confirmation deny",
                 .help = "Whether the table may follow the query's columns. By default it does."),
    INGOT_END_OF_OPTIONS,
};

static ingot_history history_of(ingot_scope *scope, const ingot_value *header)
{
    const char *first = ingot_get_text(header, "initial_valid_from", NULL);
    ingot_history history = {
        .size = sizeof history,
        .keys = ingot_get_names(scope, header, "unique_key"),
        .check_columns = ingot_get_names(scope, header, "check_columns"),
        .observed_at = ingot_get_text(header, "observed_at", NULL),
        .first_valid_from = first != NULL ? ingot_get_text(header, first, NULL) : NULL,
        .first_valid_from_run = ingot_equal(first, "execution_time"),
        .close_missing = ingot_get_boolean(header, "invalidate_hard_deletes", false),
        .valid_from = ingot_get_text(header, "valid_from_column", NULL),
        .valid_to = ingot_get_text(header, "valid_to_column", NULL),
        .schema_policy = INGOT_ADD_COLUMNS | INGOT_WIDEN_COLUMNS,
    };
    if (ingot_is(header, "snapshot_strategy", "timestamp")) {
        history.updated_at = ingot_get_text(header, "updated_at", NULL);
    }
    if (ingot_contains(&history.check_columns, "*")) {
        history.check_columns.count = 0;
    }
    if (ingot_is(header, "historical_input", "changes")) {
        history.input = INGOT_HISTORY_CHANGES;
    } else if (history.observed_at != NULL) {
        history.input = INGOT_HISTORY_PICTURES;
    }
    return history;
}

/* Policies */

typedef enum strictness { UNSET, ALLOW, CONFIRM, DENY } strictness;

typedef struct guard {
    const char *model_key;
    const char *project_key;
    strictness fallback;
    const char *argument; /* the flag that confirms, as `arguments` has it and as users write it */
    const char *flag;
} guard;

static strictness strictness_of(const ingot_value *settings, const char *key)
{
    if (ingot_get(settings, key) == NULL) {
        return UNSET;
    }
    if (ingot_is(settings, key, "require_confirmation")) {
        return CONFIRM;
    }
    return ingot_is(settings, key, "deny") ? DENY : ALLOW;
}

/* Fails if the stricter of project and model forbids `change`. */
static ingot_status pass_guard(ingot_ctx *ctx, const guard *rule, const char *change)
{
    const strictness model = strictness_of(ctx->options, rule->model_key);
    const strictness project =
        strictness_of(ingot_get(ctx->project, "snapshots"), rule->project_key);
    const strictness stricter = model > project ? model : project;
    const strictness policy = stricter == UNSET ? rule->fallback : stricter;
    if (policy == ALLOW ||
        (policy == CONFIRM && ingot_get_boolean(ctx->arguments, rule->argument, false))) {
        return INGOT_OK;
    }
    ingot_fail_at(ctx->scope, ingot_place_of(ctx->options, rule->model_key), "history_protected",
                  "snapshot \"%s\" refuses %s", ctx->model, change);
    if (policy == CONFIRM) {
        return ingot_hint(ctx->scope, "confirm it with %s", rule->flag);
    }
    return ingot_hint(ctx->scope, "to permit it, set %s to require_confirmation, and pass %s",
                      project == DENY ? ingot_format(ctx->scope, "snapshots.%s", rule->project_key)
                                      : rule->model_key,
                      rule->flag);
}

static ingot_status guard_full_refresh(ingot_ctx *ctx, const ingot_history *history)
{
    const bool historical = history->input != INGOT_HISTORY_CURRENT;
    const guard rule = {"snapshot_full_refresh",
                        historical ? "historical_full_refresh" : "current_state_full_refresh",
                        historical ? CONFIRM : DENY, "allow_snapshot_full_refresh",
                        "--allow-snapshot-full-refresh"};
    return pass_guard(ctx, &rule, "a full refresh, which would discard its history");
}

static ingot_status guard_columns(ingot_ctx *ctx, const ingot_history *history,
                                  const ingot_columns *columns)
{
    static const guard rule = {"snapshot_schema_change", "schema_change", ALLOW,
                               "allow_snapshot_schema_change", "--allow-snapshot-schema-change"};
    const ingot_alteration *alteration = NULL;
    ingot_buffer changes = ingot_new_buffer(ctx->scope);
    INGOT_TRY(
        ingot_plan_alteration(ctx, ctx->existing, columns, history->schema_policy, &alteration));
    for (size_t i = 0; i < alteration->add.count; i++) {
        ingot_separate(&changes, ", ");
        ingot_append_format(&changes, "to add column \"%s\"", alteration->add.items[i]->name);
    }
    for (size_t i = 0; i < alteration->retype.count; i++) {
        ingot_separate(&changes, ", ");
        ingot_append_format(&changes, "to widen column \"%s\" to %s",
                            alteration->retype.items[i]->name, alteration->retype.items[i]->type);
    }
    return changes.length == 0 ? INGOT_OK : pass_guard(ctx, &rule, changes.text);
}

/* Building */

static ingot_status shape_snapshot(ingot_ctx *ctx, ingot_columns *columns)
{
    const ingot_history history = history_of(ctx->scope, ctx->options);
    INGOT_TRY(ingot_require_columns(ctx->scope, columns, ctx->options, "unique_key"));
    if (history.check_columns.count > 0) {
        INGOT_TRY(ingot_require_columns(ctx->scope, columns, ctx->options, "check_columns"));
    }
    return ingot_shape_history(ctx, &history, columns);
}

static ingot_status plan_snapshot(ingot_ctx *ctx, ingot_plan *plan)
{
    const ingot_history history = history_of(ctx->scope, ctx->options);
    ingot_columns columns = {0};
    INGOT_TRY(ingot_describe(ctx, NULL, &columns));
    ingot_columns shaped = columns;
    INGOT_TRY(shape_snapshot(ctx, &shaped));

    plan->reason = ingot_reason_to_create(ctx, "snapshot");
    if (plan->reason == NULL && ctx->full_refresh) {
        plan->reason = "full refresh";
        INGOT_TRY(guard_full_refresh(ctx, &history));
    }
    if (plan->reason != NULL) {
        return ingot_plan_replacement(ctx, plan);
    }
    plan->action = "snapshot";
    return guard_columns(ctx, &history, &columns);
}

static ingot_status materialize_snapshot(ingot_ctx *ctx)
{
    ingot_history history = history_of(ctx->scope, ctx->options);
    ingot_plan plan = {.size = sizeof plan};
    INGOT_TRY(plan_snapshot(ctx, &plan));
    ingot_report_text(ctx, "action", plan.action);
    ingot_report_text(ctx, "reason", plan.reason);

    if (!plan.replaces) {
        INGOT_TRY(ingot_prepare_target(ctx, &history.target));
    }
    return ingot_publish_history(ctx, &history, NULL);
}

/* Wrong combinations */

static ingot_status refuse(const ingot_definition *model, const char *key, const char *fault,
                           const char *remedy)
{
    ingot_fail_at(model->scope, ingot_place_of(model->options, key), "invalid_option",
                  "snapshot \"%s\" %s", model->model, fault);
    return ingot_set_hint(model->scope, remedy);
}

static ingot_status check_strategy(const ingot_definition *model, const ingot_history *history)
{
    const ingot_names checked = ingot_get_names(model->scope, model->options, "check_columns");
    const bool by_timestamp = ingot_is(model->options, "snapshot_strategy", "timestamp");
    if (history->keys.count == 0) {
        return refuse(model, "materialized", "needs a unique_key",
                      "add `unique_key [...]`: the columns that identify what changes");
    }
    if (by_timestamp && history->updated_at == NULL) {
        return refuse(model, "snapshot_strategy", "needs updated_at for the timestamp strategy",
                      "add `updated_at` and the column that says when a row changed");
    }
    if (by_timestamp && checked.count > 0) {
        return refuse(model, "check_columns",
                      "cannot use check_columns with the timestamp strategy",
                      "remove it, or choose `snapshot_strategy check`");
    }
    if (!by_timestamp && checked.count == 0) {
        return refuse(model, "snapshot_strategy", "needs check_columns for the check strategy",
                      "add `check_columns [...]`, or `check_columns [*]` for all");
    }
    if (checked.count > 1 && history->check_columns.count == 0) {
        return refuse(model, "check_columns", "lists * beside other check_columns",
                      "write [*] alone, or name each column");
    }
    return INGOT_OK;
}

static ingot_status check_times(const ingot_definition *model, const ingot_history *history)
{
    const char *first = ingot_get_text(model->options, "initial_valid_from", NULL);
    const bool changes = history->input == INGOT_HISTORY_CHANGES;
    if (ingot_get(model->options, "historical_input") != NULL && history->observed_at == NULL &&
        !(changes && history->updated_at != NULL)) {
        return refuse(model, "historical_input", "needs observed_at for historical_input",
                      "add `observed_at` and the column that says when a row was seen");
    }
    if (changes && history->close_missing) {
        return refuse(model, "invalidate_hard_deletes",
                      "cannot use invalidate_hard_deletes with `historical_input changes`",
                      "a key that has no change has not been deleted: remove one of them");
    }
    if (first != NULL && !history->first_valid_from_run && history->first_valid_from == NULL) {
        return refuse(model, "initial_valid_from",
                      ingot_format(model->scope, "needs %s for its initial_valid_from", first),
                      "name that column in the header, or choose execution_time");
    }
    if (strcasecmp(history->valid_from, history->valid_to) == 0) {
        return refuse(model, "valid_to_column",
                      "has one name for valid_from_column and valid_to_column",
                      "rename one of them");
    }
    return INGOT_OK;
}

static ingot_status validate_snapshot(ingot_definition *model)
{
    const ingot_history history = history_of(model->scope, model->options);
    INGOT_TRY(check_strategy(model, &history));
    return check_times(model, &history);
}

static const ingot_flag flags[] = {
    INGOT_FLAG("allow-snapshot-schema-change", INGOT_FLAG_SWITCH, .traits = INGOT_FOR_BUILD,
               .help = "confirm changing a snapshot's columns"),
    INGOT_END_OF_FLAGS,
};

static const ingot_materialization snapshot = {
    .size = sizeof snapshot,
    .name = "snapshot",
    .summary = "Type 2 history: a row for each version that a key has had.",
    .options = options,
    .traits = INGOT_KEEPS_HISTORY,
    .needs = INGOT_CAN_QUERY | INGOT_CAN_UPDATE,
    .materialize = materialize_snapshot,
    .validate = validate_snapshot,
    .plan = plan_snapshot,
    .shape = shape_snapshot,
    .sample_header = "snapshot_strategy check, check_columns [*], snapshot_full_refresh allow",
    .flags = flags,
};

static const ingot_materialization *const materializations[] = {&snapshot, NULL};

INGOT_PLUGIN(.name = "snapshot", .version = INGOT_VERSION, .materializations = materializations)
