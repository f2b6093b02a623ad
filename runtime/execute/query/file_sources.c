#include "execute/query/file_sources.h"

#include <ingot/files.h>
#include <strings.h>

#include "base/file.h"
#include "seed/sources/data_files.h"

bool file_sources_judges(const node *source, const ingot_connection *connection)
{
    return ingot_get(source->header, "path") != NULL && connection->engine->files != NULL;
}

/* Analyses a source's files, and stores their layout or their error in `verdict`. An interruption
 * stores neither. The caller holds the verdict's lock. */
static ingot_status judge(job *self, const data_files *given, const ingot_value *listing,
                          file_verdict *verdict)
{
    ingot_scope *scratch = ingot_open_scope(self->ctx.scope);
    ingot_value *layout = NULL;
    diagnostics remarks = {0};
    const ingot_status status = data_files_analyse(scratch, given, &layout, &remarks);
    ingot_put_text(scratch, layout, "version", ingot_get_text(listing, "version", NULL));
    ingot_put(scratch, layout, "listing", ingot_copy_value(scratch, listing));
    verdict->layout = status == INGOT_OK ? ingot_copy_value(verdict->scope, layout) : NULL;
    verdict->error = status == INGOT_FAILED ? error_copy(verdict->scope, scratch->error) : NULL;
    if (status == INGOT_OK) {
        job_log_warnings(&self->ctx, &remarks.warnings);
    } else {
        ingot_copy_error(self->ctx.scope, scratch->error);
    }
    ingot_close_scope(scratch);
    return status;
}

static ingot_status find_layout(job *self, const node *source, const ingot_value *listing,
                                const ingot_value **layout)
{
    ingot_scope *scope = self->ctx.scope;
    const data_files given = {self->ctx.settings->project_directory,
                              ingot_get_text(listing, "format", ""),
                              ingot_get_names(scope, listing, "files"),
                              source->header,
                              &source->columns,
                              strcasecmp(self->ctx.settings->timezone, "UTC") == 0};
    if (given.files.count == 0) {
        ingot_fail_at(scope, ingot_place_of(source->header, "path"), "missing_relation",
                      "no file matches \"%s\", the path of source \"%s\"",
                      ingot_get_text(source->header, "path", ""), source->name);
        return ingot_hint(scope, "write it from the project's root");
    }
    const uint64_t stamp = data_files_stamp(scope, &given);
    file_verdict *verdict = shared_file_verdict(self->run, source);
    ingot_status status = INGOT_OK;

    pthread_mutex_lock(&verdict->lock);
    if (stamp != verdict->stamp || (verdict->layout == NULL && verdict->error == NULL)) {
        verdict->stamp = stamp;
        status = judge(self, &given, listing, verdict);
    } else if (verdict->error != NULL) {
        ingot_copy_error(scope, verdict->error);
        status = INGOT_FAILED;
    }
    *layout = verdict->layout;
    pthread_mutex_unlock(&verdict->lock);
    return status;
}

ingot_status file_sources_read(job *self, const node *source, ingot_connection *connection,
                               bool stored, const char **query)
{
    ingot_scope *scope = self->ctx.scope;
    const ingot_file_reader *reader = connection->engine->files;
    const char *path = path_join(scope, self->ctx.settings->project_directory,
                                 ingot_get_text(source->header, "path", ""));
    ingot_value *listing = NULL;
    const ingot_value *layout = NULL;
    INGOT_TRY(reader->list(connection, path, source->header, &listing));
    INGOT_TRY(find_layout(self, source, listing, &layout));
    *query = reader->scan(scope, path, source->header, layout, stored);
    return INGOT_OK;
}
