ingot_add_layer()
