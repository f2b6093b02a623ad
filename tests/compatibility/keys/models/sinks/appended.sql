MODEL (write_strategy append);

SELECT 1 AS id
