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


def test_a_rebuild_keeps_not_null_constraints_as_they_were(project):
    constraints = """SELECT conname, pg_get_constraintdef(oid), obj_description(oid)
        FROM pg_constraint WHERE conrelid = 'm'::regclass ORDER BY 1"""
    rule = "NOT NULL {}" if major_version(project) >= 18 else "CHECK ({} IS NOT NULL)"
    project.model("m", "SELECT 1 AS id, 2 AS n, CAST(NULL AS INT) AS gap")
    project.build()
    project.sql(f"""
        ALTER TABLE m ADD PRIMARY KEY (id), ADD CONSTRAINT has_n {rule.format("n")},
            ADD CONSTRAINT later {rule.format("gap")} NOT VALID;
        COMMENT ON CONSTRAINT has_n ON m IS 'Always.'""")
    before = project.sql(constraints)

    project.build()

    assert project.sql(constraints) == before


def test_a_table_keeps_an_owner_whom_the_role_cannot_become(project):
    owner, builder = project.role("owner"), project.role("builder")
    limit = "WITH SET FALSE" if major_version(project) >= 16 else ""
    project.sql(f"""GRANT {owner} TO {builder} {limit}; GRANT ALL ON SCHEMA public TO {owner};
        GRANT CREATE ON DATABASE {project.address.dbname} TO {builder}""")
    project.connect_through(project.address.but(user=builder))
    project.model("m", "SELECT ${n} AS n")
    project.model("shown", 'SELECT n FROM __ref("m")', "materialized view")
    project.build("--vars", '{"n": 1}')
    project.sql(f"ALTER TABLE m OWNER TO {owner}; ALTER VIEW shown OWNER TO {owner}")

    project.build("--vars", '{"n": 2}')

    owners = "SELECT n, tableowner FROM shown, pg_tables WHERE tablename = 'm'"
    assert project.sql(owners) == [(2, owner)]
