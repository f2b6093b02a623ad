MODEL (
  materialized incremental,
  description "Visits by day and page, built one day at a time. An interrupted build resumes.",
  incremental_mode microbatch,
  incremental_strategy merge,
  unique_key [day, page],
  cursor day,
  cursor_type timestamp,
  cursor_grain day,
  cursor_inputs (raw_visits visited_at),
  batch_size 1d,
  audits [expression_is_true (name "visitors_visit", expression "visitors <= visits")],
);

SELECT
  CAST(visited_at AS DATE) AS day,
  page,
  count(*) AS visits,
  count(DISTINCT visitor) AS visitors
FROM __seed("raw_visits")
GROUP BY 1, 2
