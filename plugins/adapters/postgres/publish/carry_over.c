#include "publish/carry_over.h"

#include "catalog/catalog.h"
#include "change/objects.h"

typedef struct drafting {
    ingot_scope *scope;
    const postgres_survey *survey;
    const postgres_heir *heir;
    postgres_legacy legacy;
} drafting;

#define AFTERWARDS(draft, ...)                                                                     \
    INGOT_PUSH((draft)->scope, (draft)->legacy.afterwards, ingot_sql((draft)->scope, __VA_ARGS__))

static void beforehand(drafting *draft, const char *sql, const char *undo)
{
    INGOT_PUSH(draft->scope, draft->legacy.beforehand, (postgres_step){sql, undo});
}

static const char *alter_heir(const drafting *draft, const char *clause)
{
    const ingot_relation *heir = draft->heir->relation;
    return clause == NULL ? NULL
                          : ingot_sql(draft->scope, "ALTER %s %s %s", postgres_keyword(heir->kind),
                                      heir->sql, clause);
}

const char *postgres_describe_loss(ingot_scope *scope, const char *what, const char *column)
{
    return ingot_format(scope, "dropped %s, because column \"%s\" is gone", what, column);
}

/* `what` names the fact in a warning, and is NULL for one that goes without saying. */
static bool survives(drafting *draft, const ingot_value *fact, const char *what)
{
    const char *lost = postgres_lost_column(fact, &draft->heir->columns);
    if (lost != NULL && what != NULL) {
        INGOT_PUSH(draft->scope, draft->legacy.losses,
                   postgres_describe_loss(draft->scope, what, lost));
    }
    return lost == NULL;
}

static void lose_to_citus(drafting *draft, const char *what)
{
    INGOT_PUSH(draft->scope, draft->legacy.losses,
               ingot_format(draft->scope,
                            "did not keep `%s`, which Citus refuses for a table on the workers",
                            what));
}

/* Names an index for the time before the swap, and arranges for it to get its own name after. */
static const char *reserve_index(drafting *draft, const char *name, const char *definition)
{
    ingot_scope *scope = draft->scope;
    const char *passing = postgres_passing_name(
        scope, name, ingot_sql(scope, "%s %s", draft->heir->relation->name, definition));
    INGOT_PUSH(scope, draft->legacy.passing_names, passing);
    INGOT_PUSH(scope, draft->legacy.real_names, name);
    AFTERWARDS(draft, "ALTER INDEX %I.%I RENAME TO %I", draft->survey->relation->schema, passing,
               name);
    return passing;
}

static const char *drop_index(const drafting *draft, const char *name)
{
    return ingot_sql(draft->scope, "DROP INDEX IF EXISTS %I.%I", draft->heir->relation->schema,
                     name);
}

static void carry_index_marks(drafting *draft, const ingot_value *index, const char *name)
{
    const ingot_relation *destination = draft->survey->relation;
    const char *comment = ingot_get_text(index, "comment", NULL);
    if (comment != NULL) {
        AFTERWARDS(draft, "COMMENT ON INDEX %I.%I IS %L", destination->schema, name, comment);
    }
    const bool clustered = ingot_get_boolean(index, "clustered", false);
    if (clustered && postgres_is_spread(&draft->heir->distribution)) {
        lose_to_citus(draft, ingot_format(draft->scope, "CLUSTER ON %s", name));
    } else if (clustered) {
        AFTERWARDS(draft, "ALTER TABLE %s CLUSTER ON %I", destination->sql, name);
    }
    if (ingot_get_boolean(index, "replica_identity", false) &&
        draft->heir->relation->kind == INGOT_TABLE) {
        AFTERWARDS(draft, "ALTER TABLE %s REPLICA IDENTITY USING INDEX %I", destination->sql, name);
    }
}

/* Only a table has constraints: on a native view, a key lives on as a unique index. */
static void carry_index(drafting *draft, const ingot_value *index)
{
    ingot_scope *scope = draft->scope;
    const ingot_relation *heir = draft->heir->relation;
    const char *name = ingot_get_text(index, "name", "");
    const char *constraint = ingot_get_text(index, "constraint", NULL);
    const char *options = ingot_get_text(index, "options", NULL);
    const char *tablespace = ingot_get_text(index, "tablespace", NULL);
    const char *passing = reserve_index(draft, name, ingot_to_json(scope, index));

    if (constraint != NULL && heir->kind == INGOT_TABLE) {
        beforehand(draft,
                   alter_heir(draft, ingot_sql(scope, "ADD CONSTRAINT %I %s", passing, constraint)),
                   alter_heir(draft, ingot_sql(scope, "DROP CONSTRAINT IF EXISTS %I", passing)));
        if (options != NULL) {
            beforehand(
                draft,
                ingot_sql(scope, "ALTER INDEX %I.%I SET (%s)", heir->schema, passing, options),
                NULL);
        }
    } else {
        beforehand(draft,
                   ingot_sql(scope, "CREATE %sINDEX %I ON %s %s",
                             ingot_get_boolean(index, "unique", false) ? "UNIQUE " : "", passing,
                             heir->sql, ingot_get_text(index, "definition", "")),
                   drop_index(draft, passing));
    }
    if (tablespace != NULL && postgres_is_spread(&draft->heir->distribution)) {
        lose_to_citus(draft,
                      ingot_format(scope, "ALTER INDEX %s SET TABLESPACE %s", name, tablespace));
    } else if (tablespace != NULL) {
        beforehand(draft,
                   ingot_sql(scope, "ALTER INDEX %I.%I SET TABLESPACE %I", heir->schema, passing,
                             tablespace),
                   NULL);
    }
    carry_index_marks(draft, index, name);
}

