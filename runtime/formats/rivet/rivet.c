/*
 * Joints as definitions. A source is a source; a sink or a checkpoint is a sink model; and a sql
 * joint is fused into its readers. One with checks, or with an engine of its own, becomes a source
 * with an expression instead: it is still not stored, and its audits run before its readers do.
 */
#include "formats/rivet/rivet.h"

#include "base/file.h"
#include "base/text.h"
#include "formats/rivet/check.h"
#include "sql/literal.h"
#include "sql/place.h"

typedef struct assembly {
    translation *translation;
    ingot_scope *scope;
    rivet_profile profile;
    joint_set joints;
} assembly;

static bool is_type(const joint *self, const char *type)
{
    return ingot_is(self->fields, "type", type);
}

static bool is_written(const joint *self)
{
    return is_type(self, "sink") || is_type(self, "checkpoint");
}

static ingot_status fail_joint(const assembly *self, const joint *subject, const char *key,
                               const char *problem)
{
    return ingot_fail_at(self->scope, ingot_place_of(subject->fields, key), "invalid_joint",
                         "%s joint \"%s\" %s", ingot_get_text(subject->fields, "type", ""),
                         subject->name, problem);
}

static bool has_inline_query(const joint *self)
{
    return ingot_get(self->fields, "columns") != NULL ||
           ingot_get(self->fields, "filter") != NULL || ingot_get(self->fields, "limit") != NULL;
}

/* The query that `columns`, `filter` and `limit` stand for. */
static ingot_status make_query(const assembly *self, joint *subject, const char *input)
{
    ingot_scope *scope = self->scope;
    const ingot_values columns = tree_items(scope, ingot_get(subject->fields, "columns"));
    ingot_buffer list = ingot_new_buffer(scope);
    for (size_t i = 0; i < columns.count; i++) {
        const ingot_value *column = columns.items[i];
        if (column->type == INGOT_MAPPING && column->items.count == 1) {
            column = column->items.items[0];
        }
        if (!literal_is_scalar(column)) {
            return ingot_fail_at(scope, column->place, "invalid_value",
                                 "a column is a name, or \"name: expression\"");
        }
        ingot_separate(&list, ", ");
        ingot_append_sql(&list, column->key != NULL ? "%s AS %I" : "%s", column->text, column->key);
    }
    ingot_buffer sql = ingot_new_buffer(scope);
    ingot_append_sql(&sql, "SELECT %s FROM %I", list.length > 0 ? list.text : "*",
                     text_lower(scope, input));
    if (ingot_get(subject->fields, "filter") != NULL) {
        ingot_append_sql(&sql, "\nWHERE %Q", ingot_get_text(subject->fields, "filter", ""));
    }
    if (ingot_get(subject->fields, "limit") != NULL) {
        ingot_append_sql(&sql, "\nLIMIT %D", ingot_get_integer(subject->fields, "limit", 0));
    }
    subject->piece->sql = template_of_text(scope, sql.text, subject->piece->place);
    return INGOT_OK;
}

static ingot_status find_query(const assembly *self, joint *subject)
{
    const ingot_value *sql = ingot_get(subject->fields, "sql");
    const ingot_names upstream = ingot_get_names(self->scope, subject->fields, "upstream");
    if (is_type(subject, "source") && upstream.count > 0) {
        return fail_joint(self, subject, "upstream", "cannot have an upstream");
    }
    if (sql != NULL && has_inline_query(subject)) {
        return fail_joint(self, subject, "sql", "has both a query and columns, filter or limit");
    }
    if (sql != NULL) {
        subject->piece->sql = fusion_text(self->scope, sql->text, place_inside(sql));
        return INGOT_OK;
    }
    if (is_type(subject, "source")) {
        return has_inline_query(subject) ? make_query(self, subject, subject->name) : INGOT_OK;
    }
    if (upstream.count != 1) {
        return fail_joint(self, subject, "upstream", "needs a query, or one upstream to copy");
    }
    return make_query(self, subject, upstream.items[0]);
}

/* The name of the source for the table itself, under a source joint that has a query. */
static const char *table_source(ingot_scope *scope, const joint *source)
{
    return source->piece->sql != NULL ? ingot_format(scope, "%s__table", source->name)
                                      : source->name;
}

