/*
 * A subscriber is taken to have what the publisher has, under the same names, and also the columns
 * that the publisher has dropped. Its statements come in this order:
 *
 *   1. Drop the constraints and unique indexes that the publisher is about to lose.
 *   2. Drop the views that would keep a column from changing.
 *   3. Add, retype and release columns.
 *   4. Make those views again.
 */
#include "replication/alterations.h"

#include "catalog/attachments.h"
#include "catalog/catalog.h"
#include "catalog/shape.h"
#include "wire/query.h"

typedef struct ddl_draft {
    ingot_connection *connection;
    const ingot_alteration *alteration;
    postgres_coverage *coverage;
    ingot_names dropped;  /* the columns that the publisher loses */
    ingot_names releases; /* step 1 */
    ingot_names columns;  /* step 3 */
    ingot_names retyped;
    ingot_names removed; /* the columns that the subscriber must drop too */
} ddl_draft;

/* clang-format off */

/* Each rule that a subscriber enforces, once for each column that it uses. Foreign keys are not
 * enforced there. */
enum { RULE_NAME, RULE_IS_CONSTRAINT, RULE_COLUMN, RULE_FINDS_ROWS };
static const char rules_query[] =
    "SELECT name, is_constraint, attname, finds_rows FROM (\n"
    "    SELECT conname, true, conkey::integer[], false FROM pg_constraint\n"
    "    WHERE conrelid = $1::regclass AND contype = 'c'\n"
    "  UNION ALL\n"
    "    SELECT c.relname,\n"
    "           EXISTS (SELECT FROM pg_constraint WHERE conrelid = indrelid AND conindid = c.oid\n"
    "                                               AND contype IN ('p', 'u', 'x')),\n"
    "           indkey::integer[] || ARRAY(SELECT refobjsubid FROM pg_depend\n"
    "                                      WHERE classid = c.tableoid AND objid = c.oid\n"
    "                                        AND refobjid = indrelid),\n"
    "           indisreplident OR indisprimary AND t.relreplident <> 'i'\n"
    "    FROM pg_index JOIN pg_class AS c ON c.oid = indexrelid\n"
    "                  JOIN pg_class AS t ON t.oid = indrelid\n"
    "    WHERE indrelid = $1::regclass AND (indisunique OR indisexclusion)\n"
    ") AS rule (name, is_constraint, numbers, finds_rows)\n"
    "JOIN pg_attribute ON attrelid = $1::regclass AND attnum = ANY (numbers)\n"
    "ORDER BY name";

enum { COLUMN_NAME, COLUMN_TYPE, IS_REQUIRED, HAS_DEFAULT, IS_DROPPED, IS_GENERATED, IS_SERIAL };
static const char columns_query[] =
    "SELECT attname, format_type(atttypid, atttypmod), attnotnull, atthasdef, attisdropped,\n"
    "       attgenerated <> '',\n"
    "       CASE WHEN NOT attisdropped THEN pg_get_serial_sequence($1, attname) IS NOT NULL END\n"
    "FROM pg_attribute WHERE attrelid = $1::text::regclass AND attnum > 0 ORDER BY attnum";

static const char view_query[] =
    "SELECT concat(' WITH (' || " POSTGRES_OPTIONS("c") " || ')', ' AS', pg_get_viewdef(oid))\n"
    "FROM pg_class AS c WHERE oid = $1::oid";

/* clang-format on */

static void add_once(ingot_scope *scope, ingot_names *ddl, const char *sql)
{
    if (!ingot_contains(ddl, sql)) {
        INGOT_PUSH(scope, *ddl, sql);
    }
}

static void add_all(ingot_scope *scope, ingot_names *ddl, const ingot_names *more)
{
    for (size_t i = 0; i < more->count; i++) {
        add_once(scope, ddl, more->items[i]);
    }
}

const char *postgres_column_ddl(ingot_scope *scope, const ingot_relation *table,
                                const ingot_column *old, const ingot_column *column)
{
    const char *type = postgres_without_collation(scope, column->type);
    if (old == NULL) {
        return ingot_sql(scope, "ALTER TABLE %s ADD COLUMN %I %s;", table->sql, column->name, type);
    }
    return ingot_equal(postgres_without_collation(scope, old->type), type)
               ? NULL
               : ingot_sql(scope, "ALTER TABLE %s ALTER COLUMN %I TYPE %s USING %I::%s;",
                           table->sql, column->name, type, column->name, type);
}

/* A refill keeps the columns that the server fills, though the query lacks them. */
static void find_dropped(ddl_draft *self, const ingot_rows *columns, bool replaces_rows)
{
    for (size_t row = 0; row < columns->count; row++) {
        const char *name = ingot_cell(columns, row, COLUMN_NAME);
        const bool is_automatic = postgres_boolean(columns, row, IS_GENERATED) ||
                                  postgres_boolean(columns, row, IS_SERIAL);
        if (ingot_contains(&self->alteration->drop, name) && !(replaces_rows && is_automatic)) {
            INGOT_PUSH(self->connection->scope, self->dropped, name);
        }
    }
}

