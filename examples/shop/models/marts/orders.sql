MODEL (
  materialized incremental,
  description "One row per order. A build reads only the orders that were updated lately.",
  incremental_strategy merge,
  unique_key [order_id],
  cursor updated_at,
  cursor_type timestamp,
  cursor_grain day,
  lookback 1d,
  columns (
    order_id (audits [not_null, unique]),
    customer_id (audits [relationships (to __ref("stg_customers"), field customer_id)]),
    status (audits [accepted_values (values ["open", "paid", "refunded"])]),
    amount (description "In euros.", audits [positive]),
  ),
  indexes [(columns [order_id], unique true), (columns [customer_id])],
);

SELECT
  order_id,
  customer_id,
  status,
  amount,
  amount >= ${large_order} AS is_large,
  ordered_at,
  updated_at
FROM __ref("stg_orders")
