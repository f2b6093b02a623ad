/* Any bytes, read as TOML or YAML and then substituted, give a value or an error. */
#include <stdlib.h>

#include "plugin/toolkit.h"
#include "project/expectations.h"
#include "project/project.h"
#include "project/text_file.h"
#include "project/toml.h"
#include "project/yaml.h"
#include "sql/place.h"

static ingot_status read_as(ingot_scope *scope, const char *text, bool is_toml)
{
    diagnostics found = {0};
    ingot_value *document = NULL;
    INGOT_TRY(is_toml ? toml_parse(scope, text, "f", &document)
                      : yaml_parse_value(scope, text, place_of_file("f"), &document));
    if (is_toml) {
        const project_request request = {.directory = "/nonexistent"};
        if (project_from_documents(scope, &request, "f", document, document, &found) == NULL &&
            found.errors.count == 0) {
            abort();
        }
    } else {
        expectations_parse(scope, document, &(ingot_expectations){0}, &found);
    }
    return INGOT_OK;
}

/* The first byte picks the language, and the rest is the file. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (size == 0) {
        return 0;
    }
    ingot_scope *scope = toolkit_open_root();
    ingot_buffer bytes = ingot_new_buffer(scope);
    ingot_append_bytes(&bytes, (const char *)data + 1, size - 1);
    const char *text = NULL;
    if ((text_file_decode(scope, "f", bytes, &text) != INGOT_OK ||
         read_as(scope, text, data[0] % 2 == 0) != INGOT_OK) &&
        scope->error == NULL) {
        abort();
    }
    ingot_close_scope(scope);
    return 0;
}
