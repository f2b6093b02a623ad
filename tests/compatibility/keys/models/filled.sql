MODEL (materialized custom, placeholders (n "1"));

SELECT @@@n AS id
