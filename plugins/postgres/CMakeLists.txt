pkg_check_modules(LIBPQ REQUIRED IMPORTED_TARGET libpq>=14)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
ingot_add_plugin(postgres ${sources})
target_include_directories(postgres PRIVATE "${CMAKE_CURRENT_SOURCE_DIR}")
target_link_libraries(postgres PRIVATE arrow_support PkgConfig::LIBPQ Threads::Threads)
