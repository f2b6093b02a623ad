MODEL (
  materialized partition_tracked,
  description "Paid orders by day. Move partition_end on, and only the new days are built.",
  placeholders (
    partition_start "'2026-04-01'",
    partition_end "'2026-04-05'",
  ),
  config (
    tracking_table partition_state,
    partition_column order_date,
  ),
  columns (
    order_date (type DATE, nullable false, audits [unique]),
    revenue (description "In euros.", audits [positive]),
  ),
);

SELECT CAST(ordered_at AS DATE) AS order_date, count(*) AS orders, sum(amount) AS revenue
FROM __ref("stg_orders")
WHERE status = 'paid'
  AND ordered_at >= @@@partition_start
  AND ordered_at < @@@partition_end
GROUP BY 1
