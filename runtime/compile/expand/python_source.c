/*
 * Imports are found by reading words, line by line. A line inside a string may look like an import,
 * but that only adds a file to the hash without need.
 */
#include "compile/expand/python_source.h"

#include "base/file.h"
#include "base/text.h"
#include "sql/literal.h"

typedef struct reader {
    ingot_scope *scope;
    const char *root;
    ingot_names files; /* from the root, each once */
} reader;

static void add_file(reader *self, const char *file)
{
    if (!ingot_contains(&self->files, file) &&
        file_exists(path_join(self->scope, self->root, file))) {
        INGOT_PUSH(self->scope, self->files, file);
    }
}

/* `module` is dotted, and starts with dots if it is relative to `importer`. */
static void add_module(reader *self, const char *importer, const char *module)
{
    ingot_scope *scope = self->scope;
    const size_t levels = strspn(module, ".");
    ingot_names path = text_split(scope, levels > 0 ? importer : NULL, '/');
    path.count -= levels < path.count ? levels : path.count;
    const ingot_names parts = text_split(scope, module, '.');
    for (size_t i = 0; i < parts.count; i++) {
        INGOT_PUSH(scope, path, parts.items[i]);
        const char *stem = ingot_join(scope, &path, "/");
        add_file(self, ingot_format(scope, "%s/__init__.py", stem));
        add_file(self, ingot_format(scope, "%s.py", stem));
    }
}

/* The words of the statement at `text`, which goes on past a line's end inside brackets. */
static ingot_names read_words(ingot_scope *scope, const char *text)
{
    ingot_names words = {0};
    bool bracketed = false;
    for (const char *at = text; *at != '\0' && (bracketed || strchr("\n;#", *at) == NULL);) {
        const size_t length = strcspn(at, " \t\\,()\n;#");
        if (length > 0) {
            INGOT_PUSH(scope, words, ingot_copy_bytes(scope, at, length));
        }
        bracketed = *at == '(' || (bracketed && *at != ')');
        const size_t gap = text_starts_with(at, "\\\n") ? 2 : 1;
        at += *at == '#' ? strcspn(at, "\n") : length > 0 ? length : gap;
    }
    return words;
}

/* In `from a import b`, b may be a module too. */
static void follow_import(reader *self, const char *importer, const char *line)
{
    const ingot_names words = read_words(self->scope, line);
    const char *package = text_starts_with(line, "from") && words.count > 1 ? words.items[1] : NULL;
    for (size_t i = package != NULL ? 3 : 1; i < words.count; i++) {
        const char *name = words.items[i];
        if (ingot_equal(name, "as")) {
            i++;
            continue;
        }
        add_module(self, importer,
                   package == NULL ? name
                                   : ingot_format(self->scope, "%s%s%s", package,
                                                  text_ends_with(package, ".") ? "" : ".", name));
    }
}

/* A checkout may end its lines either way. */
static const char *read_text(const reader *self, const char *file)
{
    ingot_buffer bytes = ingot_new_buffer(self->scope);
    if (file_read(self->scope, path_join(self->scope, self->root, file), TEXT_LIMIT, &bytes) !=
        INGOT_OK) {
        self->scope->error = NULL;
        return "";
    }
    const ingot_names pieces = text_split(self->scope, bytes.text, '\r');
    return ingot_join(self->scope, &pieces, "");
}

const char *python_source_read(ingot_scope *scope, const char *root, const char *file)
{
    reader self = {scope, root};
    ingot_buffer source = ingot_new_buffer(scope);
    add_file(&self, file);
    for (size_t i = 0; i < self.files.count; i++) {
        const char *text = read_text(&self, self.files.items[i]);
        ingot_append(&source, text);
        for (const char *line = text; *line != '\0'; line += strcspn(line, "\n")) {
            line += strspn(line, " \t\n");
            if (text_starts_with(line, "from ") || text_starts_with(line, "import ")) {
                follow_import(&self, self.files.items[i], line);
            }
        }
    }
    return source.text;
}
