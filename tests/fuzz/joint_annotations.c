/* A joint's SQL file: its annotations, and then the tables that its query names. */
#include <stdlib.h>

#include "formats/mentions.h"
#include "formats/rivet/annotations.h"
#include "plugin/toolkit.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    ingot_scope *scope = toolkit_open_root();
    const char *text = ingot_copy_bytes(scope, (const char *)data, size);
    ingot_value *joint = NULL;
    if (annotations_parse(scope, text, "joint.sql", "--", &joint) != INGOT_OK &&
        scope->error == NULL) {
        abort();
    }
    const mention_list mentions = mentions_find(scope, text);
    size_t end = 0;
    for (size_t i = 0; i < mentions.count; i++) {
        if (mentions.items[i].offset < end || mentions.items[i].parts.count == 0) {
            abort();
        }
        end = mentions.items[i].offset + mentions.items[i].length;
    }
    if (end > strlen(text)) {
        abort();
    }
    ingot_close_scope(scope);
    return 0;
}
