-- stage
SELECT id, label, amount, seen FROM `main`.`raw`;

-- run
SELECT * FROM `main`.`working` LIMIT 0;

-- run
SELECT COUNT(CASE WHEN `id` IS NULL THEN 1 END),
       COUNT(CASE WHEN `id` NOT IN ('1', '2', '3') THEN 1 END),
       COUNT(CASE WHEN `label` NOT IN ('a', 'it\'s', 'B', 'c') THEN 1 END)
FROM `main`.`working` AS `audited`;

-- run
SELECT count(*) FROM (
SELECT `id` AS `id`, count(*) AS occurrences
FROM `main`.`working` AS `audited`
WHERE `id` IS NOT NULL
GROUP BY `id`
HAVING count(*) > 1
) AS bad_rows;

-- run
SELECT CAST(low AS DATETIME), CAST(high AS DATETIME), CAST(list_min([high, CAST(CAST('now' AS TIMESTAMPTZ) AS DATETIME)]) AS DATETIME)
FROM (SELECT MIN(`seen`) AS low, MAX(`seen`) AS high FROM `main`.`raw` AS track WHERE `seen` IS NOT NULL) AS extremes;

-- run
SELECT MIN(`id`), MIN(`seen`) FROM `main`.`raw` AS input;

-- run
SELECT first_value, past_last, low, CAST(NULL AS DATETIME), reached, list_max([CAST(NULL AS DATETIME), list_max([CAST(NULL AS DATETIME), CAST('2020-01-02 08:00:00' AS DATETIME)])]),
    first_value < past_last, low < past_last,
    NULLIF(list_max([first_value, CAST(NULL AS DATETIME), intact, unreached]), first_value),
    CASE WHEN COALESCE(low < intact, TRUE) THEN intact END, unreached
FROM (
    SELECT reached, list_max([CAST(NULL AS DATETIME), CAST(NULL AS DATETIME)]) AS intact, unreached,
        list_max([wanted_start, CAST(NULL AS DATETIME)]) AS first_value,
        list_max([list_min([wanted_start, CAST(CAST(datetrunc('day', CAST(reread AS DATETIME)) AS DATETIME) AS DATETIME)]), CAST(NULL AS DATETIME)]) AS low,
        CASE WHEN wanted_end IS NOT NULL THEN list_min([wanted_end, CAST(NULL AS DATETIME)]) END AS past_last
    FROM (
        SELECT reached, reread, CAST(NULL AS DATETIME) AS unreached,
            CAST(CAST(datetrunc('day', CAST(list_min([CAST(NULL AS DATETIME), CAST('2020-01-01 08:00:00' AS DATETIME)]) AS DATETIME)) AS DATETIME) AS DATETIME) AS wanted_start,
            list_max([CAST(NULL AS DATETIME), CAST((CAST(datetrunc('day', CAST(CAST('2020-01-02 08:00:00' AS DATETIME) AS DATETIME)) AS DATETIME) + to_days(CAST(1 AS INTEGER))) AS DATETIME)]) AS wanted_end
        FROM (SELECT CAST(NULL AS DATETIME) AS reached, CAST(NULL AS DATETIME) AS reread) AS known
    ) AS wanted
) AS allowed;

