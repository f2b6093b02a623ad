#include "project/toml_parser.h"

#define TOML_HEADER_ONLY 1
#define TOML_EXCEPTIONS 0
#define TOML_ENABLE_FORMATTERS 0
// Some malformed files break toml++'s assertions on their way to a proper error. They must
// neither end the process nor, as they would under NDEBUG, become assumptions for the optimizer.
#undef NDEBUG
#define TOML_ASSERT(condition) static_cast<void>(0)
#include <toml++/toml.h>

#include <algorithm>
#include <vector>

namespace
{

toml_position position_of(const toml::source_position &position)
{
    return {position.line, position.column};
}

toml_item describe(const toml::node &node)
{
    toml_item item{};
    item.start = position_of(node.source().begin);
    item.end = position_of(node.source().end);
    if (const auto *string = node.as_string()) {
        item.kind = TOML_KIND_STRING;
        item.text = string->get().data();
        item.length = string->get().size();
    } else if (const auto *integer = node.as_integer()) {
        item.kind = TOML_KIND_INTEGER;
        item.integer = integer->get();
    } else if (const auto *real = node.as_floating_point()) {
        item.kind = TOML_KIND_FLOAT;
        item.real = real->get();
    } else if (const auto *boolean = node.as_boolean()) {
        item.kind = TOML_KIND_BOOLEAN;
        item.integer = boolean->get() ? 1 : 0;
    } else if (node.is_table() || node.is_array()) {
        item.kind = node.is_table() ? TOML_KIND_TABLE : TOML_KIND_ARRAY;
    } else {
        item.kind = TOML_KIND_MOMENT;
    }
    return item;
}

using entry = std::pair<const toml::key *, const toml::node *>;

// toml++ keeps a table sorted by key.
std::vector<entry> entries_in_file_order(const toml::node &node)
{
    std::vector<entry> entries;
    if (const auto *table = node.as_table()) {
        for (const auto &[key, value] : *table) {
            entries.emplace_back(&key, &value);
        }
        std::sort(entries.begin(), entries.end(), [](const entry &left, const entry &right) {
            return left.first->source().begin < right.first->source().begin;
        });
    } else if (const auto *array = node.as_array()) {
        for (const auto &value : *array) {
            entries.emplace_back(nullptr, &value);
        }
    }
    return entries;
}

bool walk(const toml_visitor &visitor, void *parent, int depth, const entry &current)
{
    const auto &[key, node] = current;
    toml_item item = describe(*node);
    if (key != nullptr) {
        item.key = key->data();
        item.key_length = key->length();
        item.key_start = position_of(key->source().begin);
    }
    void *made = visitor.visit(visitor.argument, parent, depth, &item);
    if (made == nullptr) {
        return false;
    }
    const std::vector<entry> entries = entries_in_file_order(*node);
    return std::all_of(entries.begin(), entries.end(),
                       [&](const entry &inner) { return walk(visitor, made, depth + 1, inner); });
}

} // namespace

bool toml_walk(const char *text, const toml_visitor *visitor)
{
    const toml::parse_result result = toml::parse(std::string_view(text));
    if (!result) {
        const std::string_view problem = result.error().description();
        visitor->refuse(visitor->argument, position_of(result.error().source().begin),
                        problem.data(), problem.size());
        return false;
    }
    return walk(*visitor, nullptr, 0, {nullptr, &result.table()});
}