static ingot_status prepare(assembly *self, joint *subject)
{
    const ingot_value *catalog = ingot_get(subject->fields, "catalog");
    if (!is_type(subject, "sql") && catalog == NULL) {
        return fail_joint(self, subject, "type", "needs a \"catalog\"");
    }
    if (!is_written(subject) && ingot_get(subject->fields, "write_strategy") != NULL) {
        fail_joint(self, subject, "write_strategy", "is not stored, and takes no write_strategy");
        return ingot_hint(self->scope, "make its type sink or checkpoint");
    }
    if (!is_type(subject, "sql")) {
        INGOT_TRY(
            rivet_profile_catalog(self->translation, &self->profile, catalog, &subject->catalog));
        subject->connection = subject->catalog->key;
    }
    if (is_type(subject, "source") && ingot_is(subject->catalog, "type", "filesystem")) {
        subject->connection = rivet_file_connection(self->scope, &self->profile);
    }
    if (is_written(subject) && ingot_get_boolean(subject->catalog, "read_only", false)) {
        return fail_joint(self, subject, "catalog", "writes to a catalog that is read_only");
    }
    INGOT_TRY(rivet_profile_engine(self->translation, &self->profile,
                                   ingot_get(subject->fields, "engine"), &subject->engine));
    if (!is_type(subject, "sql") || subject->checks.count > 0 ||
        subject->engine != self->profile.default_engine) {
        piece_store(self->scope, subject->piece, is_written(subject) ? "__ref" : "__source",
                    subject->name);
    }
    return find_query(self, subject);
}

static ingot_status resolve(void *argument, const piece *reader, const mention *name, piece **found)
{
    const assembly *self = argument;
    const joint *subject = reader->owner;
    if (name->is_call) {
        return INGOT_OK;
    }
    if (is_type(subject, "source")) {
        if (reader->inputs.count > 0) {
            return fail_joint(self, subject, "sql", "may read its own table alone");
        }
        *found = piece_new(self->scope, subject->name, reader->place, reader->owner);
        piece_store(self->scope, *found, "__source", table_source(self->scope, subject));
        return INGOT_OK;
    }
    const joint *meant = name->parts.count == 1
                             ? joints_get(self->scope, &self->joints, name->parts.items[0])
                             : NULL;
    *found = meant != NULL && meant != subject ? meant->piece : NULL;
    return INGOT_OK;
}

static ingot_status link_joint(assembly *self, joint *subject)
{
    const ingot_values upstream = tree_items(self->scope, ingot_get(subject->fields, "upstream"));
    for (size_t i = 0; i < upstream.count; i++) {
        joint *input = NULL;
        INGOT_TRY(joints_find(self->scope, &self->joints, upstream.items[i]->text,
                              upstream.items[i]->place, &input));
        INGOT_PUSH(self->scope, subject->piece->inputs, input->piece);
    }
    return piece_link(self->scope, subject->piece, resolve, self);
}

/* A query runs where all its inputs are, if its engine can be there, and else where it writes. */
static ingot_status place_query(const assembly *self, joint *subject, const sql_template **sql,
                                const char **connection)
{
    piece_list reached = {0};
    INGOT_TRY(piece_fuse(self->scope, subject->piece, sql, &reached));
    if (is_type(subject, "source")) {
        *connection = subject->connection;
        return INGOT_OK;
    }
    ingot_names homes = {0};
    for (size_t i = 0; i < reached.count; i++) {
        const joint *input = reached.items[i]->owner;
        if (input->connection != NULL && !ingot_contains(&homes, input->connection)) {
            INGOT_PUSH(self->scope, homes, input->connection);
        }
    }
    const char *preferred = homes.count == 1 ? homes.items[0] : subject->connection;
    *connection = rivet_engine_connection(self->scope, &self->profile, subject->engine, preferred);
    if (!ingot_equal(*connection, preferred)) {
        *connection = rivet_engine_connection(self->scope, &self->profile, subject->engine,
                                              subject->connection);
    }
    return INGOT_OK;
}

/* An option of the joint's catalog, with the environment's values in it. */
static ingot_status read_option(const assembly *self, const joint *subject, const char *key,
                                const char **text)
{
    ingot_value *value = ingot_copy_value(self->scope, ingot_get(subject->catalog, key));
    if (!substitution_apply(self->translation->project->substitution, value,
                            self->translation->found)) {
        return INGOT_FAILED;
    }
    *text = value != NULL ? value->text : NULL;
    return INGOT_OK;
}

static ingot_status name_table(const assembly *self, const joint *subject, ingot_value *header)
{
    ingot_scope *scope = self->scope;
    const ingot_place place = ingot_place_of(subject->fields, "table");
    const char *table = ingot_get_text(subject->fields, "table", subject->name);
    const char *schema = NULL;
    INGOT_TRY(read_option(self, subject, "schema", &schema));
    const char *dot = strchr(table, '.');
    if (dot != NULL && ingot_is(subject->catalog, "type", "filesystem")) {
        if (!ingot_equal(dot + 1, ingot_get_text(subject->catalog, "format", "parquet"))) {
            fail_joint(self, subject, "table", "names a file that is not in its catalog's format");
            return ingot_hint(scope, "leave the extension out, and set the catalog's \"format\"");
        }
        table = path_stem(scope, table);
    } else if (dot != NULL) {
        if (strchr(dot + 1, '.') != NULL) {
            return fail_joint(self, subject, "table", "must name table or schema.table");
        }
        schema = ingot_copy_bytes(scope, table, (size_t)(dot - table));
        table = dot + 1;
    }
    tree_put_text(scope, header, "schema", schema, place);
    tree_put_text(scope, header, "table", table, place);
    return INGOT_OK;
}

