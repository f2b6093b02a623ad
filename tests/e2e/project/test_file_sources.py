"""CSV and JSON files as sources: each is read as it was written, or refused with the cause."""

import ctypes
import gzip
import json
from contextlib import closing

import pytest
from support.project import DuckDBProject


@pytest.fixture
def duck(duckdb_project):
    return duckdb_project


def declare(duck, path, kind="table", **keys):
    duck.write("sources/raw.yml", json.dumps({"sources": [{"name": "raw", "path": path, **keys}]}))
    duck.model("loaded", 'SELECT * FROM __source("raw")', f"materialized {kind}")


def typed(**types):
    return [{"name": name, "type": type} for name, type in types.items()]


def columns(duck, table="loaded"):
    return [f"{name} {type}" for name, type, *_ in duck.sql(f"DESCRIBE {table}")]


def texts(duck, table="loaded"):
    return duck.sql(f"SELECT COLUMNS(*)::VARCHAR FROM {table} ORDER BY ALL")


def refusal(duck):
    error = duck.build(expect=1).model("loaded")["error"]
    return f"{error.get('file')}:{error.get('line')}: {error['message']}; {error.get('hint')}"


def zstd(data):
    library = ctypes.CDLL("libzstd.so.1")
    packed = ctypes.create_string_buffer(len(data) + 1024)
    sizes = ctypes.c_size_t(len(packed)), ctypes.c_size_t(len(data))
    return packed[: library.ZSTD_compress(packed, sizes[0], data, sizes[1], 1)]


FILES = {
    "plain": "id,cost,day,ok,at\n1,2.50,2024-01-31,true,2024-01-31T10:00:00+02:00\n2,,,FALSE,\n",
    "ids": "n,sim,zip\n1,89000000000000000011,01067\n2,89000000000000000012,10115\n",
    "hash": "id,street\n1,Mill Lane\n2,Flat #4\n#3,Oak Row\n",
    "year": "region,2022\nnorth,1.5\nsouth,2.5E-03\n",
    "words": "a,b,c,d\nNO,01/02/2026,10:30,'x'\nno,03/04/2026,11:00,'y'\n",
    "nulls": 'a,b,c\nx,NA,\n,null,7\n\\N,\\,"8"\n',
    "breaks": 'a,"b\nc"\r\n"x\ny",1\r\n"""q""\r,\r\n",2\r\n\r\n',
    "windows": 'a,b\r\n"x\ny",1\r\nz,2\r\n',
    "returns": "a,b\r1,x\r2,y\r",
    "mixed_ends": "a,b\n1,x\r\n2,y\n",
    "blanks": "id,name\n1,a\n  \n\n2,b\n,\n",
    "stray_quote": 'a,b\n5" pipe, "x"\n',
    "marked": '\ufeff"a",b\n1,é',
    "wide": "\ufeffa\tb\r\n1\té\r\n".encode("utf-16-le"),
    "european": 'Preise "neu;;\n;;\nteil;preis;\nTür;1.234,50;\nÖse;-0,5;\n',
    "padded": 'a, b\n1, "x"\n',
    "spaced": "a ,b\n 1,true \n",
    "unnamed": '"","name"\n"1","a"\n"2","b"\n',
    "one_column": 'a\nx\n" "\ny\n\n',
    "no_rows": "a,b\n",
    "odd_names": 'it\'s,"a""b",files,1x,{a}: b\n1,2,3,4,5\n',
    "long_row": f"a,b\n1,{'x' * 2_100_000}\n",
}


