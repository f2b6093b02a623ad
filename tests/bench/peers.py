"""The graph's second build under dbt and SQLMesh, where they are on the PATH."""

import json
import shutil

from harness import Row, timed

DBT_CONFIGS = {
    "view": "materialized='view'",
    "table": "materialized='table'",
    "merge": "materialized='incremental', incremental_strategy='merge', unique_key='id'",
}
SQLMESH_AUDITS = "audits (not_null(columns := (id)), unique_values(columns := (id)))"
SQLMESH_KINDS = {
    "view": "kind VIEW",
    "table": f"kind FULL, {SQLMESH_AUDITS}",
    "merge": f"kind INCREMENTAL_BY_UNIQUE_KEY (unique_key id), {SQLMESH_AUDITS}",
}


def connection(address):
    fields = {"host": address.host, "port": address.port, "user": address.user, "password": ""}
    return {"type": "postgres", "database": address.dbname, **fields}


def dbt(bench, models):
    output = {**connection(bench.address), "schema": "dbt", "threads": 2}
    profile = {"config": {"send_anonymous_usage_stats": False}}
    profile["bench"] = {"target": "bench", "outputs": {"bench": output}}
    tests = [{"name": "id", "tests": ["not_null", "unique"]}]
    tested = [{"name": model.name, "columns": tests} for model in models if model.kind != "view"]
    bench.write("dbt/profiles.yml", json.dumps(profile))
    bench.write("dbt/dbt_project.yml", json.dumps({"name": "bench", "profile": "bench"}))
    bench.write("dbt/models/schema.yml", json.dumps({"version": 2, "models": tested}))
    for model in models:
        query = model.query(lambda name: f"{{{{ ref('{name}') }}}}" if name else "public.raw")
        config = f"{{{{ config({DBT_CONFIGS[model.kind]}) }}}}"
        bench.write(f"dbt/models/{model.name}.sql", f"{config}\n{query}")
    return ["build"], ["build"]


def sqlmesh(bench, models):
    gateway = {"connection": {**connection(bench.address), "concurrent_tasks": 2}}
    config = {"gateways": {"bench": gateway}, "model_defaults": {"dialect": "postgres"}}
    bench.write("sqlmesh/config.yaml", json.dumps({**config, "disable_anonymized_analytics": True}))
    for model in models:
        query = model.query(lambda name: f"mesh.{name}" if name else "public.raw")
        header = f"MODEL (name mesh.{model.name}, {SQLMESH_KINDS[model.kind]});"
        bench.write(f"sqlmesh/models/{model.name}.sql", f"{header}\n{query}")
    plan = ["plan", "--auto-apply", "--no-prompts"]
    return plan, [*plan, "--restate-model", "mesh.*"]


def race(bench, models, floor):
    for write_project in (dbt, sqlmesh):
        name = write_project.__name__
        if tool := shutil.which(name):
            first, second = write_project(bench, models)
            timed([tool, *first], bench.path / name)
            timing = timed([tool, *second], bench.path / name)
            yield Row(f"The graph's second build under {name}", timing.seconds, floor)