/* A table of a filesystem catalog is a file, which may be named without its extension. */
static ingot_status name_file(const assembly *self, const joint *subject, ingot_value *header)
{
    static const char *const extensions[] = {"",      ".parquet", ".csv",   ".tsv",
                                             ".json", ".jsonl",   ".ndjson"};
    ingot_scope *scope = self->scope;
    const ingot_place place = ingot_place_of(subject->fields, "table");
    const char *folder = NULL;
    const char *file_format = NULL;
    INGOT_TRY(read_option(self, subject, "path", &folder));
    INGOT_TRY(read_option(self, subject, "format", &file_format));
    const char *path = path_join(scope, folder != NULL ? folder : "",
                                 ingot_get_text(subject->fields, "table", subject->name));
    for (size_t i = 0; i < INGOT_COUNT(extensions); i++) {
        const char *candidate = ingot_format(scope, "%s%s", path, extensions[i]);
        if (translation_has_file(self->translation, candidate)) {
            path = candidate;
            break;
        }
    }
    tree_put_text(scope, header, "path", path, place);
    if (strchr(path_name(path), '.') == NULL) {
        tree_put_text(scope, header, "format", file_format != NULL ? file_format : "parquet",
                      place);
    }
    return INGOT_OK;
}

static ingot_status define_table(assembly *self, const joint *source, definition **made)
{
    *made = translation_define(self->translation, DEFINITION_SOURCE,
                               table_source(self->scope, source), source->piece->place, NULL);
    tree_put_text(self->scope, (*made)->header, "catalog", source->connection,
                  ingot_place_of(source->fields, "catalog"));
    return ingot_is(source->catalog, "type", "filesystem")
               ? name_file(self, source, (*made)->header)
               : name_table(self, source, (*made)->header);
}

static ingot_status define_query(assembly *self, joint *subject, definition **made)
{
    ingot_scope *scope = self->scope;
    const ingot_place place = subject->piece->place;
    const sql_template *sql = NULL;
    const char *connection = NULL;
    INGOT_TRY(place_query(self, subject, &sql, &connection));
    *made = translation_define(self->translation,
                               is_written(subject) ? DEFINITION_MODEL : DEFINITION_SOURCE,
                               subject->name, place, sql);
    ingot_value *header = (*made)->header;
    if (!is_written(subject)) {
        subject->connection = connection;
        tree_put_text(scope, header, "catalog", connection, place);
        return INGOT_OK;
    }
    tree_put_text(scope, header, "materialized", "sink", place);
    tree_put_text(scope, header, "connection", connection, place);
    ingot_put(scope, header, "catalog", ingot_get(subject->fields, "catalog"));
    ingot_put(scope, header, "write_strategy", ingot_get(subject->fields, "write_strategy"));
    return name_table(self, subject, header);
}

static ingot_status define(assembly *self, joint *subject)
{
    if (subject->piece->reference == NULL) {
        return INGOT_OK;
    }
    definition *made = NULL;
    if (is_type(subject, "source")) {
        INGOT_TRY(define_table(self, subject, &made));
    }
    if (made == NULL || subject->piece->sql != NULL) {
        INGOT_TRY(define_query(self, subject, &made));
    }
    ingot_put(self->scope, made->header, "description", ingot_get(subject->fields, "description"));
    ingot_put(self->scope, made->header, "tags", ingot_get(subject->fields, "tags"));
    rivet_checks_attach(self->translation, &self->joints, subject, made->header);
    return INGOT_OK;
}

static void read_settings(translation *self)
{
    rivet_profile profile;
    if (rivet_profile_read(self, &profile)) {
        rivet_profile_translate(self, &profile);
        self->needs_python = joints_need_python(self, &profile);
    }
}

static void read_definitions(translation *self)
{
    static ingot_status (*const passes[])(assembly *, joint *) = {prepare, link_joint, define};
    const size_t earlier_errors = self->found->errors.count;
    assembly graph = {.translation = self, .scope = self->scope};
    if (!rivet_profile_read(self, &graph.profile)) {
        return;
    }
    const ingot_names tests =
        translation_list(self, rivet_profile_folder(&graph.profile, "tests"), ".yaml .yml");
    if (tests.count > 0) {
        translation_ignore(self, place_of_file(tests.items[0]), "offline tests");
    }
    graph.joints = joints_read(self, &graph.profile);
    for (size_t i = 0; i < INGOT_COUNT(passes) && self->found->errors.count == earlier_errors;
         i++) {
        for (size_t j = 0; j < graph.joints.all.count; j++) {
            translation_check(self, passes[i](&graph, graph.joints.all.items[j]));
        }
    }
}

const format rivet_format = {
    .tool = "Rivet",
    .marker = "rivet.yaml",
    .read_settings = read_settings,
    .read_definitions = read_definitions,
};
