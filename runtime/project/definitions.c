/* The second step of reading a project: its models, sources, seeds, functions and audits. */
#include "project/project.h"

#include "base/file.h"
#include "base/parallel.h"
#include "base/text.h"
#include "plugin/options.h"
#include "project/text_file.h"
#include "project/unread.h"
#include "project/yaml.h"
#include "sql/header.h"
#include "sql/lexer.h"
#include "sql/literal.h"
#include "sql/place.h"

typedef struct reader {
    ingot_scope *scope;
    project *project;
    diagnostics *found;
} reader;

static ingot_names list(const reader *self, const char *folder, const char *suffixes)
{
    ingot_names files = {0};
    diagnostics_collect(self->found, self->scope,
                        file_list(self->scope, self->project->settings.project_directory, folder,
                                  suffixes, true, &files));
    return files;
}

static definition *define(const reader *self, definition_kind kind, const char *name,
                          ingot_place place)
{
    definition *made = INGOT_NEW(self->scope, definition);
    *made = (definition){.kind = kind, .name = name, .place = place};
    INGOT_PUSH(self->scope, self->project->definitions, made);
    return made;
}

static ingot_value *empty_header(ingot_scope *scope, ingot_place place)
{
    return INGOT_MAKE(scope, ingot_value, .type = INGOT_MAPPING, .place = place);
}

/* An engine would take a no-break space in code for a letter of a name. */
static const char *with_plain_spaces(ingot_scope *scope, const char *sql)
{
    if (strstr(sql, NO_BREAK_SPACE) == NULL) {
        return sql;
    }
    ingot_buffer plain = ingot_new_buffer(scope);
    for (ingot_token token = lexer_next(sql); token.kind != INGOT_TOKEN_END;
         token = lexer_next(token_end(token))) {
        for (const char *at = token.start; at < token_end(token);) {
            const bool is_space =
                token.kind == INGOT_TOKEN_WORD && text_starts_with(at, NO_BREAK_SPACE);
            ingot_append_bytes(&plain, is_space ? " " : at, 1);
            at += is_space ? strlen(NO_BREAK_SPACE) : 1;
        }
    }
    return plain.text;
}

typedef struct sql_files {
    const char *root;
    const char *keyword;
    definition **definitions;
    ingot_error **errors; /* beside them */
} sql_files;

static ingot_status parse_sql_file(ingot_scope *scope, const sql_files *files, definition *made)
{
    const char *text = NULL;
    sql_file parsed;
    INGOT_TRY(text_file_read(scope, files->root, made->place.file, &text));
    if (header_parse(scope, text, made->place, files->keyword, &parsed) != INGOT_OK) {
        return text_file_explain(scope, text);
    }
    made->place = parsed.header->place;
    made->header = parsed.header;
    made->body = with_plain_spaces(scope, parsed.body);
    made->body_place = parsed.body_place;
    return INGOT_OK;
}

static void read_sql_file(ingot_scope *scope, void *argument, size_t index)
{
    const sql_files *files = argument;
    definition *made = files->definitions[index];
    if (parse_sql_file(scope, files, made) != INGOT_OK) {
        files->errors[index] = scope->error;
        made->header = empty_header(scope, made->place);
    }
}

static void read_sql_files(const reader *self, const char *folder, definition_kind kind,
                           const char *keyword)
{
    ingot_scope *scope = self->scope;
    const ingot_names paths = list(self, folder, ".sql");
    sql_files files = {self->project->settings.project_directory, keyword,
                       ingot_allocate(scope, paths.count * sizeof(definition *)),
                       ingot_allocate(scope, paths.count * sizeof(ingot_error *))};
    for (size_t i = 0; i < paths.count; i++) {
        files.definitions[i] =
            define(self, kind, path_stem(scope, paths.items[i]), place_of_file(paths.items[i]));
    }
    parallel_each(scope, paths.count, read_sql_file, &files);
    for (size_t i = 0; i < paths.count; i++) {
        definition *made = files.definitions[i];
        if (files.errors[i] != NULL) {
            INGOT_PUSH(scope, self->found->errors, files.errors[i]);
        }
        made->broken =
            files.errors[i] != NULL ||
            !substitution_apply_to_header(self->project->substitution, made->header, self->found);
    }
}

/* Takes the name out of an entry under `sources:` or `seeds:`. */
static ingot_status take_name(ingot_scope *scope, const char *section, ingot_value *entry,
                              const ingot_value **name)
{
    *name = literal_find(entry, "name");
    if (*name == NULL || !literal_is_scalar(*name) || (*name)->text[0] == '\0') {
        ingot_fail_at(scope, entry->place, "missing_key", "an entry under \"%s\" has no name",
                      section);
        return ingot_hint(scope, "start each entry with `- name: ...`");
    }
    ingot_put(scope, entry, (*name)->key, NULL);
    return INGOT_OK;
}

