#include "unit.h"

#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "seed/seed.h"

typedef struct seed_case {
    const char *bytes;
    size_t length;        /* 0 if `bytes` holds no NUL */
    const char *settings; /* JSON */
    const char *type;     /* declared for the column `v` */
} seed_case;

static void append_rows(ingot_buffer *out, const struct ArrowArray *batch)
{
    for (int64_t row = 0; row < batch->length; row++) {
        for (int64_t i = 0; i < batch->n_children; i++) {
            const void **buffers = batch->children[i]->buffers;
            const int32_t *offsets = buffers[1];
            ingot_append(out, i == 0 ? " / " : "|");
            if (((const unsigned char *)buffers[0])[row / 8] >> row % 8 & 1) {
                ingot_append_bytes(out, (const char *)buffers[2] + offsets[row],
                                   (size_t)(offsets[row + 1] - offsets[row]));
            } else {
                ingot_append(out, "<null>");
            }
        }
    }
}

/* The columns, the rows and the warnings, or the error's line, message and hint. */
static const char *load(ingot_scope *scope, seed_case given)
{
    const int file = memfd_create("seed", 0);
    const size_t length = given.length > 0 ? given.length : strlen(given.bytes);
    CU_ASSERT_EQUAL(write(file, given.bytes, length), (ssize_t)length);
    ingot_value *settings = NULL;
    CU_ASSERT_EQUAL(ingot_from_json(scope, given.settings ? given.settings : "{}", &settings), 0);
    ingot_columns declared = {0};
    if (given.type != NULL) {
        INGOT_PUSH(scope, declared,
                   INGOT_MAKE(scope, ingot_column, .name = "v", .type = given.type));
    }
    seed_contents seed;
    const ingot_status status = seed_open(scope, "/proc/self/fd", ingot_format(scope, "%d", file),
                                          settings, &declared, &seed);
    close(file);
    if (status != INGOT_OK) {
        return ingot_format(scope, "line %d: %s; %s", scope->error->place.line,
                            scope->error->message, scope->error->hint);
    }
    ingot_buffer out = ingot_new_buffer(scope);
    for (size_t i = 0; i < seed.columns.count; i++) {
        ingot_separate(&out, "|");
        ingot_append_format(&out, "%s %s", seed.columns.items[i]->name,
                            seed.columns.items[i]->type);
    }
    struct ArrowArray batch;
    while (seed.rows.get_next(&seed.rows, &batch) == 0 && batch.release != NULL) {
        append_rows(&out, &batch);
        batch.release(&batch);
    }
    seed.rows.release(&seed.rows);
    for (size_t i = 0; i < seed.warnings.count; i++) {
        ingot_append_format(&out, " (line %d: %s)", seed.warnings.items[i]->place.line,
                            seed.warnings.items[i]->message);
    }
    return out.text;
}

#define LOAD(...) load(scope, (seed_case){.bytes = __VA_ARGS__})

static bool is_refusal(const char *outcome, const char *start, const char *remedy)
{
    const bool matches = strncmp(outcome, start, strlen(start)) == 0 && strstr(outcome, remedy);
    if (!matches) {
        fprintf(stderr, "got: %s\n", outcome);
    }
    return matches;
}

#define ASSERT_REFUSED(outcome, start, remedy) CU_ASSERT(is_refusal(outcome, start, remedy))

