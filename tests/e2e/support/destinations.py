"""A project with every built-in, for test_faults.py, and what its destinations must hold.

Its source gains a generation of rows at a time. A destination is summarized by the generations in
it, so that "wholly old" and "wholly new" are each one value.
"""

import shutil
from contextlib import contextmanager
from dataclasses import dataclass

ROWS = 40

EVERY_ROW = 'SELECT id, step, generation FROM __source("raw")'
LATEST = f"""SELECT id % {ROWS} AS id, step, generation FROM __source("raw")
    WHERE generation = ${{generation}}"""

CURSOR = "materialized incremental, cursor step, cursor_type integer, incremental_strategy"
BATCHES = f"{CURSOR} delete_insert, incremental_mode microbatch, batch_size 1"
INDEXED = "indexes [(columns [id], unique true)]"
SINK = "materialized sink, write_strategy"
WATERMARKED = f"{SINK} (mode incremental_append, watermark_column id)"
PARTITIONED = f"{SINK} (mode delete_insert, partition_by [step])"
NATIVE = f"materialized materialized_view, storage native, {INDEXED}"


@dataclass(frozen=True)
class Model:
    """It `keeps` all generations, the last, a history, or a copy of the last for each build. It
    stands at `home`, `away` in the other engine, or in `files`."""

    header: str
    keeps: str
    place: str = "home"
    query: str = None


MODELS = {
    "seeded": Model(None, "last"),
    "viewed": Model("materialized view", "last"),
    "rebuilt": Model(f"materialized table, {INDEXED}", "last"),
    "above": Model("materialized view", "last", query='SELECT * FROM __ref("rebuilt")'),
    "appended": Model(f"{CURSOR} append", "all"),
    "windowed": Model(f"{CURSOR} delete_insert", "all"),
    "merged": Model(
        "materialized incremental, incremental_strategy merge, unique_key [id]", "last"
    ),
    "batched": Model(BATCHES, "all"),
    "shadowed": Model(
        f"{BATCHES}, full_refresh true", "last", query='SELECT * FROM __ref("viewed")'
    ),
    "versioned": Model(
        "materialized snapshot, unique_key [id], snapshot_strategy check, check_columns [*]",
        "history",
    ),
    "refreshed": Model("materialized materialized_view, refresh_policy auto", "all"),
    "piled": Model(f"{SINK} append", "copies"),
    "watermarked": Model(WATERMARKED, "all"),
    "partitioned": Model(PARTITIONED, "all"),
    "refilled": Model(f"{SINK} truncate_insert", "last"),
    "tracked": Model(f"{SINK} (mode scd2, key_columns [id])", "history"),
    "sent_whole": Model(f"{SINK} replace", "last", "away"),
    "sent_piled": Model(f"{SINK} append", "copies", "away"),
    "sent_watermarked": Model(WATERMARKED, "all", "away"),
    "filed_whole": Model(f"{SINK} replace", "last", "files"),
    "filed_watermarked": Model(WATERMARKED, "all", "files"),
    "filed_partitioned": Model(PARTITIONED, "all", "files"),
}
ONLY_ON_POSTGRES = {"native": Model(NATIVE, "all"), "native_redefined": Model(NATIVE, "last")}

RELATIONS = {
    "postgres": """SELECT relname FROM pg_class
        WHERE relnamespace = 'public'::regnamespace AND relkind IN ('r', 'v', 'm')""",
    "duckdb": "SELECT table_name FROM information_schema.tables WHERE table_schema = 'public'",
}
WORKING = "SELECT relation_name FROM _ingot.ingot_state WHERE kind = 'working'"


def every_model(home):
    return MODELS | (ONLY_ON_POSTGRES if home == "postgres" else {})


def some_models(home, chance):
    """A fault meets only the models that are running, so more rounds of fewer find more."""
    models = every_model(home)
    inputs = ["viewed", "rebuilt"]
    away = chance.choice([name for name, model in models.items() if model.place == "away"])
    others = chance.sample([name for name in models if name not in (*inputs, away)], 7)
    return {name: models[name] for name in (*inputs, away, *others)}


