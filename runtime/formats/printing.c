#include "formats/printing.h"

#include "base/text.h"
#include "formats/tree.h"
#include "sql/literal.h"

/* Whether the text is read as itself without quotes, in a header, in YAML and as a TOML key. */
static bool is_bare(ingot_scope *scope, const char *text)
{
    ingot_value *probe = ingot_new_text(scope, text);
    literal_infer_type(probe);
    return probe->type == INGOT_TEXT && text[0] != '\0' &&
           text[strspn(text, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_")] ==
               '\0';
}

/* JSON's strings are TOML's and YAML's too. */
static const char *json_word(ingot_scope *scope, const char *text)
{
    return is_bare(scope, text) ? text : ingot_to_json(scope, ingot_new_text(scope, text));
}

static void append_toml_value(ingot_buffer *out, const ingot_value *value)
{
    if (value->type != INGOT_SEQUENCE && value->type != INGOT_MAPPING) {
        ingot_append(out,
                     value->type == INGOT_REAL ? value->text : ingot_to_json(out->scope, value));
        return;
    }
    ingot_append(out, value->type == INGOT_MAPPING ? "{" : "[");
    for (size_t i = 0; i < value->items.count; i++) {
        const ingot_value *item = value->items.items[i];
        ingot_append(out, i > 0 ? ", " : "");
        if (value->type == INGOT_MAPPING) {
            ingot_append_format(out, "%s = ", json_word(out->scope, item->key));
        }
        append_toml_value(out, item);
    }
    ingot_append(out, value->type == INGOT_MAPPING ? "}" : "]");
}

static void append_toml_table(ingot_buffer *out, const char *path, const ingot_value *table)
{
    ingot_scope *scope = out->scope;
    bool needs_title = table->items.count == 0;
    for (size_t i = 0; i < table->items.count; i++) {
        needs_title |= table->items.items[i]->type != INGOT_MAPPING;
    }
    if (needs_title && path[0] != '\0') {
        ingot_append_format(out, "%s[%s]\n", out->length > 0 ? "\n" : "", path);
    }
    for (size_t i = 0; i < table->items.count; i++) {
        const ingot_value *entry = table->items.items[i];
        if (entry->type != INGOT_MAPPING && entry->type != INGOT_NULL) {
            ingot_append_format(out, "%s = ", json_word(scope, entry->key));
            append_toml_value(out, entry);
            ingot_append(out, "\n");
        }
    }
    for (size_t i = 0; i < table->items.count; i++) {
        const ingot_value *entry = table->items.items[i];
        if (entry->type == INGOT_MAPPING) {
            append_toml_table(out,
                              ingot_format(scope, "%s%s%s", path, path[0] != '\0' ? "." : "",
                                           json_word(scope, entry->key)),
                              entry);
        }
    }
}

const char *print_toml(ingot_scope *scope, const ingot_value *document)
{
    ingot_buffer out = ingot_new_buffer(scope);
    append_toml_table(&out, "", document);
    return out.text;
}

static void append_header_word(ingot_buffer *out, const char *text, bool quoted)
{
    if (!quoted && is_bare(out->scope, text)) {
        ingot_append(out, text);
        return;
    }
    text = tree_replace_text(out->scope, text, "\\", "\\\\");
    ingot_append_format(out, "\"%s\"", tree_replace_text(out->scope, text, "\"", "\\\""));
}

/* The entries of the header, and the lists and maps among them, take a line each. */
static void append_header_value(ingot_buffer *out, const ingot_value *value, int depth)
{
    if (value->type == INGOT_TEXT) {
        append_header_word(out, value->text, text_starts_with(value->text, "__") || value->quoted);
        return;
    }
    if (value->type == INGOT_NULL || literal_is_scalar(value)) {
        ingot_append(out, value->type == INGOT_NULL ? "null" : value->text);
        return;
    }
    if (value->type == INGOT_CALL) {
        ingot_append(out, value->text);
        ingot_append(out, text_starts_with(value->text, "__") ? "" : " ");
    }
    const bool is_tall = depth == 0 || (depth == 1 && value->items.count > 0 &&
                                        !literal_is_scalar(value->items.items[0]));
    ingot_append(out, value->type == INGOT_SEQUENCE ? "[" : "(");
    for (size_t i = 0; i < value->items.count; i++) {
        const ingot_value *item = value->items.items[i];
        ingot_append(out, i > 0 ? "," : "");
        ingot_append_format(out, "%s%*s", is_tall ? "\n" : "", is_tall ? 2 * depth + 2 : i > 0, "");
        if (value->type != INGOT_SEQUENCE && item->key != NULL) {
            append_header_word(out, item->key, false);
            ingot_append(out, " ");
        }
        append_header_value(out, item, depth + 1);
    }
    if (is_tall && value->items.count > 0) {
        ingot_append_format(out, ",\n%*s", 2 * depth, "");
    }
    ingot_append(out, value->type == INGOT_SEQUENCE ? "]" : ")");
}

const char *print_header(ingot_scope *scope, const char *keyword, const ingot_value *header)
{
    ingot_buffer out = ingot_new_buffer(scope);
    ingot_append_format(&out, "%s ", keyword);
    append_header_value(&out, header, 0);
    ingot_append(&out, ";\n");
    return out.text;
}

/* Whether the text has several lines, and nothing that a literal block would lose. */
static bool suits_block(const char *text)
{
    for (const unsigned char *at = (const unsigned char *)text; *at != '\0'; at++) {
        if ((*at < ' ' && *at != '\n' && *at != '\t') || *at >= 0x7F) {
            return false;
        }
    }
    return strchr(text, '\n') != NULL && !text_ends_with(text, "\n");
}

void print_yaml_item(ingot_buffer *out, const ingot_value *mapping)
{
    ingot_scope *scope = out->scope;
    for (size_t i = 0; i < mapping->items.count; i++) {
        const ingot_value *entry = mapping->items.items[i];
        const char *spelled =
            entry->type != INGOT_TEXT ? ingot_to_json(scope, entry)
            : suits_block(entry->text)
                ? ingot_format(scope, "|2-\n      %s",
                               tree_replace_text(scope, entry->text, "\n", "\n      "))
                : json_word(scope, entry->text);
        ingot_append_format(out, "  %s %s: %s\n", i == 0 ? "-" : " ", json_word(scope, entry->key),
                            spelled);
    }
}
