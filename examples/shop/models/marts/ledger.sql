MODEL (
  materialized sink,
  description "Each payment and refund, handed to accounting once.",
  schema accounting,
  write_strategy (mode incremental_append, watermark_column updated_at),
);

SELECT order_id, status, amount, updated_at
FROM __ref("orders")
WHERE status <> 'open'
