#include "formats/rivet/joint.h"

#include "base/file.h"
#include "base/text.h"
#include "formats/dialect/dialect.h"
#include "formats/rivet/annotations.h"
#include "project/text_file.h"
#include "project/yaml.h"
#include "sql/place.h"

static const char *const joint_folders[] = {"sources", "joints", "sinks"};

static const ingot_option joint_options[] = {
    INGOT_OPTION("name", INGOT_OPTION_TEXT),
    INGOT_OPTION("type", INGOT_OPTION_TEXT, .fallback = "sql",
                 .choices = "source sql sink checkpoint"),
    INGOT_OPTION("sql", INGOT_OPTION_TEXT),
    INGOT_OPTION("dialect", INGOT_OPTION_TEXT),
    INGOT_OPTION("upstream", INGOT_OPTION_NAMES),
    INGOT_OPTION("catalog", INGOT_OPTION_TEXT),
    INGOT_OPTION("table", INGOT_OPTION_TEXT),
    INGOT_OPTION("engine", INGOT_OPTION_TEXT),
    INGOT_OPTION("columns", INGOT_OPTION_SEQUENCE),
    INGOT_OPTION("filter", INGOT_OPTION_TEXT),
    INGOT_OPTION("limit", INGOT_OPTION_INTEGER),
    INGOT_OPTION("write_strategy", INGOT_OPTION_ANY),
    INGOT_OPTION("tags", INGOT_OPTION_NAMES),
    INGOT_OPTION("description", INGOT_OPTION_TEXT),
    INGOT_OPTION("quality", INGOT_OPTION_ANY),
    INGOT_END_OF_OPTIONS,
};

static const ingot_option quality_options[] = {
    INGOT_OPTION("joint", INGOT_OPTION_TEXT),
    INGOT_OPTION("assertions", INGOT_OPTION_SEQUENCE),
    INGOT_OPTION("audits", INGOT_OPTION_SEQUENCE),
    INGOT_END_OF_OPTIONS,
};

typedef struct collector {
    translation *translation;
    joint_set joints;
    ingot_values quality_files; /* attached when all joints are known */
} collector;

ingot_status joint_fail(ingot_scope *scope, const joint *subject, const char *key,
                        const char *problem)
{
    return ingot_fail_at(scope, ingot_place_of(subject->fields, key), "invalid_joint",
                         "%s joint \"%s\" %s", ingot_get_text(subject->fields, "type", ""),
                         subject->name, problem);
}

joint *joints_get(ingot_scope *scope, const joint_set *joints, const char *name)
{
    return ingot_map_get(scope, joints->by_name, text_lower(scope, name));
}

ingot_status joints_find(ingot_scope *scope, const joint_set *joints, const char *name,
                         ingot_place place, joint **found)
{
    *found = joints_get(scope, joints, name);
    if (*found != NULL) {
        return INGOT_OK;
    }
    ingot_names names = {0};
    for (size_t i = 0; i < joints->all.count; i++) {
        INGOT_PUSH(scope, names, joints->all.items[i]->name);
    }
    ingot_fail_at(scope, place, "unknown_reference", "there is no joint \"%s\"", name);
    ingot_suggest(scope, name, &names);
    return INGOT_FAILED;
}

/* Most SQL is translated as it is fused, for the engine of each reader. */
ingot_status joint_link(translation *self, const joint *author, const char *connection,
                        piece *query, piece_resolver resolve, void *argument)
{
    query->dialect = author->dialect;
    if (query->sql != NULL && !dialect_is_lexable(author->dialect)) {
        query->dialect = dialect_of_connection(self, connection);
        INGOT_TRY(dialect_translate(self, (dialect_pair){author->dialect, query->dialect},
                                    FORM_QUERY, &query->sql));
    }
    return piece_link(self->scope, query, resolve, argument);
}

/* Rivet has no vars in SQL, so what looks like one is text. */
static void escape_sql(ingot_scope *scope, ingot_value *fields)
{
    static const char *const keys[] = {"sql", "filter", "expression"};
    for (size_t i = 0; i < INGOT_COUNT(keys); i++) {
        ingot_value *sql = options_entry(fields, keys[i]);
        if (sql != NULL && sql->text != NULL) {
            sql->text = tree_replace_text(scope, sql->text, "${", "$${");
        }
    }
}

