MODEL (write_strategy truncate_insert);

SELECT 1 AS id
