ingot_add_plugin(snapshot snapshot.c)
