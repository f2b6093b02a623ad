/*
 * A function whose body is a string is bound only when it is called, so the catalog does not say
 * what it uses. The project's own functions are of that kind, but each is one expression. So a
 * draft of each is made with a body that the server binds at once, and the search is repeated from
 * there.
 */
#include "capture/definitions.h"

#include "catalog/names.h"
#include "wire/query.h"

/*
 * $1 lists the drafts. A type does not lead to its functions, since a domain's default changes no
 * stored value. A text search that names no configuration uses the default one, which the catalog
 * does not record.
 */
static const char objects_sql[] =
    "WITH RECURSIVE reached (class, id, part) AS (\n"
    "    SELECT 'pg_class'::regclass::oid, 'pg_temp.ingot_bound'::regclass::oid, 0\n"
    "    UNION ALL\n"
    "    SELECT 'pg_proc'::regclass, unnest($1::regproc[]), 0\n"
    "    UNION ALL\n"
    "    SELECT tableoid, oid, 0 FROM pg_ts_config\n"
    "    WHERE $2::boolean AND quote_ident(cfgname) =\n"
    "          split_part(current_setting('default_text_search_config'), '.', -1)\n"
    "  UNION\n"
    "    SELECT next.* FROM reached, LATERAL (\n"
    "        SELECT refclassid, refobjid, refobjsubid FROM pg_depend\n"
    "        WHERE classid = class AND objid = id AND objsubid = part\n"
    "          AND refclassid <> 'pg_namespace'::regclass\n"
    "          AND (class <> 'pg_type'::regclass OR refclassid <> 'pg_proc'::regclass)\n"
    "        UNION ALL\n"
    "        SELECT tableoid, oid, 0 FROM pg_rewrite\n"
    "        WHERE class = 'pg_class'::regclass AND ev_class = id AND rulename = '_RETURN'\n"
    "          AND (SELECT relkind FROM pg_class WHERE oid = id) = 'v'\n"
    "        UNION ALL\n"
    "        SELECT 'pg_class'::regclass, attrelid, attnum FROM pg_attribute\n"
    "        WHERE class = 'pg_type'::regclass\n"
    "          AND attrelid = (SELECT typrelid FROM pg_type WHERE oid = id)) AS next\n"
    ")\n"
    "SELECT array_agg(class), array_agg(id) FROM reached\n"
    "WHERE class NOT IN ('pg_class'::regclass, 'pg_rewrite'::regclass)";
enum { CLASSES, IDS };

/* An object counts by its content, so that defining it again in the same way changes nothing. */
static const char contents_sql[] =
    "SELECT md5(string_agg(content, ' ' ORDER BY content COLLATE \"C\"))\n"
    "FROM unnest($1::oid[], $2::oid[]) AS object (class, id), concat(CASE class\n"
    "    WHEN 'pg_proc'::regclass THEN (\n"
    "        SELECT concat(proname, prosrc, probin, prosqlbody, proconfig, proisstrict,\n"
    "                      proargdefaults, (SELECT a FROM pg_aggregate AS a WHERE aggfnoid = id))\n"
    "        FROM pg_proc WHERE oid = id AND pronamespace <> pg_my_temp_schema())\n"
    "    WHEN 'pg_type'::regclass THEN concat(\n"
    "        ARRAY(SELECT enumlabel FROM pg_enum WHERE enumtypid = id ORDER BY enumsortorder),\n"
    "        ARRAY(SELECT attname FROM pg_attribute\n"
    "              WHERE attrelid = (SELECT typrelid FROM pg_type WHERE oid = id)\n"
    "              ORDER BY attnum),\n"
    "        ARRAY(SELECT conbin::text FROM pg_constraint WHERE contypid = id ORDER BY conname))\n"
    "    WHEN 'pg_ts_config'::regclass THEN ARRAY(\n"
    "        SELECT m FROM pg_ts_config_map AS m WHERE mapcfg = id\n"
    "        ORDER BY maptokentype, mapseqno)::text\n"
    "    WHEN 'pg_ts_dict'::regclass THEN (\n"
    "        SELECT concat(dictname, dictinitoption) FROM pg_ts_dict WHERE oid = id)\n"
    "    WHEN 'pg_collation'::regclass THEN pg_collation_actual_version(id)\n"
    "    WHEN 'pg_extension'::regclass THEN (SELECT extversion FROM pg_extension WHERE oid = id)\n"
    "    ELSE pg_describe_object(class, id, 0) END) AS content";

