ingot_add_layer(${CMAKE_DL_LIBS})
