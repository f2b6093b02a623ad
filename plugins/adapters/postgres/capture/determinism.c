/*
 * The catalog records no dependency on a built-in function, so the functions of a view are read
 * from its stored node tree, where each is a field such as ":funcid 1299". Names in that text have
 * their spaces escaped, so none can pass for a field.
 */
#include "capture/determinism.h"

#include "wire/builtin_types.h"
#include "wire/formats.h"
#include "wire/query.h"

#include <fnmatch.h>
#include <stdlib.h>

enum { TABLEOID_ATTRIBUTE = -6, TIMETZ_OID = 1266 };

/* The equality operators under which equal values are identical: those of boolean, the integers,
 * text, date, time, both timestamps, uuid, bytea and enums. */
static const long exact_equalities[] = {91,   94,   96,   410,  98,   1093,
                                        1108, 2060, 1320, 2972, 1955, 3516};

/* Built-in functions that are STABLE only because they follow the settings named below. */
static const char *const setting_dependent_functions[] = {
    "anytextcat",
    "array_to_json",
    "array_to_string",
    "concat",
    "concat_ws",
    "convert*",
    "date",
    "date_*",
    "extract",
    "format",
    "generate_series",
    "in_range",
    "json_*",
    "jsonb_*",
    "length",
    "interval_pl_timestamptz",
    "money",
    "numeric",
    "overlaps",
    "make_timestamptz",
    "quote_*",
    "row_to_json",
    "textanycat",
    "time",
    "timestamp",
    "timestamp_*",
    "timestamptz",
    "timestamptz_*",
    "to_char",
    "to_date",
    "to_json",
    "to_jsonb",
    "to_number",
    "to_timestamp",
    "to_tsvector",
    "*to_tsquery",
};

static const char settings_sql[] =
    "SELECT concat_ws(' ', current_setting('TimeZone'), current_setting('DateStyle'),\n"
    "    current_setting('IntervalStyle'), current_setting('extra_float_digits'),\n"
    "    current_setting('bytea_output'), current_setting('lc_monetary'),\n"
    "    current_setting('lc_numeric'), current_setting('lc_time'),\n"
    "    current_setting('default_text_search_config'), current_setting('server_version_num'))";

static const char formats_sql[] =
    "SELECT concat_ws(' ', current_setting('DateStyle'), current_setting('IntervalStyle'),\n"
    "                 current_setting('extra_float_digits'), current_setting('bytea_output')),\n"
    "       " POSTGRES_HAS_UNUSUAL_FORMATS;
enum { FORMATS, FORMATS_ARE_UNUSUAL };

/* An aggregate is always marked immutable: the functions that it is made of tell the truth. */
static const char functions_sql[] =
    "SELECT proname, oid < 10000, prokind = 'a', proretset, provolatile,\n"
    "       CASE WHEN oid >= 10000 THEN concat(prosrc, prosqlbody, proconfig, proisstrict) END\n"
    "FROM pg_proc\n"
    "WHERE oid = ANY ($1::oid[] || ARRAY(\n"
    "    SELECT unnest(ARRAY[aggtransfn, aggfinalfn])::oid FROM pg_aggregate\n"
    "    WHERE aggfnoid::oid = ANY ($1::oid[])))\n"
    "ORDER BY proname, oid";
enum { NAME, BUILT_IN, AGGREGATE, RETURNS_SET, VOLATILITY, BODY };

static bool is_field(const char *at, const char *field, long *value)
{
    const size_t length = strlen(field);
    if (strncmp(at, field, length) != 0 || at[length] != ' ') {
        return false;
    }
    *value = strtol(at + length, NULL, 10);
    return true;
}

static void add_oid(ingot_scope *scope, ingot_names *oids, long oid)
{
    const char *text = ingot_format(scope, "%ld", oid);
    if (!ingot_contains(oids, text)) {
        INGOT_PUSH(scope, *oids, text);
    }
}

