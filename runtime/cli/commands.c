#include "cli/commands.h"

#define COMMAND(name) extern const command name##_command;
#include "command_list.h"
#undef COMMAND

#define COMMAND(name) &name##_command,
static const command *const commands[] = {
#include "command_list.h" // NOLINT(readability-duplicate-include)
};
#undef COMMAND

const command *command_find(const char *name)
{
    for (size_t i = 0; i < INGOT_COUNT(commands); i++) {
        if (strcmp(commands[i]->name, name) == 0) {
            return commands[i];
        }
    }
    return NULL;
}

ingot_names command_names(ingot_scope *scope)
{
    ingot_names names = {0};
    for (size_t i = 0; i < INGOT_COUNT(commands); i++) {
        INGOT_PUSH(scope, names, commands[i]->name);
    }
    return names;
}