@pytest.mark.parametrize("kind", ["table", "view"])
def test_a_file_gives_the_same_table_as_a_seed_and_as_a_source(duck, kind):
    sources = [{"name": f"raw_{name}", "path": f"seeds/{name}.csv"} for name in FILES]
    duck.write("sources/raw.yml", json.dumps({"sources": sources}))
    for name, text in FILES.items():
        duck.write(f"seeds/{name}.csv", text if isinstance(text, bytes) else text.encode())
        duck.model(f"read_{name}", f'FROM __source("raw_{name}")', f"materialized {kind}")
    duck.build()

    for name in FILES:
        assert columns(duck, f"read_{name}") == columns(duck, f'"{name}"'), name
        assert texts(duck, f"read_{name}") == texts(duck, f'"{name}"'), name
    assert texts(duck, "read_ids")[1] == ("2", "89000000000000000012", "10115")
    assert texts(duck, "read_european") == [("Tür", "1234.50"), ("Öse", "-0.50")]
    assert columns(duck, "read_unnamed") == ["column1 INTEGER", "name VARCHAR"]


@pytest.mark.parametrize("encoding", ["utf-8", "cp1250"])
def test_a_source_takes_a_seed_s_settings_and_types(duck, encoding):
    duck.write("seeds/s.csv", "id|v|n|town\n007|1.10|2.12345|'Łó|dź'\n8|-|''|-\n".encode(encoding))
    keys = {
        "csv_settings": {"encoding": encoding, "quotechar": "'", "na_values": ["-"]},
        "columns": typed(id="SMALLINT", V="TEXT", n="DECIMAL(9,5)"),
    }
    duck.write("seeds/s.yml", json.dumps({"seeds": [{"name": "s", **keys}]}))
    declare(duck, "seeds/s.csv", **keys)
    duck.build()
    assert columns(duck) == columns(duck, "s")
    expected = [("7", "1.10", "2.12345", "Łó|dź"), ("8", None, None, None)]
    assert texts(duck) == texts(duck, "s") == expected


def test_a_bare_numeric_has_one_size_as_a_seed_and_as_a_source(duck):
    duck.write("seeds/s.csv", "a,b,c\n2.50,0.123456,12345678901234567890\n")
    declared = typed(a="NUMERIC", b="NUMERIC", c="NUMERIC")
    duck.write("seeds/s.yml", json.dumps({"seeds": [{"name": "s", "columns": declared}]}))
    declare(duck, "seeds/s.csv", columns=declared)
    duck.build()
    assert columns(duck) == columns(duck, "s")
    assert texts(duck) == texts(duck, "s") == [("2.500", "0.123456", "12345678901234567890.000")]


def test_the_files_of_a_pattern_are_judged_together(duck):
    duck.write("data/1.csv", "id;day;cost\n1;03/04/2024;1,234\n")
    duck.write("data/2.csv", "cost;ID;note;day\n0,5;3000000000;x;03/24/2024\n")
    declare(duck, "data/*.csv")
    duck.build()
    assert columns(duck) == ["id BIGINT", "day DATE", "cost DECIMAL(18,3)", "note VARCHAR"]
    assert texts(duck) == [
        ("1", "2024-03-04", "1.234", None),
        ("3000000000", "2024-03-24", "0.500", "x"),
    ]


def test_files_whose_columns_have_another_order_are_matched_by_name(duck):
    duck.write("data/1.csv", "a,b\nx,y\n")
    duck.write("data/2.csv", "b,a\ny,z\n")
    declare(duck, "data", format="csv")
    duck.build()
    assert texts(duck) == [("x", "y"), ("z", "y")]


