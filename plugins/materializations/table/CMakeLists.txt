ingot_add_plugin(table table.c)
