MODEL (write_strategy (mode scd2, key_columns [id], valid_from_column a, valid_to_column b, is_current_column c));

SELECT 1 AS id
