"""Random changes over many runs, against a plain model of each strategy."""

import random
from collections import Counter, defaultdict
from datetime import datetime, timedelta

import pytest
from support.loading import RAW, Source, bag, day

SEEDS = [1]  # add more for a longer search
RUNS = 6
KEYS = [(a, b) for a in (1, 2, 3, None) for b in ("x", "y", None)]
VALUES = [1, 2, 3, None]
LOOKBACK = timedelta(days=1)


def floor(moment):
    return datetime(moment.year, moment.month, moment.day)


def key_of(row):
    return row[:2]


class Table:
    """An incremental model of rows (a, b, ts, v, extra), in Python."""

    def __init__(self, strategy, keyed=False, cursor=False):
        self.strategy, self.keyed, self.cursor = strategy, keyed, cursor
        self.rows = []

    def header(self):
        return (
            f"materialized incremental, incremental_strategy {self.strategy}"
            + (", unique_key [a, b]" if self.keyed else "")
            + (", cursor ts, cursor_grain day, lookback 1d" if self.cursor else "")
        )

    def window(self, source):
        if not self.cursor:
            return lambda row: True
        start = floor(max(row[2] for row in self.rows)) - LOOKBACK if self.rows else datetime.min
        end = floor(max(row[2] for row in source)) + timedelta(days=1) if source else datetime.min
        return lambda row: start <= row[2] < end

    def run(self, source):
        inside = self.window(source)
        delta = [row for row in source if inside(row)]
        if self.strategy == "append" and self.cursor:
            known = key_of if self.keyed else lambda row: row[:4]
            held = Counter(map(known, self.rows))
            for row in delta:
                held[known(row)] -= 1
                self.rows += [row] if held[known(row)] < 0 else []
            return
        keys = set(map(key_of, delta)) if self.keyed else ()
        clears = self.strategy == "delete_insert" and self.cursor
        kept = [
            row for row in self.rows if key_of(row) not in keys and not (clears and inside(row))
        ]
        self.rows = kept + delta


def change_rows(chance, rows, today):
    """Inserts, updates and deletes rows of a mapping from keys; some arrive days late."""
    for key in chance.sample(KEYS, 5):
        if chance.random() < 0.25:
            rows.pop(key, None)
        else:
            moment = day(today - chance.choice([0, 0, 1, 3]), chance.choice([0, 7, 23]))
            rows[key] = (*key, moment, chance.choice(VALUES), chance.choice(VALUES))


@pytest.mark.parametrize("seed", SEEDS)
def test_each_strategy_equals_its_model_and_batches_equal_one_window(any_project, seed):
    chance = random.Random(seed)
    columns = "a int, b text, ts timestamp, v int, extra int"
    sources = {name: Source(any_project, columns, name=name) for name in ("state", "log")}
    tables = {
        "merged": ("state", Table("merge", keyed=True)),
        "merged_window": ("state", Table("merge", keyed=True, cursor=True)),
        "replaced_keys": ("log", Table("delete_insert", keyed=True)),
        "replaced_window": ("state", Table("delete_insert", cursor=True)),
        "replaced_both": ("state", Table("delete_insert", keyed=True, cursor=True)),
        "appended": ("state", Table("append")),
        "appended_window": ("log", Table("append", cursor=True)),
        "appended_keys": ("state", Table("append", keyed=True, cursor=True)),
    }
    state, log, today = {}, [], 5
    for run in range(RUNS):
        today += chance.choice([0, 1, 4])
        change_rows(chance, state, today)
        log += chance.choices([*state.values(), *log], k=4)
        inputs = {"state": list(state.values()), "log": log}
        wide = run >= RUNS // 2
        for name, rows in inputs.items():
            sources[name].hold(*rows)

        headers = {}
        for name, (source, table) in tables.items():
            table.run([row if wide else (*row[:4], None) for row in inputs[source]])
            headers[name] = table.header()
            if table.cursor:
                batches = "incremental_mode microbatch, batch_size 2d"
                headers[f"{name}__batched"] = f"{table.header()}, {batches}"
        for name, header in headers.items():
            source = tables[name.split("__")[0]][0]
            query = f'SELECT a, b, ts, v{", extra" * wide} FROM __source("{source}")'
            any_project.model(name, query, header)
        any_project.build()

        found = defaultdict(Counter)
        extra = "extra" if wide else "NULL"
        union = (f"SELECT '{name}', a, b, ts, v, {extra} FROM {name}" for name in headers)
        for name, *row in any_project.sql(" UNION ALL ".join(union)):
            found[name][tuple(row)] += 1
        for name in headers:
            assert found[name] == Counter(tables[name.split("__")[0]][1].rows), (name, run)