/* The server itself keeps the columns of a column list from being dropped or retyped. */
static void release_rules(ddl_draft *self, const ingot_rows *rules)
{
    ingot_scope *scope = self->connection->scope;
    const ingot_alteration *alteration = self->alteration;
    for (size_t row = 0; row < rules->count; row++) {
        const char *name = ingot_cell(rules, row, RULE_NAME);
        const bool loses_column =
            self->coverage->all_columns &&
            ingot_contains(&self->dropped, ingot_cell(rules, row, RULE_COLUMN));
        const bool is_constraint = postgres_boolean(rules, row, RULE_IS_CONSTRAINT);
        if (loses_column && is_constraint) {
            add_once(scope, &self->releases,
                     ingot_sql(scope, "ALTER TABLE %s DROP CONSTRAINT IF EXISTS %I;",
                               alteration->table->sql, name));
        } else if (loses_column || ingot_contains(&alteration->drop_indexes, name)) {
            add_once(
                scope, &self->releases,
                ingot_sql(scope, "DROP INDEX IF EXISTS %I.%I;", alteration->table->schema, name));
        }
        self->coverage->keyless |= loses_column && postgres_boolean(rules, row, RULE_FINDS_ROWS);
    }
}

/* A subscriber keeps a dropped column, and fills it in as for any INSERT that leaves it out. Rows
 * that are found by all their values would not match with a default there, nor with the old value,
 * which only a TRUNCATE clears. */
static void release_column(ddl_draft *self, const ingot_rows *columns, size_t row)
{
    ingot_scope *scope = self->connection->scope;
    const char *table = self->alteration->table->sql;
    const char *name = ingot_cell(columns, row, COLUMN_NAME);
    const bool has_default = postgres_boolean(columns, row, HAS_DEFAULT);
    if (self->coverage->keyless && (has_default || !self->coverage->may_truncate)) {
        INGOT_PUSH(scope, self->removed, name);
        INGOT_PUSH(scope, self->columns,
                   ingot_sql(scope, "ALTER TABLE %s DROP COLUMN %I;", table, name));
    } else if (postgres_boolean(columns, row, IS_REQUIRED) && !has_default) {
        INGOT_PUSH(scope, self->columns,
                   ingot_sql(scope, "ALTER TABLE %s ALTER COLUMN %I DROP NOT NULL;", table, name));
    }
}

/* The subscriber has the same values. One that changes on its way could break a key there. */
static ingot_status try_conversion(const ddl_draft *self, const ingot_column *old, const char *type,
                                   bool *converts)
{
    ingot_connection *connection = self->connection;
    const ingot_rows *changed = NULL;
    INGOT_TRY(ingot_connection_begin(connection, 0));
    const char *sql =
        ingot_sql(connection->scope, "SELECT FROM %s WHERE %I::%s::%s::text <> %I::text LIMIT 1",
                  self->alteration->table->sql, old->name, type, old->type, old->name);
    const ingot_status status =
        ingot_connection_end(connection, ingot_query(connection, sql, &changed));
    *converts = status == INGOT_OK && changed->count == 0;
    if (status != INGOT_FAILED) {
        return status;
    }
    connection->scope->error = NULL;
    return INGOT_OK;
}

static ingot_status retype_column(ddl_draft *self, const ingot_column *old,
                                  const ingot_column *column, bool replaces_rows)
{
    ingot_scope *scope = self->connection->scope;
    const ingot_relation *table = self->alteration->table;
    const char *type = postgres_without_collation(scope, column->type);
    const char *sql = postgres_column_ddl(scope, table, old, column);
    bool converts = true;
    if (sql == NULL) {
        return INGOT_OK;
    }
    INGOT_TRY(replaces_rows ? try_conversion(self, old, type, &converts) : INGOT_OK);
    if (!converts) {
        add_once(scope, &self->columns, ingot_sql(scope, "TRUNCATE %s;", table->sql));
        sql = ingot_sql(scope, "ALTER TABLE %s ALTER COLUMN %I TYPE %s USING NULL;", table->sql,
                        column->name, type);
    }
    INGOT_PUSH(scope, self->retyped, column->name);
    INGOT_PUSH(scope, self->columns, sql);
    return INGOT_OK;
}

/* The catalog forgets a dropped column's name. A subscriber may still have one of the new name,
 * with stale values and perhaps another type. */
static void add_column(ddl_draft *self, const ingot_column *column, bool has_dropped_any)
{
    ingot_scope *scope = self->connection->scope;
    const ingot_relation *table = self->alteration->table;
    INGOT_PUSH(scope, self->columns,
               has_dropped_any
                   ? ingot_sql(scope, "ALTER TABLE %s DROP COLUMN IF EXISTS %I, ADD COLUMN %I %s;",
                               table->sql, column->name, column->name,
                               postgres_without_collation(scope, column->type))
                   : postgres_column_ddl(scope, table, NULL, column));
}

