#include "report/terminal.h"
#include "unit.h"

TEST(control_characters_and_invalid_bytes_are_spelled_out)
{
    ASSERT_TEXT(terminal_clean(scope, "a\033[2J\r\b\x7f"), "a\\x1b[2J\\r\\x08\\x7f");
    ASSERT_TEXT(terminal_clean(scope, "\xc2\x9b \x9b \xc0\x9b \xe2\x80"),
                "\\x9b \\x9b \\xc0\\x9b \\xe2\\x80");
    ASSERT_TEXT(terminal_clean(scope, "\xed\xa0\x80"), "\\xed\\xa0\\x80");
}

TEST(text_keeps_its_letters_and_layout)
{
    ASSERT_TEXT(terminal_clean(scope, "café\t日本\r\n🙂"), "café\t日本\n🙂");
    ASSERT_TEXT(terminal_clean_line(scope, "a\tb\r\n"), "a\\tb\\r\\n");
}

TEST(a_secret_is_masked_before_it_is_escaped)
{
    ingot_conceal(scope, "open\tsesame");
    ASSERT_TEXT(terminal_clean_line(scope, "say open\tsesame"), "say *****");
}

TEST(json_stays_json)
{
    ASSERT_TEXT(terminal_clean_json(scope, "{\n\t\"a\": \"\xc2\x9b\xff\"}"),
                "{\n\t\"a\": \"\\u009b\\ufffd\"}");
}

TEST(a_line_is_cut_by_its_width_on_the_screen)
{
    CU_ASSERT_EQUAL(terminal_width("e\xcc\x81日本"), 5);
    ASSERT_TEXT(terminal_cut(scope, "日本語です", 10), "日本語です");
    ASSERT_TEXT(terminal_cut(scope, "日本語です", 8), "日本...");
    ASSERT_TEXT(terminal_cut(scope, "abcdef", 0), "...");
}
