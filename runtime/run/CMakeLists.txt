ingot_add_layer(Threads::Threads)