-- run
SELECT low, high, list_max([low, CAST('2020-01-01 00:00:00' AS DATETIME)]), low < high, CAST('2020-01-01 00:00:00' AS DATETIME) < high
FROM (
    SELECT list_max([CAST((CAST(CAST(CAST(datetrunc('day', CAST(CAST('2020-01-01 00:00:00' AS DATETIME) AS DATETIME)) AS DATETIME) AS DATETIME) AS DATE) + to_days(CAST(unit AS INTEGER))) AS DATETIME), CAST('2020-01-01 00:00:00' AS DATETIME)]) AS low,
        list_min([CAST((CAST(CAST(CAST(datetrunc('day', CAST(CAST('2020-01-01 00:00:00' AS DATETIME) AS DATETIME)) AS DATETIME) AS DATETIME) AS DATE) + to_days(CAST(unit + 1 AS INTEGER))) AS DATETIME), CAST('2020-01-03 00:00:00' AS DATETIME)]) AS high
    FROM (
SELECT datediff('day', CAST(CAST(CAST(datetrunc('day', CAST(CAST('2020-01-01 00:00:00' AS DATETIME) AS DATETIME)) AS DATETIME) AS DATETIME) AS DATE), CAST(CAST(`seen` AS DATETIME) AS DATE)) AS unit FROM `main`.`raw` AS track WHERE `seen` >= CAST('2020-01-01 00:00:00' AS DATETIME) AND `seen` < CAST('2020-01-03 00:00:00' AS DATETIME) GROUP BY 1
UNION
SELECT datediff('day', CAST(CAST(CAST(datetrunc('day', CAST(CAST('2020-01-01 00:00:00' AS DATETIME) AS DATETIME)) AS DATETIME) AS DATETIME) AS DATE), CAST(CAST(`seen` AS DATETIME) AS DATE)) AS unit FROM (SELECT `seen` AS `seen` FROM (
SELECT * FROM (SELECT id, label, amount, seen FROM `main`.`raw`) AS model_rows
WHERE `seen` >= CAST('2020-01-01 00:00:00' AS DATETIME) AND `seen` < CAST('2020-01-03 00:00:00' AS DATETIME)
) AS model_rows) AS track WHERE TRUE GROUP BY 1
) AS starts
) AS batches
ORDER BY low;

-- stage
SELECT * FROM (SELECT id, label, amount, seen FROM `main`.`raw`) AS model_rows
WHERE `seen` < CAST('2020-01-02 00:00:00' AS DATETIME);

-- write from
SELECT * FROM (SELECT id, label, amount, seen FROM `main`.`raw`) AS model_rows
WHERE (`seen` >= CAST('2020-01-02 00:00:00' AS DATETIME)) OR `seen` IS NULL;

-- stage
SELECT `id`, `label`, CASE WHEN CAST(CASE WHEN `amount` <> floor(`amount`)
    THEN '[[column "amount" has the value \'' || substr(CAST(`amount` AS STRING), 1, 80) || '\', which INTEGER cannot hold]]'
    ELSE '0' END AS INTEGER) = 0 THEN `amount` END AS `amount`, `seen`
FROM (SELECT id, label, amount, seen FROM `main`.`raw`) AS query;

-- run
SELECT COUNT(CASE WHEN NOT (TRUE) THEN 1 END),
       COUNT(CASE WHEN `amount` IS NULL AND TRUE THEN 1 END)
FROM `main`.`working` AS `contracted`;

-- run
SELECT COUNT(k) > COUNT(DISTINCT k) OR COUNT(*) - COUNT(k) > 1,
    MAX(k) / 4 - MIN(k) / 4 <= COUNT(*), MIN(k), MAX(k),
    COUNT(*) - COUNT(k)
FROM (SELECT source.`id` AS k FROM `main`.`working` AS source) AS integers;

-- run
WITH _ingot_mark AS (
    SELECT `seen` AS greatest_value FROM (SELECT * FROM `main`.`working`) AS staged WHERE NOT (`seen` IS NULL) AND NOT (`seen` > CAST(CAST('now' AS TIMESTAMPTZ) AS DATETIME) AND NOT (`seen` IS NULL))
    ORDER BY 1 DESC LIMIT 1)
SELECT (SELECT greatest_value FROM _ingot_mark), SUM(CASE WHEN FALSE THEN CAST(translate(substr(substr(sha256(CAST([CAST(`id` AS STRING), CAST(`label` AS STRING), CASE WHEN CAST(`amount` AS STRING) LIKE '%.%' AND CAST(`amount` AS STRING) NOT LIKE '%e%' THEN trim(TRAILING '.' FROM trim(TRAILING '0' FROM CAST(`amount` AS STRING))) ELSE CAST(`amount` AS STRING) END, CAST(`seen` AS STRING)] AS STRING)), 1, 32), 1, 18), 'abcdef', '012345') AS BIGINT) END),
    SUM(CASE WHEN `seen` = (SELECT greatest_value FROM _ingot_mark) THEN CAST(translate(substr(substr(sha256(CAST([CAST(`id` AS STRING), CAST(`label` AS STRING), CASE WHEN CAST(`amount` AS STRING) LIKE '%.%' AND CAST(`amount` AS STRING) NOT LIKE '%e%' THEN trim(TRAILING '.' FROM trim(TRAILING '0' FROM CAST(`amount` AS STRING))) ELSE CAST(`amount` AS STRING) END, CAST(`seen` AS STRING)] AS STRING)), 1, 32), 1, 18), 'abcdef', '012345') AS BIGINT) END),
    COUNT(*),
    COUNT(CASE WHEN FALSE THEN 1 END),
    COUNT(CASE WHEN FALSE THEN 1 END),
    COUNT(CASE WHEN `seen` IS NULL THEN 1 END),
    COUNT(CASE WHEN FALSE THEN 1 END),
    COUNT(CASE WHEN `seen` > CAST(CAST('now' AS TIMESTAMPTZ) AS DATETIME) AND NOT (`seen` IS NULL) THEN 1 END),
    COUNT(CASE WHEN `seen` = (SELECT greatest_value FROM _ingot_mark) THEN 1 END)
