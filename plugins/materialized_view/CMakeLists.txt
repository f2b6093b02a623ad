file(GLOB sources CONFIGURE_DEPENDS *.c)
ingot_add_plugin(materialized_view ${sources})
