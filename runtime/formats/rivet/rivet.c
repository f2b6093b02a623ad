/*
 * Joints as definitions. A source is a source; a sink or a checkpoint is a sink model; and a sql
 * joint is fused into its readers. One with checks, or with an engine of its own, becomes a source
 * with an expression instead: it is still not stored, and its audits run before its readers do.
 */
#include "formats/rivet/rivet.h"

#include "base/text.h"
#include "formats/dialect/dialect.h"
#include "formats/rivet/check.h"
#include "formats/rivet/tables.h"
#include "sql/literal.h"
#include "sql/place.h"

typedef struct assembly {
    translation *translation;
    ingot_scope *scope;
    rivet_profile profile;
    joint_set joints;
} assembly;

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
    if (joint_is(subject, "source") && upstream.count > 0) {
        return joint_fail(self->scope, subject, "upstream", "cannot have an upstream");
    }
    if (sql != NULL && has_inline_query(subject)) {
        return joint_fail(self->scope, subject, "sql",
                          "has both a query and columns, filter or limit");
    }
    if (has_inline_query(subject) && !dialect_is_lexable(subject->dialect)) {
        joint_fail(self->scope, subject, "dialect",
                   "has columns, filter or limit in another dialect");
        return ingot_hint(self->scope, "write them as a query, or in DuckDB's dialect");
    }
    if (sql != NULL) {
        subject->piece->sql = fusion_text(self->scope, sql->text, place_inside(sql));
        return INGOT_OK;
    }
    if (joint_is(subject, "source")) {
        return has_inline_query(subject) ? make_query(self, subject, subject->name) : INGOT_OK;
    }
    if (upstream.count != 1) {
        return joint_fail(self->scope, subject, "upstream",
                          "needs a query, or one upstream to copy");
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
    if (!joint_is(subject, "sql") && catalog == NULL) {
        return joint_fail(self->scope, subject, "type", "needs a \"catalog\"");
    }
    if (!joint_is_written(subject) && ingot_get(subject->fields, "write_strategy") != NULL) {
        joint_fail(self->scope, subject, "write_strategy",
                   "is not stored, and takes no write_strategy");
        return ingot_hint(self->scope, "make its type sink or checkpoint");
    }
    if (!joint_is(subject, "sql")) {
        INGOT_TRY(
            rivet_profile_catalog(self->translation, &self->profile, catalog, &subject->catalog));
        subject->connection = subject->catalog->key;
    }
    if (joint_is(subject, "source") && ingot_is(subject->catalog, "type", "filesystem")) {
        subject->connection = rivet_file_connection(self->scope, &self->profile);
    }
    if (joint_is_written(subject) && ingot_get_boolean(subject->catalog, "read_only", false)) {
        return joint_fail(self->scope, subject, "catalog", "writes to a catalog that is read_only");
    }
    INGOT_TRY(rivet_profile_engine(self->translation, &self->profile,
                                   ingot_get(subject->fields, "engine"), &subject->engine));
    if (!joint_is(subject, "sql") || subject->checks.count > 0 ||
        subject->engine != self->profile.default_engine) {
        piece_store(self->scope, subject->piece, joint_is_written(subject) ? "__ref" : "__source",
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
    if (joint_is(subject, "source")) {
        if (reader->inputs.count > 0) {
            return joint_fail(self->scope, subject, "sql", "may read its own table alone");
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
    if (ingot_get(subject->fields, "sql") == NULL && !has_inline_query(subject)) {
        return piece_link(self->scope, subject->piece, resolve, self);
    }
    const char *connection =
        joint_is(subject, "source")
            ? subject->connection
            : rivet_engine_connection(self->scope, &self->profile, subject->engine, NULL);
    return joint_link(self->translation, subject, connection, subject->piece, resolve, self);
}

/* A query runs where all its inputs are, if its engine can be there, and else where it writes. */
static ingot_status place_query(const assembly *self, joint *subject, const char **connection)
{
    piece_list upstream = {0};
    INGOT_TRY(piece_find_upstream(self->scope, subject->piece, &upstream));
    if (joint_is(subject, "source")) {
        *connection = subject->connection;
        return INGOT_OK;
    }
    ingot_names homes = {0};
    for (size_t i = 0; i < upstream.count; i++) {
        const joint *input = upstream.items[i]->owner;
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

static ingot_status define_table(assembly *self, const joint *source, definition **made)
{
    *made = translation_define(self->translation, DEFINITION_SOURCE,
                               table_source(self->scope, source), source->piece->place, NULL);
    tree_put_text(self->scope, (*made)->header, "catalog", source->connection,
                  ingot_place_of(source->fields, "catalog"));
    return rivet_table_name(self->translation, source, (*made)->header);
}

static ingot_status define_query(assembly *self, joint *subject, definition **made)
{
    ingot_scope *scope = self->scope;
    const ingot_place place = subject->piece->place;
    const sql_template *sql = NULL;
    const char *connection = NULL;
    INGOT_TRY(place_query(self, subject, &connection));
    INGOT_TRY(dialect_fuse(self->translation, connection, subject->piece, &sql));
    *made = translation_define(self->translation,
                               joint_is_written(subject) ? DEFINITION_MODEL : DEFINITION_SOURCE,
                               subject->name, place, sql);
    ingot_value *header = (*made)->header;
    if (!joint_is_written(subject)) {
        subject->connection = connection;
        tree_put_text(scope, header, "catalog", connection, place);
        return INGOT_OK;
    }
    tree_put_text(scope, header, "materialized", "sink", place);
    tree_put_text(scope, header, "connection", connection, place);
    ingot_put(scope, header, "catalog", ingot_get(subject->fields, "catalog"));
    ingot_put(scope, header, "write_strategy", ingot_get(subject->fields, "write_strategy"));
    return rivet_table_name(self->translation, subject, header);
}

static ingot_status define(assembly *self, joint *subject)
{
    if (subject->piece->reference == NULL) {
        return INGOT_OK;
    }
    definition *made = NULL;
    if (joint_is(subject, "source")) {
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
    rivet_tables_choose_formats(self, &graph.profile, &graph.joints);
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