/* The functions that are neither built in nor an extension's. Language 12 is "internal". */
static const char functions_sql[] =
    "SELECT oid, proname, provolatile <> 'i' AND pronamespace <> pg_my_temp_schema(),\n"
    "       EXISTS (SELECT FROM pg_depend WHERE classid = class AND objid = id\n"
    "                                       AND refclassid = 'pg_class'::regclass\n"
    "                 AND (SELECT relkind FROM pg_class WHERE oid = refobjid) <> 'c'),\n"
    "       prosqlbody IS NULL AND prolang <> 12,\n"
    "       CASE WHEN strpos(prosrc, '" POSTGRES_FUNCTION_MARK "') > 0 THEN\n"
    "           format('(%s) RETURNS %s RETURN (%s)', pg_get_function_arguments(oid),\n"
    "                  pg_get_function_result(oid), prosrc) END\n"
    "FROM unnest($1::oid[], $2::oid[]) AS object (class, id) JOIN pg_proc ON oid = id\n"
    "WHERE class = 'pg_proc'::regclass AND id >= 16384\n"
    "  AND NOT EXISTS (SELECT FROM pg_depend WHERE classid = class AND objid = id\n"
    "                                          AND deptype = 'e')\n"
    "ORDER BY proname DESC";
enum { OID, NAME, IS_MUTABLE, READS_TABLE, IS_OPAQUE, DRAFT };

typedef struct search {
    ingot_connection *connection;
    const postgres_usage *usage;
    ingot_names drafts;
} search;

static const ingot_rows *queue_objects(const search *self)
{
    ingot_scope *scope = self->connection->scope;
    return POSTGRES_ASK(self->connection, objects_sql,
                        ingot_format(scope, "{%s}", ingot_join(scope, &self->drafts, ",")),
                        self->usage->searches_text ? "t" : "f");
}

const ingot_rows *postgres_queue_definitions(ingot_connection *connection,
                                             const postgres_usage *usage)
{
    if (!usage->names_objects && !usage->searches_text && usage->collations.count == 0) {
        return NULL;
    }
    /* The planner expects much of a recursive query, and would compile it. */
    ingot_queue(connection, "SET LOCAL jit = off");
    return queue_objects(&(search){connection, usage});
}

static void queue_draft(search *self, const char *oid, const char *definition)
{
    ingot_connection *connection = self->connection;
    const char *name = ingot_format(connection->scope, "pg_temp.ingot_draft_%s", oid);
    if (definition == NULL || ingot_contains(&self->drafts, name)) {
        return;
    }
    INGOT_PUSH(connection->scope, self->drafts, name);
    POSTGRES_QUEUE(connection, "SELECT set_config('search_path', %L, true)",
                   ingot_cell(self->usage->search_path, 0, 0));
    POSTGRES_QUEUE(connection, "CREATE FUNCTION %s%s", name, definition);
    ingot_queue(connection, "SET LOCAL search_path = pg_catalog, pg_temp");
}

static void judge_function(ingot_scope *scope, const ingot_rows *functions, size_t row,
                           ingot_binding *binding)
{
    const char *name = ingot_cell(functions, row, NAME);
    if (binding->unsteady == NULL && postgres_boolean(functions, row, IS_MUTABLE)) {
        binding->unsteady = ingot_format(scope, "%s() (not declared IMMUTABLE)", name);
    }
    if (binding->unsteady == NULL && postgres_boolean(functions, row, READS_TABLE)) {
        binding->unsteady = ingot_format(scope, "%s() (which reads a table)", name);
    }
    if (postgres_boolean(functions, row, IS_OPAQUE) && ingot_cell(functions, row, DRAFT) == NULL) {
        binding->opaque = ingot_format(scope, "%s()", name);
    }
}

static ingot_status judge_objects(search *self, const ingot_rows *objects, ingot_binding *binding)
{
    ingot_connection *connection = self->connection;
    const char *classes = ingot_cell(objects, 0, CLASSES);
    const char *ids = ingot_cell(objects, 0, IDS);
    const size_t drafts = self->drafts.count;
    if (ids == NULL || binding->unsteady != NULL) {
        return INGOT_OK;
    }
    const ingot_rows *contents = POSTGRES_ASK(connection, contents_sql, classes, ids);
    const ingot_rows *functions = POSTGRES_ASK(connection, functions_sql, classes, ids);
    INGOT_TRY(ingot_flush(connection));
    binding->definitions = ingot_cell(contents, 0, 0);
    for (size_t i = 0; i < functions->count; i++) {
        judge_function(connection->scope, functions, i, binding);
        queue_draft(self, ingot_cell(functions, i, OID), ingot_cell(functions, i, DRAFT));
    }
    if (self->drafts.count == drafts) {
        return INGOT_OK;
    }
    objects = queue_objects(self);
    INGOT_TRY(ingot_flush(connection));
    return judge_objects(self, objects, binding);
}

ingot_status postgres_judge_definitions(ingot_connection *connection, const postgres_usage *usage,
                                        const ingot_rows *objects, ingot_binding *binding)
{
    return objects == NULL ? INGOT_OK
                           : judge_objects(&(search){connection, usage}, objects, binding);
}
