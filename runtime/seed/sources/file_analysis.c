#include "seed/sources/file_analysis.h"

#include "base/text.h"

static bool is_packed(const char *file)
{
    return text_ends_with(file, ".gz") || text_ends_with(file, ".zst");
}

bool file_analysis_has_odd_packing(const file_analysis *self)
{
    bool found = false;
    for (size_t i = 0; i < self->given->files.count; i++) {
        const char *file = self->given->files.items[i];
        found |= !is_packed(file) && is_packed(text_lower(self->scope, file));
    }
    return found;
}

ingot_status file_analysis_visit_files(const file_analysis *self, file_visitor visit,
                                       void *argument)
{
    ingot_status status = INGOT_OK;
    for (size_t i = 0; i < self->given->files.count && status == INGOT_OK; i++) {
        ingot_scope *scope = ingot_open_scope(self->scope);
        status = visit(argument, scope, self->given->files.items[i]);
        if (status != INGOT_OK && scope->error != NULL) {
            ingot_copy_error(self->scope, scope->error);
        }
        ingot_close_scope(scope);
    }
    return status;
}
