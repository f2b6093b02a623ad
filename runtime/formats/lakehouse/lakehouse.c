/* Each write becomes a materialized view, into which the views that it reads are fused. */
#include "formats/lakehouse/lakehouse.h"

#include "base/file.h"
#include "formats/lakehouse/data_test.h"
#include "formats/lakehouse/flowgroup.h"
#include "formats/lakehouse/metadata.h"
#include "formats/lakehouse/quality.h"
#include "formats/lakehouse/spark.h"

static const ingot_option manifest_options[] = {
    INGOT_OPTION("name", INGOT_OPTION_TEXT),
    INGOT_OPTION("version", INGOT_OPTION_TEXT),
    INGOT_OPTION("description", INGOT_OPTION_TEXT),
    INGOT_OPTION("author", INGOT_OPTION_TEXT),
    INGOT_OPTION("created_date", INGOT_OPTION_TEXT),
    INGOT_OPTION("required_lhp_version", INGOT_OPTION_TEXT),
    INGOT_OPTION("include", INGOT_OPTION_NAMES),
    INGOT_OPTION("operational_metadata", INGOT_OPTION_MAPPING),
    INGOT_END_OF_OPTIONS,
};

typedef struct assembly {
    translation *translation;
    ingot_value *manifest;
    name_space names;
    action_list actions;
} assembly;

static bool read_manifest(translation *self, ingot_value **manifest)
{
    if (!translation_read_yaml(self, lakehouse_format.marker, manifest)) {
        return false;
    }
    if ((*manifest)->type == INGOT_NULL) {
        (*manifest)->type = INGOT_MAPPING;
    }
    return translation_screen(self, *manifest,
                              "event_log monitoring test_reporting uc_tagging wheel sandbox "
                              "apply_formatting blueprint_include",
                              "instance_include") &&
           translation_check_options(self, manifest_options, lakehouse_format.marker, *manifest);
}

static void read_settings(translation *self)
{
    ingot_value *manifest = NULL;
    if (!read_manifest(self, &manifest)) {
        return;
    }
    self->document = tree_new(self->scope, INGOT_MAPPING, manifest->place);
    if (!translation_read_toml(self, PROJECT_FILE, &self->document) ||
        !translation_read_toml(self, LOCAL_PROJECT_FILE, &self->local)) {
        return;
    }
    if (ingot_get(self->document, "name") == NULL) {
        ingot_put_text(self->scope, self->document, "name",
                       ingot_get_text(manifest, "name", path_name(self->request->directory)));
    }
    tokens_add_target(self);
    self->needs_python = translation_has_file(self, "templates");
}

static table_name written_table(const action *writer)
{
    const ingot_value *target = writer->target;
    return (table_name){ingot_get_text(target, "catalog", NULL),
                        ingot_get_text(target, "schema", NULL), ingot_get_text(target, "table", ""),
                        ingot_place_of(target, "table")};
}

static ingot_status declare(assembly *self, action *subject)
{
    if (subject->kind == ACTION_WRITE) {
        const table_name name = written_table(subject);
        return names_add_table(&self->names, &name, subject->piece, &subject->model);
    }
    return subject->kind == ACTION_TEST ? INGOT_OK : names_add_view(&self->names, subject->piece);
}

static ingot_status link_action(assembly *self, action *subject)
{
    INGOT_TRY(spark_translate(&self->names, subject));
    INGOT_TRY(names_link(&self->names, subject->piece));
    if (subject->kind == ACTION_QUALITY) {
        piece *unfiltered = INGOT_NEW(self->translation->scope, piece);
        *unfiltered = *subject->piece;
        subject->unfiltered = unfiltered;
    }
    return INGOT_OK;
}

static ingot_status choose_fusion(assembly *self, action *subject)
{
    if (subject->kind == ACTION_QUALITY) {
        quality_choose_fusion(&self->names, subject);
    }
    return INGOT_OK;
}

/* Adds the metadata columns and the quality filter to the action's query. It does so for the
 * action's inputs first. */
static ingot_status shape(assembly *self, action *subject)
{
    if (subject->is_shaped || subject->kind == ACTION_TEST) {
        return INGOT_OK;
    }
    subject->is_shaped = true;
    for (size_t i = 0; i < subject->piece->inputs.count; i++) {
        action *input = subject->piece->inputs.items[i]->owner;
        INGOT_TRY(input != NULL ? shape(self, input) : INGOT_OK);
    }
    if (subject->kind == ACTION_QUALITY) {
        INGOT_TRY(quality_filter(&self->names, subject));
    }
    if (subject->fused != NULL) {
        INGOT_TRY(metadata_add(self->translation, self->manifest, subject->fused, subject));
    }
    return metadata_add(self->translation, self->manifest, subject, subject);
}

static ingot_status define_test(assembly *self, action *subject)
{
    if (subject->kind == ACTION_TEST) {
        data_test_define(&self->names, subject);
    }
    return INGOT_OK;
}