FROM (SELECT * FROM `main`.`working`) AS staged;

-- run
SELECT NULL,
    substr(substr(sha256(CAST([CAST(`id` AS STRING)] AS STRING)), 1, 32), 1, 12),
    substr(substr(sha256(CAST([CAST(`label` AS STRING)] AS STRING)), 1, 32), 1, 12),
    substr(substr(sha256(CAST([CASE WHEN CAST(`amount` AS STRING) LIKE '%.%' AND CAST(`amount` AS STRING) NOT LIKE '%e%' THEN trim(TRAILING '.' FROM trim(TRAILING '0' FROM CAST(`amount` AS STRING))) ELSE CAST(`amount` AS STRING) END] AS STRING)), 1, 32), 1, 12),
    substr(substr(sha256(CAST([CAST(`seen` AS STRING)] AS STRING)), 1, 32), 1, 12)
FROM (SELECT * FROM `main`.`working`) AS source WHERE `seen` = CAST('2020-01-02 08:00:00' AS TIMESTAMP);

-- run
SELECT COUNT(k) > COUNT(DISTINCT k) OR COUNT(*) - COUNT(k) > 1,
    MAX(k) / 4 - MIN(k) / 4 <= COUNT(*), MIN(k), MAX(k),
    COUNT(*) - COUNT(k)
FROM (SELECT source.`id` AS k FROM `working` AS source) AS integers;

-- stage
SELECT CAST(`id` AS INTEGER) AS `id`, CAST(`label` AS VARCHAR) AS `label`, CAST(`amount` AS DECIMAL(3,1)) AS `amount`, CAST(`seen` AS TIMESTAMP) AS `seen`, _ingot_from AS `valid_from`, _ingot_to AS `valid_to`
FROM (
SELECT source.`id`, source.`label`, source.`amount`, source.`seen`, CAST(CAST('now' AS TIMESTAMPTZ) AS TIMESTAMPTZ) AS _ingot_from, CAST(NULL AS TIMESTAMPTZ) AS _ingot_to, CAST(NULL AS TIMESTAMPTZ) AS _ingot_closes
FROM `working` AS source
) AS changes
WHERE _ingot_from IS NOT NULL;

-- run
SELECT CAST(found.greatest AS DATETIME), found.greatest FROM (SELECT MAX(`seen`) AS greatest FROM `main`.`batched` AS track WHERE `seen` IS NOT NULL AND `seen` <= CAST(CAST('now' AS TIMESTAMPTZ) AS DATETIME)) AS found;

-- run
SELECT first_value, past_last, low, CAST(NULL AS DATETIME), reached, list_max([CAST('2020-01-02 08:00:00' AS DATETIME), list_max([CAST(NULL AS DATETIME), CAST('2020-01-03 08:00:00' AS DATETIME)])]),
    first_value < past_last, low < past_last,
    NULLIF(list_max([first_value, CAST(NULL AS DATETIME), intact, unreached]), first_value),
    CASE WHEN COALESCE(low < intact, TRUE) THEN intact END, unreached
