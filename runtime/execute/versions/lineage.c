#include "execute/versions/lineage.h"

#include "base/text.h"
#include "compile/logic.h"

/* A record keeps this many earlier versions. A model that lags further behind its parent is checked
 * without the parent's old logic. */
enum { MOST_EARLIER = 6 };

#define CALL_MARK "()"

const char *lineage_name(ingot_scope *scope, const node *subject)
{
    return subject->kind == NODE_FUNCTION ? ingot_format(scope, "%s" CALL_MARK, subject->name)
                                          : subject->name;
}

const node *lineage_node(ingot_scope *scope, const compiled_project *compiled, const char *name)
{
    const node *found = ingot_map_get(scope, compiled->by_name, name);
    return found != NULL || !text_ends_with(name, CALL_MARK)
               ? found
               : ingot_map_get(scope, compiled->functions_by_name,
                               ingot_copy_bytes(scope, name, strlen(name) - strlen(CALL_MARK)));
}

static const char *hexadecimal(ingot_scope *scope, uint64_t hash)
{
    return ingot_format(scope, "%016llx", (unsigned long long)hash);
}

static ingot_value *signature_of(ingot_scope *scope, const ingot_function *function)
{
    ingot_value *signature = ingot_new_value(scope, INGOT_MAPPING);
    ingot_value *arguments = ingot_new_value(scope, INGOT_MAPPING);
    for (size_t i = 0; i < function->arguments.count; i++) {
        const ingot_column *argument = function->arguments.items[i];
        ingot_put_text(scope, arguments, argument->name, argument->type);
    }
    ingot_put(scope, signature, "arguments", arguments);
    ingot_put_text(scope, signature, "returns", function->returns);
    return signature;
}

ingot_value *lineage_of_file(ingot_scope *scope, const node *subject)
{
    const node_logic *logic = &subject->logic;
    ingot_value *lineage = ingot_new_value(scope, INGOT_MAPPING);
    ingot_put_text(scope, lineage, "logic", hexadecimal(scope, logic_hash(scope, subject)));
    ingot_put_text(scope, lineage, "setup", hexadecimal(scope, logic->setup));
    ingot_put_text(scope, lineage, "unique_key", *logic->key != '\0' ? logic->key : NULL);
    if (logic->is_live || subject->kind == NODE_FUNCTION) {
        ingot_put(scope, lineage, "live", ingot_new_boolean(scope, true));
    }
    if (logic->is_followed && subject->query != NULL) {
        ingot_put_text(scope, lineage, "sql", ingot_redact(scope, subject->query->text));
    }
    if (logic->is_followed && subject->function != NULL) {
        ingot_put(scope, lineage, "signature", signature_of(scope, subject->function));
    }
    ingot_put(scope, lineage, "parents", ingot_new_value(scope, INGOT_MAPPING));
    if (logic->is_followed || logic->is_incremental) {
        ingot_put(scope, lineage, "upstream", ingot_new_value(scope, INGOT_MAPPING));
    }
    return lineage;
}

static void widen_span(ingot_scope *scope, ingot_value *upstream, const char *name,
                       const int64_t *span)
{
    const ingot_value *known = ingot_get(upstream, name);
    ingot_value *wider = ingot_new_value(scope, INGOT_SEQUENCE);
    for (size_t i = 0; i < SPAN_LENGTH; i++) {
        const bool is_oldest = i == OLDEST_BUILD || i == OLDEST_WRITE;
        const bool keeps = known != NULL && (lineage_span(known, i) < span[i]) == is_oldest;
        INGOT_PUSH(scope, wider->items,
                   ingot_new_integer(scope, keeps ? lineage_span(known, i) : span[i]));
    }
    ingot_put(scope, upstream, name, wider);
}

bool lineage_has_moves(const ingot_value *lineage)
{
    return ingot_get(ingot_get(lineage, "writes"), "moves") != NULL ||
           ingot_get_boolean(lineage, "follows_moves", false);
}

static void inherit_open(ingot_scope *scope, ingot_value *lineage, const ingot_value *above)
{
    if (above == NULL) {
        return;
    }
    ingot_value *open = (ingot_value *)ingot_get(lineage, "open");
    open = open != NULL ? open : ingot_new_value(scope, INGOT_MAPPING);
    for (size_t i = 0; i < above->items.count; i++) {
        const ingot_value *entry = above->items.items[i];
        ingot_put(scope, open, entry->key, ingot_copy_value(scope, entry));
    }
    ingot_put(scope, lineage, "open", open);
}