TEST(a_type_is_guessed_only_when_it_loses_nothing)
{
    static const char *const cases[][2] = {
        {"7\n-2147483647", "INTEGER"},
        {"2147483648", "BIGINT"},
        {"9007199254740993", "BIGINT"},
        {"9223372036854775808", "DECIMAL(38,0)"},
        {"1\n2.50", "DECIMAL(18,2)"},
        {"1.5E+03\n2e-3", "DECIMAL(18,3)"},
        {"true\nFALSE", "BOOLEAN"},
        {"2024-02-29", "DATE"},
        {"2024/02/29", "TEXT"},
        {"yes\nno", "TEXT"},
        {"09:30:00", "TEXT"},
        {"31/12/2024", "TEXT"},
        {"2024-02-29\n2024-03-01T10:00:00.5", "TIMESTAMP"},
        {"2024-03-01 10:00:00+02:00", "TIMESTAMP WITH TIME ZONE"},
        {"123456789012345678901234567890123456789", "TEXT"},
        {"3.1\n3.9\n3.10", "TEXT"},
        {"3.9\n3.10\n3.11", "TEXT"},
        {"1.20\n1.21\n2.0", "TEXT"},
        {"3.10\n3.11", "DECIMAL(18,2)"},
        {"1.5\n1.20\n1.99", "DECIMAL(18,2)"},
        {"3.1\n3.10\n3.05", "DECIMAL(18,2)"},
        {"2.5\n2.50\n3.10", "DECIMAL(18,2)"},
        {"0042", "TEXT"},
        {"+4915", "TEXT"},
        {"-0", "TEXT"},
        {"12E3", "TEXT"},
        {"12_34", "TEXT"},
        {"NaN", "TEXT"},
        {"192.168.100.200", "TEXT"},
        {"03/04/2024", "TEXT"},
        {"2023-02-29", "TEXT"},
        {"2024-03-01 10:00:00.1234567", "TEXT"},
        {"2024-03-01 10:00:00Z\n2024-03-01 10:00:00", "TEXT"},
    };
    for (size_t i = 0; i < INGOT_COUNT(cases); i++) {
        const char *loaded = LOAD(ingot_format(scope, "v\n%s\n", cases[i][0]));
        ASSERT_TEXT(ingot_copy_bytes(scope, loaded, (size_t)(strstr(loaded, " / ") - loaded)),
                    ingot_format(scope, "v %s", cases[i][1]));
    }
}

TEST(numbers_and_dates_that_stay_text_are_explained)
{
    static const char *const columns[][2] = {
        {"1\n2\nn/a", "4: n/a"},
        {"1.5\n(7.25)", "3: (7.25)"},
        {"12 kg\n3 kg", "2: 12 kg"},
        {"$5\n$6", "2: $5"},
        {"7\n\"1,200\"", "3: 1,200"},
        {"555 123 456", "2: 555 123 456"},
        {"１２．５", "2: １２．５"},
        {"03/04/2024", "2: 03/04/2024"},
        {"4 Mar 2024 09:30", "2: 4 Mar 2024 09:30"},
    };
    for (size_t i = 0; i < INGOT_COUNT(columns); i++) {
        const char *cause = columns[i][1];
        ASSERT_TEXT(strstr(LOAD(ingot_format(scope, "v\n%s\n", columns[i][0])), "(line"),
                    ingot_format(scope,
                                 "(line %c: column \"v\" is loaded as text because of \"%s\")",
                                 cause[0], cause + strlen("2: ")));
    }
    ASSERT_TEXT(LOAD("a,b,c,d\n10115,1.2.3,12B,7\n80331,1.2.4,A1,up\n01067,2.0.1,B2,down\n"),
                "a TEXT|b TEXT|c TEXT|d TEXT / 10115|1.2.3|12B|7 / 80331|1.2.4|A1|up / "
                "01067|2.0.1|B2|down");
    ASSERT_TEXT(LOAD("v\n03/04/2024\n", .type = "TEXT"), "v TEXT / 03/04/2024");
    ASSERT_TEXT(LOAD("v\n1\u00A0200\n"), "v INTEGER / 1200");
}