FROM (
    SELECT reached, list_max([CAST(NULL AS DATETIME), CAST(NULL AS DATETIME)]) AS intact, unreached,
        list_max([wanted_start, CAST(NULL AS DATETIME)]) AS first_value,
        list_max([list_min([wanted_start, CAST(CAST(datetrunc('day', CAST(reread AS DATETIME)) AS DATETIME) AS DATETIME)]), CAST(NULL AS DATETIME)]) AS low,
        CASE WHEN wanted_end IS NOT NULL THEN list_min([wanted_end, CAST(NULL AS DATETIME)]) END AS past_last
    FROM (
        SELECT reached, reread, CAST(NULL AS DATETIME) AS unreached,
            CAST(CAST(datetrunc('day', CAST((CAST(CAST(datetrunc('day', CAST(reached AS DATETIME)) AS DATETIME) AS DATETIME) + to_months(0) + to_days(-1) + to_microseconds(0)) AS DATETIME)) AS DATETIME) AS DATETIME) AS wanted_start,
            list_max([CAST(NULL AS DATETIME), CAST((CAST(datetrunc('day', CAST(CAST('2020-01-03 08:00:00' AS DATETIME) AS DATETIME)) AS DATETIME) + to_days(CAST(1 AS INTEGER))) AS DATETIME)]) AS wanted_end
        FROM (SELECT list_min([CAST('2020-01-02 08:00:00' AS DATETIME), CAST('2020-01-02 08:00:00' AS DATETIME)]) AS reached, CAST(NULL AS DATETIME) AS reread) AS known
    ) AS wanted
) AS allowed;

-- run
SELECT low, high, list_max([low, CAST('2020-01-01 00:00:00' AS DATETIME)]), low < high, CAST('2020-01-01 00:00:00' AS DATETIME) < high
FROM (
    SELECT list_max([CAST((CAST(CAST(CAST(datetrunc('day', CAST(CAST('2020-01-01 00:00:00' AS DATETIME) AS DATETIME)) AS DATETIME) AS DATETIME) AS DATE) + to_days(CAST(unit AS INTEGER))) AS DATETIME), CAST('2020-01-01 00:00:00' AS DATETIME)]) AS low,
        list_min([CAST((CAST(CAST(CAST(datetrunc('day', CAST(CAST('2020-01-01 00:00:00' AS DATETIME) AS DATETIME)) AS DATETIME) AS DATETIME) AS DATE) + to_days(CAST(unit + 1 AS INTEGER))) AS DATETIME), CAST('2020-01-04 00:00:00' AS DATETIME)]) AS high
    FROM (
SELECT datediff('day', CAST(CAST(CAST(datetrunc('day', CAST(CAST('2020-01-01 00:00:00' AS DATETIME) AS DATETIME)) AS DATETIME) AS DATETIME) AS DATE), CAST(CAST(`seen` AS DATETIME) AS DATE)) AS unit FROM `main`.`raw` AS track WHERE `seen` >= CAST('2020-01-01 00:00:00' AS DATETIME) AND `seen` < CAST('2020-01-04 00:00:00' AS DATETIME) GROUP BY 1
UNION
SELECT datediff('day', CAST(CAST(CAST(datetrunc('day', CAST(CAST('2020-01-01 00:00:00' AS DATETIME) AS DATETIME)) AS DATETIME) AS DATETIME) AS DATE), CAST(CAST(`seen` AS DATETIME) AS DATE)) AS unit FROM (SELECT `seen` AS `seen` FROM (
SELECT * FROM (SELECT id, label, amount, seen FROM `main`.`raw`) AS model_rows
WHERE `seen` >= CAST('2020-01-01 00:00:00' AS DATETIME) AND `seen` < CAST('2020-01-04 00:00:00' AS DATETIME)
) AS model_rows) AS track WHERE TRUE GROUP BY 1
UNION
SELECT datediff('day', CAST(CAST(CAST(datetrunc('day', CAST(CAST('2020-01-01 00:00:00' AS DATETIME) AS DATETIME)) AS DATETIME) AS DATETIME) AS DATE), CAST(CAST(`seen` AS DATETIME) AS DATE)) AS unit FROM `main`.`batched` AS track WHERE `seen` >= CAST('2020-01-01 00:00:00' AS DATETIME) AND `seen` < CAST('2020-01-04 00:00:00' AS DATETIME) GROUP BY 1
) AS starts
) AS batches
ORDER BY low;

-- stage
SELECT * FROM (SELECT id, label, amount, seen FROM `main`.`raw`) AS model_rows
WHERE `seen` >= CAST('2020-01-01 00:00:00' AS DATETIME) AND `seen` < CAST('2020-01-02 00:00:00' AS DATETIME);

