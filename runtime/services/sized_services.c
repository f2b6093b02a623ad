#include "services/sized_services.h"

#include "base/full_size.h"
#include "execute/gate/gate.h"
#include "services/cursor/services.h"
#include "services/services.h"
#include "services/write/writes.h"

#define FULL(given) FULL_SIZE(ctx->scope, given)

static const ingot_columns *full_columns(ingot_ctx *ctx, const ingot_columns *given)
{
    ingot_columns *columns = INGOT_NEW(ctx->scope, ingot_columns);
    *columns = *given;
    FULL_SIZE_ITEMS(ctx->scope, columns);
    return columns;
}

static ingot_status run_audits(ingot_ctx *ctx, const ingot_relation *relation,
                               ingot_audit_results *results)
{
    return gate_run_audits(ctx, FULL(relation), results);
}

static ingot_status render(ingot_ctx *ctx, const ingot_rendering *rendering, const char **sql)
{
    return context_services.render(ctx, FULL(rendering), sql);
}

static ingot_status compare(ingot_ctx *ctx, const ingot_relation *table, ingot_findings *findings)
{
    return context_services.compare(ctx, FULL(table), findings);
}

static ingot_status inspect(ingot_ctx *ctx, const ingot_relation *named,
                            const ingot_relation **inspected)
{
    return context_services.inspect(ctx, FULL(named), inspected);
}

static ingot_status discard(ingot_ctx *ctx, const ingot_relation *relation)
{
    return context_services.discard(ctx, FULL(relation));
}

static ingot_status audit_delta(ingot_ctx *ctx, const ingot_relation *delta)
{
    return context_services.audit_delta(ctx, FULL(delta));
}

static ingot_status promote(ingot_ctx *ctx, const ingot_relation *staged, uint32_t flags)
{
    return context_services.promote(ctx, FULL(staged), flags);
}

static ingot_status alter(ingot_ctx *ctx, const ingot_alteration *alteration)
{
    return context_services.alter(ctx, FULL(alteration));
}

static bool may_capture(ingot_ctx *ctx, const ingot_relation *table)
{
    return context_services.may_capture(ctx, FULL(table));
}

/* Writes */

static ingot_status write_rows(ingot_ctx *ctx, const ingot_write *write, int64_t *rows)
{
    return write_services.write(ctx, FULL(write), rows);
}

static ingot_status publish_write(ingot_ctx *ctx, const ingot_write *write,
                                  const ingot_value *state)
{
    return write_services.publish(ctx, FULL(write), state);
}

static ingot_status check_unique(ingot_ctx *ctx, const ingot_relation *relation,
                                 const ingot_names *keys)
{
    return write_services.check_unique(ctx, FULL(relation), keys);
}

static ingot_status collapse(ingot_ctx *ctx, const ingot_write *write, const char *sequence,
                             const ingot_relation **collapsed)
{
    return write_services.collapse(ctx, FULL(write), sequence, collapsed);
}

static ingot_status plan_alteration(ingot_ctx *ctx, const ingot_relation *table,
                                    const ingot_columns *columns, uint32_t schema_policy,
                                    const ingot_alteration **alteration)
{
    return write_services.plan_alteration(ctx, FULL(table), full_columns(ctx, columns),
                                          schema_policy, alteration);
}

static ingot_status shape_history(ingot_ctx *ctx, const ingot_history *history,
                                  ingot_columns *columns)
{
    FULL_SIZE_ITEMS(ctx->scope, columns);
    return write_services.shape_history(ctx, FULL(history), columns);
}

static ingot_status publish_history(ingot_ctx *ctx, const ingot_history *history,
                                    const ingot_value *state)
{
    return write_services.publish_history(ctx, FULL(history), state);
}

/* Cursors */

static ingot_status check_cursor(ingot_ctx *ctx, const ingot_cursor *cursor,
                                 const ingot_columns *columns)
{
    return cursor_services.check(ctx, FULL(cursor), full_columns(ctx, columns));
}

static ingot_status find_window(ingot_ctx *ctx, const ingot_cursor *cursor,
                                const ingot_position *position, const ingot_window **window)
{
    return cursor_services.find_window(ctx, FULL(cursor), FULL(position), window);
}

static ingot_status split(ingot_ctx *ctx, const ingot_window *window, const ingot_relation *emptied,
                          ingot_windows *batches)
{
    return cursor_services.split(ctx, FULL(window), FULL(emptied), batches);
}

static const char *batch_order(ingot_ctx *ctx, const ingot_window *window)
{
    return cursor_services.batch_order(ctx, FULL(window));
}

static ingot_status render_window(ingot_ctx *ctx, const ingot_window *window, const char **sql)
{
    return cursor_services.render(ctx, FULL(window), sql);
}

static ingot_status remove_nulls(ingot_ctx *ctx, const char *column, const ingot_relation **staged)
{
    *staged = FULL(*staged);
    return cursor_services.remove_nulls(ctx, column, staged);
}

static ingot_status stored_value(ingot_ctx *ctx, const char *sql, const ingot_column *column,
                                 const char **value)
{
    return cursor_services.stored_value(ctx, sql, FULL(column), value);
}

void sized_services_install(ingot_ctx *ctx)
{
    ctx->run_audits = run_audits;

    ingot_services *services = INGOT_CLONE(ctx->scope, ingot_services, ctx->services);
    services->render = render;
    services->compare = compare;
    services->inspect = inspect;
    services->discard = discard;
    services->audit_delta = audit_delta;
    services->promote = promote;
    services->alter = alter;
    services->may_capture = may_capture;
    ctx->services = services;

    ingot_write_services *writes = INGOT_CLONE(ctx->scope, ingot_write_services, ctx->writes);
    writes->write = write_rows;
    writes->publish = publish_write;
    writes->check_unique = check_unique;
    writes->collapse = collapse;
    writes->plan_alteration = plan_alteration;
    writes->shape_history = shape_history;
    writes->publish_history = publish_history;
    ctx->writes = writes;

    ingot_cursor_services *cursors = INGOT_CLONE(ctx->scope, ingot_cursor_services, ctx->cursors);
    cursors->check = check_cursor;
    cursors->find_window = find_window;
    cursors->split = split;
    cursors->batch_order = batch_order;
    cursors->render = render_window;
    cursors->remove_nulls = remove_nulls;
    cursors->stored_value = stored_value;
    ctx->cursors = cursors;
}