class History:
    """A snapshot of rows (a, b, ts, v), in Python. A version is [row, valid_from, valid_to]."""

    def __init__(self, stamped, deletes):
        self.stamped, self.deletes = stamped, deletes
        self.versions = defaultdict(list)

    def header(self):
        strategy = "timestamp, updated_at ts" if self.stamped else "check, check_columns [v]"
        return (
            f"materialized snapshot, unique_key [a, b], snapshot_strategy {strategy},"
            f" invalidate_hard_deletes {str(self.deletes).lower()}"
        )

    def observe(self, rows, now):
        for row in rows:
            versions = self.versions[key_of(row)]
            start = row[2] if self.stamped else now
            if versions and versions[-1][2] is not None:
                start = start if start >= versions[-1][2] else max(now, versions[-1][2])
            elif versions:
                current = versions[-1]
                if not (row[2] > current[0][2] if self.stamped else row[3] != current[0][3]):
                    continue
                start = current[2] = max(start, current[1])
            versions.append([row, start, None])
        for key in self.versions.keys() - set(map(key_of, rows)) if self.deletes else ():
            current = self.versions[key][-1]
            current[2] = current[2] or max(now, current[1])

    def rows(self):
        return Counter((*row, *times) for key in self.versions.values() for row, *times in key)


def histories():
    return {
        f"h_{stamped}_{deletes}".lower(): History(stamped, deletes)
        for stamped in (False, True)
        for deletes in (False, True)
    }


def stored(project, name):
    times = "CAST(valid_from AS timestamp), CAST(valid_to AS timestamp)"
    return bag(project, name, f"a, b, ts, v, {times}")


def assert_sound(rows):
    by_key = defaultdict(list)
    for row in rows.elements():
        by_key[key_of(row)].append((row[-2], row[-1] or datetime.max))
    for spans in by_key.values():
        bounds = [bound for span in sorted(spans) for bound in span]
        assert bounds == sorted(bounds) and bounds.count(datetime.max) <= 1


@pytest.mark.parametrize("seed", SEEDS)
def test_a_snapshot_equals_its_model_and_never_changes_a_closed_version(any_project, seed):
    chance = random.Random(seed)
    raw = Source(any_project, "a int, b text, ts timestamp, v int, extra int")
    models = histories()
    any_project.model(
        "clock",
        f"SELECT 1 AS id, count(*) AS n, random() AS noise FROM {RAW}",
        "materialized snapshot, unique_key [id], snapshot_strategy check, check_columns [noise]",
    )
    state, closed = {}, defaultdict(Counter)
    for run in range(RUNS):
        change_rows(chance, state, 5 + run)
        raw.hold(*state.values())
        for name, history in models.items():
            query = f"SELECT a, b, ts, v{', extra' * (run >= RUNS // 2)} FROM {RAW}"
            any_project.model(name, query, history.header())
        any_project.build()

        [(now,)] = any_project.sql("SELECT CAST(max(valid_from) AS timestamp) FROM clock")
        for name, history in models.items():
            history.observe([row[:4] for row in state.values()], now)
            rows = stored(any_project, name)
            assert rows == history.rows(), (name, run)
            assert_sound(rows)
            assert closed[name] <= rows
            closed[name] = Counter(row for row in rows.elements() if row[-1] is not None)


@pytest.mark.parametrize("seed", SEEDS)
def test_historical_input_loaded_in_pieces_equals_all_of_it_at_once(any_project, seed):
    chance = random.Random(seed)
    raw = Source(any_project, "a int, b text, ts timestamp, v int, seen timestamp")
    models = histories()
    headers = {name: f"{history.header()}, observed_at seen" for name, history in models.items()}
    for name, history in histories().items():
        if not history.deletes:
            models[f"changes_{name}"] = history
            headers[f"changes_{name}"] = f"{headers[name]}, historical_input changes"

    state, everything, number = {}, [], 5
    for _ in range(4):
        piece = []
        for _ in range(chance.randint(1, 4)):
            number += 1
            change_rows(chance, state, number + chance.choice([0, 0, 3]))
            piece += [(*row[:4], day(number)) for row in state.values()]
            for name in models:
                if not name.startswith("changes"):
                    models[name].observe([row[:4] for row in state.values()], day(number))
        everything += piece
        raw.hold(*chance.choice([piece, everything]))
        for name, header in headers.items():
            # A log of changes arrives in the order of its times.
            times = "seen AS ts" if name.startswith("changes") else "ts"
            any_project.model(name, f"SELECT a, b, {times}, v, seen FROM {RAW}", header)
        any_project.build()

    for name in models:
        for a, b, _, v, seen in everything if name.startswith("changes") else ():
            models[name].observe([(a, b, seen, v)], seen)
    in_pieces = {name: stored(any_project, name) for name in models}
    raw.hold(*everything)
    any_project.build("--full-refresh", "--allow-snapshot-full-refresh")
    for name, history in models.items():
        assert in_pieces[name] == stored(any_project, name) == history.rows(), name
        assert_sound(in_pieces[name])