-- run
SELECT 1 FROM `main`.`batched` AS target WHERE (`seen` >= CAST('2020-01-01 00:00:00' AS DATETIME) AND `seen` < CAST('2020-01-02 00:00:00' AS DATETIME)) AND `seen` IS NOT NULL
    AND COALESCE(`seen` < (SELECT MIN(`seen`) FROM `working` AS fresh WHERE `seen` IS NOT NULL), TRUE) LIMIT 1;

-- filter
`seen` >= CAST('2020-01-01 00:00:00' AS DATETIME) AND `seen` < CAST('2020-01-02 00:00:00' AS DATETIME);

-- stage
SELECT * FROM (SELECT id, label, amount, seen FROM `main`.`raw`) AS model_rows
WHERE `seen` >= CAST('2020-01-02 00:00:00' AS DATETIME) AND `seen` < CAST('2020-01-03 00:00:00' AS DATETIME);

-- run
SELECT 1 FROM `main`.`batched` AS target WHERE (`seen` >= CAST('2020-01-02 00:00:00' AS DATETIME) AND `seen` < CAST('2020-01-03 00:00:00' AS DATETIME)) AND `seen` IS NOT NULL
    AND COALESCE(`seen` < (SELECT MIN(`seen`) FROM `working` AS fresh WHERE `seen` IS NOT NULL), TRUE) LIMIT 1;

-- filter
`seen` >= CAST('2020-01-02 00:00:00' AS DATETIME) AND `seen` < CAST('2020-01-03 00:00:00' AS DATETIME);

-- stage
SELECT * FROM (SELECT id, label, amount, seen FROM `main`.`raw`) AS model_rows
WHERE (`seen` >= CAST('2020-01-03 00:00:00' AS DATETIME)) OR `seen` IS NULL;

-- run
SELECT 1 FROM `main`.`batched` AS target WHERE ((`seen` >= CAST('2020-01-03 00:00:00' AS DATETIME) AND `seen` < CAST('2020-01-04 00:00:00' AS DATETIME)) OR `seen` IS NULL) AND `seen` IS NOT NULL
    AND COALESCE(`seen` < (SELECT MIN(`seen`) FROM `working` AS fresh WHERE `seen` IS NOT NULL), TRUE) LIMIT 1;

-- run
SELECT 1 FROM (SELECT * FROM `working` AS source WHERE (NOT ifnull(((`seen` >= CAST('2020-01-03 00:00:00' AS DATETIME) AND `seen` < CAST('2020-01-04 00:00:00' AS DATETIME)) OR `seen` IS NULL), FALSE))) AS picked LIMIT 1;

-- filter
(`seen` >= CAST('2020-01-03 00:00:00' AS DATETIME) AND `seen` < CAST('2020-01-04 00:00:00' AS DATETIME)) OR `seen` IS NULL;

-- match
target.`id` = source.`id`;

-- differs
((encode(target.`label`) IS DISTINCT FROM encode(source.`label`))
    OR (target.`amount` IS DISTINCT FROM source.`amount`)
    OR (target.`seen` IS DISTINCT FROM source.`seen`));

-- filter
target.`id` BETWEEN CAST('1' AS INTEGER) AND CAST('3' AS INTEGER);

-- run
SELECT MAX(`seen`) AS greatest FROM (SELECT * FROM `main`.`sunk` WHERE NOT (`seen` > CAST(CAST('now' AS TIMESTAMPTZ) AS DATETIME))) AS track WHERE `seen` IS NOT NULL;

-- stage
SELECT * FROM (SELECT id, label, amount, seen FROM `main`.`raw`) AS model_rows
WHERE `seen` >= CAST('2020-01-02 08:00:00' AS TIMESTAMP) OR `seen` IS NULL;

-- run
WITH _ingot_mark AS (
    SELECT `seen` AS greatest_value FROM `working` AS staged WHERE NOT (`seen` IS NULL) AND NOT (`seen` > CAST(CAST('now' AS TIMESTAMPTZ) AS DATETIME) AND NOT (`seen` IS NULL) AND `seen` > CAST('2020-01-02 08:00:00' AS TIMESTAMP))
    ORDER BY 1 DESC LIMIT 1)
