# find_package(Ingot) gives ingot_add_plugin(), the target Ingot::headers, and INGOT_PROGRAM.

get_filename_component(ingot_prefix "${CMAKE_CURRENT_LIST_DIR}" REALPATH)
get_filename_component(ingot_prefix "${ingot_prefix}/../../.." ABSOLUTE)
set(INGOT_PROGRAM "${ingot_prefix}/bin/ingot")

if(NOT TARGET Ingot::headers)
  add_library(Ingot::headers INTERFACE IMPORTED)
  set_target_properties(Ingot::headers PROPERTIES
    INTERFACE_INCLUDE_DIRECTORIES "${ingot_prefix}/include")
endif()
unset(ingot_prefix)

include("${CMAKE_CURRENT_LIST_DIR}/IngotAddPlugin.cmake")
