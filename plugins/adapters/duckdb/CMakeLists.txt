# DuckDB itself is loaded at run time, so building needs nothing of it.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
ingot_add_plugin(duckdb ${sources})
target_include_directories(duckdb PRIVATE "${CMAKE_CURRENT_SOURCE_DIR}")
target_link_libraries(duckdb PRIVATE adapter_kit Threads::Threads ${CMAKE_DL_LIBS})
