file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
ingot_add_plugin(materialized_view ${sources})
target_include_directories(materialized_view PRIVATE .)