TEST(a_file_as_people_save_it_loads_as_the_clean_one)
{
    static const char *const files[] = {
        "id,name,cost\n1,Zoë,1234.50\n2,Bo,-7.25\n",
        "\xEF\xBB\xBF\"id\",\"name\",\"cost\"\r\n\"1\",\"Zoë\",\"1234.50\"\r\n2,Bo,\"-7.25\"",
        "id,name,cost\r1,Zoë,1234.50\r2,Bo,-7.25\r",
        ",id,name,cost\n,1,Zoë,1234.50\n,2,Bo,-7.25\n",
        "id;name;cost\n1;Zoë;1.234,50\n2;Bo;\u22127,25\n",
        "id\tname\tcost\n1\tZoë\t1\u00A0234,50\n2\tBo\t-7,25\n",
        "id;name;cost\n1;Zoë;1 234,50\n2;Bo;-7,25\n",
        "sep=|\nid|name|cost\n1|Zoë|1,234.50\n2|Bo|-7.25\n",
        "id, name, cost\n1, \"Zoë\", 1234.50\n2, Bo, -7.25\n",
        "\nid ,name ,cost \n\n1,Zoë, 1234.50\n  \n2,Bo,-7.25\n,,\n\n",
        "id,name,cost,\n1,Zoë,1234.50,\n2,Bo,-7.25,\n",
        "id,name,cost\n1,Zoë,1234.50,\n2,Bo,-7.25,\n",
        "Costs\nid,name,cost\n1,Zoë,1234.50\n2,Bo,-7.25\n",
        "Costs, spring;;\n;;\nid;name;cost\n1;Zoë;1234,50\n2;Bo;-7,25\n",
        "Exported,2024-01-01\nBy,me\n\nid,name,cost\n1,Zoë,1234.50\n2,Bo,-7.25\n",
    };
    for (size_t i = 0; i < INGOT_COUNT(files); i++) {
        ASSERT_TEXT(LOAD(files[i]),
                    "id INTEGER|name TEXT|cost DECIMAL(18,2) / 1|Zoë|1234.50 / 2|Bo|-7.25");
    }
    ASSERT_TEXT(LOAD("\xFF\xFEv\0\n\0\xEB\0", .length = 8), "v TEXT / ë");
}

TEST(text_keeps_its_spaces_quotes_and_line_breaks)
{
    ASSERT_TEXT(LOAD("a,b\n x ,5\" pipe\n\"1\r\n\r\n2\",\"say \"\"hi\"\"\"\n,\"\"\n"),
                "a TEXT|b TEXT /  x |5\" pipe / 1\r\n\r\n2|say \"hi\" / <null>|");
}

TEST(characters_and_line_ends_may_straddle_the_chunks_of_a_file)
{
    for (size_t shift = 0; shift < 5; shift++) {
        ingot_buffer file = ingot_new_buffer(scope);
        ingot_buffer expected = ingot_new_buffer(scope);
        ingot_append_format(&file, "v%*s\r\n", (int)shift, "");
        ingot_append(&expected, "v TEXT");
        for (size_t i = 0; i < 40000; i++) {
            ingot_append(&file, "€\r\n");
            ingot_append(&expected, " / €");
        }
        CU_ASSERT(ingot_equal(LOAD(file.text), expected.text));
        ingot_append(&file, "a,b\r\n");
        ASSERT_REFUSED(LOAD(file.text), "line 40002: the row has 2 fields", "quotes");
    }
}

