-- stage
SELECT id, label, amount, seen FROM "main"."raw";

-- run
SELECT * FROM "main"."working" LIMIT 0;

-- run
SELECT count(*) FILTER (WHERE "id" IS NULL),
       count(*) FILTER (WHERE "id" NOT IN ('1', '2', '3')),
       count(*) FILTER (WHERE "label" NOT IN ('a', 'it''s', 'B', 'c'))
FROM "main"."working" AS "audited";

-- run
SELECT count(*) FROM (
SELECT "id" AS "id", count(*) AS occurrences
FROM "main"."working" AS "audited"
WHERE "id" IS NOT NULL
GROUP BY "id"
HAVING count(*) > 1
) AS bad_rows;

-- run
SELECT CAST(low AS TIMESTAMP), CAST(high AS TIMESTAMP), CAST(LEAST(high, CAST(CAST('now' AS TIMESTAMP WITH TIME ZONE) AS TIMESTAMP)) AS TIMESTAMP),
    LEAST(low, first_low), low, CAST(GREATEST(low, LEAST(high, CAST(CAST('now' AS TIMESTAMP WITH TIME ZONE) AS TIMESTAMP))) AS TIMESTAMP),
    CASE WHEN low IS NULL THEN (CAST(last_high AS TIMESTAMP) + INTERVAL '0 months 0 days 1 microseconds') WHEN low > first_low THEN LEAST(CASE WHEN FALSE THEN (CAST(low AS TIMESTAMP) + INTERVAL '0 months 0 days 1 microseconds') ELSE CAST(low AS TIMESTAMP) END, GREATEST(CAST(NULL AS TIMESTAMP), CASE WHEN low <= last_low THEN NULL WHEN CAST(low AS TIMESTAMP) > CAST(last_high AS TIMESTAMP) THEN (CAST(last_high AS TIMESTAMP) + INTERVAL '0 months 0 days 1 microseconds')
            WHEN CAST(low AS TIMESTAMP) = CAST(last_high AS TIMESTAMP) THEN CAST(low AS TIMESTAMP) ELSE CASE WHEN FALSE THEN (CAST(low AS TIMESTAMP) + INTERVAL '0 months 0 days 1 microseconds') ELSE CAST(low AS TIMESTAMP) END END)) END,
    COALESCE(low > last_high OR FALSE AND low > first_low, last_high IS NOT NULL),
    CASE WHEN low > last_high AND CAST(low AS TIMESTAMP) = CAST(last_high AS TIMESTAMP) THEN CAST(low AS TIMESTAMP) END
FROM (SELECT MIN("seen") AS low, MAX("seen") AS high FROM "main"."raw" AS track WHERE "seen" > '-infinity' AND "seen" < 'infinity') AS extremes,
    (SELECT CAST(NULL AS TIMESTAMP) AS first_low, CAST(NULL AS TIMESTAMP) AS last_low, CAST(NULL AS TIMESTAMP) AS last_high) AS noted;

-- run
SELECT COUNT(*) FROM "main"."raw" AS track WHERE "seen" IS NULL OR "seen" <= '-infinity' OR "seen" >= 'infinity';

-- run
SELECT first_value, past_last, low, CAST(NULL AS TIMESTAMP), reached, GREATEST(CAST(NULL AS TIMESTAMP), GREATEST(CAST(NULL AS TIMESTAMP), CAST('2020-01-02 08:00:00' AS TIMESTAMP))),
    first_value < past_last, low < past_last,
    NULLIF(GREATEST(first_value, LEAST(CAST(NULL AS TIMESTAMP), CAST('2020-01-01 08:00:00' AS TIMESTAMP)), intact, unreached), first_value),
    CASE WHEN COALESCE(low < intact, TRUE) THEN intact END, unreached
FROM (
    SELECT reached, GREATEST(CAST(NULL AS TIMESTAMP), CAST(NULL AS TIMESTAMP)) AS intact, unreached,
        GREATEST(wanted_start, CAST(NULL AS TIMESTAMP)) AS first_value,
        GREATEST(LEAST(wanted_start, CAST(CAST(DATE_TRUNC('day', CAST(reread AS TIMESTAMP)) AS TIMESTAMP) AS TIMESTAMP)), CAST(NULL AS TIMESTAMP)) AS low,
        CASE WHEN wanted_end IS NOT NULL THEN LEAST(wanted_end, CAST(NULL AS TIMESTAMP)) END AS past_last
    FROM (
        SELECT reached, reread, CAST(NULL AS TIMESTAMP) AS unreached,
            CAST(CAST(DATE_TRUNC('day', CAST(LEAST(CAST(NULL AS TIMESTAMP), CAST('2020-01-01 08:00:00' AS TIMESTAMP)) AS TIMESTAMP)) AS TIMESTAMP) AS TIMESTAMP) AS wanted_start,
            GREATEST(CAST(NULL AS TIMESTAMP), CAST((CAST(DATE_TRUNC('day', CAST(CAST('2020-01-02 08:00:00' AS TIMESTAMP) AS TIMESTAMP)) AS TIMESTAMP) + (1) * INTERVAL '1 day') AS TIMESTAMP)) AS wanted_end
        FROM (SELECT CAST(NULL AS TIMESTAMP) AS reached, CAST(NULL AS TIMESTAMP) AS reread) AS known
    ) AS wanted
) AS allowed;

