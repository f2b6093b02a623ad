#include "late_commits.h"

enum { HELD, MISSING, MISSING_SINCE };

ingot_status late_commits_find(ingot_ctx *ctx, const watermark *mark, late_commits *found)
{
    INGOT_TRY(ingot_list_open(ctx, mark->column, &found->open));
    for (size_t i = 0; mark->value != NULL && mark->open != NULL && i < mark->open->items.count;
         i++) {
        const ingot_value *entry = mark->open->items.items[i];
        if (ingot_get(found->open, entry->key) == NULL && !ingot_is(entry, "from", mark->value) &&
            ingot_get_integer(entry, "run", 0) <
                ingot_get_integer(found->ended, "run", INT64_MAX)) {
            found->ended = entry;
        }
    }
    return INGOT_OK;
}

static const char *since(ingot_ctx *ctx, const ingot_column *column, const ingot_value *entry)
{
    return finite_rows(ctx, column, ingot_get_boolean(entry, "strict", false) ? ">" : ">=",
                       ingot_get_text(entry, "from", NULL));
}

/* Without a key, a row is certainly missing only if the table has none with its value. */
static const char *missing_rows(const reading *self, const subset *behind, const char *held)
{
    ingot_ctx *ctx = self->ctx;
    ingot_scope *scope = ctx->scope;
    ingot_names names = {0};
    ingot_buffer known = ingot_new_buffer(scope);
    ingot_buffer match = ingot_new_buffer(scope);
    INGOT_PUSH(scope, names, self->column->name);
    for (size_t i = 0; i < ctx->unique_key.count; i++) {
        INGOT_PUSH(scope, names, ctx->unique_key.items[i]);
    }
    for (size_t i = 0; i < names.count; i++) {
        const ingot_column *given = ingot_find_column(&self->staged->columns, names.items[i]);
        const ingot_column *stored = ingot_find_column(&ctx->existing->columns, names.items[i]);
        if (i == 0 || (stored != NULL && stored->family == given->family)) {
            ingot_append_sql(&known, " AND source.%I IS NOT NULL", given->name);
            ingot_append_sql(&match, " AND target.%I %s source.%I", stored->name,
                             ingot_equality(given), given->name);
        }
    }
    return ingot_sql(scope,
                     "SELECT * FROM %s AS source WHERE %s%s\n"
                     "    AND NOT EXISTS (SELECT 1 FROM %s AS target WHERE %s%s)",
                     self->staged->sql, behind->condition, known.text, ctx->existing->sql, held,
                     match.text);
}

/* Sets `*added` to the counts of the missing rows, if it is safe to add them. */
static ingot_status add_missing(reading *self, const late_commits *found, const watermark *mark,
                                const subset *behind, const ingot_rows **added)
{
    ingot_ctx *ctx = self->ctx;
    ingot_scope *scope = ctx->scope;
    const ingot_column *stored = ingot_find_column(&ctx->existing->columns, self->column->name);
    if (stored == NULL || behind->count == 0 || ingot_is_shared(ctx)) {
        return INGOT_OK;
    }
    const char *held = since(ctx, stored, found->ended);
    const char *missing = missing_rows(self, behind, held);
    ingot_buffer each = ingot_new_buffer(scope);
    const ingot_rows *counts = NULL;
    for (size_t i = 0; i < mark->open->items.count; i++) {
        ingot_append_sql(&each, ",\n    %{count_where}(%s)",
                         since(ctx, self->column, mark->open->items.items[i]));
    }
    INGOT_TRY(
        ingot_query(ctx->adapter,
                    ingot_sql(scope,
                              "SELECT (SELECT COUNT(*) FROM %s AS target WHERE %s), COUNT(*)%s\n"
                              "FROM %Q AS missing",
                              ctx->existing->sql, held, each.text, missing),
                    &counts));
    if ((int64_t)count_at(counts, HELD) == ingot_get_integer(found->ended, "written", 0) &&
        count_at(counts, MISSING) > 0) {
        ingot_append_sql(&self->late, "\nUNION ALL\n%s", missing);
        *added = counts;
    }
    return INGOT_OK;
}

static void warn_of_surplus(ingot_ctx *ctx, const ingot_value *ended, size_t staged, size_t added)
{
    const int64_t surplus = (int64_t)(staged - added) - ingot_get_integer(ended, "written", 0);
    if (surplus > 0) {
        ingot_log(ctx, INGOT_LOG_WARNING,
                  "rows were committed behind the watermark, from %s on, and the table cannot tell "
                  "which: %lld left out; add them by hand",
                  ingot_get_text(ended, "from", "its start"), (long long)surplus);
    }
}

static ingot_value *new_entry(ingot_ctx *ctx, const watermark *mark)
{
    ingot_scope *scope = ctx->scope;
    ingot_value *entry = ingot_new_value(scope, INGOT_MAPPING);
    ingot_put_text(scope, entry, "from", mark->value);
    ingot_put(scope, entry, "strict", mark->ties == NULL ? ingot_new_boolean(scope, true) : NULL);
    ingot_put(scope, entry, "run", ingot_new_integer(scope, ctx->started_at));
    ingot_put(scope, entry, "written",
              ingot_new_integer(scope, ingot_get_integer(mark->ties, "count", 0) +
                                           ingot_get_integer(mark->ahead, "count", 0)));
    return entry;
}

static void keep_open(ingot_scope *scope, ingot_value *open, const char *name, ingot_value *entry,
                      size_t added)
{
    ingot_put(scope, entry, "written",
              ingot_new_integer(scope, ingot_get_integer(entry, "written", 0) + (int64_t)added));
    ingot_put(scope, open, name, entry);
}

ingot_status late_commits_take(reading *self, const late_commits *found, const watermark *mark,
                               const subset *behind, usual_rows usual, const ingot_value **open)
{
    ingot_scope *scope = self->ctx->scope;
    const ingot_rows *added = NULL;
    if (found->ended != NULL) {
        INGOT_TRY(add_missing(self, found, mark, behind, &added));
        const size_t missing = added != NULL ? count_at(added, MISSING) : 0;
        self->repeated += behind->count - missing;
        warn_of_surplus(self->ctx, found->ended, behind->count + usual.staged,
                        missing + usual.added);
    }
    ingot_value *next = ingot_new_value(scope, INGOT_MAPPING);
    for (size_t i = 0; mark->open != NULL && i < mark->open->items.count; i++) {
        const ingot_value *entry = mark->open->items.items[i];
        if (ingot_get(found->open, entry->key) != NULL) {
            keep_open(scope, next, entry->key, ingot_copy_value(scope, entry),
                      usual.added + (added != NULL ? count_at(added, MISSING_SINCE + i) : 0));
        }
    }
    for (size_t i = 0; found->open != NULL && i < found->open->items.count; i++) {
        const char *name = found->open->items.items[i]->key;
        if (ingot_get(next, name) == NULL) {
            keep_open(scope, next, name, new_entry(self->ctx, mark), usual.added);
        }
    }
    *open = next->items.count > 0 ? next : NULL;
    return INGOT_OK;
}
