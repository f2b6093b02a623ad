MODEL (
  materialized sink,
  write_strategy (mode incremental_append, watermark_column id),
);

SELECT id FROM __source("raw")
