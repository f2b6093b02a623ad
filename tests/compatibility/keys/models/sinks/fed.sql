MODEL (write_strategy (mode incremental_append, watermark_column id));

SELECT 1 AS id
