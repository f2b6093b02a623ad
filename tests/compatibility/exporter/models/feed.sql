MODEL (
  materialized sink,
  catalog files,
  write_strategy (mode incremental_append, watermark_column id),
);

SELECT id FROM generate_series(1, ${last}) AS ids (id)
