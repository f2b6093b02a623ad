#include "cli/help.h"

#include "base/text.h"
#include "cli/commands.h"

static void append_flags(ingot_buffer *text, const char *title, const flag_table *known,
                         ingot_names names)
{
    if (names.count > 0) {
        ingot_append_format(text, "\n\n%s:", title);
    }
    for (size_t i = 0; i < names.count; i++) {
        ingot_append_format(text, "\n%s",
                            flag_help_line(text->scope, flag_table_find(known, names.items[i])));
    }
}

const char *help_text(ingot_scope *scope, const flag_table *known, const command *chosen)
{
    ingot_buffer text = ingot_new_buffer(scope);
    if (chosen != NULL) {
        ingot_append_format(&text, "Usage: ingot %s%s%s [flags]\n\n%s", chosen->name,
                            chosen->operands != NULL ? " " : "",
                            chosen->operands != NULL ? chosen->operands : "", chosen->summary);
        if (chosen->details != NULL) {
            ingot_append_format(&text, "\n\n%s", chosen->details);
        }
        append_flags(&text, "Flags", known, flag_table_names(scope, known, chosen));
    } else {
        ingot_append(&text, "Usage: ingot COMMAND [flags]\n\n"
                            "Builds a folder of SQL models. A model is published whole, after its "
                            "audits pass, or not at all.\n\nCommands:");
        const ingot_names names = command_names(scope);
        for (size_t i = 0; i < names.count; i++) {
            ingot_append_format(&text, "\n  %-10s %s", names.items[i],
                                command_find(names.items[i])->summary);
        }
    }
    append_flags(&text, "Flags of every command", known, text_split(scope, COMMON_FLAGS, ' '));
    return text.text;
}
