#include "project/unread.h"

#include <fnmatch.h>

#include "base/file.h"
#include "base/text.h"

enum { MOST_NAMED = 10 };

typedef struct stray_kind {
    const char *folder;
    const char *suffixes;
    const char *read_folders; /* those under `folder` where such files are read; may be NULL */
    const char *noun;
    const char *remedy;
} stray_kind;

#define YAML ".yml .yaml"
#define TO_MODELS "move a query to models/"
#define TO_AUDITS "move a query for bad rows to audits/singular/"

static const stray_kind kinds[] = {
    {"models", YAML, NULL, "YAML",
     "write columns and audits in the model's header, and move sources to sources/"},
    {"models", ".csv .tsv", NULL, "a data file", "move it to seeds/, as a .csv file"},
    {"models", ".py", NULL, "Python", "move it to macros/, materializations/ or loaders/"},
    {"models", ".j2 .jinja .jinja2 .psql .pgsql .sqlx .sql.txt", NULL, "a file with this ending",
     "write the model as plain SQL, in a file that ends in .sql"},
    {"audits", ".sql", "generic singular", "SQL outside generic/ and singular/",
     TO_AUDITS ", and an audit that headers name to audits/generic/"},
    {"audits", YAML, NULL, "YAML", "list audits in a model's header, or with a source or a seed"},
    {"functions", ".sql", "sql", "SQL outside sql/", "move it to functions/sql/"},
    {"functions", ".py", NULL, "Python", "move a function that gives SQL text to macros/"},
    {"seeds", ".sql", NULL, "SQL", TO_MODELS},
    {"seeds", ".tsv .json .parquet .xls .xlsx .csv.gz", NULL, "a file that is not .csv",
     "save it as a .csv file, or declare a source with its `path`"},
    {"sources", ".sql", NULL, "SQL", TO_MODELS ", or make it a source's `expression`"},
    {"sources", ".csv", NULL, "a data file",
     "move it to seeds/, or declare a source with its `path`"},
    {"macros", ".sql", NULL, "SQL", "write a macro in Python, or a function in functions/sql/"},
    {"snapshots", ".sql", NULL, "SQL", TO_MODELS ", with `materialized snapshot`"},
    {"tests", ".sql", NULL, "SQL", TO_AUDITS},
};

/* A source's `path` may be a pattern, and a path may start with "./" or at the root. */
static bool names_file(const ingot_value *value, const char *path)
{
    const char *text = value->text != NULL ? value->text : "";
    text += text_starts_with(text, "./") ? strlen("./") : 0;
    bool names = strstr(text, path) != NULL || (strchr(text, '/') && fnmatch(text, path, 0) == 0);
    for (size_t i = 0; !names && i < value->items.count; i++) {
        names = names_file(value->items.items[i], path);
    }
    return names;
}

static bool is_used(const project *self, const char *path)
{
    bool used = names_file(self->document, path);
    for (size_t i = 0; !used && i < self->definitions.count; i++) {
        const definition *user = self->definitions.items[i];
        used = (user->header != NULL && names_file(user->header, path)) ||
               (user->body != NULL && strstr(user->body, path) != NULL);
    }
    return used;
}

static bool is_in_read_folder(ingot_scope *scope, const stray_kind *kind, const char *path)
{
    const ingot_names parts = text_split(scope, path, '/');
    const ingot_names read = text_split(scope, kind->read_folders, ' ');
    return ingot_contains(&read, parts.items[1]);
}

static void report_kind(ingot_scope *scope, const project *self, const stray_kind *kind,
                        diagnostics *found)
{
    ingot_names files = {0};
    ingot_names strays = {0};
    if (file_list(scope, self->settings.project_directory, kind->folder, kind->suffixes, true,
                  &files) != INGOT_OK) {
        /* If the folder is one that Ingot reads, the error has been reported already. */
        scope->error = NULL;
    }
    for (size_t i = 0; i < files.count && strays.count <= MOST_NAMED; i++) {
        if (!is_in_read_folder(scope, kind, files.items[i]) && !is_used(self, files.items[i])) {
            INGOT_PUSH(scope, strays, files.items[i]);
        }
    }
    if (strays.count == 0) {
        return;
    }
    ingot_fail_at(scope, (ingot_place){.file = strays.items[0]}, "unread_file",
                  "under %s/, %s is not read", kind->folder, kind->noun);
    if (strays.count > 1) {
        const bool has_more = strays.count > MOST_NAMED;
        const ingot_names others = {strays.items + 1, strays.count - 1 - has_more, 0};
        ingot_detail(scope, "the same goes for %s%s", ingot_join(scope, &others, ", "),
                     has_more ? " and more" : "");
    }
    ingot_set_hint(scope, kind->remedy);
    diagnostics_warn(found, scope);
}

void unread_report(ingot_scope *scope, const project *self, diagnostics *found)
{
    for (size_t i = 0; i < INGOT_COUNT(kinds); i++) {
        report_kind(scope, self, &kinds[i], found);
    }
}
