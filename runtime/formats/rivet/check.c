#include "formats/rivet/check.h"

#include "base/clock.h"
#include "base/text.h"
#include "formats/dialect/dialect.h"
#include "sql/place.h"

static const ingot_option check_options[] = {
    INGOT_OPTION("type", INGOT_OPTION_TEXT, .required = true,
                 .choices = "not_null unique row_count accepted_values expression custom "
                            "freshness relationship"),
    INGOT_OPTION("severity", INGOT_OPTION_TEXT, .fallback = "error",
                 .choices = "error warning warn"),
    INGOT_OPTION("phase", INGOT_OPTION_TEXT, .fallback = "assertion", .choices = "assertion audit"),
    INGOT_OPTION("name", INGOT_OPTION_TEXT),
    INGOT_OPTION("columns", INGOT_OPTION_NAMES),
    INGOT_OPTION("values", INGOT_OPTION_SEQUENCE),
    INGOT_OPTION("min", INGOT_OPTION_INTEGER),
    INGOT_OPTION("max", INGOT_OPTION_INTEGER),
    INGOT_OPTION("sql", INGOT_OPTION_TEXT),
    INGOT_OPTION("max_age", INGOT_OPTION_DURATION),
    INGOT_OPTION("to", INGOT_OPTION_TEXT),
    INGOT_END_OF_OPTIONS,
};

typedef struct attachment {
    translation *translation;
    const joint_set *joints;
    const joint *subject;
    piece *audited; /* the subject's new rows */
    ingot_value *header;
    const ingot_value *check;
    size_t number;
} attachment;

static ingot_status require(const attachment *self, const char *key, const ingot_value **value)
{
    *value = ingot_get(self->check, key);
    if (*value == NULL || ((*value)->type == INGOT_SEQUENCE && (*value)->items.count == 0)) {
        return ingot_fail_at(self->translation->scope, self->check->place, "missing_key",
                             "the %s check needs \"%s\"", ingot_get_text(self->check, "type", ""),
                             key);
    }
    return INGOT_OK;
}

/* `column` is NULL for an audit of whole rows. */
static ingot_value *add_audit(const attachment *self, const char *audit, const char *column,
                              const char *label)
{
    ingot_scope *scope = self->translation->scope;
    ingot_value *owner = self->header;
    if (column != NULL) {
        owner = tree_ensure(scope, tree_ensure(scope, owner, "columns", INGOT_MAPPING), column,
                            INGOT_MAPPING);
        owner->place = owner->key_place = self->check->place;
    }
    ingot_value *added =
        tree_add_audit(scope, owner, audit, ingot_get_text(self->check, "name", label),
                       ingot_is(self->check, "severity", "error"), self->check->place);
    /* An assertion checks the rows that are being written. An audit checks the table afterwards. */
    if (ingot_is(self->header, "materialized", "sink")) {
        ingot_put_text(scope, added, "run_scope",
                       ingot_is(self->check, "phase", "audit") ? "final" : "delta");
    }
    return added;
}

static ingot_status resolve(void *argument, const piece *reader, const mention *name, piece **found)
{
    (void)reader;
    const attachment *self = argument;
    if (name->parts.count == 1 && !name->is_call) {
        const joint *meant =
            joints_get(self->translation->scope, self->joints, name->parts.items[0]);
        *found = meant == self->subject ? self->audited : meant != NULL ? meant->piece : NULL;
    }
    return INGOT_OK;
}

/* `sql` selects bad rows, and names the subject and other joints as bare tables. */
static ingot_status add_query(attachment *self, const sql_template *sql)
{
    ingot_scope *scope = self->translation->scope;
    const char *type = ingot_get_text(self->check, "type", "");
    const char *name =
        ingot_format(scope, "%s_%s_%zu", self->subject->piece->name, type, self->number);
    piece *query = piece_new(scope, name, self->check->place, NULL);
    query->sql = sql;
    const char *connection = self->subject->connection;
    INGOT_TRY(ingot_equal(type, "custom")
                  ? joint_link(self->translation, self->subject, connection, query, resolve, self)
                  : piece_link(scope, query, resolve, self));
    INGOT_TRY(dialect_fuse(self->translation, connection, query, &sql));
    translation_define(self->translation, DEFINITION_GENERIC_AUDIT, name, self->check->place, sql);
    add_audit(self, name, NULL, type);
    return INGOT_OK;
}

