AUDIT (name at_least, description "A floor.", severity warn, run_scope final, defaults (floor 0));

SELECT * FROM @relation WHERE @column < @floor
