MODEL (
  materialized materialized_view,
  description "Revenue by customer, recomputed only for customers whose orders changed.",
  refresh_policy incremental,
  refresh_schedule "EVERY 15 MINUTES",
  expectations [
    (name has_customer, expression "customer_id IS NOT NULL", action fail),
    (name has_revenue, expression "revenue > 0", action drop),
    (name plausible, expression "revenue < 100000"),
  ],
  indexes [(columns [customer_id], unique true)],
);

SELECT
  customer_id,
  count(*) FILTER (WHERE status = 'paid') AS orders,
  sum(CASE WHEN status = 'paid' THEN amount ELSE 0 END) AS revenue
FROM __ref("orders")
GROUP BY customer_id
