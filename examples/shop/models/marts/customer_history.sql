MODEL (
  materialized snapshot,
  description "Every version of each customer, with when it was valid.",
  unique_key [customer_id],
  snapshot_strategy timestamp,
  updated_at updated_at,
  invalidate_hard_deletes true,
);

SELECT customer_id, name, country, plan, updated_at
FROM __ref("stg_customers")
