#include "seed/sources/data_files.h"

#include <sys/stat.h>

#include "base/file.h"
#include "seed/sources/file_analysis.h"
#include "seed/sources/folders.h"

uint64_t data_files_stamp(ingot_scope *scope, const data_files *given)
{
    ingot_buffer facts = ingot_new_buffer(scope);
    for (size_t i = 0; i < given->files.count; i++) {
        struct stat status = {0};
        stat(path_join(scope, given->root, given->files.items[i]), &status);
        ingot_append_format(&facts, "%s %llu %lld %lld.%ld\n", given->files.items[i],
                            (unsigned long long)status.st_ino, (long long)status.st_size,
                            (long long)status.st_mtim.tv_sec, status.st_mtim.tv_nsec);
    }
    return ingot_hash(scope, facts.text);
}

static ingot_status analyse(file_analysis *self)
{
    ingot_scope *scope = self->scope;
    const data_files *given = self->given;
    const uint64_t before = data_files_stamp(scope, given);
    if (ingot_equal(given->format, "csv")) {
        INGOT_TRY(csv_files_analyse(self));
    } else if (ingot_equal(given->format, "json")) {
        INGOT_TRY(json_files_analyse(self));
    }
    if (data_files_stamp(scope, given) != before) {
        ingot_fail_at(scope, ingot_place_of(given->source, "path"), "file_error",
                      "the files changed while they were being read");
        return ingot_hint(scope, "build again");
    }
    return INGOT_OK;
}

ingot_status data_files_analyse(ingot_scope *scope, const data_files *given, ingot_value **layout,
                                diagnostics *remarks)
{
    file_analysis self = {scope, given, ingot_new_value(scope, INGOT_MAPPING), remarks};
    *layout = self.layout;
    ingot_put_text(scope, self.layout, "format", given->format);
    ingot_put(scope, self.layout, "files", ingot_new_names(scope, &given->files));
    ingot_put(scope, self.layout, "folders", folders_analyse(scope, given));
    return analyse(&self);
}
