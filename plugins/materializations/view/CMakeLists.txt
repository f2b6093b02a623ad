ingot_add_plugin(view view.c)
