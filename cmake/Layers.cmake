# Each folder of runtime/ is a library that sees only the folders declared before it.

add_library(ingot_headers INTERFACE)
add_library(Ingot::headers ALIAS ingot_headers)
if(INGOT_SANITIZE MATCHES address)
  include(Padding)
  ingot_pad_headers("${PROJECT_SOURCE_DIR}/runtime/include" "${PROJECT_BINARY_DIR}/padded")
  target_include_directories(ingot_headers INTERFACE "${PROJECT_BINARY_DIR}/padded")
else()
  target_include_directories(ingot_headers INTERFACE "${PROJECT_SOURCE_DIR}/runtime/include")
endif()

# Makes the current folder the next layer. Its headers are included as "<folder>/<name>.h", through
# a link in a directory of its own, which is what keeps the layers above it out of reach.
function(ingot_add_layer)
  get_filename_component(layer "${CMAKE_CURRENT_SOURCE_DIR}" NAME)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c *.cpp)
  list(FILTER sources EXCLUDE REGEX "/main\\.c$")

  set(include_root "${PROJECT_BINARY_DIR}/layers/${layer}")
  file(MAKE_DIRECTORY "${include_root}")
  file(CREATE_LINK "${CMAKE_CURRENT_SOURCE_DIR}" "${include_root}/${layer}" SYMBOLIC)

  get_property(below GLOBAL PROPERTY INGOT_TOP_LAYER)
  add_library(ingot_${layer} STATIC ${sources})
  set_target_properties(ingot_${layer} PROPERTIES LINKER_LANGUAGE C)
  target_include_directories(ingot_${layer} PUBLIC "${include_root}")
  target_link_libraries(ingot_${layer} PUBLIC ingot_headers ${below} PRIVATE ${ARGN})
  set_property(GLOBAL PROPERTY INGOT_TOP_LAYER ingot_${layer})
endfunction()
