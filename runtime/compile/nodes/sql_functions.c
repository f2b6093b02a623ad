#include "compile/nodes/sql_functions.h"

#include "compile/endpoints.h"
#include "compile/nodes/columns.h"

static const ingot_option function_options[] = {
    INGOT_OPTION("arguments", INGOT_OPTION_MAPPING, .help = "write `arguments (name TYPE, ...)`"),
    INGOT_OPTION("returns", INGOT_OPTION_TEXT, .required = true, .help = "write `returns TYPE`"),
    INGOT_OPTION("schema", INGOT_OPTION_TEXT),
    INGOT_OPTION("connection", INGOT_OPTION_TEXT),
    INGOT_OPTION("enabled", INGOT_OPTION_BOOLEAN),
    INGOT_OPTION("tags", INGOT_OPTION_NAMES),
    INGOT_OPTION("description", INGOT_OPTION_TEXT),
    INGOT_END_OF_OPTIONS,
};

void sql_functions_declare(compiler *self, draft *made)
{
    made->valid = options_check_table(self->scope, function_options, draft_title(self, made),
                                      made->header, self->found);
    endpoints_assign(self, made, "connection");
}

void sql_functions_link(compiler *self, draft *made)
{
    ingot_scope *scope = self->scope;
    expansion piece = expansion_of_body(made->definition, "the function");
    draft_expand_query(self, made, &piece);
    if (!made->valid || made->node.query == NULL) {
        return;
    }
    const ingot_value *returns = ingot_get(made->header, "returns");
    const ingot_value *arguments = ingot_get(made->header, "arguments");
    ingot_function *function =
        INGOT_MAKE(scope, ingot_function, .name = made->node.relation, .returns = returns->text,
                   .expression = made->node.query->text);
    compiler_check(self, columns_check_type(scope, returns));
    for (size_t i = 0; arguments != NULL && i < arguments->items.count; i++) {
        const ingot_value *type = arguments->items.items[i];
        compiler_check(self, columns_check_type(scope, type));
        INGOT_PUSH(scope, function->arguments,
                   INGOT_MAKE(scope, ingot_column, .name = type->key, .type = type->text,
                              .place = type->key_place));
    }
    made->node.function = function;
    if (made->node.endpoint->adapter->define_function == NULL) {
        compiler_check(self, ingot_fail_at(scope, made->node.place, "unsupported",
                                           "adapter \"%s\" has no SQL functions",
                                           made->node.endpoint->adapter->name));
    }
}