TEST(an_ambiguous_file_is_refused_with_the_setting_that_settles_it)
{
    ASSERT_REFUSED(LOAD("a;b,c\n1;2,5\n"), "line 1: the delimiter could be", ".delimiter");
    ASSERT_TEXT(LOAD("a;b,c\n1;2,5\n", .settings = "{\"delimiter\": \";\"}"),
                "a INTEGER|b,c DECIMAL(18,1) / 1|2.5");

    ASSERT_REFUSED(LOAD("a;v\nx;7\ny;1,234\n"), "line 3: \"1,234\" in column \"v\"", ".decimal");
    ASSERT_TEXT(LOAD("a;v\ny;1,234\n", .settings = "{\"decimal\": \".\"}"),
                "a TEXT|v INTEGER / y|1234");
    ASSERT_REFUSED(LOAD("a;v\n1,5;1.234\n"), "line 2: \"1.234\"", ".decimal");

    ASSERT_REFUSED(LOAD("a;v\nx;1.200\n"), "line 2: \"1.200\"", ".decimal");
    ASSERT_TEXT(LOAD("a;v\n0.5;1.200\n"), "a DECIMAL(18,1)|v DECIMAL(18,3) / 0.5|1.200");

    ASSERT_REFUSED(LOAD("# Staff\n# May\na,b\nx,y\n"), "line 1: this line could",
                   ".skip_rows to 2;");
    ASSERT_REFUSED(LOAD("Staff\na;b\nx;y\n"), "line 1: this line could name", ".skip_rows");
    ASSERT_REFUSED(LOAD("name\nLee, Ann\nWu, Bo\n"), "line 1: this line could", ".delimiter");
    ASSERT_TEXT(LOAD("Staff\na;b\nx;y\n", .settings = "{\"skip_rows\": 1}"), "a TEXT|b TEXT / x|y");

    ASSERT_REFUSED(LOAD("v\nok\n\xCC\xEE\xF1\xEA\n"), "line 3: the text is not in", ".encoding");
    ASSERT_REFUSED(LOAD("v\né\nZo\xEB\n"), "line 3: the text is not in", ".encoding");
    ASSERT_TEXT(LOAD("v\n\xCC\xEE\xF1\xEA\n", .settings = "{\"encoding\": \"cp1251\"}"),
                "v TEXT / Моск");

    ASSERT_REFUSED(LOAD("v\n03/04/2024\n", .type = "DATE"), "line 2: cannot read", ".date_format");
    ASSERT_TEXT(LOAD("v\n03/04/2024\n", .settings = "{\"date_format\": \"%d/%m/%Y\"}"),
                "v DATE / 2024-04-03");
}

TEST(a_broken_file_is_refused_with_its_line)
{
    ASSERT_REFUSED(LOAD(""), "line 0: the file is empty", "names its columns");
    ASSERT_REFUSED(LOAD("a,b\n\"1\n2\",3\n4\n"), "line 4: the row has 1 field", "each column");
    ASSERT_REFUSED(LOAD("a,b\n1,x,\n2,y\n"), "line 2: the row has 3 fields", "quotes");
    ASSERT_REFUSED(LOAD("a,b\n1,2\n3,\"x\n4,y\n"), "line 3: field 2 opens a quote", "\"\"");
    ASSERT_REFUSED(LOAD("a,b\n\"x\"y,2\n"), "line 2: field 1 goes on", "\"\"");
    ASSERT_REFUSED(LOAD("a,A\n1,2\n"), "line 1: the header names column \"A\" twice", "rename");
    ASSERT_REFUSED(LOAD("1,2\n3,4\n"), "line 1: the first row holds values", "add a header");
    ASSERT_REFUSED(LOAD("id,n\n1,2\nTotal,2\n"), "line 3: the last row looks like", "delete");
    ASSERT_REFUSED(LOAD("a,n\nx,2\nTOTAL,2\n"), "line 3: the last row looks like", "declare");
    ASSERT_TEXT(LOAD("v,n\nx,2\nsum,2\n", .type = "TEXT"), "v TEXT|n INTEGER / x|2 / sum|2");
    ASSERT_TEXT(LOAD("a,n\nsum,1\nsum,2\n"), "a TEXT|n INTEGER / sum|1 / sum|2");
    ASSERT_REFUSED(LOAD("id,n\n,kg\n1,2\n"), "line 2: the row under the header", "delete");
    ASSERT_TEXT(LOAD("id,n\n,true\n1,false\n"), "id INTEGER|n BOOLEAN / <null>|true / 1|false");
    ASSERT_REFUSED(LOAD("```csv\nid\n1\n```\n"), "line 1: the file starts with a Mark", "delete");
    ASSERT_REFUSED(LOAD("v\na\0b\n", .length = 6), "line 2: the line holds a NUL", "utf-16le");
}

