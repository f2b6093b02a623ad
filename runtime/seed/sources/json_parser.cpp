#include "seed/sources/json_parser.h"

#include <rapidjson/error/en.h>
#include <rapidjson/reader.h>

namespace
{

class piece_stream
{
  public:
    using Ch = char;

    explicit piece_stream(const json_visitor *given) : visitor(given)
    {
        refill();
    }

    bool has_ended() const
    {
        return at == nullptr;
    }

    Ch Peek() const
    {
        return has_ended() ? '\0' : *at;
    }

    Ch Take()
    {
        const Ch taken = Peek();
        visitor->position->line += taken == '\n' ? 1 : 0;
        visitor->position->offset++;
        if (!has_ended() && ++at == end) {
            refill();
        }
        return taken;
    }

    size_t Tell() const
    {
        return visitor->position->offset;
    }

    // RapidJSON names these, but calls them only when it parses in place.
    Ch *PutBegin()
    {
        return nullptr;
    }
    void Put(Ch)
    {
    }
    size_t PutEnd(Ch *)
    {
        return 0;
    }

  private:
    void refill()
    {
        size_t length = 0;
        at = visitor->read(visitor->argument, &length);
        end = at != nullptr ? at + length : nullptr;
    }

    const json_visitor *visitor;
    const char *at = nullptr;
    const char *end = nullptr;
};

struct relay : rapidjson::BaseReaderHandler<rapidjson::UTF8<>, relay> {
    const json_visitor *visitor = nullptr;

    bool pass(json_kind kind, const char *text = "", size_t length = 0) const
    {
        return visitor->visit(visitor->argument, kind, text, length);
    }
    bool Null() const
    {
        return pass(JSON_NULL, "null", 4);
    }
    bool Bool(bool value) const
    {
        return value ? pass(JSON_BOOLEAN, "true", 4) : pass(JSON_BOOLEAN, "false", 5);
    }
    bool RawNumber(const char *text, rapidjson::SizeType length, bool) const
    {
        return pass(JSON_NUMBER, text, length);
    }
    bool String(const char *text, rapidjson::SizeType length, bool) const
    {
        return pass(JSON_STRING, text, length);
    }
    bool Key(const char *text, rapidjson::SizeType length, bool) const
    {
        return pass(JSON_KEY, text, length);
    }
    bool StartObject() const
    {
        return pass(JSON_OBJECT);
    }
    bool StartArray() const
    {
        return pass(JSON_LIST);
    }
    bool EndObject(rapidjson::SizeType) const
    {
        return pass(JSON_END);
    }
    bool EndArray(rapidjson::SizeType) const
    {
        return pass(JSON_END);
    }
};

} // namespace

const char *json_walk(const json_visitor *visitor)
{
    // Python writes NaN and Infinity.
    constexpr unsigned flags = rapidjson::kParseNumbersAsStringsFlag |
                               rapidjson::kParseStopWhenDoneFlag | rapidjson::kParseNanAndInfFlag;
    piece_stream text(visitor);
    rapidjson::Reader reader;
    relay handler;
    handler.visitor = visitor;
    for (rapidjson::SkipWhitespace(text); !text.has_ended(); rapidjson::SkipWhitespace(text)) {
        if (reader.Parse<flags>(text, handler).IsError()) {
            return rapidjson::GetParseError_En(reader.GetParseErrorCode());
        }
    }
    return nullptr;
}
