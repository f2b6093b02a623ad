# Not a plugin: reading and building Arrow arrays, linked into each adapter that moves rows.
file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(arrow_support STATIC ${sources})
target_include_directories(arrow_support PUBLIC include)
target_link_libraries(arrow_support PUBLIC Ingot::headers)