TEST(an_unnamed_column_that_holds_values_is_named_by_its_position)
{
    ASSERT_TEXT(LOAD("\"\",\"name\"\n\"1\",\"a\"\n"), "column1 INTEGER|name TEXT / 1|a");
    ASSERT_TEXT(LOAD(",v\nx,a\ny,5\n"), "column1 TEXT|v TEXT / x|a / y|5");
    ASSERT_TEXT(LOAD("a,,,b\n1,,x,2\n"), "a INTEGER|column3 TEXT|b INTEGER / 1|x|2");
    ASSERT_REFUSED(LOAD(",column1\n1,2\n"), "line 1: the header names column", "rename");
    ASSERT_REFUSED(LOAD("Staff,,\na,b,c\nx,y,z\n"), "line 1: this line could be a title", "to 1;");
    ASSERT_REFUSED(LOAD("Sales,\nregion,2022\nnorth,1\n"), "line 1: this line could", "to 1;");
    ASSERT_REFUSED(LOAD("By,me,\na,b,c\n1,2,3\n"), "line 1: this line could", "to 1;");
    ASSERT_TEXT(LOAD("v,\nx,y\n", .settings = "{\"skip_rows\": 0}"), "v TEXT|column2 TEXT / x|y");
}

TEST(a_delimiter_that_splits_nothing_is_questioned)
{
    const char *settings = "{\"delimiter\": \";\"}";
    ASSERT_REFUSED(LOAD("a|b\n1|2\n", .settings = settings), "line 1: the delimiter \";\" leaves",
                   "delimiter to \"|\"");
    ASSERT_REFUSED(LOAD("Title\n\na,b\n1,2\n", .settings = settings), "line 3: the delimiter",
                   "delimiter to \",\"");
    ASSERT_TEXT(LOAD("v\nLee, Ann\nWu, Bo\n", .settings = settings), "v TEXT / Lee, Ann / Wu, Bo");
    ASSERT_TEXT(LOAD("\"a,b\"\nx,y\n", .settings = settings), "a,b TEXT / x,y");
}

TEST(a_null_is_neither_dropped_nor_taken_for_text)
{
    ASSERT_REFUSED(LOAD("v\n1\n\n2\n"), "line 3: this blank line could be a NULL", "na_values");
    ASSERT_TEXT(LOAD("v\n1\n\n2\n", .settings = "{\"na_values\": [\"\"]}"),
                "v INTEGER / 1 / <null> / 2");
    ASSERT_TEXT(LOAD("v\n1\n\n"), "v INTEGER / 1");
    ASSERT_TEXT(LOAD("v,t\n\"1\",\"\"\n\"\",\"x\"\n", .type = "INTEGER"),
                "v INTEGER|t TEXT / 1| / <null>|x");
    ASSERT_TEXT(LOAD("v,t\n1,a\n\"\",b\n"), "v TEXT|t TEXT / 1|a / |b (line 3: column \"v\" is "
                                            "loaded as text because of \"\")");
    ASSERT_TEXT(LOAD("v,t\n\"\",x\n", .type = "DATE"), "v DATE|t TEXT / <null>|x");
}

TEST(a_row_of_delimiters_is_a_gap_only_at_the_end)
{
    const char *file = "a,b\n1,x\n,\n\n,\n2,y\n,\n";
    ASSERT_REFUSED(LOAD(file), "line 3: this row of nothing but delimiters", ".empty_rows");
    ASSERT_TEXT(LOAD(file, .settings = "{\"empty_rows\": \"skip\"}"),
                "a INTEGER|b TEXT / 1|x / 2|y");
    ASSERT_TEXT(LOAD(file, .settings = "{\"empty_rows\": \"keep\"}"),
                "a INTEGER|b TEXT / 1|x / <null>|<null> / <null>|<null> / 2|y / <null>|<null>");
}

