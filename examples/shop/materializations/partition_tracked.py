"""A table built one day at a time, where a day that has been built is not built again.

The header's `placeholders` give the range of days, and `config` names the `partition_column` and
the `tracking_table`. Delete a day's row from that table to have the day built anew.
"""

from datetime import date, timedelta

from ingot import AuditExecutionResult, MaterializationContext, MaterializationResult

SAMPLE_HEADER = "config (tracking_table partition_state, partition_column updated_at)"
ONE_DAY = timedelta(days=1)


def day_of_row(ctx: MaterializationContext) -> str:
    return f"CAST({ctx.adapter.render_identifier(ctx.config['partition_column'])} AS DATE)"


def all_days(ctx: MaterializationContext) -> list[date]:
    """The range of the placeholders. A query without them is asked which days it has."""
    if not ctx.placeholders:
        sql = f"SELECT DISTINCT {day_of_row(ctx)} FROM (\n{ctx.sql}\n) AS model ORDER BY 1"
        days = [day for (day,) in ctx.execute_sql(sql)]
        if None in days:
            raise ValueError(f"a row has no {ctx.config['partition_column']}, and so no partition")
        return days
    bounds = [f"CAST({ctx.placeholders[f'partition_{end}']} AS DATE)" for end in ("start", "end")]
    [(start, end)] = ctx.execute_sql(f"SELECT {', '.join(bounds)}")
    return [start + ONE_DAY * number for number in range((end - start).days)]


def query_for(ctx: MaterializationContext, day: date) -> str:
    if ctx.placeholders:
        return ctx.render(partition_start=day, partition_end=day + ONE_DAY)
    wanted = ctx.adapter.render_literal(day)
    return f"SELECT * FROM (\n{ctx.sql}\n) AS model WHERE {day_of_row(ctx)} = {wanted}"


def tracked_days(ctx: MaterializationContext, tracking: str) -> set[date]:
    sql = f"SELECT day FROM {tracking} WHERE model = $1"
    return {day for (day,) in ctx.execute_sql(sql, [ctx.destination])}


def track(ctx: MaterializationContext, tracking: str, days: list[date]) -> None:
    ctx.execute_sql(
        f"INSERT INTO {tracking} SELECT $1, unnest(CAST($2 AS DATE[])), $3",
        [ctx.destination, days, ctx.run_id],
    )


def materialize(ctx: MaterializationContext) -> MaterializationResult:
    tracking = ctx.qualify_in_destination_schema(ctx.config["tracking_table"])
    # Without a key, a table that is published for replication refuses DELETE.
    columns = "model TEXT, day DATE, run_id TEXT, PRIMARY KEY (model, day)"
    ctx.execute_sql(f"CREATE TABLE IF NOT EXISTS {tracking} ({columns})")

    # The state is empty unless this materialization made what is at the destination.
    starts_over = (
        ctx.is_first_run
        or ctx.is_full_refresh
        or ctx.query_changed
        or ctx.state.get("config") != ctx.config
        or bool(ctx.schema_findings)
    )
    built = set() if starts_over else tracked_days(ctx, tracking)
    missing = [day for day in all_days(ctx) if day not in built]
    if not missing and not starts_over:
        ctx.log("every partition is built")
        return MaterializationResult(ctx.destination)

    # The days gather out of sight, so that readers get all of them or none.
    gathered = ctx.stage(f"SELECT * FROM (\n{ctx.render()}\n) AS model LIMIT 0")
    audits: tuple[AuditExecutionResult, ...] = ()
    for done, day in enumerate(missing):
        ctx.on_progress(f"partition {day}", done, len(missing))
        partition = ctx.stage(query_for(ctx, day))
        audits = ctx.run_audits(partition)
        if any(audit.blocking for audit in audits):
            error = f"partition {day} failed its audits"
            return MaterializationResult(ctx.destination, True, error, audit_results=audits)
        ctx.adapter.append(gathered, f"SELECT * FROM {partition}")
        ctx.adapter.drop(partition)

    # Days that are sound alone may still clash, so the whole is audited before it commits.
    if starts_over:
        audits = ctx.run_audits(gathered)
        if not any(audit.blocking for audit in audits):
            with ctx.transaction():
                ctx.execute_sql(f"DELETE FROM {tracking} WHERE model = $1", [ctx.destination])
                track(ctx, tracking, missing)
                ctx.state["config"] = ctx.config
                ctx.promote(gathered)
    else:
        with ctx.transaction() as transaction:
            ctx.execute_sql(
                f"DELETE FROM {ctx.destination} WHERE {day_of_row(ctx)} = ANY(CAST($1 AS DATE[]))",
                [missing],
            )
            ctx.adapter.append(ctx.destination, f"SELECT * FROM {gathered}")
            track(ctx, tracking, missing)
            audits = ctx.run_audits(ctx.destination)
            if any(audit.blocking for audit in audits):
                transaction.discard()
    return MaterializationResult(ctx.destination, audit_results=audits)
