# Not a plugin: reading and building Arrow arrays, linked into each adapter that moves rows.
file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(arrow_support STATIC ${sources})
target_include_directories(arrow_support PUBLIC include)
target_link_libraries(arrow_support PUBLIC Ingot::headers)
cmake_language(DEFER DIRECTORY .. CALL target_link_libraries postgres PRIVATE arrow_support)
cmake_language(DEFER DIRECTORY .. CALL target_link_options postgres PRIVATE LINKER:--warn-unresolved-symbols)
