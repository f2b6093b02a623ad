MODEL (
  materialized materialized_view,
  description "The total amount.",
  indexes [(columns [total])],
  audits [row_count (min 1)],
  expectations [(name positive, expression "total > 0", action drop)],
);

SELECT id % 2 AS parity, CAST(sum(amount) AS INT) AS total FROM __source("raw") GROUP BY 1