class Destinations:
    """Sets up `project`, which is on PostgreSQL, to build `models` on the engine `home`."""

    def __init__(self, project, home, models, reader):
        self.project, self.home, self.models, self.reader = project, home, models, reader
        away = "duckdb" if home == "postgres" else "postgres"
        self.engines = {"home": home, "away": away, "files": "files"}
        self.file = project.path / "lake.duckdb"
        self.generation = -1
        # For each model that piles up copies: how many it has of each generation.
        self.copies = {name: [] for name, model in self.models.items() if model.keeps == "copies"}
        self.write_project()

    def write_project(self):
        project = self.project
        connections = {"postgres": "main", "duckdb": "duck", "files": "files"}
        project.configure(f"""
            settings.concurrency = 2
            connections.duck = {{adapter = "duckdb", database = "{self.file.name}", threads = 1}}
            connections.files = {{adapter = "filesystem", path = "out"}}
            targets.dev = {{connection = "{connections[self.home]}", schema = "public"}}
        """)
        project.write("sources/raw.yml", "sources: [{name: raw, change_capture: true}]")
        for name, model in self.models.items():
            header = f"{model.header}, columns (id (audits [not_null]))"
            if model.place != "home":
                header += f", catalog {connections[self.engines[model.place]]}"
            query = model.query or (EVERY_ROW if model.keeps == "all" else LATEST)
            if model.header is not None:
                project.model(name, query, header)

    def names_in(self, engine):
        return [name for name, model in self.models.items() if self.engines[model.place] == engine]

    def attach_file(self, writes):
        """A log that a build has left is for Ingot to recover from, so a reader takes a copy."""
        log = self.file.with_suffix(".duckdb.wal")
        if not log.exists():
            return f"ATTACH '{self.file}' (READ_ONLY {not writes})"
        shutil.copy(log, self.project.path.parent)
        return f"ATTACH '{shutil.copy(self.file, self.project.path.parent)}'"

    @contextmanager
    def session(self, engine, writes=False):
        """A function that runs SQL."""
        if engine == "postgres":
            with self.project.address.connect() as connection:
                yield connection.execute
        elif engine == "files" or not (writes or self.file.exists()):
            yield self.reader.texts
        else:
            self.reader.texts(f"{self.attach_file(writes)}; USE lake")
            try:
                yield self.reader.texts
            finally:
                self.reader.texts("USE memory; DETACH lake")

    def add_generation(self):
        self.generation = generation = self.generation + 1
        with self.session(self.home, writes=True) as run:
            run(f"""
                CREATE SCHEMA IF NOT EXISTS public;
                CREATE TABLE IF NOT EXISTS public.raw (id INT, step INT, generation INT);
                INSERT INTO public.raw SELECT n, floor(n / {ROWS / 2}), {generation}
                FROM generate_series({generation * ROWS}, {(generation + 1) * ROWS - 1}) AS t (n)
            """)
        self.project.configure(f"vars.generation = {generation}")
        if "seeded" in self.models:
            rows = "".join(f"{number},{generation}\n" for number in range(ROWS))
            self.project.write("seeds/seeded.csv", f"id,generation\n{rows}")
        for counts in self.copies.values():
            counts.append(0)

    def find_relations(self, engine, run):
        """From the name of everything in the destinations' schema to what reads it."""
        if engine != "files":
            return {name: f"public.{name}" for (name,) in run(RELATIONS[engine])}
        folders = (self.project.path / "out").glob("public/*")
        return {folder.name: f"read_parquet('{folder}/**/*.parquet')" for folder in folders}

    def summarize(self, run, relations):
        """For each model, its generations with their counts of rows, keys and current versions."""
        names = relations.keys() & self.models.keys()
        found = {name: [] for name in names}
        current = {"history": "valid_to IS NULL"}
        query = " UNION ALL ".join(
            f"""SELECT '{name}', generation, count(*), count(DISTINCT id),
                    count(*) FILTER (WHERE {current.get(self.models[name].keeps, "true")})
                FROM {relations[name]} GROUP BY generation"""
            for name in names
        )
        for name, *counts in run(f"{query} ORDER BY 2") if names else []:
            found[name].append(tuple(map(int, counts)))
        return found

    def observe(self, seeks_debris=False):
        """The summary of each destination that exists, and whatever else is there."""
        found, debris = {}, []
        for engine in self.engines.values():
            with self.session(engine) as run:
                relations = self.find_relations(engine, run)
                found |= self.summarize(run, relations)
                debris += relations.keys() - {"raw", *self.names_in(engine)}
                debris += run(WORKING) if seeks_debris and engine != "files" else []
        debris += self.project.path.glob("out/.ingot/work-*")
        debris += self.project.path.glob(f"*{self.file.name}?*")
        return found, debris

    def expected(self, name, generation):
        """None before the first generation, when there is no destination."""
        keeps = self.models[name].keeps
        if keeps == "copies":
            rows = [(past, count * ROWS) for past, count in enumerate(self.copies[name])]
            return [(past, count, ROWS, count) for past, count in rows if count > 0] or None
        return [
            (past, ROWS, ROWS, 0 if keeps == "history" and past < generation else ROWS)
            for past in range(max(generation, 0) if keeps == "last" else 0, generation + 1)
        ] or None

    def require_whole(self, reported):
        """Each is old or new, and new if it is in `reported`, once for each build that said so."""
        found, _ = self.observe()
        for name in self.models:
            if name in self.copies:
                # A build may end between its commit and its report.
                self.copies[name][-1] += reported.count(name)
                if name not in reported and found.get(name) != self.expected(name, None):
                    self.copies[name][-1] += 1
            old, new = (self.expected(name, self.generation - back) for back in (1, 0))
            allowed = [new] if name in reported else [old, new]
            if name == "batched" and name not in reported and old is not None:
                allowed.append([*old, (self.generation, *[ROWS // 2] * 3)])
            assert found.get(name) in allowed, name

    def build_and_require_new(self):
        self.project.build()
        for counts in self.copies.values():
            counts[-1] += 1
        found, debris = self.observe(seeks_debris=True)
        assert found == {name: self.expected(name, self.generation) for name in self.models}
        assert debris == []