static void add_checks(translation *self, joint *owner, ingot_value *quality)
{
    if (quality == NULL) {
        return;
    }
    const ingot_value *lists[] = {quality, NULL};
    if (quality->type != INGOT_SEQUENCE) {
        if (!translation_check_options(self, quality_options, "quality checks", quality)) {
            return;
        }
        lists[0] = ingot_get(quality, "assertions");
        lists[1] = ingot_get(quality, "audits");
    }
    for (size_t i = 0; i < INGOT_COUNT(lists); i++) {
        for (size_t j = 0; lists[i] != NULL && j < lists[i]->items.count; j++) {
            ingot_value *check = lists[i]->items.items[j];
            escape_sql(self->scope, check);
            if (i > 0 && check->type == INGOT_MAPPING) {
                ingot_put_text(self->scope, check, "phase", "audit");
            }
            INGOT_PUSH(self->scope, owner->checks, check);
        }
    }
}

static ingot_status refuse_python(translation *self, const char *name, ingot_place place)
{
    return translation_refuse(
        self, place,
        ingot_format(self->scope, "joint \"%s\", which transforms rows in Python", name),
        "write it as a sql joint");
}

static ingot_status add_joint(collector *self, const char *file, ingot_value *fields)
{
    ingot_scope *scope = self->translation->scope;
    const char *name = ingot_get_text(fields, "name", path_stem(scope, file));
    if (ingot_is(fields, "type", "python") || ingot_get(fields, "function") != NULL) {
        return refuse_python(self->translation, name, ingot_place_of(fields, "type"));
    }
    translation_screen(self->translation, fields, "eager fusion_strategy materialization_strategy",
                       "path");
    if (!translation_check_options(self->translation, joint_options,
                                   ingot_format(scope, "joint \"%s\"", name), fields)) {
        return INGOT_OK;
    }
    const ingot_place place = ingot_place_of(fields, "name");
    const joint *other = joints_get(scope, &self->joints, name);
    if (other != NULL) {
        ingot_fail_at(scope, place, "duplicate_name", "two joints are named \"%s\"", name);
        return ingot_hint(scope, "rename this one, or the one at %s",
                          place_format(scope, other->piece->place));
    }
    escape_sql(scope, fields);
    joint *made = INGOT_NEW(scope, joint);
    *made = (joint){.name = name, .fields = fields, .piece = piece_new(scope, name, place, made)};
    made->dialect =
        dialect_choose(self->translation, ingot_get_text(fields, "dialect", NULL), "duckdb");
    add_checks(self->translation, made, options_entry(fields, "quality"));
    INGOT_PUSH(scope, self->joints.all, made);
    ingot_map_put(scope, self->joints.by_name, made->piece->name, made);
    return INGOT_OK;
}

static ingot_status read_python(collector *self, const char *file)
{
    ingot_scope *scope = self->translation->scope;
    ingot_value *arguments = ingot_new_value(scope, INGOT_MAPPING);
    ingot_put_text(scope, arguments, "file", file);
    ingot_value *declared = NULL;
    INGOT_TRY(error_locate(scope,
                           python_call(self->translation->interpreter, scope, "_rivet",
                                       "read_joints", arguments, &declared),
                           place_of_file(file)));
    for (size_t i = 0; i < declared->items.count; i++) {
        ingot_value *entry = declared->items.items[i];
        ingot_value *fields = options_entry(entry, "fields");
        const int64_t line = ingot_get_integer(entry, "line", 1);
        fields->place = (ingot_place){file, (int32_t)line, 1, 0};
        for (size_t j = 0; j < fields->items.count; j++) {
            ingot_value *field = fields->items.items[j];
            const int64_t own = ingot_get_integer(ingot_get(entry, "lines"), field->key, line);
            tree_place_all(field, (ingot_place){file, (int32_t)own, 1, 0});
        }
        translation_check(self->translation, add_joint(self, file, fields));
    }
    return INGOT_OK;
}

static bool is_quality_file(const ingot_value *document)
{
    return document->type == INGOT_SEQUENCE ||
           (ingot_get(document, "type") == NULL &&
            (ingot_get(document, "assertions") != NULL || ingot_get(document, "audits") != NULL));
}

