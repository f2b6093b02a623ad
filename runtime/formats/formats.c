#include "formats/formats.h"

#include <errno.h>
#include <stdlib.h>

#include "base/file.h"
#include "formats/import.h"
#include "formats/lakehouse/lakehouse.h"
#include "formats/rivet/rivet.h"
#include "formats/sqlbuild/sqlbuild.h"

static const format *const other_formats[] = {&sqlbuild_format, &rivet_format, &lakehouse_format};

static bool has_own_settings(ingot_scope *scope, const char *directory)
{
    return file_exists(path_join(scope, directory, PROJECT_FILE));
}

/* NULL for Ingot's own format. */
static const format *format_of(ingot_scope *scope, const char *directory)
{
    for (size_t i = 0; i < INGOT_COUNT(other_formats); i++) {
        const format *candidate = other_formats[i];
        if (file_exists(path_join(scope, directory, candidate->marker)) &&
            (candidate->uses_own_settings || !has_own_settings(scope, directory))) {
            return candidate;
        }
    }
    return NULL;
}

static bool is_root(ingot_scope *scope, const char *directory)
{
    return has_own_settings(scope, directory) || format_of(scope, directory) != NULL;
}

ingot_status formats_find_root(ingot_scope *scope, const char *given, const char **directory)
{
    char *resolved = realpath(given != NULL ? given : ".", NULL);
    if (resolved == NULL) {
        ingot_fail(scope, "no_project", "cannot open the folder \"%s\"",
                   given != NULL ? given : ".");
        return ingot_detail(scope, "%s", strerror(errno));
    }
    const char *start = ingot_copy(scope, resolved);
    free(resolved);

    const char *candidate = start;
    while (!is_root(scope, candidate)) {
        if (given != NULL || ingot_equal(candidate, "/")) {
            ingot_fail(scope, "no_project", "no ingot.toml in \"%s\"%s", start,
                       given != NULL ? "" : " or above it");
            return ingot_hint(scope, "name the project's folder with --project-dir, or start a "
                                     "project with `ingot init`");
        }
        candidate = path_directory(scope, candidate);
    }
    *directory = candidate;
    return INGOT_OK;
}

static bool reads_own_folders(const translation *reader, const format *other)
{
    return other->uses_own_folders || has_own_settings(reader->scope, reader->request->directory);
}

static bool translate_settings(translation *reader, const format *other)
{
    const size_t earlier_errors = reader->found->errors.count;
    other->read_settings(reader);
    return reader->found->errors.count == earlier_errors;
}

/* Reads the settings once more, without repeating what was reported of them. */
static bool resume(translation *reader, const format *other)
{
    diagnostics *found = reader->found;
    diagnostics again = {0};
    reader->found = &again;
    const bool valid = translate_settings(reader, other);
    reader->found = found;
    for (size_t i = 0; i < again.errors.count; i++) {
        INGOT_PUSH(reader->scope, found->errors, again.errors.items[i]);
    }
    return valid;
}

static bool translate_definitions(translation *reader, const format *other)
{
    const size_t earlier_errors = reader->found->errors.count;
    if (resume(reader, other)) {
        if (reads_own_folders(reader, other)) {
            project_read_definitions(reader->scope, reader->project, reader->found);
        }
        other->read_definitions(reader);
    }
    const bool valid = reader->found->errors.count == earlier_errors;
    reader->project->incomplete |= !valid;
    return valid;
}

project *formats_read_settings(ingot_scope *scope, const project_request *request,
                               diagnostics *found)
{
    const format *other = format_of(scope, request->directory);
    if (other == NULL) {
        return project_read_settings(scope, request, found);
    }
    translation reader = {.scope = scope, .request = request, .found = found};
    project *made = translate_settings(&reader, other)
                        ? project_from_documents(scope, request, other->marker, reader.document,
                                                 reader.local, found)
                        : NULL;
    if (made != NULL && !reads_own_folders(&reader, other)) {
        made->macro_files.count = 0;
        made->materialization_files.count = 0;
    }
    if (made != NULL) {
        made->may_need_python |= reader.needs_python;
    }
    return made;
}

void formats_read_definitions(ingot_scope *scope, const project_request *request, project *self,
                              python *interpreter, const registry *plugins, diagnostics *found)
{
    const format *other = format_of(scope, request->directory);
    if (other == NULL) {
        project_read_definitions(scope, self, found);
        return;
    }
    translation reader = {
        scope, request, found, .project = self, .interpreter = interpreter, .plugins = plugins};
    translate_definitions(&reader, other);
}

bool formats_import(ingot_scope *scope, const project_request *request, project *self,
                    python *interpreter, const registry *plugins, const char *destination,
                    ingot_names *written, diagnostics *found)
{
    const format *other = format_of(scope, request->directory);
    if (other == NULL) {
        ingot_fail(scope, "usage", "\"%s\" is an Ingot project already", request->directory);
        ingot_hint(scope, "import reads SQLBuild, Rivet and Lakehouse Plumber projects");
        return diagnostics_collect(found, scope, INGOT_FAILED);
    }
    translation reader = {scope,
                          request,
                          found,
                          .importing = true,
                          .project = self,
                          .interpreter = interpreter,
                          .plugins = plugins};
    return translate_definitions(&reader, other) &&
           translation_check(&reader,
                             import_write(&reader, other, reads_own_folders(&reader, other),
                                          destination, written));
}
