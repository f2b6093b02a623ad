add_subdirectory(abi)
add_subdirectory(unit)

set(built_ins "${INGOT_PLUGIN_DIRECTORY}")

# Each plugin gets a folder of its own, so that a test can load one without the others.
file(GLOB plugins CONFIGURE_DEPENDS plugins/*.c)
foreach(source IN LISTS plugins)
  get_filename_component(name "${source}" NAME_WE)
  set(INGOT_PLUGIN_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}/plugins/${name}")
  ingot_add_plugin(test_plugin_${name} "${source}")
  set_target_properties(test_plugin_${name} PROPERTIES OUTPUT_NAME "${name}")
endforeach()
target_compile_definitions(test_plugin_dialects PRIVATE BUILT_INS="${built_ins}")
target_link_libraries(test_plugin_dialects PRIVATE ${CMAKE_DL_LIBS})

# The fuzz targets always compile, so that they keep up with the code. Only the `fuzz` preset has
# libFuzzer to link them with.
get_property(runtime GLOBAL PROPERTY INGOT_TOP_LAYER)
add_custom_target(fuzzers)
file(GLOB fuzzers CONFIGURE_DEPENDS fuzz/*.c)
foreach(source IN LISTS fuzzers)
  get_filename_component(name "${source}" NAME_WE)
  if(INGOT_FUZZ)
    add_executable(fuzz_${name} "${source}")
    target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
    set_target_properties(fuzz_${name} PROPERTIES
      OUTPUT_NAME "${name}" RUNTIME_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}/fuzz")
  else()
    add_library(fuzz_${name} OBJECT "${source}")
  endif()
  target_compile_options(fuzz_${name} PRIVATE -Wno-missing-prototypes)
  target_link_libraries(fuzz_${name} PRIVATE ${runtime})
  add_dependencies(fuzzers fuzz_${name})
  # fuzz/<name>.cmake, if there is one, adds what else the target needs.
  include("${CMAKE_CURRENT_SOURCE_DIR}/fuzz/${name}.cmake" OPTIONAL)
endforeach()
