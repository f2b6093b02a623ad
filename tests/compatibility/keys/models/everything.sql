MODEL (
  materialized table, schema elsewhere, alias renamed, connection main, enabled true, tags [one],
  description "All keys.", contract enforced, promotion staged, unique_key [id], config (any 1),
  columns (id (type INT, nullable false, description "The key.", audits [
    not_null, unique, at_least (floor 2),
    accepted_values (values [1], name known, description "", severity error, run_scope delta),
    relationships (to codes, field id, run_scope delta_and_final),
  ])),
  audits [
    not_null (column id), expression_is_true (expression "id > 0"),
    unique_combination (columns [id]), row_count (min 1, max 2),
  ],
  expectations [
    (name low, expression "id > 0", action warn, message "Too low."),
    (name high, constraint "id < 9", type expect_or_drop, description "Too high."),
    (name even, expression "id <> 3", action fail),
  ],
  indexes [(columns [id], unique true, name by_id, type btree, where "id > 0")],
  grants (
    select [a], insert [a], update [a], delete [a], truncate [a], references [a], trigger [a],
    maintain [a],
  ),
  grants_mode exact, copy_grants false,
  pre_hooks ["SELECT @@'CTX:model.name', @@'CTX:run.id', @@'CTX:run.target'"],
  post_hooks [
    inline_sql("ANALYZE @@CTX:destination.qualified"),
    "SELECT @@'CTX:destination.schema', @@'CTX:destination.table'",
  ],
);

SELECT __udf("twice")(id) + @cube_root(8) + ${floor} AS id FROM __source("stored")
