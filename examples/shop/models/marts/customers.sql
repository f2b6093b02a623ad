MODEL (
  materialized table,
  description "One row per customer, with what they have paid.",
  contract enforced,
  columns (
    customer_id (type BIGINT, nullable false, audits [unique]),
    name (type TEXT, nullable false),
    country (type VARCHAR(2)),
    plan (type TEXT, audits [accepted_values (values ["basic", "plus"], severity warn)]),
    orders (type INTEGER, nullable false, description "Paid orders."),
    revenue (type DECIMAL(12,2), nullable false, description "In euros."),
  ),
  indexes [(columns [customer_id], unique true)],
);

SELECT
  c.customer_id,
  c.name,
  c.country,
  c.plan,
  coalesce(r.orders, 0) AS orders,
  coalesce(r.revenue, 0) AS revenue
FROM __ref("stg_customers") AS c
LEFT JOIN __ref("customer_revenue") AS r USING (customer_id)