-- run
SELECT low, high, GREATEST(low, CAST('2020-01-01 00:00:00' AS TIMESTAMP)), low < high, CAST('2020-01-01 00:00:00' AS TIMESTAMP) < high
FROM (
    SELECT GREATEST(CAST((CAST(CAST(CAST(DATE_TRUNC('day', CAST(CAST('2020-01-01 00:00:00' AS TIMESTAMP) AS TIMESTAMP)) AS TIMESTAMP) AS TIMESTAMP) AS DATE) + (unit) * INTERVAL '1 day') AS TIMESTAMP), CAST('2020-01-01 00:00:00' AS TIMESTAMP)) AS low,
        LEAST(CAST((CAST(CAST(CAST(DATE_TRUNC('day', CAST(CAST('2020-01-01 00:00:00' AS TIMESTAMP) AS TIMESTAMP)) AS TIMESTAMP) AS TIMESTAMP) AS DATE) + (unit + 1) * INTERVAL '1 day') AS TIMESTAMP), CAST('2020-01-03 00:00:00' AS TIMESTAMP)) AS high
    FROM (SELECT (CAST(CAST("seen" AS TIMESTAMP) AS DATE) - CAST(CAST(CAST(DATE_TRUNC('day', CAST(CAST('2020-01-01 00:00:00' AS TIMESTAMP) AS TIMESTAMP)) AS TIMESTAMP) AS TIMESTAMP) AS DATE)) AS unit FROM "main"."raw" AS track WHERE "seen" >= CAST('2020-01-01 00:00:00' AS TIMESTAMP) AND "seen" < CAST('2020-01-03 00:00:00' AS TIMESTAMP) GROUP BY 1) AS starts
) AS batches
ORDER BY low;

-- stage
SELECT * FROM (SELECT id, label, amount, seen FROM (SELECT * FROM "main"."raw" AS "raw" WHERE "seen" IS NOT NULL AND "seen" < CAST('2020-01-02 00:00:00' AS TIMESTAMP)) AS "raw") AS model_rows
WHERE "seen" > '-infinity' AND "seen" < CAST('2020-01-02 00:00:00' AS TIMESTAMP);

-- write from
SELECT * FROM (SELECT id, label, amount, seen FROM (SELECT * FROM "main"."raw" AS "raw" WHERE "seen" >= CAST('2020-01-02 00:00:00' AS TIMESTAMP) AND "seen" IS NOT NULL) AS "raw") AS model_rows
WHERE ("seen" >= CAST('2020-01-02 00:00:00' AS TIMESTAMP) AND "seen" < 'infinity') OR "seen" IS NULL OR "seen" <= '-infinity' OR "seen" >= 'infinity';

