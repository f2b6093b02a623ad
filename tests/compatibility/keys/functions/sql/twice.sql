FUNCTION (
  arguments (n INT), returns INT, schema dev, connection main, enabled true, tags [one],
  description "Doubles.",
);

n * 2
