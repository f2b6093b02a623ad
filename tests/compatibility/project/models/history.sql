MODEL (
  materialized snapshot,
  unique_key [id],
  snapshot_strategy check,
  check_columns [amount],
);

SELECT id, amount FROM __source("raw")
