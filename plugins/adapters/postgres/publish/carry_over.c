#include "publish/carry_over.h"

#include "catalog/names.h"
#include "change/objects.h"
#include "citus/distribution.h"
#include "citus/header.h"

typedef struct planning {
    ingot_scope *scope;
    const postgres_attachments *attached;
    const postgres_replacement *replacement;
    postgres_carry_over carried;
} planning;

#define AFTER_SWAP(plan, ...)                                                                      \
    INGOT_PUSH((plan)->scope, (plan)->carried.after_swap, ingot_sql((plan)->scope, __VA_ARGS__))

static void before_swap(planning *plan, const char *sql, const char *undo)
{
    INGOT_PUSH(plan->scope, plan->carried.before_swap, (postgres_step){sql, undo});
}

static const char *alter_replacement(const planning *plan, const char *clause)
{
    const ingot_relation *replacement = plan->replacement->relation;
    return clause == NULL
               ? NULL
               : ingot_sql(plan->scope, "ALTER %s %s %s", postgres_keyword(replacement->kind),
                           replacement->sql, clause);
}

const char *postgres_describe_loss(ingot_scope *scope, const char *what, const char *column)
{
    return ingot_format(scope, "dropped %s, because column \"%s\" is gone", what, column);
}

/* Whether the replacement has all the columns that the fact needs. If not, a warning names it as
 * `what`, unless that is NULL. */
static bool survives(planning *plan, const ingot_value *fact, const char *what)
{
    const char *lost = postgres_lost_column(fact, &plan->replacement->columns);
    if (lost != NULL && what != NULL) {
        INGOT_PUSH(plan->scope, plan->carried.losses,
                   postgres_describe_loss(plan->scope, what, lost));
    }
    return lost == NULL;
}

static void note_refused_action(planning *plan, const char *what)
{
    INGOT_PUSH(plan->scope, plan->carried.losses, citus_describe_loss(plan->scope, what));
}

/* Names an index for the time before the swap, and arranges for it to get its own name after. */
static const char *reserve_index(planning *plan, const char *name, const char *definition)
{
    ingot_scope *scope = plan->scope;
    const char *interim = postgres_interim_name(
        scope, name, ingot_sql(scope, "%s %s", plan->replacement->relation->name, definition));
    INGOT_PUSH(scope, plan->carried.interim_names, interim);
    INGOT_PUSH(scope, plan->carried.real_names, name);
    AFTER_SWAP(plan, "ALTER INDEX %I.%I RENAME TO %I", plan->attached->relation->schema, interim,
               name);
    return interim;
}

static const char *drop_index(const planning *plan, const char *name)
{
    return ingot_sql(plan->scope, "DROP INDEX IF EXISTS %I.%I", plan->replacement->relation->schema,
                     name);
}

static void carry_index_marks(planning *plan, const ingot_value *index, const char *name)
{
    const ingot_relation *destination = plan->attached->relation;
    const char *comment = ingot_get_text(index, "comment", NULL);
    if (comment != NULL) {
        AFTER_SWAP(plan, "COMMENT ON INDEX %I.%I IS %L", destination->schema, name, comment);
    }
    const bool clustered = ingot_get_boolean(index, "clustered", false);
    if (clustered && citus_is_on_workers(&plan->replacement->distribution)) {
        note_refused_action(plan, ingot_format(plan->scope, "CLUSTER ON %s", name));
    } else if (clustered) {
        AFTER_SWAP(plan, "ALTER TABLE %s CLUSTER ON %I", destination->sql, name);
    }
    if (ingot_get_boolean(index, "replica_identity", false) &&
        plan->replacement->relation->kind == INGOT_TABLE) {
        AFTER_SWAP(plan, "ALTER TABLE %s REPLICA IDENTITY USING INDEX %I", destination->sql, name);
    }
}

