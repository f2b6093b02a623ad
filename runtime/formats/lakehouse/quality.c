#include "formats/lakehouse/quality.h"

#include "base/text.h"

static const ingot_value *quarantine_of(const action *self)
{
    return ingot_get(self->fields, "quarantine");
}

/* An action with no readMode reads as the action that makes its source does. */
static bool reads_stream(const action *self, size_t depth)
{
    if (ingot_get(self->fields, "readMode") != NULL || quarantine_of(self) != NULL) {
        return !ingot_is(self->fields, "readMode", "batch");
    }
    const piece_list *inputs = &self->piece->inputs;
    const action *producer = inputs->count > 0 ? inputs->items[0]->owner : NULL;
    return self->kind == ACTION_QUALITY && producer != NULL && producer->kind != ACTION_WRITE &&
           depth > 0 && reads_stream(producer, depth - 1);
}

static bool reads(const name_space *names, const action *reader, const piece *view)
{
    const ingot_values sources =
        tree_items(names->translation->scope, ingot_get(reader->fields, "source"));
    bool found = false;
    for (size_t i = 0; i < sources.count; i++) {
        const char *name = sources.items[i]->text;
        found |= name != NULL && names_view(names, reader, name) == view;
    }
    for (size_t i = 0; i < reader->piece->inputs.count && reader->fused == NULL; i++) {
        found |= reader->piece->inputs.items[i] == view;
    }
    return found;
}

/* NULL if it is fused. */
static const char *why_not_fused(ingot_scope *scope, const action *quality,
                                 const action_list *readers)
{
    if (quarantine_of(quality) != NULL) {
        return "it is in quarantine mode";
    }
    if (reads_stream(quality, quality->flowgroup->actions.count)) {
        return "it reads a stream, not a batch";
    }
    if (readers->count != 1) {
        return ingot_format(scope, "%zu actions of its flowgroup read its view, not one",
                            readers->count);
    }
    const action *reader = readers->items[0];
    if (reader->kind != ACTION_WRITE) {
        return ingot_format(scope, "its reader \"%s\" is not a write", reader->name);
    }
    if (!reader->passes_through) {
        return "the materialized view has its own sql or sql_path";
    }
    if (tree_items(scope, ingot_get(reader->fields, "source")).count > 1) {
        return "the materialized view has other sources";
    }
    return ingot_get(reader->target, "expectations_file") != NULL
               ? "the materialized view has its own expectations_file"
               : NULL;
}

void quality_choose_fusion(name_space *names, action *quality)
{
    ingot_scope *scope = names->translation->scope;
    const action_list *siblings = &quality->flowgroup->actions;
    action_list readers = {0};
    for (size_t i = 0; i < siblings->count; i++) {
        if (siblings->items[i]->kind != ACTION_TEST &&
            reads(names, siblings->items[i], quality->piece)) {
            INGOT_PUSH(scope, readers, siblings->items[i]);
        }
    }
    const char *reason = why_not_fused(scope, quality, &readers);
    quality->note =
        ingot_format(scope, "data_quality action \"%s\" is not fused: %s", quality->name,
                     reason != NULL ? reason : "the view is in another flowgroup");
    if (reason != NULL || readers.count == 0) {
        return;
    }
    action *writer = readers.items[0];
    writer->fused = quality;
    writer->rules = quality->rules;
    writer->piece->sql = quality->unfiltered->sql;
    writer->piece->inputs = quality->unfiltered->inputs;
    writer->note =
        ingot_format(scope, "data_quality action \"%s\" is fused into the view", quality->name);
}

/* Writes the rule's expression in brackets, between two texts, all at the rule's place. */
static void write_rule(template_writer *writer, const char *before, const ingot_expectation *rule,
                       const char *after)
{
    fusion_write(writer, ingot_sql(writer->text.scope, "%s%Q%s", before, rule->expression, after),
                 rule->place);
}

static void write_unfiltered(template_writer *writer, const action *quality)
{
    template_write_part(writer, quality->unfiltered->sql, 0, quality->unfiltered->sql->length);
}

ingot_status quality_add_gate(name_space *names, const piece *query, const char *label, bool blocks)
{
    ingot_scope *scope = names->translation->scope;
    const sql_template *sql = NULL;
    piece_list upstream = {0};
    INGOT_TRY(piece_fuse(scope, query, &sql, &upstream));
    const action *origin = query->owner;
    const char *name = names_claim(names, ingot_format(scope, "%s_check", origin->name));
    translation_define(names->translation, DEFINITION_GENERIC_AUDIT, name, query->place, sql);
    tree_add_audit(scope, origin->gates, name, label, blocks, query->place);
    return INGOT_OK;
}

