"""What later PostgreSQL versions added. On an earlier one, each test uses the nearest thing."""


def major_version(project):
    return project.sql("SELECT current_setting('server_version_num')::int / 10000")[0][0]


def test_a_generated_column_stops_neither_a_source_s_writers_nor_a_refresh(project):
    storage = "VIRTUAL" if major_version(project) >= 18 else "STORED"
    project.sql("CREATE TABLE raw AS SELECT 1 AS n, 1 AS parity")
    project.write("sources/raw.yml", "sources: [{name: raw, change_capture: true}]")
    query = 'SELECT parity, count(*) FROM __source("raw") GROUP BY parity'
    project.model("counts", query, "materialized materialized_view")
    project.build()

    project.sql(
        f"ALTER TABLE raw DROP parity, ADD parity int GENERATED ALWAYS AS (n % 2) {storage}"
    )
    for n in (2, 3):
        project.sql(f"INSERT INTO raw VALUES ({n})")
        project.build()

    assert project.sql("TABLE counts ORDER BY 1") == [(0, 1), (1, 2)]
