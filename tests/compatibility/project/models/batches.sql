MODEL (
  materialized incremental,
  incremental_strategy delete_insert,
  cursor id,
  cursor_type integer,
  incremental_mode microbatch,
  batch_size 1,
);

SELECT id, amount, CAST(divisor AS INT) AS divisor FROM __source("raw")