bool postgres_keeps_index(const postgres_survey *survey, const ingot_names *drop_indexes,
                          const char *name)
{
    for (size_t i = 0; i < survey->indexes.count; i++) {
        if (ingot_is(survey->indexes.items[i], "name", name)) {
            return !ingot_contains(drop_indexes, name);
        }
    }
    return false;
}

static void carry_indexes(drafting *draft)
{
    ingot_scope *scope = draft->scope;
    const postgres_heir *heir = draft->heir;
    for (size_t i = 0; i < draft->survey->indexes.count; i++) {
        const ingot_value *index = draft->survey->indexes.items[i];
        const char *name = ingot_get_text(index, "name", "");
        const char *what = ingot_format(scope, "index \"%s\"", name);
        if (ingot_contains(&heir->drop_indexes, name)) {
            continue;
        }
        if (heir->relation->kind == INGOT_VIEW) {
            INGOT_PUSH(scope, draft->legacy.losses,
                       ingot_format(scope, "dropped %s, because a view cannot have one", what));
        } else if (survives(draft, index, what)) {
            carry_index(draft, index);
        }
    }
    for (size_t i = 0; i < heir->indexes.count; i++) {
        const ingot_index *index = heir->indexes.items[i];
        if (!ingot_contains(&draft->legacy.real_names, index->name)) {
            if (index->name_is_generated) {
                AFTERWARDS(draft, "%s",
                           postgres_free_index_name(scope, draft->survey->relation->schema,
                                                    index->name, heir->relation->name));
            }
            const char *passing = reserve_index(draft, index->name, "declared");
            beforehand(draft, postgres_index_statement(scope, heir->relation, index, passing),
                       drop_index(draft, passing));
        }
    }
}

static void carry_settings(drafting *draft)
{
    for (size_t i = 0; i < draft->survey->settings.count; i++) {
        const ingot_value *setting = draft->survey->settings.items[i];
        const char *clause = ingot_get_text(setting, "clause", "");
        if (!survives(draft, setting, ingot_get_text(setting, "name", NULL))) {
            continue;
        }
        if (!postgres_takes_action(&draft->heir->distribution,
                                   ingot_get_text(setting, "column", NULL),
                                   ingot_get_text(setting, "action", clause))) {
            lose_to_citus(draft, clause);
        } else {
            const postgres_step step = {alter_heir(draft, clause),
                                        alter_heir(draft, ingot_get_text(setting, "undo", NULL)),
                                        ingot_get(setting, "name") == NULL};
            INGOT_PUSH(draft->scope, draft->legacy.beforehand, step);
        }
    }
}

static void carry_statements(drafting *draft, const ingot_values *facts)
{
    for (size_t i = 0; i < facts->count; i++) {
        const ingot_value *fact = facts->items[i];
        const char *index = ingot_get_text(fact, "index", NULL);
        if (survives(draft, fact, NULL) && ingot_get(fact, "grantor") == NULL &&
            (index == NULL || ingot_contains(&draft->legacy.real_names, index)) &&
            (!ingot_get_boolean(fact, "table", false) ||
             draft->heir->relation->kind == INGOT_TABLE)) {
            AFTERWARDS(draft, "%s", ingot_get_text(fact, "sql", ""));
        }
    }
}

/* They come after the owner's grants, which give their grantors the right to make them. */
static void carry_delegated_grants(drafting *draft)
{
    for (size_t i = 0; i < draft->survey->grants.count; i++) {
        const ingot_value *grant = draft->survey->grants.items[i];
        const char *grantor = ingot_get_text(grant, "grantor", NULL);
        if (grantor != NULL && survives(draft, grant, NULL)) {
            AFTERWARDS(draft, "DO %L",
                       ingot_sql(draft->scope,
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

postgres_legacy postgres_draw_up_legacy(ingot_scope *scope, const postgres_survey *survey,
                                        const postgres_heir *heir)
{
    drafting draft = {scope, survey, heir};
    const ingot_relation *destination = survey->relation;
    const char *keyword = postgres_keyword(heir->relation->kind);

    if (heir->relation->kind == destination->kind) {
        carry_settings(&draft);
    }
    carry_indexes(&draft);
    carry_statements(&draft, &survey->remarks);
    if (destination->comment != NULL) {
        AFTERWARDS(&draft, "COMMENT ON %s %s IS %L", keyword, destination->sql,
                   destination->comment);
    }
    if (heir->copy_grants && survey->owner != NULL) {
        AFTERWARDS(&draft, "ALTER %s %s OWNER TO %I", keyword, destination->sql, survey->owner);
    }
    if (heir->copy_grants) {
        carry_statements(&draft, &survey->grants);
        carry_delegated_grants(&draft);
    }
    return draft.legacy;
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

static const char *use_real_names(ingot_scope *scope, const postgres_legacy *legacy,
                                  const char *text)
{
    for (size_t i = 0; i < legacy->passing_names.count; i++) {
        const char *found = strstr(text, legacy->passing_names.items[i]);
        if (found != NULL) {
            text = ingot_format(scope, "%.*s%s%s", (int)(found - text), text,
                                legacy->real_names.items[i],
                                found + strlen(legacy->passing_names.items[i]));
        }
    }
    return text;
}

/* A shadow may have been equipped by an earlier run, so what is to be made is undone first. */
ingot_status postgres_equip_heir(ingot_connection *connection, const postgres_legacy *legacy,
                                 const postgres_steps *done)
{
    const postgres_steps *wanted = &legacy->beforehand;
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
        error->message = use_real_names(connection->scope, legacy, error->message);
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
