# Not a plugin: what adapters share, linked into each.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
add_library(adapter_kit STATIC ${sources})
target_include_directories(adapter_kit PUBLIC .)
target_link_libraries(adapter_kit PUBLIC Ingot::headers Threads::Threads ${CMAKE_DL_LIBS})