static ingot_status read_file(collector *self, const char *file)
{
    ingot_scope *scope = self->translation->scope;
    const char *text = NULL;
    INGOT_TRY(text_file_read(scope, self->translation->request->directory, file, &text));
    const char *lowered = text_lower(scope, file);
    ingot_value *fields = NULL;
    if (text_ends_with(lowered, ".sql")) {
        INGOT_TRY(annotations_parse(scope, text, file, "--", &fields));
        const ingot_value *sql = ingot_get(fields, "sql");
        ingot_place stray;
        if (sql != NULL && sql->text != NULL && annotations_find_stray(sql, &stray)) {
            translation_ignore(self->translation, stray, "annotations below a file's first lines");
        }
        return add_joint(self, file, fields);
    }
    if (text_ends_with(lowered, ".py")) {
        INGOT_TRY(annotations_parse(scope, text, file, "#", &fields));
        ingot_put(scope, fields, "sql", NULL);
        /* Such a file is not run: it may import packages that only its transform needs. */
        if (fields->items.count > 0 || strstr(text, "def transform(") != NULL) {
            return refuse_python(self->translation,
                                 ingot_get_text(fields, "name", path_stem(scope, file)),
                                 ingot_place_of(fields, "type"));
        }
        return strstr(text, "Joint") != NULL ? read_python(self, file) : INGOT_OK;
    }
    INGOT_TRY(yaml_parse_value(scope, text, place_of_file(file), &fields));
    if (is_quality_file(fields)) {
        INGOT_PUSH(scope, self->quality_files, fields);
        return INGOT_OK;
    }
    return fields->type == INGOT_NULL ? INGOT_OK : add_joint(self, file, fields);
}

/* A file of checks belongs to the joint that it names. Otherwise its stem must match the joint's
 * file or the joint's name. */
static ingot_status attach_quality(collector *self, ingot_value *quality)
{
    ingot_scope *scope = self->translation->scope;
    const char *file = quality->place.file;
    const char *name = ingot_get_text(quality, "joint", NULL);
    for (size_t i = 0; i < self->joints.all.count && name == NULL; i++) {
        const joint *candidate = self->joints.all.items[i];
        const char *other = candidate->fields->place.file;
        if (strncmp(other, file, (size_t)(strrchr(file, '.') + 1 - file)) == 0) {
            name = candidate->name;
        }
    }
    joint *owner = NULL;
    INGOT_TRY(joints_find(scope, &self->joints, name != NULL ? name : path_stem(scope, file),
                          ingot_place_of(quality, "joint"), &owner));
    add_checks(self->translation, owner, quality);
    return INGOT_OK;
}

/* The folders may be one and the same. */
static ingot_names list_files(translation *self, const rivet_profile *profile, const char *suffixes)
{
    ingot_names files = {0};
    ingot_map *seen = ingot_new_map(self->scope);
    for (size_t i = 0; i < INGOT_COUNT(joint_folders); i++) {
        const ingot_names found =
            translation_list(self, rivet_profile_folder(profile, joint_folders[i]), suffixes);
        for (size_t j = 0; j < found.count; j++) {
            if (ingot_map_get(self->scope, seen, found.items[j]) == NULL) {
                ingot_map_put(self->scope, seen, found.items[j], found.items[j]);
                INGOT_PUSH(self->scope, files, found.items[j]);
            }
        }
    }
    return files;
}

bool joints_need_python(translation *self, const rivet_profile *profile)
{
    return list_files(self, profile, ".py").count > 0;
}

joint_set joints_read(translation *self, const rivet_profile *profile)
{
    const size_t earlier_errors = self->found->errors.count;
    collector found = {.translation = self, .joints.by_name = ingot_new_map(self->scope)};
    ingot_names files = list_files(self, profile, ".sql .yaml .yml .py");
    for (size_t i = 0; i < files.count; i++) {
        translation_check(self, read_file(&found, files.items[i]));
    }
    files = translation_list(self, rivet_profile_folder(profile, "quality"), ".yaml .yml");
    for (size_t i = 0; i < files.count; i++) {
        ingot_value *quality = NULL;
        if (translation_read_yaml(self, files.items[i], &quality) && quality->type != INGOT_NULL) {
            INGOT_PUSH(self->scope, found.quality_files, quality);
        }
    }
    const bool has_all_joints = self->found->errors.count == earlier_errors;
    for (size_t i = 0; i < found.quality_files.count && has_all_joints; i++) {
        translation_check(self, attach_quality(&found, found.quality_files.items[i]));
    }
    return found.joints;
}