void lineage_add_parent(ingot_scope *scope, ingot_value *lineage, const node *parent,
                        const ingot_value *parents_lineage)
{
    ingot_value *upstream = (ingot_value *)ingot_get(lineage, "upstream");
    ingot_put_text(scope, (ingot_value *)ingot_get(lineage, "parents"), lineage_name(scope, parent),
                   ingot_get_text(parents_lineage, "version", ""));
    if (upstream != NULL && parent->logic.is_incremental) {
        const int64_t built = ingot_get_integer(parents_lineage, "built", 0);
        const int64_t serial = ingot_get_integer(ingot_get(parents_lineage, "writes"), "serial", 0);
        widen_span(scope, upstream, parent->name, (int64_t[]){built, built, serial, serial});
    }
    inherit_open(scope, lineage, ingot_get(parents_lineage, "open"));
    if (upstream != NULL && lineage_has_moves(parents_lineage)) {
        ingot_put(scope, lineage, "follows_moves", ingot_new_boolean(scope, true));
    }
    /* The parent's own upstream is inherited, unless the parent accumulates rows: those do not
     * change when its ancestors do. */
    const ingot_value *above = ingot_get(parents_lineage, "upstream");
    for (size_t i = 0;
         upstream != NULL && above != NULL && !parent->logic.accumulates && i < above->items.count;
         i++) {
        int64_t span[SPAN_LENGTH];
        for (size_t j = 0; j < SPAN_LENGTH; j++) {
            span[j] = lineage_span(above->items.items[i], j);
        }
        widen_span(scope, upstream, above->items.items[i]->key, span);
    }
}

void lineage_seal(ingot_scope *scope, ingot_value *lineage, const ingot_columns *columns)
{
    const ingot_value *parents = ingot_get(lineage, "parents");
    uint64_t sum = 0; /* so that their order does not matter */
    for (size_t i = 0; parents != NULL && i < parents->items.count; i++) {
        const ingot_value *parent = parents->items.items[i];
        sum += ingot_hash(scope, ingot_sql(scope, "%L %L", parent->key, parent->text));
    }
    ingot_buffer text = ingot_new_buffer(scope);
    ingot_append_format(&text, "%s\n%s\n%s", ingot_get_text(lineage, "logic", ""),
                        ingot_get_text(lineage, "unique_key", ""), hexadecimal(scope, sum));
    /* A seed's types are left out, since its rows decide those that are not declared. */
    for (size_t i = 0; columns != NULL && i < columns->count; i++) {
        ingot_append_sql(&text, "\n%I", columns->items[i]->name);
    }
    ingot_put_text(scope, lineage, "version", ingot_digest(scope, text.text));
}

static void copy_fields(ingot_scope *scope, ingot_value *to, const ingot_value *from,
                        const char *keys)
{
    const ingot_names names = text_split(scope, keys, ' ');
    for (size_t i = 0; i < names.count; i++) {
        ingot_put(scope, to, names.items[i],
                  ingot_copy_value(scope, ingot_get(from, names.items[i])));
    }
}

static void remember_version(ingot_scope *scope, ingot_value *record, const char *next)
{
    const ingot_value *known = ingot_get(record, "earlier");
    ingot_value *earlier = ingot_new_value(scope, INGOT_SEQUENCE);
    ingot_value *last = ingot_new_value(scope, INGOT_MAPPING);
    copy_fields(scope, last, record, "version setup parents sql signature");
    INGOT_PUSH(scope, earlier->items, last);
    for (size_t i = 0; known != NULL && i < known->items.count; i++) {
        if (earlier->items.count < MOST_EARLIER &&
            !ingot_is(known->items.items[i], "version", next)) {
            INGOT_PUSH(scope, earlier->items, known->items.items[i]);
        }
    }
    ingot_put(scope, record, "earlier", earlier);
}

void lineage_record(ingot_scope *scope, ingot_value *record, const node *subject,
                    const ingot_value *lineage)
{
    const char *version = ingot_get_text(lineage, "version", NULL);
    if (!subject->logic.is_followed) {
        ingot_put(scope, record, "earlier", NULL);
    } else if (ingot_get(record, "version") != NULL && !ingot_is(record, "version", version)) {
        remember_version(scope, record, version);
    }
    copy_fields(scope, record, lineage,
                "version logic setup unique_key parents live upstream follows_moves sql signature");
    ingot_put(scope, record, "open",
              subject->logic.is_gathered ? ingot_copy_value(scope, ingot_get(lineage, "open"))
                                         : NULL);
}

ingot_value *lineage_of_record(ingot_scope *scope, const node *subject, const ingot_value *record)
{
    ingot_value *lineage = ingot_new_value(scope, INGOT_MAPPING);
    copy_fields(
        scope, lineage, record,
        subject->logic.is_followed
            ? "version open setup parents built writes upstream follows_moves sql signature earlier"
            : "version open");
    return lineage;
}

const ingot_value *lineage_at(const ingot_value *lineage, const char *version)
{
    const ingot_value *earlier = ingot_get(lineage, "earlier");
    for (size_t i = 0; earlier != NULL && i < earlier->items.count; i++) {
        if (ingot_is(earlier->items.items[i], "version", version)) {
            return earlier->items.items[i];
        }
    }
    return ingot_is(lineage, "version", version) ? lineage : NULL;
}