TEST(a_row_of_data_does_not_become_the_header)
{
    static const char *const headless[] = {
        "2024-01-01,alice,30\n2024-01-02,bob,25\n",
        "1,alice\n2,bob\n",
        "alice,30\nbob,25\n",
        "2020,a\n2021,b\n",
        "a,a@b.example\nb,c@d.example\n",
        "a,true\nb,false\n",
    };
    static const char *const headed[] = {
        "region,2022\nnorth,1.5\n",
        "item,1,2,3\na,5,6,7\n",
        "item,2024-01-01\na,5\n",
    };
    for (size_t i = 0; i < INGOT_COUNT(headless); i++) {
        ASSERT_REFUSED(LOAD(headless[i]), "line 1: the first row holds values", ".names");
    }
    for (size_t i = 0; i < INGOT_COUNT(headed); i++) {
        CU_ASSERT(strstr(LOAD(headed[i]), " / ") != NULL);
    }
    ASSERT_TEXT(LOAD("1,a\n2,b\n", .settings = "{\"names\": [\"n\", \"v\"]}"),
                "n INTEGER|v TEXT / 1|a / 2|b");
    ASSERT_REFUSED(LOAD("1,a\n", .settings = "{\"names\": [\"n\"]}"), "line 1: the row has 2",
                   "csv_settings.names has 1");
    ASSERT_TEXT(LOAD("v,30\nb,25\n", .settings = "{\"skip_rows\": 0}"), "v TEXT|30 INTEGER / b|25");

    const char *sparse = "name,,\nalice,x,y\nbob,3,z\n";
    ASSERT_REFUSED(LOAD(sparse), "line 1: this line could be a title", "skip_rows to 0");
    ASSERT_TEXT(LOAD(sparse, .settings = "{\"skip_rows\": 0}"),
                "name TEXT|column2 TEXT|column3 TEXT / alice|x|y / bob|3|z");
}

TEST(a_declared_timestamp_does_not_drop_an_offset)
{
    ASSERT_REFUSED(LOAD("v\n10:00:00-05\n", .type = "TIME"), "line 2: cannot read", "TIME WITH");
    ASSERT_REFUSED(LOAD("v\n2024-03-01T10:00+0530\n", .type = "TIMESTAMP"), "line 2: cannot read",
                   "WITH TIME ZONE");
    ASSERT_REFUSED(LOAD("v\n2024-03-01 10:00:00+02:00\n", .type = "TIMESTAMP"),
                   "line 2: cannot read", "WITH TIME ZONE");
    ASSERT_TEXT(LOAD("v\n2024-03-01T10:00:00Z\n2024-03-01 10:00:00+00:00\n", .type = "TIMESTAMP"),
                "v TIMESTAMP / 2024-03-01T10:00:00Z / 2024-03-01 10:00:00+00:00");
}

TEST(a_declared_type_takes_more_spellings_but_never_rounds)
{
    ASSERT_TEXT(LOAD("V\n0042\n12.0\n", .type = "int"), "V int / 0042 / 12");
    ASSERT_TEXT(LOAD("v\n\"1,5\"\nNaN\n", .type = "double precision"),
                "v double precision / 1.5 / NaN");
    ASSERT_TEXT(LOAD("v\n 12 \n", .type = "VARCHAR(4)"), "v VARCHAR(4) /  12 ");
    ASSERT_REFUSED(LOAD("v\n1\n1.5\n", .type = "int"), "line 3: cannot read \"1.5\"", "correct");
    ASSERT_REFUSED(LOAD("v\n1\nNA\n", .type = "int"), "line 3: cannot read \"NA\"", "na_values");
    ASSERT_TEXT(LOAD("v\n1\nNA\n", .settings = "{\"na_values\": [\"NA\"]}"),
                "v INTEGER / 1 / <null>");
}
