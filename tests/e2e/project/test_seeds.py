"""Seeds, from the file to the rows in the database."""

from datetime import date
from decimal import Decimal

import pytest


def declare(project, entry):
    project.write("seeds/seeds.yml", f"seeds:\n  - name: parts\n    {entry}\n")


def test_nothing_is_altered_or_rounded(any_project):
    rows = [f"{n},0042,12_34,MON,9007199254740993,{n}" for n in range(1, 50_000)]
    rows.append("50000,0042,12_34,MON,9007199254740993,many")
    any_project.write("seeds/parts.csv", "id,code,pair,day,big,amount\n" + "\n".join(rows))

    result = any_project.build()

    assert result.model("parts")["rows_affected"] == 50_000
    assert result.stderr.count("is loaded as text") == 1
    assert 'parts.csv:50001: column "amount" is loaded as text because of "many"' in result.stderr

    assert any_project.sql("SELECT * FROM parts WHERE id IN (1, 50000) ORDER BY id") == [
        (1, "0042", "12_34", "MON", 9007199254740993, "1"),
        (50_000, "0042", "12_34", "MON", 9007199254740993, "many"),
    ]


def test_only_an_unquoted_empty_field_is_null(any_project):
    any_project.write("seeds/parts.csv", 'id,note\n1,\n2,""\n3,null\n4,NA\n5,\\N\n')
    any_project.build()
    notes = any_project.sql("SELECT note FROM parts ORDER BY id")
    assert notes == [(None,), ("",), ("null",), ("NA",), ("\\N",)]


def test_a_short_row_names_its_line_and_leaves_the_old_table(any_project):
    good = '\ufeff"id","the note"\r\n1,"two\r\nlines"\r\n2,plain\r\n'
    any_project.write("seeds/parts.csv", good)
    any_project.build()
    any_project.write("seeds/parts.csv", good + "3\r\n4,more\r\n")

    error = any_project.build(expect=1).model("parts")["error"]

    assert (error["file"], error["line"]) == ("seeds/parts.csv", 5)
    assert any_project.sql('SELECT id, "the note" FROM parts ORDER BY id') == [
        (1, "two\r\nlines"),
        (2, "plain"),
    ]


def test_a_european_spreadsheet_needs_only_its_encoding(any_project):
    sheet = (
        "Preisliste;;;\r\n;;;\r\nteil;preis;seit;aktiv\r\n"
        "Tür;1.234,50;2024-03-04;TRUE\r\nÖse;-0,5;;FALSE\r\n;;;\r\n"
    )
    any_project.write("seeds/parts.csv", sheet.encode("cp1252"))
    error = any_project.build(expect=1).model("parts")["error"]
    assert (error["line"], "csv_settings.encoding" in error["hint"]) == (4, True)

    any_project.write("seeds/s.yml", "seeds: [{name: parts, csv_settings: {encoding: cp1252}}]")
    any_project.build()
    assert any_project.sql("SELECT * FROM parts ORDER BY preis DESC") == [
        ("Tür", Decimal("1234.50"), date(2024, 3, 4), True),
        ("Öse", Decimal("-0.50"), None, False),
    ]


def test_every_guessed_type_is_read_by_the_engine(any_project):
    any_project.write(
        "seeds/parts.csv",
        "wide,tiny,minute,zoned\n"
        "123456789012345678901234567890,1.5E-03,2024-03-04T05:06,2024-03-04T05:06:07.5+0200\n"
        "1,-.5,2024-03-04,2024-03-04 03:06:07.5Z\n",
    )
    any_project.build()
    assert any_project.sql(
        "SELECT sum(wide)::text, sum(tiny)::text, max(minute)::text, count(DISTINCT zoned)"
        " FROM parts"
    ) == [("123456789012345678901234567891", "-0.4985", "2024-03-04 05:06:00", 1)]


def test_settings_and_declared_types_are_followed(any_project):
    any_project.write("seeds/parts.csv", "junk\nid:since:cost\n007:03/04/2024:'1:5'\n8:-:-\n")
    declare(
        any_project,
        "columns: [{name: id, type: INTEGER}]\n"
        "    csv_settings: {delimiter: ':', quotechar: \"'\", skip_rows: 1, na_values: ['-'],"
        " date_format: '%d/%m/%Y'}",
    )
    any_project.build()
    assert any_project.sql("SELECT * FROM parts ORDER BY id") == [
        (7, date(2024, 4, 3), "1:5"),
        (8, None, None),
    ]


def test_text_is_not_cut_to_a_declared_length(project):
    project.write("seeds/parts.csv", "code\nabc\n")
    declare(project, "columns: [{name: code, type: VARCHAR(2)}]")
    assert "too long" in project.build(expect=1).model("parts")["error"]["message"]
    assert project.sql("SELECT to_regclass('parts')") == [(None,)]


def test_a_name_in_the_header_is_not_cut_to_the_engines_length(project):
    project.write("seeds/parts.csv", "\n" + "x" * 64 + "\n1\n")
    error = project.build(expect=1).model("parts")["error"]
    assert (error["code"], error["file"], error["line"]) == ("limit_exceeded", "seeds/parts.csv", 2)


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ("delimeter: ';'", 'did you mean "delimiter"'),
        ("delimiter: '::'", "one ASCII character"),
        ("encoding: klingon", 'unknown encoding "klingon"'),
        ("date_format: DD/MM/YYYY", "has no year"),
        ("skip_rows: -1", "cannot be negative"),
    ],
)
def test_a_bad_setting_is_refused_before_anything_runs(bare_project, setting, message):
    bare_project.write("seeds/parts.csv", "id\n1\n")
    declare(bare_project, f"csv_settings: {{{setting}}}")
    errors = bare_project.run("compile", expect=2).stderr
    assert message in errors
    assert "seeds/seeds.yml:3" in errors
