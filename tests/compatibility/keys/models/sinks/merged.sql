MODEL (write_strategy (mode merge, key_columns [id]));

SELECT 1 AS id