static void take_over(ingot_scope *scope, const action *other, definition *model)
{
    const ingot_values audits = tree_items(scope, ingot_get(other->gates, "audits"));
    for (size_t i = 0; i < audits.count; i++) {
        ingot_value *own = tree_ensure(scope, model->header, "audits", INGOT_SEQUENCE);
        INGOT_PUSH(scope, own->items, ingot_copy_value(scope, audits.items[i]));
    }
    if (other->note != NULL) {
        INGOT_PUSH(scope, model->notes, other->note);
    }
}

static void add_expectation(ingot_scope *scope, const ingot_expectation *rule, ingot_value *header)
{
    static const char *const actions[] = {
        [INGOT_EXPECT_WARN] = "warn", [INGOT_EXPECT_DROP] = "drop", [INGOT_EXPECT_FAIL] = "fail"};
    ingot_value *entry = tree_new(scope, INGOT_MAPPING, rule->place);
    tree_put_text(scope, entry, "name", rule->name, rule->place);
    tree_put_text(scope, entry, "expression", rule->expression, rule->place);
    tree_put_text(scope, entry, "action", actions[rule->action], rule->place);
    tree_put_text(scope, entry, "message", rule->message, rule->place);
    ingot_value *rules = tree_ensure(scope, header, "expectations", INGOT_SEQUENCE);
    INGOT_PUSH(scope, rules->items, entry);
}

static void describe_view(const assembly *self, const action *writer, definition *model)
{
    ingot_scope *scope = self->translation->scope;
    ingot_value *header = model->header;
    const table_name name = written_table(writer);
    ingot_put(scope, header, "materialized", ingot_get(writer->target, "type"));
    names_place_model(&self->names, &name, model);
    ingot_put(scope, header, "description", ingot_get(writer->target, "comment"));
    ingot_put(scope, header, "refresh_policy", ingot_get(writer->target, "refresh_policy"));
    ingot_put(scope, header, "refresh_schedule", ingot_get(writer->target, "refresh_schedule"));
    if (writer->flowgroup->pipeline[0] != '\0') {
        tree_put_text(scope, header, "tags", writer->flowgroup->pipeline, model->place);
    }
    for (size_t i = 0; i < writer->rules.count; i++) {
        add_expectation(scope, writer->rules.items[i], header);
    }
}

static ingot_status define_view(assembly *self, action *writer)
{
    if (writer->kind != ACTION_WRITE) {
        return INGOT_OK;
    }
    ingot_scope *scope = self->translation->scope;
    /* A view that only copies another is replaced by the other's query. */
    const piece *query = writer->piece;
    if (writer->passes_through && writer->carried->items.count == 0 && query->inputs.count == 1 &&
        action_of(query->inputs.items[0], ACTION_VIEW) != NULL) {
        query = query->inputs.items[0];
    }
    const sql_template *sql = NULL;
    piece_list upstream = {0};
    INGOT_TRY(spark_check_engines(scope, writer));
    INGOT_TRY(piece_fuse(scope, query, &sql, &upstream));
    definition *model = translation_define(self->translation, DEFINITION_MODEL, writer->model,
                                           writer->piece->place, sql);
    describe_view(self, writer, model);
    take_over(scope, writer, model);
    for (size_t i = 0; i < upstream.count; i++) {
        const action *quality = action_of(upstream.items[i], ACTION_QUALITY);
        if (quality != NULL) {
            take_over(scope, quality, model);
        }
    }
    const action_list *siblings = &writer->flowgroup->actions;
    for (size_t i = 0; i < siblings->count; i++) {
        if (siblings->items[i]->kind == ACTION_TEST) {
            take_over(scope, siblings->items[i], model);
        }
    }
    return INGOT_OK;
}

static void read_definitions(translation *self)
{
    static ingot_status (*const passes[])(assembly *, action *) = {
        declare, link_action, choose_fusion, shape, define_test, define_view};
    const error_list *errors = &self->found->errors;
    const size_t earlier = errors->count;
    assembly graph = {.translation = self, .names = names_open(self)};
    if (!read_manifest(self, &graph.manifest)) {
        return;
    }
    graph.actions = flowgroups_read(self, graph.manifest);
    piece_list quarantines = {0};
    if (errors->count == earlier) {
        quality_declare_quarantines(&graph.names, &graph.actions, &quarantines);
    }
    for (size_t i = 0; i < INGOT_COUNT(passes) && errors->count == earlier; i++) {
        for (size_t j = 0; j < graph.actions.count; j++) {
            translation_check(self, passes[i](&graph, graph.actions.items[j]));
        }
    }
    for (size_t i = 0; i < quarantines.count && errors->count == earlier; i++) {
        translation_check(
            self, quality_define_quarantine(&graph.names, &graph.actions, quarantines.items[i]));
    }
}

const format lakehouse_format = {
    .tool = "Lakehouse Plumber",
    .marker = "lhp.yaml",
    .uses_own_settings = true,
    .read_settings = read_settings,
    .read_definitions = read_definitions,
};