-- stage
SELECT "id", "label", CASE WHEN CAST(CASE WHEN "amount" <> floor("amount")
    THEN '[[column "amount" has the value ''' || substr(CAST("amount" AS VARCHAR), 1, 80) || ''', which INTEGER cannot hold]]'
    ELSE '0' END AS INTEGER) = 0 THEN "amount" END AS "amount", "seen"
FROM (SELECT id, label, amount, seen FROM "main"."raw") AS query;

-- run
SELECT count(*) FILTER (WHERE NOT (TRUE)),
       count(*) FILTER (WHERE "amount" IS NULL AND TRUE)
FROM "main"."working" AS "contracted";

-- run
SELECT COUNT(k) > COUNT(DISTINCT k) OR COUNT(*) - COUNT(k) > 1,
    MAX(k) / 4 - MIN(k) / 4 <= COUNT(*), MIN(k), MAX(k),
    COUNT(*) - COUNT(k)
FROM (SELECT source."id" AS k FROM "main"."working" AS source) AS integers;

-- run
WITH _ingot_mark AS MATERIALIZED (
    SELECT "seen" AS greatest_value FROM (SELECT * FROM "main"."working") AS staged WHERE NOT ("seen" IS NULL OR "seen" <= '-infinity' OR "seen" >= 'infinity') AND NOT ("seen" > CAST(CAST('now' AS TIMESTAMP WITH TIME ZONE) AS TIMESTAMP) AND NOT ("seen" IS NULL OR "seen" <= '-infinity' OR "seen" >= 'infinity'))
    ORDER BY 1 DESC LIMIT 1)
SELECT (SELECT greatest_value FROM _ingot_mark), SUM(CASE WHEN FALSE THEN CAST(translate(substr(md5(CAST(ROW(CAST("id" AS VARCHAR), CAST("label" AS VARCHAR), CASE WHEN CAST("amount" AS VARCHAR) LIKE '%.%' AND CAST("amount" AS VARCHAR) NOT LIKE '%e%' THEN rtrim(rtrim(CAST("amount" AS VARCHAR), '0'), '.') ELSE CAST("amount" AS VARCHAR) END, CAST("seen" AS VARCHAR)) AS VARCHAR)), 1, 18), 'abcdef', '012345') AS BIGINT) END),
    SUM(CASE WHEN "seen" = (SELECT greatest_value FROM _ingot_mark) THEN CAST(translate(substr(md5(CAST(ROW(CAST("id" AS VARCHAR), CAST("label" AS VARCHAR), CASE WHEN CAST("amount" AS VARCHAR) LIKE '%.%' AND CAST("amount" AS VARCHAR) NOT LIKE '%e%' THEN rtrim(rtrim(CAST("amount" AS VARCHAR), '0'), '.') ELSE CAST("amount" AS VARCHAR) END, CAST("seen" AS VARCHAR)) AS VARCHAR)), 1, 18), 'abcdef', '012345') AS BIGINT) END),
    COUNT(*),
    COUNT(CASE WHEN FALSE THEN 1 END),
    COUNT(CASE WHEN FALSE THEN 1 END),
    COUNT(CASE WHEN "seen" IS NULL OR "seen" <= '-infinity' OR "seen" >= 'infinity' THEN 1 END),
    COUNT(CASE WHEN FALSE THEN 1 END),
    COUNT(CASE WHEN "seen" > CAST(CAST('now' AS TIMESTAMP WITH TIME ZONE) AS TIMESTAMP) AND NOT ("seen" IS NULL OR "seen" <= '-infinity' OR "seen" >= 'infinity') THEN 1 END),
    COUNT(CASE WHEN "seen" = (SELECT greatest_value FROM _ingot_mark) THEN 1 END)
FROM (SELECT * FROM "main"."working") AS staged;

-- run
SELECT NULL,
    substr(md5(CAST(ROW(CAST("id" AS VARCHAR)) AS VARCHAR)), 1, 12),
    substr(md5(CAST(ROW(CAST("label" AS VARCHAR)) AS VARCHAR)), 1, 12),
    substr(md5(CAST(ROW(CASE WHEN CAST("amount" AS VARCHAR) LIKE '%.%' AND CAST("amount" AS VARCHAR) NOT LIKE '%e%' THEN rtrim(rtrim(CAST("amount" AS VARCHAR), '0'), '.') ELSE CAST("amount" AS VARCHAR) END) AS VARCHAR)), 1, 12),
    substr(md5(CAST(ROW(CAST("seen" AS VARCHAR)) AS VARCHAR)), 1, 12)
FROM (SELECT * FROM "main"."working") AS source WHERE "seen" = '2020-01-02 08:00:00';

-- run
SELECT COUNT(k) > COUNT(DISTINCT k) OR COUNT(*) - COUNT(k) > 1,
    MAX(k) / 4 - MIN(k) / 4 <= COUNT(*), MIN(k), MAX(k),
    COUNT(*) - COUNT(k)
FROM (SELECT source."id" AS k FROM temp.main."working" AS source) AS integers;

-- stage
SELECT CAST("id" AS INTEGER) AS "id", CAST("label" AS VARCHAR) AS "label", CAST("amount" AS DECIMAL(3,1)) AS "amount", CAST("seen" AS TIMESTAMP) AS "seen", _ingot_from AS "valid_from", _ingot_to AS "valid_to"
FROM (
SELECT source."id", source."label", source."amount", source."seen", CAST(CAST('now' AS TIMESTAMP WITH TIME ZONE) AS TIMESTAMP WITH TIME ZONE) AS _ingot_from, CAST(NULL AS TIMESTAMP WITH TIME ZONE) AS _ingot_to, CAST(NULL AS TIMESTAMP WITH TIME ZONE) AS _ingot_closes
FROM temp.main."working" AS source
) AS changes
WHERE _ingot_from IS NOT NULL;

-- run
SELECT CAST(found.greatest AS TIMESTAMP), found.greatest FROM (SELECT MAX("seen") AS greatest FROM "main"."batched" AS track WHERE "seen" > '-infinity' AND "seen" < 'infinity' AND "seen" <= CAST(CAST('now' AS TIMESTAMP WITH TIME ZONE) AS TIMESTAMP)) AS found;

-- run
SELECT CAST(low AS TIMESTAMP), CAST(high AS TIMESTAMP), CAST(LEAST(high, CAST(CAST('now' AS TIMESTAMP WITH TIME ZONE) AS TIMESTAMP)) AS TIMESTAMP),
    LEAST(low, first_low), low, CAST(GREATEST(low, LEAST(high, CAST(CAST('now' AS TIMESTAMP WITH TIME ZONE) AS TIMESTAMP))) AS TIMESTAMP),
    CASE WHEN low IS NULL THEN (CAST(last_high AS TIMESTAMP) + INTERVAL '0 months 0 days 1 microseconds') WHEN low > first_low THEN LEAST(CASE WHEN FALSE THEN (CAST(low AS TIMESTAMP) + INTERVAL '0 months 0 days 1 microseconds') ELSE CAST(low AS TIMESTAMP) END, GREATEST(CAST(NULL AS TIMESTAMP), CASE WHEN low <= last_low THEN NULL WHEN CAST(low AS TIMESTAMP) > CAST(last_high AS TIMESTAMP) THEN (CAST(last_high AS TIMESTAMP) + INTERVAL '0 months 0 days 1 microseconds')
            WHEN CAST(low AS TIMESTAMP) = CAST(last_high AS TIMESTAMP) THEN CAST(low AS TIMESTAMP) ELSE CASE WHEN FALSE THEN (CAST(low AS TIMESTAMP) + INTERVAL '0 months 0 days 1 microseconds') ELSE CAST(low AS TIMESTAMP) END END)) END,
    COALESCE(low > last_high OR FALSE AND low > first_low, last_high IS NOT NULL),
    CASE WHEN low > last_high AND CAST(low AS TIMESTAMP) = CAST(last_high AS TIMESTAMP) THEN CAST(low AS TIMESTAMP) END
FROM (SELECT MIN("seen") AS low, MAX("seen") AS high FROM "main"."raw" AS track WHERE "seen" > '-infinity' AND "seen" < 'infinity') AS extremes,
    (SELECT CAST('2020-01-01 08:00:00' AS TIMESTAMP) AS first_low, CAST('2020-01-01 08:00:00' AS TIMESTAMP) AS last_low, CAST('2020-01-02 08:00:00' AS TIMESTAMP) AS last_high) AS noted;

-- run
SELECT first_value, past_last, low, CAST(NULL AS TIMESTAMP), reached, GREATEST(CAST('2020-01-02 08:00:00' AS TIMESTAMP), GREATEST(CAST(NULL AS TIMESTAMP), CAST('2020-01-03 08:00:00' AS TIMESTAMP))),
    first_value < past_last, low < past_last,
    NULLIF(GREATEST(first_value, LEAST(CAST(NULL AS TIMESTAMP), CAST('2020-01-01 08:00:00' AS TIMESTAMP)), intact, unreached), first_value),
    CASE WHEN COALESCE(low < intact, TRUE) THEN intact END, unreached
FROM (
    SELECT reached, GREATEST(CAST(NULL AS TIMESTAMP), CAST(NULL AS TIMESTAMP)) AS intact, unreached,
        GREATEST(wanted_start, CAST(NULL AS TIMESTAMP)) AS first_value,
        GREATEST(LEAST(wanted_start, CAST(CAST(DATE_TRUNC('day', CAST(reread AS TIMESTAMP)) AS TIMESTAMP) AS TIMESTAMP)), CAST(NULL AS TIMESTAMP)) AS low,
        CASE WHEN wanted_end IS NOT NULL THEN LEAST(wanted_end, CAST(NULL AS TIMESTAMP)) END AS past_last
    FROM (
        SELECT reached, reread, CAST(NULL AS TIMESTAMP) AS unreached,
            CAST(CAST(DATE_TRUNC('day', CAST((CAST(CAST(DATE_TRUNC('day', CAST(reached AS TIMESTAMP)) AS TIMESTAMP) AS TIMESTAMP) + INTERVAL '0 months -1 days 0 microseconds') AS TIMESTAMP)) AS TIMESTAMP) AS TIMESTAMP) AS wanted_start,
            GREATEST(CAST(NULL AS TIMESTAMP), CAST((CAST(DATE_TRUNC('day', CAST(CAST('2020-01-03 08:00:00' AS TIMESTAMP) AS TIMESTAMP)) AS TIMESTAMP) + (1) * INTERVAL '1 day') AS TIMESTAMP)) AS wanted_end
        FROM (SELECT LEAST(CAST('2020-01-02 08:00:00' AS TIMESTAMP), CAST('2020-01-02 08:00:00' AS TIMESTAMP)) AS reached, CAST(NULL AS TIMESTAMP) AS reread) AS known
    ) AS wanted
) AS allowed;

-- run
SELECT low, high, GREATEST(low, CAST('2020-01-01 00:00:00' AS TIMESTAMP)), low < high, CAST('2020-01-01 00:00:00' AS TIMESTAMP) < high
FROM (
    SELECT GREATEST(CAST((CAST(CAST(CAST(DATE_TRUNC('day', CAST(CAST('2020-01-01 00:00:00' AS TIMESTAMP) AS TIMESTAMP)) AS TIMESTAMP) AS TIMESTAMP) AS DATE) + (unit) * INTERVAL '1 day') AS TIMESTAMP), CAST('2020-01-01 00:00:00' AS TIMESTAMP)) AS low,
        LEAST(CAST((CAST(CAST(CAST(DATE_TRUNC('day', CAST(CAST('2020-01-01 00:00:00' AS TIMESTAMP) AS TIMESTAMP)) AS TIMESTAMP) AS TIMESTAMP) AS DATE) + (unit + 1) * INTERVAL '1 day') AS TIMESTAMP), CAST('2020-01-04 00:00:00' AS TIMESTAMP)) AS high
    FROM (
SELECT (CAST(CAST("seen" AS TIMESTAMP) AS DATE) - CAST(CAST(CAST(DATE_TRUNC('day', CAST(CAST('2020-01-01 00:00:00' AS TIMESTAMP) AS TIMESTAMP)) AS TIMESTAMP) AS TIMESTAMP) AS DATE)) AS unit FROM "main"."raw" AS track WHERE "seen" >= CAST('2020-01-01 00:00:00' AS TIMESTAMP) AND "seen" < CAST('2020-01-04 00:00:00' AS TIMESTAMP) GROUP BY 1
UNION
SELECT (CAST(CAST("seen" AS TIMESTAMP) AS DATE) - CAST(CAST(CAST(DATE_TRUNC('day', CAST(CAST('2020-01-01 00:00:00' AS TIMESTAMP) AS TIMESTAMP)) AS TIMESTAMP) AS TIMESTAMP) AS DATE)) AS unit FROM "main"."batched" AS track WHERE "seen" >= CAST('2020-01-01 00:00:00' AS TIMESTAMP) AND "seen" < CAST('2020-01-04 00:00:00' AS TIMESTAMP) GROUP BY 1
) AS starts
) AS batches
ORDER BY low;

-- stage
SELECT * FROM (SELECT id, label, amount, seen FROM (SELECT * FROM "main"."raw" AS "raw" WHERE "seen" >= CAST('2020-01-01 00:00:00' AS TIMESTAMP) AND "seen" < CAST('2020-01-02 00:00:00' AS TIMESTAMP)) AS "raw") AS model_rows
WHERE "seen" >= CAST('2020-01-01 00:00:00' AS TIMESTAMP) AND "seen" < CAST('2020-01-02 00:00:00' AS TIMESTAMP);

-- run
SELECT 1 FROM (SELECT * FROM temp.main."working" AS source WHERE ((("seen" >= CAST('2020-01-01 00:00:00' AS TIMESTAMP) AND "seen" < CAST('2020-01-02 00:00:00' AS TIMESTAMP)) AND ("seen" >= CAST('2020-01-01 08:00:00' AS TIMESTAMP) AND "seen" < 'infinity' OR "seen" IS NULL OR "seen" <= '-infinity' OR "seen" >= 'infinity')) IS NOT TRUE)) AS picked LIMIT 1;

-- filter
("seen" >= CAST('2020-01-01 00:00:00' AS TIMESTAMP) AND "seen" < CAST('2020-01-02 00:00:00' AS TIMESTAMP)) AND ("seen" >= CAST('2020-01-01 08:00:00' AS TIMESTAMP) AND "seen" < 'infinity' OR "seen" IS NULL OR "seen" <= '-infinity' OR "seen" >= 'infinity');

-- stage
SELECT * FROM (SELECT id, label, amount, seen FROM (SELECT * FROM "main"."raw" AS "raw" WHERE "seen" >= CAST('2020-01-02 00:00:00' AS TIMESTAMP) AND "seen" < CAST('2020-01-03 00:00:00' AS TIMESTAMP)) AS "raw") AS model_rows
WHERE "seen" >= CAST('2020-01-02 00:00:00' AS TIMESTAMP) AND "seen" < CAST('2020-01-03 00:00:00' AS TIMESTAMP);

-- run
SELECT 1 FROM (SELECT * FROM temp.main."working" AS source WHERE ((("seen" >= CAST('2020-01-02 00:00:00' AS TIMESTAMP) AND "seen" < CAST('2020-01-03 00:00:00' AS TIMESTAMP)) AND ("seen" >= CAST('2020-01-01 08:00:00' AS TIMESTAMP) AND "seen" < 'infinity' OR "seen" IS NULL OR "seen" <= '-infinity' OR "seen" >= 'infinity')) IS NOT TRUE)) AS picked LIMIT 1;

-- filter
("seen" >= CAST('2020-01-02 00:00:00' AS TIMESTAMP) AND "seen" < CAST('2020-01-03 00:00:00' AS TIMESTAMP)) AND ("seen" >= CAST('2020-01-01 08:00:00' AS TIMESTAMP) AND "seen" < 'infinity' OR "seen" IS NULL OR "seen" <= '-infinity' OR "seen" >= 'infinity');

-- stage
SELECT * FROM (SELECT id, label, amount, seen FROM (SELECT * FROM "main"."raw" AS "raw" WHERE "seen" >= CAST('2020-01-03 00:00:00' AS TIMESTAMP) AND "seen" IS NOT NULL) AS "raw") AS model_rows
WHERE ("seen" >= CAST('2020-01-03 00:00:00' AS TIMESTAMP) AND "seen" < 'infinity') OR "seen" IS NULL OR "seen" <= '-infinity' OR "seen" >= 'infinity';

-- run
SELECT 1 FROM (SELECT * FROM temp.main."working" AS source WHERE (((("seen" >= CAST('2020-01-03 00:00:00' AS TIMESTAMP) AND "seen" < CAST('2020-01-04 00:00:00' AS TIMESTAMP)) OR "seen" IS NULL OR "seen" <= '-infinity' OR "seen" >= 'infinity') AND ("seen" >= CAST('2020-01-01 08:00:00' AS TIMESTAMP) AND "seen" < 'infinity' OR "seen" IS NULL OR "seen" <= '-infinity' OR "seen" >= 'infinity')) IS NOT TRUE)) AS picked LIMIT 1;

-- filter
(("seen" >= CAST('2020-01-03 00:00:00' AS TIMESTAMP) AND "seen" < CAST('2020-01-04 00:00:00' AS TIMESTAMP)) OR "seen" IS NULL OR "seen" <= '-infinity' OR "seen" >= 'infinity') AND ("seen" >= CAST('2020-01-01 08:00:00' AS TIMESTAMP) AND "seen" < 'infinity' OR "seen" IS NULL OR "seen" <= '-infinity' OR "seen" >= 'infinity');

-- match
target."id" = source."id";

-- differs
((encode(target."label") IS DISTINCT FROM encode(source."label"))
    OR (target."amount" IS DISTINCT FROM source."amount")
    OR (target."seen" IS DISTINCT FROM source."seen"));

-- filter
target."id" BETWEEN '1' AND '3';

-- run
SELECT MAX("seen") AS greatest FROM (SELECT * FROM "main"."sunk" WHERE NOT ("seen" > CAST(CAST('now' AS TIMESTAMP WITH TIME ZONE) AS TIMESTAMP))) AS track WHERE "seen" > '-infinity' AND "seen" < 'infinity';

-- stage
SELECT * FROM (SELECT id, label, amount, seen FROM "main"."raw") AS model_rows
WHERE "seen" >= '2020-01-02 08:00:00' OR "seen" IS NULL OR "seen" <= '-infinity' OR "seen" >= 'infinity';

-- run
WITH _ingot_mark AS MATERIALIZED (
    SELECT "seen" AS greatest_value FROM temp.main."working" AS staged WHERE NOT ("seen" IS NULL OR "seen" <= '-infinity' OR "seen" >= 'infinity') AND NOT ("seen" > CAST(CAST('now' AS TIMESTAMP WITH TIME ZONE) AS TIMESTAMP) AND NOT ("seen" IS NULL OR "seen" <= '-infinity' OR "seen" >= 'infinity') AND "seen" > '2020-01-02 08:00:00')
    ORDER BY 1 DESC LIMIT 1)
SELECT (SELECT greatest_value FROM _ingot_mark), SUM(CASE WHEN "seen" = '2020-01-02 08:00:00' THEN CAST(translate(substr(md5(CAST(ROW(CAST("id" AS VARCHAR), CAST("label" AS VARCHAR), CASE WHEN CAST("amount" AS VARCHAR) LIKE '%.%' AND CAST("amount" AS VARCHAR) NOT LIKE '%e%' THEN rtrim(rtrim(CAST("amount" AS VARCHAR), '0'), '.') ELSE CAST("amount" AS VARCHAR) END, CAST("seen" AS VARCHAR)) AS VARCHAR)), 1, 18), 'abcdef', '012345') AS BIGINT) END),
    SUM(CASE WHEN "seen" = (SELECT greatest_value FROM _ingot_mark) THEN CAST(translate(substr(md5(CAST(ROW(CAST("id" AS VARCHAR), CAST("label" AS VARCHAR), CASE WHEN CAST("amount" AS VARCHAR) LIKE '%.%' AND CAST("amount" AS VARCHAR) NOT LIKE '%e%' THEN rtrim(rtrim(CAST("amount" AS VARCHAR), '0'), '.') ELSE CAST("amount" AS VARCHAR) END, CAST("seen" AS VARCHAR)) AS VARCHAR)), 1, 18), 'abcdef', '012345') AS BIGINT) END),
    COUNT(*),
    COUNT(CASE WHEN FALSE THEN 1 END),
    COUNT(CASE WHEN "seen" = '2020-01-02 08:00:00' THEN 1 END),
    COUNT(CASE WHEN "seen" IS NULL OR "seen" <= '-infinity' OR "seen" >= 'infinity' THEN 1 END),
    COUNT(CASE WHEN FALSE THEN 1 END),
    COUNT(CASE WHEN "seen" > CAST(CAST('now' AS TIMESTAMP WITH TIME ZONE) AS TIMESTAMP) AND NOT ("seen" IS NULL OR "seen" <= '-infinity' OR "seen" >= 'infinity') AND "seen" > '2020-01-02 08:00:00' THEN 1 END),
    COUNT(CASE WHEN "seen" = (SELECT greatest_value FROM _ingot_mark) THEN 1 END)
FROM temp.main."working" AS staged;

-- run
SELECT NULL,
    substr(md5(CAST(ROW(CAST("id" AS VARCHAR)) AS VARCHAR)), 1, 12),
    substr(md5(CAST(ROW(CAST("label" AS VARCHAR)) AS VARCHAR)), 1, 12),
    substr(md5(CAST(ROW(CASE WHEN CAST("amount" AS VARCHAR) LIKE '%.%' AND CAST("amount" AS VARCHAR) NOT LIKE '%e%' THEN rtrim(rtrim(CAST("amount" AS VARCHAR), '0'), '.') ELSE CAST("amount" AS VARCHAR) END) AS VARCHAR)), 1, 12),
    substr(md5(CAST(ROW(CAST("seen" AS VARCHAR)) AS VARCHAR)), 1, 12)
FROM temp.main."working" AS source WHERE "seen" = '2020-01-03 08:00:00';

-- write from
SELECT * FROM temp.main."working" WHERE ((FALSE OR "seen" = '2020-01-02 08:00:00' OR "seen" IS NULL OR "seen" <= '-infinity' OR "seen" >= 'infinity' OR FALSE) IS NOT TRUE);

-- run
SELECT COUNT(k) > COUNT(DISTINCT k) OR COUNT(*) - COUNT(k) > 1,
    MAX(k) / 4 - MIN(k) / 4 <= COUNT(*), MIN(k), MAX(k),
    COUNT(*) - COUNT(k)
FROM (SELECT source."id" AS k FROM (SELECT id, label, amount, seen FROM "main"."raw") AS source) AS integers;

-- stage
WITH changed AS (
SELECT source."id", source."label", source."amount", source."seen", target."valid_from" AS _ingot_since, FALSE AS _ingot_behind
FROM (SELECT id, label, amount, seen FROM "main"."raw") AS source
LEFT JOIN "main"."versioned" AS target ON target."id" = source."id" AND target."valid_to" IS NULL
WHERE target."valid_from" IS NULL OR ((encode(target."label") IS DISTINCT FROM encode(source."label")))
)
SELECT source."id", source."label", source."amount", source."seen",
    CASE WHEN _ingot_behind THEN NULL
        WHEN _ingot_since IS NOT NULL THEN GREATEST(CAST(CAST('now' AS TIMESTAMP WITH TIME ZONE) AS TIMESTAMP WITH TIME ZONE), _ingot_since)
        WHEN _ingot_ended IS NOT NULL THEN CASE WHEN CAST(CAST('now' AS TIMESTAMP WITH TIME ZONE) AS TIMESTAMP WITH TIME ZONE) >= _ingot_ended THEN CAST(CAST('now' AS TIMESTAMP WITH TIME ZONE) AS TIMESTAMP WITH TIME ZONE) ELSE GREATEST(CAST(CAST('now' AS TIMESTAMP WITH TIME ZONE) AS TIMESTAMP WITH TIME ZONE), _ingot_ended) END
        ELSE CAST(CAST('now' AS TIMESTAMP WITH TIME ZONE) AS TIMESTAMP WITH TIME ZONE) END AS _ingot_from,
    CAST(NULL AS TIMESTAMP WITH TIME ZONE) AS _ingot_to,
    CASE WHEN _ingot_behind THEN NULL
        WHEN _ingot_since IS NOT NULL THEN GREATEST(CAST(CAST('now' AS TIMESTAMP WITH TIME ZONE) AS TIMESTAMP WITH TIME ZONE), _ingot_since) END AS _ingot_closes
FROM changed AS source
LEFT JOIN (
SELECT * FROM (
    SELECT target."id", target."valid_to" AS _ingot_ended,
        ROW_NUMBER() OVER (PARTITION BY target."id" ORDER BY target."valid_to" DESC) AS _ingot_age
    FROM "main"."versioned" AS target
    WHERE target."valid_to" >= target."valid_from"
        AND EXISTS (SELECT 1 FROM (SELECT * FROM changed WHERE _ingot_since IS NULL) AS source)
        AND EXISTS (SELECT 1 FROM (SELECT * FROM changed WHERE _ingot_since IS NULL) AS source WHERE target."id" = source."id")
) AS closed WHERE _ingot_age < 2
) AS closed ON closed."id" = source."id";

-- write from
SELECT changes."id", _ingot_closes AS "valid_to" FROM temp.main."working" AS changes WHERE _ingot_closes IS NOT NULL;

-- filter
target."valid_to" IS NULL;

-- write from
SELECT "id", "label", "amount", "seen", _ingot_from AS "valid_from", _ingot_to AS "valid_to"
FROM temp.main."working" AS changes
WHERE _ingot_from IS NOT NULL;

-- run
SELECT CAST(found.greatest AS TIMESTAMP), found.greatest FROM (SELECT MAX("seen") AS greatest FROM "main"."windowed" AS track WHERE "seen" > '-infinity' AND "seen" < 'infinity' AND "seen" <= CAST(CAST('now' AS TIMESTAMP WITH TIME ZONE) AS TIMESTAMP)) AS found;

-- stage
SELECT * FROM (SELECT id, label, amount, seen FROM (SELECT * FROM "main"."raw" AS "raw" WHERE "seen" >= CAST('2020-01-01 00:00:00' AS TIMESTAMP) AND "seen" IS NOT NULL) AS "raw") AS model_rows
WHERE ("seen" >= CAST('2020-01-01 00:00:00' AS TIMESTAMP) AND "seen" < 'infinity') OR "seen" IS NULL OR "seen" <= '-infinity' OR "seen" >= 'infinity';

-- run
SELECT 1 FROM (SELECT * FROM temp.main."working" AS source WHERE (((("seen" >= CAST('2020-01-01 00:00:00' AS TIMESTAMP) AND "seen" < CAST('2020-01-04 00:00:00' AS TIMESTAMP)) OR "seen" IS NULL OR "seen" <= '-infinity' OR "seen" >= 'infinity') AND ("seen" >= CAST('2020-01-01 08:00:00' AS TIMESTAMP) AND "seen" < 'infinity' OR "seen" IS NULL OR "seen" <= '-infinity' OR "seen" >= 'infinity')) IS NOT TRUE)) AS picked LIMIT 1;

-- filter
(("seen" >= CAST('2020-01-01 00:00:00' AS TIMESTAMP) AND "seen" < CAST('2020-01-04 00:00:00' AS TIMESTAMP)) OR "seen" IS NULL OR "seen" <= '-infinity' OR "seen" >= 'infinity') AND ("seen" >= CAST('2020-01-01 08:00:00' AS TIMESTAMP) AND "seen" < 'infinity' OR "seen" IS NULL OR "seen" <= '-infinity' OR "seen" >= 'infinity');

