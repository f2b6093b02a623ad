AUDIT (name once, description "No zero.", severity warn, run_scope final, enabled true);

SELECT * FROM __ref("everything") WHERE id = 0