static ingot_status add_freshness(attachment *self, const char *column)
{
    ingot_scope *scope = self->translation->scope;
    const ingot_value *age = NULL;
    INGOT_TRY(require(self, "max_age", &age));
    ingot_duration duration = {0};
    ingot_parse_duration(scope, age->text, &duration);
    const char *sql = ingot_sql(scope,
                                "SELECT max(%I) AS newest FROM %I\n"
                                "HAVING (max(%I) >= now() - INTERVAL '%D seconds') IS NOT TRUE",
                                column, self->subject->piece->name, column,
                                duration_milliseconds(duration) / 1000);
    return add_query(self, template_of_text(scope, sql, self->check->place));
}

static ingot_status add_relationship(attachment *self, const char *column)
{
    ingot_scope *scope = self->translation->scope;
    const ingot_value *to = NULL;
    INGOT_TRY(require(self, "to", &to));
    const ingot_names parts = text_split(scope, to->text, '.');
    if (parts.count != 2) {
        return ingot_fail_at(scope, to->place, "invalid_value", "\"to\" must be joint.column");
    }
    joint *parent = NULL;
    INGOT_TRY(joints_find(scope, self->joints, parts.items[0], to->place, &parent));
    const char *sql =
        ingot_sql(scope,
                  "SELECT child.* FROM %I AS child\n"
                  "WHERE child.%I IS NOT NULL\n"
                  "  AND NOT EXISTS (SELECT 1 FROM %I AS parent WHERE parent.%I = child.%I)",
                  self->subject->piece->name, column, parent->piece->name, parts.items[1], column);
    return add_query(self, template_of_text(scope, sql, self->check->place));
}

static ingot_status add_column_check(attachment *self, const char *type, const char *column)
{
    if (ingot_equal(type, "freshness")) {
        return add_freshness(self, column);
    }
    if (ingot_equal(type, "relationship")) {
        return add_relationship(self, column);
    }
    const ingot_value *values = NULL;
    if (ingot_equal(type, "accepted_values")) {
        INGOT_TRY(require(self, "values", &values));
    }
    ingot_put(self->translation->scope, add_audit(self, type, column, NULL), "values", values);
    return INGOT_OK;
}

static ingot_status add_check(attachment *self)
{
    ingot_scope *scope = self->translation->scope;
    const char *type = ingot_get_text(self->check, "type", "");
    const ingot_value *given = NULL;
    if (ingot_equal(type, "row_count")) {
        ingot_value *audit = add_audit(self, type, NULL, NULL);
        ingot_put(scope, audit, "min", ingot_get(self->check, "min"));
        ingot_put(scope, audit, "max", ingot_get(self->check, "max"));
        return INGOT_OK;
    }
    if (ingot_equal(type, "custom")) {
        INGOT_TRY(require(self, "sql", &given));
        return add_query(self, fusion_text(scope, given->text, place_inside(given)));
    }
    if (ingot_equal(type, "expression")) {
        INGOT_TRY(require(self, "sql", &given));
        const char *sql = given->text;
        const dialect_pair dialects = {
            self->subject->dialect,
            dialect_of_connection(self->translation, self->subject->connection)};
        INGOT_TRY(dialect_translate_items(self->translation, dialects, given->place, &sql));
        /* Rivet lets a NULL pass. */
        tree_put_text(scope, add_audit(self, "expression_is_true", NULL, given->text), "expression",
                      ingot_sql(scope, "%Q IS NOT FALSE", sql), given->place);
        return INGOT_OK;
    }
    INGOT_TRY(require(self, "columns", &given));
    const ingot_names columns = ingot_get_names(scope, self->check, "columns");
    if (ingot_equal(type, "unique") && columns.count > 1) {
        ingot_put(scope, add_audit(self, "unique_combination", NULL, NULL), "columns", given);
        return INGOT_OK;
    }
    for (size_t i = 0; i < columns.count; i++, self->number++) {
        INGOT_TRY(add_column_check(self, type, columns.items[i]));
    }
    return INGOT_OK;
}

void rivet_checks_attach(translation *self, const joint_set *joints, const joint *subject,
                         ingot_value *header)
{
    attachment job = {self, joints, subject,
                      piece_new(self->scope, subject->name, header->place, NULL), header};
    job.audited->reference = "@relation";
    for (size_t i = 0; i < subject->checks.count; i++) {
        ingot_value *check = subject->checks.items[i];
        job.check = check;
        job.number++;
        tree_rename(check, "column", "columns");
        tree_rename(check, "expression", "sql");
        if (ingot_is(check, "type", "schema")) {
            translation_check(self, translation_refuse(self, check->place, "the schema check",
                                                       "remove it, or import the project and "
                                                       "declare a contract"));
        } else if (translation_screen(self, check, NULL, "function") &&
                   translation_check_options(self, check_options, "a quality check", check)) {
            translation_check(self, add_check(&job));
        }
    }
}
