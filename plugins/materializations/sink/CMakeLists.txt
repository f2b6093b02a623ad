file(GLOB sources CONFIGURE_DEPENDS *.c)
ingot_add_plugin(sink ${sources})