/* Only a table has constraints: on a native view, a key lives on as a unique index. */
static void carry_index(planning *plan, const ingot_value *index)
{
    ingot_scope *scope = plan->scope;
    const ingot_relation *replacement = plan->replacement->relation;
    const char *name = ingot_get_text(index, "name", "");
    const char *constraint = ingot_get_text(index, "constraint", NULL);
    const char *options = ingot_get_text(index, "options", NULL);
    const char *tablespace = ingot_get_text(index, "tablespace", NULL);
    const char *interim = reserve_index(plan, name, ingot_to_json(scope, index));

    if (constraint != NULL && replacement->kind == INGOT_TABLE) {
        before_swap(
            plan,
            alter_replacement(plan, ingot_sql(scope, "ADD CONSTRAINT %I %s", interim, constraint)),
            alter_replacement(plan, ingot_sql(scope, "DROP CONSTRAINT IF EXISTS %I", interim)));
        if (options != NULL) {
            before_swap(plan,
                        ingot_sql(scope, "ALTER INDEX %I.%I SET (%s)", replacement->schema, interim,
                                  options),
                        NULL);
        }
    } else {
        before_swap(plan,
                    ingot_sql(scope, "CREATE %sINDEX %I ON %s %s",
                              ingot_get_boolean(index, "unique", false) ? "UNIQUE " : "", interim,
                              replacement->sql, ingot_get_text(index, "definition", "")),
                    drop_index(plan, interim));
    }
    if (tablespace != NULL && citus_is_on_workers(&plan->replacement->distribution)) {
        note_refused_action(
            plan, ingot_format(scope, "ALTER INDEX %s SET TABLESPACE %s", name, tablespace));
    } else if (tablespace != NULL) {
        before_swap(plan,
                    ingot_sql(scope, "ALTER INDEX %I.%I SET TABLESPACE %I", replacement->schema,
                              interim, tablespace),
                    NULL);
    }
    carry_index_marks(plan, index, name);
}

bool postgres_keeps_index(const postgres_attachments *attached, const ingot_names *drop_indexes,
                          const char *name)
{
    for (size_t i = 0; i < attached->indexes.count; i++) {
        if (ingot_is(attached->indexes.items[i], "name", name)) {
            return !ingot_contains(drop_indexes, name);
        }
    }
    return false;
}

static void carry_indexes(planning *plan)
{
    ingot_scope *scope = plan->scope;
    const postgres_replacement *replacement = plan->replacement;
    for (size_t i = 0; i < plan->attached->indexes.count; i++) {
        const ingot_value *index = plan->attached->indexes.items[i];
        const char *name = ingot_get_text(index, "name", "");
        const char *what = ingot_format(scope, "index \"%s\"", name);
        if (ingot_contains(&replacement->drop_indexes, name)) {
            continue;
        }
        if (replacement->relation->kind == INGOT_VIEW) {
            INGOT_PUSH(scope, plan->carried.losses,
                       ingot_format(scope, "dropped %s, because a view cannot have one", what));
        } else if (survives(plan, index, what)) {
            carry_index(plan, index);
        }
    }
    for (size_t i = 0; i < replacement->indexes.count; i++) {
        const ingot_index *index = replacement->indexes.items[i];
        if (!ingot_contains(&plan->carried.real_names, index->name)) {
            if (index->name_is_generated) {
                AFTER_SWAP(plan, "%s",
                           postgres_free_index_name(scope, plan->attached->relation->schema,
                                                    index->name, replacement->relation->name));
            }
            const char *interim = reserve_index(plan, index->name, "declared");
            before_swap(plan,
                        postgres_index_statement(scope, replacement->relation, index, interim),
                        drop_index(plan, interim));
        }
    }
}

static void carry_settings(planning *plan)
{
    for (size_t i = 0; i < plan->attached->settings.count; i++) {
        const ingot_value *setting = plan->attached->settings.items[i];
        const char *clause = ingot_get_text(setting, "clause", "");
        if (!survives(plan, setting, ingot_get_text(setting, "name", NULL))) {
            continue;
        }
        if (!citus_takes_action(&plan->replacement->distribution,
                                ingot_get_text(setting, "column", NULL),
                                ingot_get_text(setting, "action", clause))) {
            note_refused_action(plan, clause);
        } else {
            const postgres_step step = {
                alter_replacement(plan, clause),
                alter_replacement(plan, ingot_get_text(setting, "undo", NULL)),
                ingot_get(setting, "name") == NULL};
            INGOT_PUSH(plan->scope, plan->carried.before_swap, step);
        }
    }
}

static void carry_statements(planning *plan, const ingot_values *facts)
{
    for (size_t i = 0; i < facts->count; i++) {
        const ingot_value *fact = facts->items[i];
        const char *index = ingot_get_text(fact, "index", NULL);
        if (survives(plan, fact, NULL) && ingot_get(fact, "grantor") == NULL &&
            (index == NULL || ingot_contains(&plan->carried.real_names, index)) &&
            (!ingot_get_boolean(fact, "table", false) ||
             plan->replacement->relation->kind == INGOT_TABLE)) {
            AFTER_SWAP(plan, "%s", ingot_get_text(fact, "sql", ""));
        }
    }
}

