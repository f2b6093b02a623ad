# Plugins of ABI 1.0: they see the frozen headers alone. test_old_plugins.py runs them.
function(add_old_plugin name)
  add_library(${name} MODULE ${ARGN})
  target_include_directories(${name} PRIVATE ../frozen .)
  set_target_properties(${name} PROPERTIES
    PREFIX "" LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/tests/plugins/${name}")
endfunction()

file(GLOB sources CONFIGURE_DEPENDS materializations/*.c)
add_old_plugin(old_materializations ${sources})

add_old_plugin(old_adapters adapters.c)
target_compile_definitions(old_adapters PRIVATE BUILT_INS="${INGOT_PLUGIN_DIRECTORY}")
target_link_libraries(old_adapters PRIVATE ${CMAKE_DL_LIBS})
