#include "plugin/toolkit.h"

#include "base/clock.h"
#include "base/error.h"
#include "base/map.h"
#include "base/scope.h"
#include "base/secrets.h"
#include "base/text.h"
#include "base/value.h"
#include "sql/builder.h"
#include "sql/lexer.h"

static const ingot_toolkit toolkit = {
    .size = sizeof toolkit,
    .open_scope = scope_open,
    .close_scope = scope_close,
    .on_close = scope_on_close,
    .allocate = scope_allocate,
    .grow = scope_grow,
    .fail = error_set,
    .copy_error = error_adopt,
    .conceal = secrets_conceal,
    .redact = secrets_redact,
    .nearest = text_nearest,
    .append = text_append,
    .append_format = text_append_format,
    .append_sql = builder_append,
    .hash = text_hash,
    .fit_name = text_fit_name,
    .new_map = map_new,
    .map_get = map_get,
    .map_put = map_put,
    .new_value = value_new,
    .copy_value = value_copy,
    .put = value_put,
    .to_json = value_to_json,
    .from_json = value_from_json,
    .next_token = lexer_next,
    .parse_duration = duration_parse,
    .next_token_in = lexer_next_in,
};

ingot_scope *toolkit_open_root(void)
{
    return secrets_open_root(&toolkit);
}