ingot_status quality_filter(name_space *names, action *quality)
{
    ingot_scope *scope = names->translation->scope;
    template_writer passing = template_start(scope);
    write_unfiltered(&passing, quality);
    const char *joiner = "\nWHERE ";
    for (size_t i = 0; i < quality->rules.count; i++) {
        const ingot_expectation *rule = quality->rules.items[i];
        if (quarantine_of(quality) != NULL || rule->action == INGOT_EXPECT_DROP) {
            write_rule(&passing, joiner, rule, "");
            joiner = " AND ";
            continue;
        }
        template_writer failing = template_start(scope);
        write_unfiltered(&failing, quality);
        write_rule(&failing, "\nWHERE ", rule, " IS NOT TRUE");
        piece query = *quality->unfiltered;
        query.place = rule->place;
        query.sql = template_finish(&failing);
        INGOT_TRY(quality_add_gate(names, &query, rule->name, rule->action == INGOT_EXPECT_FAIL));
    }
    quality->piece->sql = template_finish(&passing);
    return INGOT_OK;
}

static ingot_status name_quarantine(ingot_scope *scope, const action *quality, table_name *name)
{
    const ingot_value *table = ingot_get(quarantine_of(quality), "dlq_table");
    const ingot_names parts = text_split(scope, table->text, '.');
    if (parts.count == 0 || parts.count > 3) {
        ingot_fail_at(scope, table->place, "invalid_value",
                      "\"dlq_table\" must be catalog.schema.table");
        return INGOT_FAILED;
    }
    *name = table_name_of(&parts, table->place);
    return INGOT_OK;
}

static bool share_quarantine(const action *left, const action *right)
{
    return strcasecmp(ingot_get_text(quarantine_of(left), "dlq_table", ""),
                      ingot_get_text(quarantine_of(right), "dlq_table", "")) == 0;
}

static ingot_status declare_quarantine(name_space *names, action *quality, piece_list *quarantines)
{
    ingot_scope *scope = names->translation->scope;
    if (quality->rules.count == 0) {
        return ingot_fail_at(scope, ingot_place_of(quality->fields, "expectations_file"),
                             "invalid_value", "a quarantine needs at least one rule");
    }
    for (size_t i = 0; i < quarantines->count; i++) {
        if (share_quarantine(quarantines->items[i]->owner, quality)) {
            return INGOT_OK;
        }
    }
    table_name name;
    INGOT_TRY(name_quarantine(scope, quality, &name));
    piece *table = piece_new(scope, name.table, name.place, quality);
    INGOT_PUSH(scope, *quarantines, table);
    return names_add_table(names, &name, table, &quality->model);
}

void quality_declare_quarantines(name_space *names, const action_list *actions,
                                 piece_list *quarantines)
{
    for (size_t i = 0; i < actions->count; i++) {
        action *candidate = actions->items[i];
        if (candidate->kind == ACTION_QUALITY && quarantine_of(candidate) != NULL) {
            translation_check(names->translation,
                              declare_quarantine(names, candidate, quarantines));
        }
    }
}

/* Rows of several shapes can share a table only as JSON. */
static void write_rejected(template_writer *writer, const action *quality, bool is_shared)
{
    ingot_scope *scope = writer->text.scope;
    const ingot_place place = quality->piece->place;
    fusion_write(
        writer,
        ingot_sql(scope, "%sSELECT %s,\n  CAST(%L AS TEXT) AS _dlq_source_table,\n  concat_ws(', '",
                  writer->text.length > 0 ? "\nUNION ALL\n" : "",
                  is_shared ? "to_json(rejected) AS _row_data" : "*",
                  ingot_get_text(quarantine_of(quality), "source_table", quality->piece->name)),
        place);
    for (size_t i = 0; i < quality->rules.count; i++) {
        const ingot_expectation *rule = quality->rules.items[i];
        write_rule(writer, ", CASE WHEN ", rule,
                   ingot_sql(scope, " IS NOT TRUE THEN %L END", rule->name));
    }
    fusion_write(writer, ") AS _dlq_failed_rules\nFROM (", place);
    write_unfiltered(writer, quality);
    for (size_t i = 0; i < quality->rules.count; i++) {
        write_rule(writer, i == 0 ? ") AS rejected\nWHERE " : " OR ", quality->rules.items[i],
                   " IS NOT TRUE");
    }
}

ingot_status quality_define_quarantine(name_space *names, const action_list *actions,
                                       const piece *quarantine)
{
    ingot_scope *scope = names->translation->scope;
    const action *first = quarantine->owner;
    action_list feeders = {0};
    for (size_t i = 0; i < actions->count; i++) {
        if (share_quarantine(first, actions->items[i])) {
            INGOT_PUSH(scope, feeders, actions->items[i]);
        }
    }
    piece query = *quarantine;
    template_writer writer = template_start(scope);
    for (size_t i = 0; i < feeders.count; i++) {
        const piece_list *inputs = &feeders.items[i]->unfiltered->inputs;
        write_rejected(&writer, feeders.items[i], feeders.count > 1);
        for (size_t j = 0; j < inputs->count; j++) {
            INGOT_PUSH(scope, query.inputs, inputs->items[j]);
        }
    }
    query.sql = template_finish(&writer);

    const sql_template *sql = NULL;
    piece_list upstream = {0};
    table_name name;
    INGOT_TRY(piece_fuse(scope, &query, &sql, &upstream));
    INGOT_TRY(name_quarantine(scope, first, &name));
    definition *model =
        translation_define(names->translation, DEFINITION_MODEL, first->model, name.place, sql);
    tree_put_text(scope, model->header, "materialized", "table", name.place);
    names_place_model(names, &name, model);
    return INGOT_OK;
}