SELECT (SELECT greatest_value FROM _ingot_mark), SUM(CASE WHEN `seen` = CAST('2020-01-02 08:00:00' AS TIMESTAMP) THEN CAST(translate(substr(substr(sha256(CAST([CAST(`id` AS STRING), CAST(`label` AS STRING), CASE WHEN CAST(`amount` AS STRING) LIKE '%.%' AND CAST(`amount` AS STRING) NOT LIKE '%e%' THEN trim(TRAILING '.' FROM trim(TRAILING '0' FROM CAST(`amount` AS STRING))) ELSE CAST(`amount` AS STRING) END, CAST(`seen` AS STRING)] AS STRING)), 1, 32), 1, 18), 'abcdef', '012345') AS BIGINT) END),
    SUM(CASE WHEN `seen` = (SELECT greatest_value FROM _ingot_mark) THEN CAST(translate(substr(substr(sha256(CAST([CAST(`id` AS STRING), CAST(`label` AS STRING), CASE WHEN CAST(`amount` AS STRING) LIKE '%.%' AND CAST(`amount` AS STRING) NOT LIKE '%e%' THEN trim(TRAILING '.' FROM trim(TRAILING '0' FROM CAST(`amount` AS STRING))) ELSE CAST(`amount` AS STRING) END, CAST(`seen` AS STRING)] AS STRING)), 1, 32), 1, 18), 'abcdef', '012345') AS BIGINT) END),
    COUNT(*),
    COUNT(CASE WHEN FALSE THEN 1 END),
    COUNT(CASE WHEN `seen` = CAST('2020-01-02 08:00:00' AS TIMESTAMP) THEN 1 END),
    COUNT(CASE WHEN `seen` IS NULL THEN 1 END),
    COUNT(CASE WHEN FALSE THEN 1 END),
    COUNT(CASE WHEN `seen` > CAST(CAST('now' AS TIMESTAMPTZ) AS DATETIME) AND NOT (`seen` IS NULL) AND `seen` > CAST('2020-01-02 08:00:00' AS TIMESTAMP) THEN 1 END),
    COUNT(CASE WHEN `seen` = (SELECT greatest_value FROM _ingot_mark) THEN 1 END)
FROM `working` AS staged;

-- run
SELECT NULL,
    substr(substr(sha256(CAST([CAST(`id` AS STRING)] AS STRING)), 1, 32), 1, 12),
    substr(substr(sha256(CAST([CAST(`label` AS STRING)] AS STRING)), 1, 32), 1, 12),
    substr(substr(sha256(CAST([CASE WHEN CAST(`amount` AS STRING) LIKE '%.%' AND CAST(`amount` AS STRING) NOT LIKE '%e%' THEN trim(TRAILING '.' FROM trim(TRAILING '0' FROM CAST(`amount` AS STRING))) ELSE CAST(`amount` AS STRING) END] AS STRING)), 1, 32), 1, 12),
    substr(substr(sha256(CAST([CAST(`seen` AS STRING)] AS STRING)), 1, 32), 1, 12)
FROM `working` AS source WHERE `seen` = CAST('2020-01-03 08:00:00' AS TIMESTAMP);

-- write from
SELECT * FROM `working` WHERE (NOT ifnull((FALSE OR `seen` = CAST('2020-01-02 08:00:00' AS TIMESTAMP) OR `seen` IS NULL OR FALSE), FALSE));

-- run
SELECT COUNT(k) > COUNT(DISTINCT k) OR COUNT(*) - COUNT(k) > 1,
    MAX(k) / 4 - MIN(k) / 4 <= COUNT(*), MIN(k), MAX(k),
    COUNT(*) - COUNT(k)
FROM (SELECT source.`id` AS k FROM (SELECT id, label, amount, seen FROM `main`.`raw`) AS source) AS integers;