typedef void (*entry_reader)(const reader *self, const ingot_value *name, ingot_value *entry,
                             bool broken, void *argument);

/* Returns false if it gave up on the file. `added` counts the bytes that vars have added to the
 * file. */
static bool read_entries(const reader *self, const char *section, ingot_value *document,
                         entry_reader read_entry, void *argument, size_t *added)
{
    const ingot_option table[] = {
        INGOT_OPTION(section, INGOT_OPTION_SEQUENCE),
        INGOT_OPTION("version", INGOT_OPTION_TEXT),
        INGOT_END_OF_OPTIONS,
    };
    options_check_table(self->scope, table, ingot_format(self->scope, "a file of %s", section),
                        document, self->found);
    const ingot_value *entries = ingot_get(document, section);
    for (size_t i = 0; entries != NULL && i < entries->items.count; i++) {
        ingot_value *entry = entries->items.items[i];
        const ingot_value *name = NULL;
        const bool substituted =
            substitution_apply_to_header(self->project->substitution, entry, self->found);
        *added += substitution_added(self->project->substitution);
        if (*added > TEXT_LIMIT && substituted) {
            diagnostics_collect(self->found, self->scope,
                                literal_fail_expansion(self->scope, entry->place, "a var"));
        }
        if (*added > TEXT_LIMIT || diagnostics_is_full(self->found, entry->place.file)) {
            return false;
        }
        if (diagnostics_collect(self->found, self->scope,
                                take_name(self->scope, section, entry, &name))) {
            read_entry(self, name, entry, !substituted, argument);
        }
    }
    return true;
}

/* Reads the YAML files in the folder that has the section's name. */
static void read_section(const reader *self, const char *section, entry_reader read_entry,
                         void *argument)
{
    const ingot_names files = list(self, section, ".yml .yaml");
    for (size_t i = 0; i < files.count; i++) {
        ingot_values documents = {0};
        const ingot_status status = yaml_read_documents(
            self->scope, self->project->settings.project_directory, files.items[i], &documents);
        self->project->incomplete |= !diagnostics_collect(self->found, self->scope, status);
        size_t added = 0;
        for (size_t j = 0; j < documents.count; j++) {
            if (!read_entries(self, section, documents.items[j], read_entry, argument, &added)) {
                self->project->incomplete = true;
                break;
            }
        }
    }
}

static void read_source(const reader *self, const ingot_value *name, ingot_value *entry,
                        bool broken, __attribute__((unused)) void *argument)
{
    definition *made = define(self, DEFINITION_SOURCE, name->text, name->place);
    made->header = entry;
    made->broken = broken;
}

static void declare_seed(const reader *self, const ingot_value *name, ingot_value *entry,
                         bool broken, void *argument)
{
    ingot_scope *scope = self->scope;
    const ingot_map *seeds = argument;
    definition *seed = ingot_map_get(scope, seeds, name->text);
    if (seed == NULL) {
        ingot_fail_at(scope, name->place, "unknown_seed", "seed \"%s\" has no CSV file",
                      name->text);
        ingot_hint(scope, "add seeds/%s.csv, or remove the entry", name->text);
        diagnostics_collect(self->found, scope, INGOT_FAILED);
    } else if (seed->header->place.file != seed->place.file) {
        ingot_fail_at(scope, name->place, "duplicate_name", "seed \"%s\" is declared twice",
                      name->text);
        ingot_hint(scope, "it is also at %s; keep one", place_format(scope, seed->header->place));
        diagnostics_collect(self->found, scope, INGOT_FAILED);
    } else {
        seed->header = entry;
        seed->broken = broken;
    }
}

static void read_seeds(const reader *self)
{
    ingot_scope *scope = self->scope;
    const ingot_names files = list(self, "seeds", ".csv");
    ingot_map *by_name = ingot_new_map(scope);
    for (size_t i = 0; i < files.count; i++) {
        definition *seed = define(self, DEFINITION_SEED, path_stem(scope, files.items[i]),
                                  place_of_file(files.items[i]));
        seed->header = empty_header(scope, seed->place);
        ingot_map_put(scope, by_name, seed->name, seed);
    }
    read_section(self, "seeds", declare_seed, by_name);
}

void project_read_definitions(ingot_scope *scope, project *self, diagnostics *found)
{
    const reader files = {scope, self, found};
    read_section(&files, "sources", read_source, NULL);
    read_seeds(&files);
    read_sql_files(&files, "functions/sql", DEFINITION_FUNCTION, "FUNCTION");
    read_sql_files(&files, "models", DEFINITION_MODEL, "MODEL");
    read_sql_files(&files, "audits/generic", DEFINITION_GENERIC_AUDIT, "AUDIT");
    read_sql_files(&files, "audits/singular", DEFINITION_SINGULAR_AUDIT, "AUDIT");
    /* For another tool's project, that tool's reader decides which files count as unread. */
    if (ingot_equal(self->file, PROJECT_FILE)) {
        unread_report(scope, self, found);
    }
}
