# Every run loads every plugin, and the archive loads in two thirds of the shared library's time.
find_library(PG_QUERY_LIBRARY NAMES libpg_query.a pg_query REQUIRED)
find_path(PG_QUERY_INCLUDE_DIRECTORY pg_query.h REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.c)
ingot_add_plugin(materialized_view ${sources})
target_include_directories(materialized_view SYSTEM PRIVATE "${PG_QUERY_INCLUDE_DIRECTORY}")
target_link_libraries(materialized_view PRIVATE "${PG_QUERY_LIBRARY}" Threads::Threads)
target_link_options(materialized_view PRIVATE "LINKER:--gc-sections")