-- stage
WITH changed AS (
SELECT source.`id`, source.`label`, source.`amount`, source.`seen`, target.`valid_from` AS _ingot_since, FALSE AS _ingot_behind
FROM (SELECT id, label, amount, seen FROM `main`.`raw`) AS source
LEFT JOIN `main`.`versioned` AS target ON target.`id` = source.`id` AND target.`valid_to` IS NULL
WHERE target.`valid_from` IS NULL OR ((encode(target.`label`) IS DISTINCT FROM encode(source.`label`)))
)
SELECT source.`id`, source.`label`, source.`amount`, source.`seen`,
    CASE WHEN _ingot_behind THEN NULL
        WHEN _ingot_since IS NOT NULL THEN list_max([CAST(CAST('now' AS TIMESTAMPTZ) AS TIMESTAMP WITH TIME ZONE), _ingot_since])
        WHEN _ingot_ended IS NOT NULL THEN CASE WHEN CAST(CAST('now' AS TIMESTAMPTZ) AS TIMESTAMP WITH TIME ZONE) >= _ingot_ended THEN CAST(CAST('now' AS TIMESTAMPTZ) AS TIMESTAMP WITH TIME ZONE) ELSE list_max([CAST(CAST('now' AS TIMESTAMPTZ) AS TIMESTAMP WITH TIME ZONE), _ingot_ended]) END
        ELSE CAST(CAST('now' AS TIMESTAMPTZ) AS TIMESTAMP WITH TIME ZONE) END AS _ingot_from,
    CAST(NULL AS TIMESTAMP WITH TIME ZONE) AS _ingot_to,
    CASE WHEN _ingot_behind THEN NULL
        WHEN _ingot_since IS NOT NULL THEN list_max([CAST(CAST('now' AS TIMESTAMPTZ) AS TIMESTAMP WITH TIME ZONE), _ingot_since]) END AS _ingot_closes
FROM changed AS source
LEFT JOIN (
SELECT * FROM (
    SELECT target.`id`, target.`valid_to` AS _ingot_ended,
        ROW_NUMBER() OVER (PARTITION BY target.`id` ORDER BY target.`valid_to` DESC) AS _ingot_age
    FROM `main`.`versioned` AS target
    WHERE target.`valid_to` >= target.`valid_from`
        AND EXISTS (SELECT 1 FROM (SELECT * FROM changed WHERE _ingot_since IS NULL) AS source)
        AND EXISTS (SELECT 1 FROM (SELECT * FROM changed WHERE _ingot_since IS NULL) AS source WHERE target.`id` = source.`id`)
) AS closed WHERE _ingot_age < 2
) AS closed ON closed.`id` = source.`id`;

-- write from
SELECT changes.`id`, _ingot_closes AS `valid_to` FROM `working` AS changes WHERE _ingot_closes IS NOT NULL;

-- filter
target.`valid_to` IS NULL;

-- write from
SELECT `id`, `label`, `amount`, `seen`, _ingot_from AS `valid_from`, _ingot_to AS `valid_to`
FROM `working` AS changes
WHERE _ingot_from IS NOT NULL;

-- run
SELECT CAST(found.greatest AS DATETIME), found.greatest FROM (SELECT MAX(`seen`) AS greatest FROM `main`.`windowed` AS track WHERE `seen` IS NOT NULL AND `seen` <= CAST(CAST('now' AS TIMESTAMPTZ) AS DATETIME)) AS found;

-- stage
SELECT * FROM (SELECT id, label, amount, seen FROM `main`.`raw`) AS model_rows
WHERE (`seen` >= CAST('2020-01-01 00:00:00' AS DATETIME)) OR `seen` IS NULL;

-- run
SELECT 1 FROM `main`.`windowed` AS target WHERE ((`seen` >= CAST('2020-01-01 00:00:00' AS DATETIME) AND `seen` < CAST('2020-01-04 00:00:00' AS DATETIME)) OR `seen` IS NULL) AND `seen` IS NOT NULL
    AND COALESCE(`seen` < (SELECT MIN(`seen`) FROM `working` AS fresh WHERE `seen` IS NOT NULL), TRUE) LIMIT 1;

-- run
SELECT 1 FROM (SELECT * FROM `working` AS source WHERE (NOT ifnull(((`seen` >= CAST('2020-01-01 00:00:00' AS DATETIME) AND `seen` < CAST('2020-01-04 00:00:00' AS DATETIME)) OR `seen` IS NULL), FALSE))) AS picked LIMIT 1;

-- filter
(`seen` >= CAST('2020-01-01 00:00:00' AS DATETIME) AND `seen` < CAST('2020-01-04 00:00:00' AS DATETIME)) OR `seen` IS NULL;

