MODEL (
  materialized counting,
  placeholders (builds "0"),
);

SELECT @@@builds AS builds
