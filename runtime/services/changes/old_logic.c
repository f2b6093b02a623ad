#include "services/changes/old_logic.h"

#include "execute/query/render.h"
#include "execute/versions/ancestry.h"
#include "execute/versions/lineage.h"
#include "services/changes/cause.h"
#include "services/changes/stored_query.h"
#include "state/working.h"

/* A parent is written out at each mention, so a graph of diamonds would grow without end. */
enum { MOST_PARENTS = 200 };

typedef struct unfolding {
    job *job;
    old_logic *found;
    render_request request;
    int parents_left;
    ingot_status status;
} unfolding;

typedef struct level {
    unfolding *work;
    const ingot_value *parents; /* their versions at the time */
} level;

static const char *unfold(unfolding *work, const node *subject, const ingot_value *lineage);

/* NULL to read the parent as it is. */
static const char *unfold_parent(unfolding *work, const node *parent, const char *version,
                                 const ingot_value **then)
{
    const ingot_value *now = NULL;
    if (version == NULL || work->status != INGOT_OK) {
        return NULL;
    }
    work->status = ancestry_get(work->job, parent, &now);
    if (work->status != INGOT_OK || ingot_is(now, "version", version)) {
        return NULL;
    }
    *then = lineage_at(now, version);
    const bool gives_its_query =
        parent->logic.is_its_query || parent->logic.is_incremental || parent->kind == NODE_FUNCTION;
    const bool is_known = *then != NULL && gives_its_query &&
                          parent->engine == work->request.endpoint && work->parents_left-- > 0;
    const char *sql = is_known ? unfold(work, parent, *then) : NULL;
    work->found->is_whole &=
        sql != NULL && ingot_is(now, "setup", ingot_get_text(*then, "setup", ""));
    return sql;
}

static const char *stand_in_function(unfolding *work, const ingot_value *signature,
                                     const char *expression)
{
    job *self = work->job;
    ingot_scope *scope = self->ctx.scope;
    const ingot_value *arguments = ingot_get(signature, "arguments");
    ingot_function *function =
        INGOT_MAKE(scope, ingot_function,
                   .name = working_name(self->ctx.adapter, self->ctx.destination, ++self->serial),
                   .returns = ingot_get_text(signature, "returns", ""), .expression = expression,
                   .is_trial = true);
    for (size_t i = 0; arguments != NULL && i < arguments->items.count; i++) {
        const ingot_value *type = arguments->items.items[i];
        INGOT_PUSH(scope, function->arguments,
                   INGOT_MAKE(scope, ingot_column, .name = type->key, .type = type->text));
    }
    INGOT_PUSH(scope, work->found->functions, function);
    return function->name->sql;
}

static const char *fill_parent(void *argument, const sql_template *sql, const sql_hole *hole)
{
    const level *self = argument;
    unfolding *work = self->work;
    ingot_scope *scope = work->job->ctx.scope;
    if (hole->kind != HOLE_REFERENCE) {
        return NULL;
    }
    const node *parent = lineage_node(scope, work->job->run->compiled, hole->name);
    const ingot_value *then = NULL;
    const char *old =
        unfold_parent(work, parent, ingot_get_text(self->parents, hole->name, NULL), &then);
    if (parent->kind == NODE_FUNCTION) {
        return old == NULL ? parent->relation->sql
                           : stand_in_function(work, ingot_get(then, "signature"), old);
    }
    return old == NULL ? NULL : template_stand_in(scope, sql, hole, ingot_sql(scope, "%Q", old));
}

static const char *unfold(unfolding *work, const node *subject, const ingot_value *lineage)
{
    const sql_template *stored = stored_query_read(work->job, subject, lineage);
    const char *sql = NULL;
    if (stored == NULL) {
        return NULL;
    }
    level here = {work, ingot_get(lineage, "parents")};
    stored = template_fill(work->job->ctx.scope, stored, fill_parent, &here);
    if (work->status == INGOT_OK) {
        work->status = render_template(work->job, stored, &work->request, &sql);
    }
    return sql;
}

ingot_status old_logic_find(job *self, const char *start, const char *end, old_logic *found)
{
    const ingot_rendering bounds = {
        .size = sizeof bounds, .cursor_start = start, .cursor_end = end};
    const size_t rendered = self->rendered.count;
    unfolding work = {self, found, render_for_query(self), MOST_PARENTS, INGOT_OK};
    work.request.values = &bounds;
    *found = (old_logic){.is_whole = cause_is_only_sql(self)};
    found->sql = unfold(&work, self->node, ingot_copy_value(self->ctx.scope, self->ledger->record));
    /* Old SQL has no place in the user's files to give an error. */
    self->rendered.count = rendered;
    if (work.status == INGOT_FAILED) {
        /* What the old query read may be gone. */
        self->ctx.scope->error = NULL;
        found->sql = NULL;
        return INGOT_OK;
    }
    return work.status;
}