static bool is_exact_equality(long equality)
{
    for (size_t i = 0; i < INGOT_COUNT(exact_equalities); i++) {
        if (exact_equalities[i] == equality) {
            return true;
        }
    }
    return false;
}

/* Returns the first literal, such as 'today', that reads the clock when it becomes a date or a
 * time. It skips any that occurs in `unless_in`. */
static const char *find_clock_word(ingot_scope *scope, const char *sql, const char *unless_in)
{
    static const char *const words[] = {"'now", "'today", "'tomorrow", "'yesterday"};
    for (ingot_token token = ingot_next_token(scope, sql); token.kind != INGOT_TOKEN_END;
         token = ingot_next_token(scope, token.start + token.length)) {
        for (size_t i = 0; token.kind == INGOT_TOKEN_STRING && i < INGOT_COUNT(words); i++) {
            const size_t length = strlen(words[i]);
            if (strncasecmp(token.start, words[i], length) == 0 &&
                strchr("' ", token.start[length]) != NULL) {
                const char *literal = ingot_copy_bytes(scope, token.start, token.length);
                if (strstr(unless_in, literal) == NULL) {
                    return literal;
                }
            }
        }
    }
    return NULL;
}

static bool is_time_type(long type)
{
    return type == POSTGRES_DATE || type == POSTGRES_TIME || type == TIMETZ_OID ||
           type == POSTGRES_TIMESTAMP || type == POSTGRES_TIMESTAMPTZ;
}

void postgres_read_usage(postgres_usage *usage, const char *query, const char *tree)
{
    bool grouping = false; /* the last list of sort and group clauses is one that merges rows */
    for (const char *at = strchr(tree, ':'); at != NULL; at = strchr(at + 1, ':')) {
        long value = 0;
        if (is_field(at, ":funcid", &value) || is_field(at, ":opfuncid", &value) ||
            is_field(at, ":aggfnoid", &value) || is_field(at, ":winfnoid", &value)) {
            add_oid(usage->scope, &usage->functions, value);
        } else if (is_field(at, ":groupClause", &value) || is_field(at, ":groupClauses", &value) ||
                   is_field(at, ":distinctClause", &value) ||
                   is_field(at, ":partitionClause", &value)) {
            grouping = true;
        } else if (is_field(at, ":sortClause", &value) || is_field(at, ":orderClause", &value) ||
                   is_field(at, ":aggorder", &value)) {
            grouping = false;
        } else if (is_field(at, ":eqop", &value)) {
            usage->groups_loosely |= grouping && !is_exact_equality(value);
        } else if (is_field(at, ":varcollid", &value) || is_field(at, ":collOid", &value)) {
            if (value >= POSTGRES_FIRST_INSTALLED_OID) {
                add_oid(usage->scope, &usage->collations, value);
            }
        } else if (is_field(at, ":vartype", &value)) {
            usage->names_objects |= value >= POSTGRES_FIRST_INSTALLED_OID;
        } else if (is_field(at, ":varattno", &value)) {
            usage->reads_system_column |= value < 0 && value != TABLEOID_ATTRIBUTE;
        } else if (is_field(at, ":resulttype", &value)) {
            usage->parses_times |= is_time_type(value);
        }
    }
    usage->converts_to_text |= strstr(tree, "{COERCEVIAIO :") != NULL;
    usage->has_intervals |=
        strstr(tree, "type 1186 ") != NULL || strstr(tree, "type 1187 ") != NULL;
    usage->searches_text |= strstr(tree, "type 3614 ") != NULL ||
                            strstr(tree, "type 3615 ") != NULL || strstr(query, "@@") != NULL;
    usage->reads_session |= strstr(tree, "{SQLVALUEFUNCTION :") != NULL;
    if (usage->clock_word == NULL) {
        usage->clock_word = find_clock_word(usage->scope, query, "");
    }
}

