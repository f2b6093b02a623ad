#include "tasks/query.h"

#include "execute/query/render.h"
#include "execute/working_tables.h"

static ingot_status ask(job *self)
{
    const render_request request = render_for_query(self);
    const char *sql = NULL;
    INGOT_TRY(render_template(self, self->node->query, &request, &sql));

    /* The rows go straight to the scope that outlives the job, since they may be many. */
    connection_set_use_scope(self->connections, self->results);
    const ingot_status status =
        connection_run_script(self->ctx.adapter, sql, &self->outcome->answer);
    connection_set_use_scope(self->connections, self->lasting);
    ingot_copy_error(self->lasting, self->results->error);
    return status;
}

ingot_status query_node(job *self)
{
    const ingot_status status = ask(self);
    drop_staged(self, true);
    return status;
}