static ingot_status change_columns(ddl_draft *self, const ingot_rows *columns, bool replaces_rows)
{
    const ingot_alteration *alteration = self->alteration;
    bool has_dropped_any = false;
    for (size_t row = 0; row < columns->count; row++) {
        const ingot_column old = {.name = ingot_cell(columns, row, COLUMN_NAME),
                                  .type = ingot_cell(columns, row, COLUMN_TYPE)};
        const ingot_column *retyped = ingot_find_column(&alteration->retype, old.name);
        has_dropped_any |= postgres_boolean(columns, row, IS_DROPPED);
        if (postgres_boolean(columns, row, IS_GENERATED)) {
            continue;
        }
        if (ingot_contains(&self->dropped, old.name)) {
            release_column(self, columns, row);
        } else if (retyped != NULL && ingot_equal(retyped->name, old.name)) {
            INGOT_TRY(retype_column(self, &old, retyped, replaces_rows));
        }
    }
    for (size_t i = 0; i < alteration->add.count; i++) {
        add_column(self, alteration->add.items[i], has_dropped_any);
    }
    return INGOT_OK;
}

/* The identities of the views that name one of the columns, or read a view that does. */
static ingot_names find_readers(ingot_scope *scope, const postgres_views *views,
                                const ingot_names *columns)
{
    ingot_names found = {0};
    for (size_t i = views->count; i-- > 0;) {
        const postgres_view *view = views->items[i];
        if (postgres_first_shared(&view->columns, columns) != NULL ||
            postgres_first_shared(&view->sources, &found) != NULL) {
            INGOT_PUSH(scope, found, view->relation->identity);
        }
    }
    return found;
}

/* With nothing on the search path, a definition names the schema of all that it reads. */
static ingot_status read_view(ingot_connection *connection, const ingot_relation *view,
                              const char **sql)
{
    INGOT_TRY(ingot_connection_begin(connection, 0));
    ingot_queue(connection, "SET LOCAL search_path = pg_catalog");
    const ingot_rows *rows = POSTGRES_ASK(connection, view_query, view->identity);
    const ingot_status status = ingot_flush(connection);
    if (status == INGOT_OK && rows->count > 0) {
        *sql = ingot_sql(connection->scope, "CREATE VIEW %s%s", view->sql, ingot_cell(rows, 0, 0));
    }
    ingot_connection_rollback(connection);
    return status;
}

static ingot_status clear_views(const ddl_draft *self, ingot_names *drops, ingot_names *creations)
{
    ingot_scope *scope = self->connection->scope;
    postgres_attachments attachments;
    INGOT_TRY(postgres_fetch_attachments(self->connection, self->alteration->table, &attachments));
    const ingot_names lost = find_readers(scope, &attachments.views, &self->removed);
    const ingot_names kept = find_readers(scope, &attachments.views, &self->retyped);
    for (size_t i = 0; i < attachments.views.count; i++) {
        const ingot_relation *view = attachments.views.items[i]->relation;
        if (ingot_contains(&lost, view->identity) || ingot_contains(&kept, view->identity)) {
            INGOT_PUSH(
                scope, *drops,
                ingot_sql(scope, "DROP %s IF EXISTS %s;", postgres_keyword(view->kind), view->sql));
        }
    }
    for (size_t i = attachments.views.count; i-- > 0;) {
        const ingot_relation *view = attachments.views.items[i]->relation;
        const char *sql = NULL;
        if (ingot_contains(&kept, view->identity) && !ingot_contains(&lost, view->identity)) {
            INGOT_TRY(read_view(self->connection, view, &sql));
        }
        if (sql != NULL) {
            add_once(
                scope, creations,
                "-- Make each view that the subscriber had, and give back its owner and grants");
            INGOT_PUSH(scope, *creations, sql);
        }
    }
    return INGOT_OK;
}

ingot_status postgres_add_alteration_ddl(ingot_connection *connection,
                                         const ingot_alteration *alteration, bool replaces_rows,
                                         postgres_coverage *coverage, ingot_names *ddl)
{
    ingot_scope *scope = connection->scope;
    if (!coverage->subscribed || alteration->table->kind == INGOT_NATIVE_VIEW) {
        return INGOT_OK;
    }
    ddl_draft self = {connection, alteration, coverage};
    const ingot_rows *rules = POSTGRES_ASK(connection, rules_query, alteration->table->sql);
    const ingot_rows *columns = POSTGRES_ASK(connection, columns_query, alteration->table->sql);
    INGOT_TRY(ingot_flush(connection));
    find_dropped(&self, columns, replaces_rows);
    release_rules(&self, rules);
    INGOT_TRY(coverage->all_columns ? change_columns(&self, columns, replaces_rows) : INGOT_OK);

    ingot_names view_creations = {0};
    add_all(scope, ddl, &self.releases);
    if (self.retyped.count + self.removed.count > 0) {
        INGOT_TRY(clear_views(&self, ddl, &view_creations));
    }
    add_all(scope, ddl, &self.columns);
    add_all(scope, ddl, &view_creations);
    return INGOT_OK;
}