static bool is_deterministic(const ingot_rows *functions, size_t row)
{
    const char *volatility = ingot_cell(functions, row, VOLATILITY);
    if (!ingot_equal(volatility, "s") || !postgres_boolean(functions, row, BUILT_IN)) {
        return ingot_equal(volatility, "i");
    }
    for (size_t i = 0; i < INGOT_COUNT(setting_dependent_functions); i++) {
        if (fnmatch(setting_dependent_functions[i], ingot_cell(functions, row, NAME), 0) == 0) {
            return true;
        }
    }
    return false;
}

static void judge_functions(const ingot_rows *functions, ingot_binding *binding,
                            ingot_buffer *signature)
{
    ingot_scope *scope = signature->scope;
    for (size_t i = 0; i < functions->count; i++) {
        const char *name = ingot_cell(functions, i, NAME);
        if (postgres_boolean(functions, i, AGGREGATE)) {
            INGOT_PUSH(scope, binding->aggregates, name);
        }
        if (postgres_boolean(functions, i, RETURNS_SET)) {
            INGOT_PUSH(scope, binding->generators, name);
        }
        if (!is_deterministic(functions, i)) {
            binding->unsteady = ingot_format(
                scope,
                postgres_boolean(functions, i, BUILT_IN) ? "%s()" : "%s() (not declared IMMUTABLE)",
                name);
        }
        ingot_append_sql(signature, "%L", ingot_cell(functions, i, BODY));
    }
}

const ingot_rows *postgres_queue_formats(ingot_connection *connection)
{
    return ingot_queue_query(connection, formats_sql, NULL, POSTGRES_OWN);
}

/* The rest of the signature is taken under Ingot's own formats. The database's formats are added
 * only for a query that they can affect, so that other views are not refreshed in full when they
 * change. */
static void add_formats(const postgres_usage *usage, const ingot_rows *functions,
                        ingot_buffer *signature)
{
    bool prints = usage->converts_to_text;
    for (size_t i = 0; i < functions->count; i++) {
        prints |= ingot_equal(ingot_cell(functions, i, VOLATILITY), "s");
    }
    if (prints &&
        (usage->has_intervals || postgres_boolean(usage->formats, 0, FORMATS_ARE_UNUSUAL))) {
        ingot_append(signature, ingot_cell(usage->formats, 0, FORMATS));
    }
}

ingot_status postgres_judge_usage(ingot_connection *connection, const postgres_usage *usage,
                                  const char *written, ingot_binding *binding,
                                  ingot_buffer *signature)
{
    ingot_scope *scope = connection->scope;
    const ingot_rows *functions =
        postgres_queue_for_oids(connection, functions_sql, &usage->functions);
    const ingot_rows *settings = ingot_queue_query(connection, settings_sql, NULL, 0);
    const ingot_rows *loose_collations =
        usage->collations.count == 0
            ? NULL
            : postgres_queue_for_oids(
                  connection,
                  "SELECT 1 FROM pg_collation WHERE oid = ANY ($1) AND NOT collisdeterministic",
                  &usage->collations);
    INGOT_TRY(ingot_flush(connection));

    /* Binding turns 'today'::date into that day's date, so the word is gone from the result. */
    binding->unsteady = find_clock_word(scope, written, binding->query);
    if (usage->parses_times && usage->clock_word != NULL) {
        binding->unsteady = usage->clock_word;
    }
    if (usage->reads_session) {
        binding->unsteady = "CURRENT_DATE, CURRENT_USER or the like";
    }
    if (usage->reads_system_column) {
        binding->unsteady = "a system column";
    }
    judge_functions(functions, binding, signature);
    ingot_append(signature, ingot_cell(settings, 0, 0));
    add_formats(usage, functions, signature);
    binding->groups_loosely =
        usage->groups_loosely || (loose_collations != NULL && loose_collations->count > 0);
    return INGOT_OK;
}

const ingot_rows *postgres_queue_for_oids(ingot_connection *connection, const char *sql,
                                          const ingot_names *oids)
{
    ingot_scope *scope = connection->scope;
    return POSTGRES_ASK(connection, sql, ingot_format(scope, "{%s}", ingot_join(scope, oids, ",")));
}
