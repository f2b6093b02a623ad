/* NOLINTNEXTLINE(bugprone-suspicious-include): a plugin exports nothing to link with. */
#include "../../plugins/materializations/materialized_view/schedule.c"
#include "base/clock.h"
#include "unit.h"

/* An instant in UTC, seen from a zone that is `hours` ahead. */
static moment at(const char *text, int64_t hours)
{
    struct tm parts = {0};
    strptime(text, "%Y-%m-%d %H:%M", &parts);
    return (moment){timegm(&parts), hours * HOUR};
}

static int64_t wait_for(ingot_scope *scope, const char *text, moment last, moment now)
{
    schedule parsed;
    CU_ASSERT_FATAL(schedule_parse(scope, text, INGOT_NOWHERE, &parsed) == INGOT_OK);
    return schedule_wait(&parsed, last, now);
}

TEST(each_form_fires_at_its_next_time)
{
    static const char *const cases[][2] = {
        {"* * * * *", "2026-04-01T09:31:00Z"},
        {"*/20 * * * *", "2026-04-01T09:40:00Z"},
        {"30 9 * * *", "2026-04-02T09:30:00Z"},
        {"5,10-20/5 6-8 * * *", "2026-04-02T06:05:00Z"},
        {"0 0 * * 7", "2026-04-05T00:00:00Z"},
        {"0 0 * * sat-SUN", "2026-04-04T00:00:00Z"},
        {"0 0 31 * *", "2026-05-31T00:00:00Z"},
        {"0 0 29 feb *", "2028-02-29T00:00:00Z"},
        {"0 0 20 * FRI", "2026-04-03T00:00:00Z"},
        {"@hourly", "2026-04-01T10:00:00Z"},
        {"@daily", "2026-04-02T00:00:00Z"},
        {"@weekly", "2026-04-05T00:00:00Z"},
        {"CRON '15 12 * * *'", "2026-04-01T12:15:00Z"},
        {"cron '0 15 12 ? * 2'", "2026-04-06T12:15:00Z"},
        {"CRON '0 0 6 ? * SAT-SUN'", "2026-04-04T06:00:00Z"},
        {"CRON '0 0 6 ? * SAT-MON/2'", "2026-04-04T06:00:00Z"},
        {"CRON '0 0 6 5-9 * ? *'", "2026-04-05T06:00:00Z"},
        {"CRON '0 0 22-2 * * ?'", "2026-04-01T22:00:00Z"},
        {"CRON '0 0 0 1 NOV-FEB ? 2030'", "2030-01-01T00:00:00Z"},
        {"CRON '0 0 0 1 1 ? 2020/4'", "2028-01-01T00:00:00Z"},
        {"CRON '46 /20 * * * ?'", "2026-04-01T09:40:46Z"},
        {"CRON '0 0 6 L * ?'", "2026-04-30T06:00:00Z"},
        {"CRON '0 0 6 L-2 2 ?'", "2027-02-26T06:00:00Z"},
        {"CRON '0 0 6 LW 5 ?'", "2026-05-29T06:00:00Z"},
        {"CRON '0 0 6 4W * ?'", "2026-04-03T06:00:00Z"},
        {"CRON '0 0 6 5W * ?'", "2026-04-06T06:00:00Z"},
        {"CRON '0 0 6 1W 8 ?'", "2026-08-03T06:00:00Z"},
        {"CRON '0 0 6 ? * L'", "2026-04-04T06:00:00Z"},
        {"CRON '0 0 6 ? * 6L'", "2026-04-24T06:00:00Z"},
        {"CRON '0 0 6 ? * FRI#3'", "2026-04-17T06:00:00Z"},
        {"CRON '0 0 6 ? * 2#5'", "2026-06-29T06:00:00Z"},
        {"EVERY 1 MINUTE", "2026-04-01T09:31:00Z"},
        {" every  36 hours", "2026-04-02T21:30:00Z"},
        {"EVERY 2 DAYS", "2026-04-03T09:30:00Z"},
    };
    const moment wednesday = at("2026-04-01 09:30", 0);
    for (size_t i = 0; i < INGOT_COUNT(cases); i++) {
        const int64_t next = wednesday.time + wait_for(scope, cases[i][0], wednesday, wednesday);
        ASSERT_TEXT(clock_format(scope, next * 1000000), cases[i][1]);
    }
}

TEST(wrong_schedules_are_refused)
{
    static const char *const cases[] = {
        "",
        "* * * *",
        "0 0 0 * * *",
        "60 * * * *",
        "* 24 * * *",
        "* * 0 * *",
        "* * * 13 *",
        "* * * * 8",
        "5-1 * * * *",
        "*/0 * * * *",
        "1, * * * *",
        "0 0 30 2 *",
        "@often",
        "EVERY 0 HOURS",
        "EVERY 1.5 HOURS",
        "EVERY 5 SECONDS",
        "EVERY",
        "CRON '",
        "0 0 L * *",
        "CRON '* 0 6 * * ?'",
        "CRON '0 0 6 ? * 0'",
        "CRON '0 0 6 ? * 2#6'",
        "CRON '0 0 6 L-31 * ?'",
        "CRON '0 0 6 1,L * ?'",
        "CRON '0 0 6 * * ? 2030-2028'",
        "CRON '0 0 6 29 2 ? 2027'",
        "CRON '0 0 6 * * ? * *'",
        "CRON * * * * *",
        "EVERY 99999999999999999999 DAYS",
    };
    for (size_t i = 0; i < INGOT_COUNT(cases); i++) {
        schedule parsed;
        const bool refused = schedule_parse(scope, cases[i], INGOT_NOWHERE, &parsed) != INGOT_OK;
        ASSERT_TEXT(refused ? cases[i] : "accepted", cases[i]);
    }
}

TEST(a_missed_time_is_due_at_once)
{
    CU_ASSERT(wait_for(scope, "@daily", at("2026-04-01 00:00", 0), at("2026-04-09 15:00", 0)) < 0);
}

TEST(a_range_of_quartz_runs_past_the_end_of_the_week)
{
    const char *weekend = "CRON '0 0 6 ? * SAT-SUN'";
    const moment saturday = at("2026-04-04 06:00", 0);
    const moment sunday = at("2026-04-05 06:00", 0);
    CU_ASSERT_EQUAL(wait_for(scope, weekend, saturday, saturday), DAY);
    CU_ASSERT_EQUAL(wait_for(scope, weekend, sunday, sunday), (int64_t)6 * DAY);
}

TEST(a_schedule_whose_years_are_over_is_never_due)
{
    const moment now = at("2026-04-01 00:00", 0);
    CU_ASSERT_EQUAL(wait_for(scope, "CRON '0 0 6 * * ? 2025'", now, now), INT32_MAX);
}

TEST(cron_follows_the_wall_clock)
{
    /* In Berlin, 02:00 to 03:00 is skipped on 29 March 2026 and repeated on 25 October. */
    const char *nightly = "30 2 * * *";
    CU_ASSERT(wait_for(scope, nightly, at("2026-03-28 01:30", 1), at("2026-03-29 00:59", 1)) > 0);
    CU_ASSERT(wait_for(scope, nightly, at("2026-03-28 01:30", 1), at("2026-03-29 01:00", 2)) <= 0);
    CU_ASSERT_EQUAL(wait_for(scope, nightly, at("2026-10-25 00:30", 2), at("2026-10-25 01:30", 1)),
                    DAY);
    CU_ASSERT_EQUAL(
        wait_for(scope, "*/5 * * * *", at("2026-10-25 00:55", 2), at("2026-10-25 01:00", 1)), 0);
}
