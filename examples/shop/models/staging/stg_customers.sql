MODEL (description "Customers, with tidy names and country codes.");

SELECT id AS customer_id, name, upper(country) AS country, plan, updated_at
FROM __seed("raw_customers")