/* Repeats the grants that other roles made. They come after the owner's, which give those roles the
 * right to make them. */
static void carry_delegated_grants(planning *plan)
{
    for (size_t i = 0; i < plan->attached->grants.count; i++) {
        const ingot_value *grant = plan->attached->grants.items[i];
        const char *grantor = ingot_get_text(grant, "grantor", NULL);
        if (grantor != NULL && survives(plan, grant, NULL)) {
            AFTER_SWAP(plan, "DO %L",
                       ingot_sql(plan->scope,
                                 "DECLARE builder text := current_setting('role');\n"
                                 "BEGIN\n"
                                 "    SET LOCAL ROLE %I;\n"
                                 "    %s;\n"
                                 "    EXECUTE format('SET LOCAL ROLE %%L', builder);\n"
                                 "END",
                                 grantor, ingot_get_text(grant, "sql", "")));
        }
    }
}

postgres_carry_over postgres_plan_carry_over(ingot_scope *scope,
                                             const postgres_attachments *attached,
                                             const postgres_replacement *replacement)
{
    planning plan = {scope, attached, replacement};
    const ingot_relation *destination = attached->relation;
    const char *keyword = postgres_keyword(replacement->relation->kind);

    if (replacement->relation->kind == destination->kind) {
        carry_settings(&plan);
    }
    carry_indexes(&plan);
    carry_statements(&plan, &attached->comments);
    if (destination->comment != NULL) {
        AFTER_SWAP(&plan, "COMMENT ON %s %s IS %L", keyword, destination->sql,
                   destination->comment);
    }
    if (replacement->copy_grants && attached->owner != NULL) {
        AFTER_SWAP(&plan, "ALTER %s %s OWNER TO %I", keyword, destination->sql, attached->owner);
    }
    if (replacement->copy_grants) {
        carry_statements(&plan, &attached->grants);
        carry_delegated_grants(&plan);
    }
    return plan.carried;
}

static bool has_step(const postgres_steps *steps, const char *sql)
{
    for (size_t i = 0; i < steps->count; i++) {
        if (ingot_equal(steps->items[i].sql, sql)) {
            return true;
        }
    }
    return false;
}

static const char *use_real_names(ingot_scope *scope, const postgres_carry_over *carried,
                                  const char *text)
{
    for (size_t i = 0; i < carried->interim_names.count; i++) {
        const char *found = strstr(text, carried->interim_names.items[i]);
        if (found != NULL) {
            text = ingot_format(scope, "%.*s%s%s", (int)(found - text), text,
                                carried->real_names.items[i],
                                found + strlen(carried->interim_names.items[i]));
        }
    }
    return text;
}

/* An earlier run may have applied some steps to the same staged table, so each is undone before it
 * is run. */
ingot_status postgres_run_early_steps(ingot_connection *connection,
                                      const postgres_carry_over *carried,
                                      const postgres_steps *done)
{
    const postgres_steps *wanted = &carried->before_swap;
    bool queued = false;
    for (size_t i = done->count; i-- > 0;) {
        if (done->items[i].undo != NULL && !has_step(wanted, done->items[i].sql)) {
            ingot_queue(connection, done->items[i].undo);
        }
    }
    for (size_t i = wanted->count; i-- > 0;) {
        const postgres_step *step = &wanted->items[i];
        if (step->undo != NULL && !step->repeatable && !has_step(done, step->sql)) {
            ingot_queue(connection, step->undo);
        }
    }
    for (size_t i = 0; i < wanted->count; i++) {
        if (!has_step(done, wanted->items[i].sql)) {
            ingot_queue(connection, wanted->items[i].sql);
            queued = true;
        }
    }
    const ingot_status status = queued ? ingot_flush(connection) : INGOT_OK;
    if (status == INGOT_FAILED) {
        ingot_error *error = connection->scope->error;
        error->message = use_real_names(connection->scope, carried, error->message);
        if (error->hint == NULL) {
            error->hint =
                "a rebuild keeps the table's indexes and constraints: correct the rows, or "
                "drop the one that no longer holds";
        }
    }
    return status;
}

void postgres_queue_all(ingot_connection *connection, const ingot_names *statements)
{
    for (size_t i = 0; i < statements->count; i++) {
        ingot_queue(connection, statements->items[i]);
    }
}