@pytest.mark.parametrize(
    ("name", "data", "expected"),
    [
        ("2.csv", b"", "2.csv:None: the file is empty"),
        ("2.csv", b"id,name\n2,b\n3,c,x\n", "2.csv:3: the row has 3 fields"),
        ("2.csv", b"x,Bo\ny,Cy\n", "2.csv:1: the header shares no column"),
        ("2.csv", b"id,name\n2,Caf\xe9\n", "2.csv:2: the text is not in UTF-8; save the file"),
        ("2.csv.gz", gzip.compress(b"id,name\n2,b\n")[:-6], "cut short"),
        ("2.csv.gz", b"id,name\n2,b\n", "not compressed with gzip"),
        ("2.csv.zst", zstd(b"id,name\n2,b\n")[:-2], "cut short"),
        ("2.json", b"", "2.json:None: the file is empty"),
        ("2.json", b'{"id": 2}\n{"id": 3', "2.json:2: the file is not valid JSON"),
        ("2.json", b'{"id": 2}\n\0{"id": 3}', "2.json:2: the file is not valid JSON"),
        ("2.json", b'{"id": 2, "id": 3}', '2.json:1: the key "id" repeats'),
        ("2.json", b'{"ID": 2}', '2.json:1: the key "ID" differs only in letter case'),
        ("2.json", b'[{"id": 2},\n7]', "2.json:2: this record is not an object"),
        ("2.json", b'{"id": 2}\n{"name": "\xe9"}', "2.json:2: the text is not in UTF-8"),
        ("2.json", b'{"id": 2.5}', '2.json:1: cannot read "2.5" in column "id" as INTEGER'),
        ("2.json", b'{"id": "1,234"}', '2.json:1: cannot read "1,234"'),
        ("2.json", b'{"id":' * 300, "2.json:1: the value is nested more than"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_file_is_refused_and_the_old_rows_stay(duck, name, data, expected):
    format = name.split(".")[1]
    duck.write(f"data/1.{format}", "id,name\n1,a\n" if format == "csv" else '{"id":1,"name":"a"}')
    declare(duck, "data/*", format=format, columns=typed(id="INTEGER"))
    duck.build()
    duck.write(f"data/{name}", data)
    assert expected in refusal(duck)
    assert texts(duck) == [("1", "a")]


def test_a_path_that_matches_nothing_is_an_error(duck):
    declare(duck, "data/*.csv")
    assert 'no file matches "data/*.csv"' in refusal(duck)


@pytest.mark.parametrize("header", ["n,v\n", "Title\n\nn,v\n"])
@pytest.mark.parametrize(("ending", "pack"), [("gz", gzip.compress), ("zst", zstd)])
def test_a_compressed_file_is_judged_to_its_end(duck, header, ending, pack):
    rows = "".join(f"{n},{n * 7919 % 100_003}\n" for n in range(50_000))
    duck.write(f"raw.csv.{ending}", pack((header + rows).encode()) + pack(b"50000,0.125\n"))
    declare(duck, f"raw.csv.{ending}")
    duck.build()
    assert duck.sql("SELECT count(*), arg_max(v, n)::VARCHAR FROM loaded") == [(50_001, "0.125")]


@pytest.mark.parametrize("kind", ["table", "view"])
@pytest.mark.parametrize("form", ["a.csv", "loose.csv", "a.json", "long.json", "a.parquet"])
def test_only_folders_in_the_path_add_columns(tmp_path, form, kind):
    with closing(DuckDBProject(tmp_path / "env=prod" / "shop")) as duck:
        text = {"a.csv": "v\n1\n", "loose.csv": "v,\n1,\n", "long.json": '{"v": 1e0}'}
        for folder in ("n=1/zip=01067/t=a%2Fb", "n=__HIVE_DEFAULT_PARTITION__/zip=10115/t=NULL"):
            duck.write(f"data/{folder}/{form}", text.get(form, '{"v": 1}'))
            if form == "a.parquet":
                duck.sql(f"COPY (SELECT 1 AS v) TO '{duck.path}/data/{folder}/{form}'")
        declare(duck, f"data/n=*/**/{form}", kind)
        duck.build()
        assert columns(duck)[1:] == ["n BIGINT", "t VARCHAR", "zip VARCHAR"]
        assert texts(duck) == [("1", "1", "a/b", "01067"), ("1", None, "NULL", "10115")]


def test_a_view_follows_new_files_but_never_rounds_them(duck):
    duck.write("data/1.csv", "id,cost\n1,2.50\n")
    declare(duck, "data/*.csv", "view")
    duck.build()
    duck.write("data/2.csv", "cost,id\n3,2\n")
    assert texts(duck) == [("1", "2.50"), ("2", "3.00")]

    duck.write("data/3.csv", "id,cost\n3,0.125\n")
    with pytest.raises(Exception, match='column "cost" now has "0.125"'):
        texts(duck)
    duck.build()
    assert texts(duck)[2] == ("3", "0.125")


def test_a_view_does_not_guess_what_a_new_row_of_delimiters_is(duck):
    duck.write("raw.csv", "id,v\n1,a\n")
    declare(duck, "raw.csv", "view")
    duck.build()
    duck.write("raw.csv", "id,v\n1,a\n,\n2,b\n,\n")
    with pytest.raises(Exception, match="a row with no value"):
        texts(duck)
    duck.build()
    assert texts(duck) == [("1", "a"), ("2", "b"), (None, None)]

    duck.write("raw.csv", 'id,v\n1,a\n"",""\n')
    duck.build()
    assert texts(duck) == [("1", "a"), (None, None)]


LEFTOVERS = [".ipynb_checkpoints/a", "_temporary/0/a", "__MACOSX/._a", "~$a", "b/.a"]


@pytest.mark.parametrize("kind", ["table", "view"])
@pytest.mark.parametrize(
    ("format", "names"),
    [
        ("csv", ["a.csv", "B.CSV", "c.csv.gz", "_d/_e.tsv", "f.CSV.GZ"]),
        ("json", ["a.json", "b.jsonl", "c.NDJSON", "d.jsonl.gz"]),
        ("parquet", ["a.parquet", "B.PARQUET", "c.pq"]),
    ],
)
def test_a_folder_stands_for_its_data_files_and_no_leftovers(tmp_path, format, names, kind):
    with closing(DuckDBProject(tmp_path / ".hidden" / "shop")) as duck:
        for n, name in enumerate(names):
            text = (f"n\n{n}\n" if format == "csv" else f'{{"n": {n}}}').encode()
            file = duck.write(f"data/{name}", gzip.compress(text) if "gz" in name.lower() else text)
            if format == "parquet":
                duck.sql(f"COPY (SELECT {n} AS n) TO '{file}' (FORMAT parquet)")
        for name in [*(f"{name}.{format}" for name in LEFTOVERS), "notes.txt"]:
            duck.write(f"data/{name}", b"\0")
        declare(duck, "data/", kind, format=format)
        duck.build()
        assert texts(duck) == [(str(n),) for n in range(len(names))]


def test_a_pattern_takes_a_hidden_file_only_by_name(duck):
    duck.write("data/a.csv", "n\n1\n")
    duck.write("data/.old/b.csv", "n\n2\n")
    for path, n in [("./data/**/*.csv", "1"), ("data/.old/*.csv", "2")]:
        declare(duck, path)
        duck.build()
        assert texts(duck) == [(n,)]


@pytest.mark.parametrize(("name", "rows"), [("C.JSON", 3), (".old/c.jsonl", 2)])
def test_a_view_of_a_folder_neither_misses_a_file_nor_reads_a_leftover(duck, name, rows):
    duck.write("data/a.jsonl", '{"n": 1}')
    declare(duck, "data", "view", format="json")
    duck.build()
    duck.write("data/b.jsonl", '{"n": 2}')
    assert texts(duck) == [("1",), ("2",)]
    duck.write(f"data/{name}", '{"n": 3}')
    with pytest.raises(Exception, match="a new kind of file"):
        texts(duck)
    duck.build()
    assert len(texts(duck)) == rows


def test_a_file_that_is_also_there_packed_is_not_read_twice(duck):
    duck.write("data/a.csv", "n\n1\n")
    duck.write("data/a.csv.gz", gzip.compress(b"n\n1\n"))
    declare(duck, "data", format="csv")
    assert "may hold the same rows" in refusal(duck)


def test_a_source_s_spaces_and_empty_texts_follow_its_settings(duck):
    duck.write("raw.csv", 'a, b, c\n"", x, "y, ""z"", "\n')
    declare(duck, "raw.csv")
    assert "skip_initial_space" in duck.build().model("loaded")["warnings"][0]
    assert texts(duck) == [(None, " x", 'y, "z", ')]
    declare(duck, "raw.csv", csv_settings={"skip_initial_space": True, "na_values": []})
    duck.build()
    assert texts(duck) == [("", "x", 'y, "z", ')]


@pytest.mark.parametrize("kind", ["table", "view"])
def test_json_s_instants_keep_their_zone_outside_utc(duck, kind):
    duck.write("raw.json", '{"t": "2024-07-01T10:00:00-05:00"}')
    declare(duck, "raw.json", kind)
    duck.build()
    assert duck.sql("SET TimeZone = 'Asia/Tokyo'; SELECT t::VARCHAR FROM loaded") == [
        ("2024-07-01 15:00:00",)
    ]
    duck.configure('settings.timezone = "Europe/Berlin"')
    duck.build()
    assert columns(duck) == ["t TIMESTAMP WITH TIME ZONE"]


@pytest.mark.parametrize("type", ["STRUCT(n INTEGER, x DOUBLE)", "MAP(TEXT, INTEGER)"])
def test_json_s_fraction_is_not_rounded_into_a_declared_field(duck, type):
    duck.write("raw.json", '{"v": {"n": 2.0, "x": 1.0}}')
    declare(duck, "raw.json", columns=typed(v=type))
    duck.build()
    duck.write("raw.json", '{"v": {"n": 2.6, "x": 1.0}}')
    assert "2.6" in refusal(duck)
    assert duck.sql("SELECT v['n'] FROM loaded") == [(2,)]


def test_a_view_of_copied_rows_is_never_out_of_date(duck):
    duck.write("raw.csv", "id;cost\n1;2,50\n")
    declare(duck, "raw.csv", "view")
    duck.build()
    assert texts(duck) == [("1", "2.50")]

    duck.write("raw.csv", "id;cost\n1;12,75\n")
    with pytest.raises(Exception, match="the files of a source have changed"):
        texts(duck)
    duck.build()
    assert texts(duck) == [("1", "12.75")]
    assert len(list((duck.path / ".ingot/sources").iterdir())) == 1


def test_a_run_judges_a_source_once_unless_its_files_change(duck):
    duck.write("raw.csv", "v,w\n1,a\n2,b\nn/a,c\n")
    declare(duck, "raw.csv")
    for name in "abc":
        duck.model(name, 'FROM __source("raw")')
    assert duck.build().stdout.count("is loaded as text") == 1

    duck.write("raw.csv", "v\n1.5\n")
    hook = f"COPY (SELECT 0.125 AS v) TO '{duck.path}/raw.csv'"
    duck.model("a", 'FROM __source("raw")', f'post_hooks ["{hook}"]')
    duck.model("b", 'SELECT r.v FROM __source("raw") AS r, __ref("a") AS a')
    duck.build("--select", "a", "b")
    assert texts(duck, "a") + texts(duck, "b") == [("1.5",), ("0.125",)]


def test_offline_commands_open_no_data_file(duck):
    duck.write("raw.csv", b"\0")
    declare(duck, "raw.csv")
    duck.run("compile")
    duck.run("ls")
    assert "NUL" in duck.run("check", expect=1).stderr


def test_csv_settings_are_checked_offline(duck):
    declare(duck, "raw.csv", csv_settings={"encoding": "klingon"})
    assert 'unknown encoding "klingon"' in duck.run("compile", expect=2).stderr
    declare(duck, "raw.json", csv_settings={"delimiter": ";"})
    assert "does not apply to json" in duck.run("compile", expect=2).stderr


RECORDS = """
{"id": 9007199254740993, "code": "10-11-12", "day": "2024-01-31", "cost": 2.5, "any": 1}
{"id": 2, "code": "01-02-03", "cost": 0.125, "any": "x", "in": {"tags": [{"n": 1.5}, null]}}
"""


@pytest.mark.parametrize("kind", ["table", "view"])
@pytest.mark.parametrize(
    "text",
    [
        RECORDS,
        "\ufeff" + RECORDS,
        RECORDS.replace(", ", ",\n"),
        "[" + RECORDS.replace("}\n", "},\n", 1) + "]",
    ],
    ids=["lines", "marked", "laid_out", "array"],
)
def test_json_takes_types_that_lose_nothing(duck, text, kind):
    duck.write("raw.json", text)
    declare(duck, "raw.json", kind)
    duck.build()
    assert columns(duck) == [
        "id BIGINT",
        "code VARCHAR",
        "day DATE",
        "cost DECIMAL(18,3)",
        "any JSON",
        "in STRUCT(tags STRUCT(n DOUBLE)[])",
    ]
    assert texts(duck) == [
        ("2", "01-02-03", None, "0.125", '"x"', "{'tags': [{'n': 1.5}, NULL]}"),
        ("9007199254740993", "10-11-12", "2024-01-31", "2.500", "1", None),
    ]


def test_no_number_of_json_passes_through_a_double(duck):
    exact = "0.12345678901234567891"
    duck.write(
        "raw.json",
        f'{{"sim": 89000000000000000011, "in": [{exact}], "rate": {exact}, "version": 1.10,'
        f' "n": 7.0, "rates": [{exact}], "doc": {{"a": [{exact}, "\\n"]}},'
        ' "far": 1e-300, "": NaN}',
    )
    declared = typed(rate="DECIMAL(38,20)", version="TEXT", n="INTEGER", doc="JSON")
    declare(duck, "raw.json", columns=declared + typed(rates="DECIMAL(38,20)[]"))
    duck.build()
    listed, document = f"[{exact}]", f'{{"a":[{exact},"\\n"]}}'
    assert texts(duck) == [
        ("89000000000000000011", listed, exact, "1.10", "7", listed, document, "1e-300", "nan")
    ]


def test_every_record_of_json_is_judged(duck):
    duck.write("data/1.jsonl", '{"n": 1}\n' * 30_000 + '{"n": 1.5, "late": true}\n')
    duck.write("data/2.jsonl", "[]")
    declare(duck, "data/*.jsonl")
    duck.build()
    assert duck.sql("SELECT sum(n)::VARCHAR, count(late) FROM loaded") == [("30001.5", 1)]


def test_json_with_no_records_has_its_declared_columns(duck):
    duck.write("raw.json", "[]")
    declare(duck, "raw.json")
    assert "declare the source's `columns`" in refusal(duck)
    declare(duck, "raw.json", columns=typed(id="INTEGER", name="TEXT"))
    duck.build()
    assert (columns(duck), texts(duck)) == (["id INTEGER", "name VARCHAR"], [])


def test_a_string_of_json_is_a_uuid_or_a_time_only_if_it_prints_the_same(duck):
    id = "0b8f0f2e-6c1d-4c5e-9a3b-7d2e1f0a9c44"
    record = {"a": id, "b": id.upper(), "c": "09:30:00", "d": "24:00:00", "e": "09:30"}
    duck.write("raw.json", json.dumps(record))
    declare(duck, "raw.json")
    duck.build()
    assert columns(duck) == ["a UUID", "b VARCHAR", "c TIME", "d VARCHAR", "e VARCHAR"]
    assert texts(duck) == [tuple(record.values())]


@pytest.mark.parametrize(
    "kind",
    [
        "incremental, unique_key [id]",
        "snapshot, unique_key [id], snapshot_strategy check, check_columns [cost]",
        "sink, write_strategy (mode merge, key_columns [id])",
    ],
)
def test_a_table_of_doubles_takes_the_decimals_that_it_can_hold(duck, kind):
    duck.write("raw.csv", "id,cost\n1,2.10\n2,0.3\n3,1234567.89\n")
    declare(duck, "raw.csv", kind, columns=typed(id="BIGINT", cost="DOUBLE"))
    duck.build()
    declare(duck, "raw.csv", kind)
    duck.build()
    rows = [(1, 2.1), (2, 0.3), (3, 1234567.89)]
    assert duck.sql("SELECT id, cost FROM loaded ORDER BY id") == rows

    duck.write("raw.csv", "id,cost\n1,0.12345678901234567891\n")
    assert "0.12345678901234567891" in refusal(duck)
    assert duck.sql("SELECT id, cost FROM loaded ORDER BY id") == rows
