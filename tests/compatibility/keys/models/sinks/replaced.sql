MODEL (write_strategy replace);

SELECT 1 AS id
