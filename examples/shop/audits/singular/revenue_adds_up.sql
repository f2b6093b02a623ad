AUDIT ();

-- It gates `customers`, the most downstream model that it names.
SELECT by_customer.total AS by_customer, by_order.total AS by_order
FROM (SELECT sum(revenue) AS total FROM __ref("customers")) AS by_customer,
  (SELECT sum(amount) AS total FROM __ref("orders") WHERE status = 'paid') AS by_order
WHERE by_customer.total <> by_order.total
