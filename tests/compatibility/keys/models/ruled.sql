MODEL (grants_mode add, expectations_file "rules.json");

SELECT 1 AS id
