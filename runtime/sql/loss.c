#include "sql/loss.h"

#define OPENING "[[column \""
#define CLOSING " cannot hold]]"

enum { BRACKETS = 2, SHOWN_CHARACTERS = 80 };

static const char *before_value(ingot_scope *scope, const ingot_column *wanted)
{
    return ingot_format(scope, OPENING "%s\" has the value '", wanted->name);
}

static const char *after_value(ingot_scope *scope, const ingot_column *wanted)
{
    return ingot_format(scope, "', which %s" CLOSING, wanted->type);
}

/* The cast is applied to every row. In a branch of its own, a planner might try it on a constant
 * that never takes that branch. */
const char *loss_guard(ingot_scope *scope, const char *value, const char *violation,
                       const ingot_column *wanted)
{
    return ingot_sql(scope,
                     "CASE WHEN CAST(CASE WHEN %s\n"
                     "    THEN %L || substr(CAST(%s AS %{varchar}), 1, %D) || %L\n"
                     "    ELSE '0' END AS INTEGER) = 0 THEN %s END",
                     violation, before_value(scope, wanted), value, (int64_t)SHOWN_CHARACTERS,
                     after_value(scope, wanted), value);
}

static ingot_status complain(ingot_scope *scope, const char *text)
{
    const char *start = strstr(text, OPENING);
    const char *end = start != NULL ? strstr(start, CLOSING) : NULL;
    if (end == NULL) {
        return INGOT_OK;
    }
    start += BRACKETS;
    end += strlen(CLOSING) - BRACKETS;
    ingot_fail(scope, "lossy_conversion", "%.*s", (int)(end - start), start);
    return ingot_hint(scope, "round or cast the value in the query, or give the column a type that "
                             "holds it");
}

void loss_explain(ingot_scope *scope)
{
    if (scope->error != NULL) {
        (void)complain(scope, scope->error->message);
    }
}

ingot_status loss_refuse(ingot_scope *scope, const ingot_column *wanted, const char *value)
{
    return complain(scope, ingot_format(scope, "%s%s%s", before_value(scope, wanted), value,
                                        after_value(scope, wanted)));
}
