"""Bounds on what each kind of model asks of the server, so a slowdown shows without a clock."""

AUDITS = "columns (id (audits [not_null, unique]))"
KEYED = "unique_key [id]"
CURSOR = "cursor id, cursor_type integer"

# The most round trips of a first and of a later build, over a connection that is already in use.
BOUNDS = {
    "materialized view": (2, 3),
    f"materialized table, {AUDITS}": (4, 5),
    f"materialized incremental, incremental_strategy merge, {KEYED}, {AUDITS}": (6, 6),
    f"materialized incremental, incremental_strategy append, {CURSOR}": (9, 10),
    f"materialized incremental, incremental_strategy delete_insert, {CURSOR}": (10, 11),
    f"materialized snapshot, {KEYED}, snapshot_strategy check, check_columns [*]": (8, 10),
    "materialized sink, write_strategy append": (4, 5),
    "materialized sink, write_strategy (mode incremental_append, watermark_column id)": (9, 11),
    "materialized materialized_view, refresh_policy incremental": (24, 14),
}


def test_round_trips_stay_within_their_bounds(project):
    project.sql("CREATE TABLE raw AS SELECT n AS id, n AS amount FROM generate_series(1, 99) n")
    project.write("sources/raw.yml", "sources: [{name: raw, change_capture: true}]")
    # The first models take on themselves what a run and a connection learn once.
    for prefix in ("early", "measured"):
        for number, header in enumerate(BOUNDS):
            project.model(f"{prefix}_{number}", 'SELECT * FROM __source("raw")', header)
    first = project.build("--concurrency", "1")
    project.sql("INSERT INTO raw VALUES (100, 100)")
    later = project.build("--concurrency", "1")

    for number, (header, bounds) in enumerate(BOUNDS.items()):
        counts = [build.model(f"measured_{number}")["round_trips"] for build in (first, later)]
        assert all(0 < count <= most for count, most in zip(counts, bounds, strict=True)), (
            header,
            counts,
        )
