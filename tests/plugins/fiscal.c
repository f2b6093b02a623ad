/* A platform team's plain C, both exported as it is and offered as a plugin's function. */
#include <ingot/plugin.h>
#include <stdio.h>
#include <stdlib.h>

#define EXPORTED __attribute__((visibility("default")))

EXPORTED char *fiscal_start(int32_t year, int32_t quarter);
EXPORTED void fiscal_free(void *text);
EXPORTED bool fiscal_agree(bool left, bool right);
EXPORTED const char *fiscal_echo(const char *text);

/* The fiscal year starts in February. */
char *fiscal_start(int32_t year, int32_t quarter)
{
    char *text = NULL;
    return asprintf(&text, "%04d-%02d-01", year, quarter * 3 - 1) < 0 ? NULL : text;
}

void fiscal_free(void *text)
{
    free(text);
}

bool fiscal_agree(bool left, bool right)
{
    return left == right;
}

const char *fiscal_echo(const char *text)
{
    return text;
}

static const ingot_native_function start = {
    .size = sizeof start,
    .name = "quarter_start",
    .signature = "(int32, int32) -> text",
    .address = (void (*)(void))fiscal_start,
    .free_text = fiscal_free,
};

static const ingot_native_function *const functions[] = {&start, NULL};

INGOT_PLUGIN(.name = "fiscal", .functions = functions)
