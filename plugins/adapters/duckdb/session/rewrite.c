#include "session/rewrite.h"

#include <stdlib.h>

#include "session/names.h"

duckdb_pieces duckdb_split(ingot_scope *scope, const char *sql)
{
    duckdb_pieces pieces = {0};
    for (ingot_scanner at = ingot_scan(scope, sql); ingot_scanning(&at); ingot_advance(&at)) {
        const char *start = ingot_token_end(at.previous);
        if (!ingot_ends_statement(&at)) {
            ingot_finish_statement(&at, "");
            INGOT_PUSH(scope, pieces,
                       (ingot_token){.start = start, .length = (size_t)(at.token.start - start)});
        }
    }
    return pieces;
}

typedef struct rewriter {
    duckdb_rewriting result;
    ingot_buffer text;
    const char *copied; /* how far into the original */
} rewriter;

static void replace(rewriter *self, const char *start, const char *end, const char *replacement)
{
    ingot_append_bytes(&self->text, self->copied, (size_t)(start - self->copied));
    INGOT_PUSH(self->text.scope, self->result.edits,
               (duckdb_edit){self->text.length, strlen(replacement), (size_t)(end - start)});
    ingot_append(&self->text, replacement);
    self->copied = end;
}

static void fill_parameter(rewriter *self, ingot_token dollar, const ingot_names *parameters)
{
    const ingot_token digits = ingot_next_token(self->text.scope, dollar.start + 1);
    const bool plain = strspn(digits.start, "0123456789") == digits.length;
    const size_t number = plain ? strtoul(digits.start, NULL, 10) : 0;

    if (number >= 1 && number <= parameters->count) {
        replace(self, dollar.start, digits.start + digits.length,
                ingot_sql(self->text.scope, " %L ", parameters->items[number - 1]));
    }
}

duckdb_rewriting duckdb_rewrite(ingot_scope *scope, const char *sql, const ingot_names *parameters,
                                const char *shared_name)
{
    rewriter self = {.result.sql = sql, .text = ingot_new_buffer(scope), .copied = sql};
    if (parameters->count == 0 && shared_name == NULL) {
        return self.result;
    }
    for (ingot_scanner at = ingot_scan(scope, sql); ingot_scanning(&at);) {
        const ingot_token first = at.token;
        const ingot_names parts = ingot_read_name(&at);
        if (parts.count == 2 && duckdb_same_name(parts.items[0], shared_name)) {
            replace(&self, first.start, first.start, ingot_sql(scope, " %I.", shared_name));
        } else if (parts.count == 0) {
            if (ingot_at(&at, "$")) {
                fill_parameter(&self, first, parameters);
            }
            ingot_advance(&at);
        }
    }
    ingot_append(&self.text, self.copied);
    self.result.sql = self.text.text;
    return self.result;
}

size_t duckdb_original_offset(const duckdb_rewriting *rewriting, size_t offset)
{
    size_t original = offset;
    for (size_t i = 0; i < rewriting->edits.count; i++) {
        const duckdb_edit edit = rewriting->edits.items[i];
        if (offset >= edit.start + edit.inserted) {
            original = original + edit.removed - edit.inserted;
        } else if (offset > edit.start) {
            original -= offset - edit.start;
        }
    }
    return original;
}
