pkg_check_modules(LIBPQ REQUIRED IMPORTED_TARGET libpq>=14)
# Every run loads every plugin, and the archive loads in two thirds of the shared library's time.
find_library(PG_QUERY_LIBRARY NAMES libpg_query.a pg_query REQUIRED)
find_path(PG_QUERY_INCLUDE_DIRECTORY pg_query.h REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
ingot_add_plugin(postgres ${sources})
target_include_directories(postgres PRIVATE "${CMAKE_CURRENT_SOURCE_DIR}")
target_include_directories(postgres SYSTEM PRIVATE "${PG_QUERY_INCLUDE_DIRECTORY}")
target_link_libraries(postgres PRIVATE
  adapter_kit PkgConfig::LIBPQ "${PG_QUERY_LIBRARY}" Threads::Threads)
target_link_options(postgres PRIVATE "LINKER:--gc-sections")
