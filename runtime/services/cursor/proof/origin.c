#include "services/cursor/proof/origin.h"

static bool is_countable(value_type type)
{
    return steps_is_time(type) || type.family == INGOT_FAMILY_INTEGER;
}

origin *origin_unknown(ingot_scope *scope, const char *obstacle)
{
    origin *made = INGOT_NEW(scope, origin);
    made->type.name = "";
    made->obstacle = obstacle;
    return made;
}

origin *origin_of_column(ingot_scope *scope, mention *read, const ingot_column *column)
{
    const value_type type = {column->family, ingot_base_type(column)};
    origin *made = origin_unknown(scope, NULL);
    made->mention = read;
    made->column = column;
    made->grain = type.family == INGOT_FAMILY_DATE ? INGOT_GRAIN_DAY : INGOT_GRAIN_NONE;
    if (type.name != NULL && (is_countable(type) || type.family == INGOT_FAMILY_DECIMAL)) {
        made->type = type;
    } else {
        made->obstacle = ingot_format(
            scope, "its column \"%s\" is not a date, a timestamp or a number", column->name);
    }
    return made;
}

origin *origin_pass(ingot_scope *scope, origin *input, const char *obstacle)
{
    origin *made = origin_unknown(scope, obstacle);
    made->type = input->type;
    made->grain = input->grain;
    INGOT_PUSH(scope, made->inputs, input);
    return made;
}

origin *origin_apply(ingot_scope *scope, origin *input, path_step step, const char *session_zone)
{
    path_step *kept = INGOT_NEW(scope, path_step);
    *kept = step;
    kept->from = input->type;
    origin *made = origin_pass(scope, input, NULL);
    made->step = kept;
    made->type = kept->to;
    made->grain = steps_grain_after(kept, input->grain, session_zone);
    return made;
}

static bool changes_no_value(value_type from, value_type to)
{
    return from.family == to.family &&
           (strcasecmp(from.name, to.name) == 0 || to.family == INGOT_FAMILY_INTEGER ||
            (steps_is_time(to) && !steps_may_round(to) && !steps_may_be_finer(from)));
}

origin *origin_cast(ingot_scope *scope, origin *input, value_type type)
{
    if (changes_no_value(input->type, type)) {
        return input;
    }
    origin *made = origin_apply(scope, input, (path_step){.kind = STEP_CAST, .to = type}, NULL);
    if (input->type.family != INGOT_FAMILY_OTHER &&
        !(steps_is_time(input->type) && steps_is_time(type))) {
        made->obstacle = NOT_ORDER_KEEPING;
    }
    return made;
}

/* A date gives way to a timestamp, and that to one with a zone. */
static value_type wider_type(value_type one, value_type other)
{
    if (one.family == other.family &&
        (ingot_equal(one.name, other.name) || one.family == INGOT_FAMILY_INTEGER)) {
        return one;
    }
    if (!steps_is_time(one) || !steps_is_time(other) || steps_may_be_finer(one) ||
        steps_may_be_finer(other)) {
        return (value_type){INGOT_FAMILY_OTHER, ""};
    }
    return steps_plain_type(one.family > other.family ? one.family : other.family);
}

origin *origin_unite(ingot_scope *scope, const origins *branches)
{
    origin *made = origin_unknown(scope, NULL);
    for (size_t i = 0; i < branches->count; i++) {
        const origin *branch = branches->items[i];
        made->type = i == 0 ? branch->type : wider_type(made->type, branch->type);
        made->grain = i == 0 ? branch->grain : steps_common_grain(made->grain, branch->grain);
    }
    for (size_t i = 0; i < branches->count; i++) {
        origin *branch = branches->items[i];
        if (made->type.family != INGOT_FAMILY_OTHER) {
            branch = origin_cast(scope, branch, made->type);
        } else if (branch->type.family != INGOT_FAMILY_OTHER) {
            branch =
                origin_pass(scope, branch, "the type that UNION ALL gives the cursor is not known");
        }
        INGOT_PUSH(scope, made->inputs, branch);
    }
    return made;
}
