MODEL (write_strategy (mode delete_insert, partition_by [id]));

SELECT 1 AS id
