MODEL (description "Orders, with amounts in euros.");

SELECT
  id AS order_id,
  customer_id,
  status,
  CAST(amount_cents / 100.0 AS DECIMAL(10, 2)) AS amount,
  ordered_at,
  updated_at
FROM __seed("raw_orders")
