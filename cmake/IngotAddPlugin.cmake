# ingot_add_plugin(<target> <source>...)
#
# Builds <target>.so against Ingot's public headers alone. It exports one symbol, and may leave none
# undefined. It lands in INGOT_PLUGIN_DIRECTORY if that is set, and else in the build folder.
function(ingot_add_plugin target)
  add_library(${target} MODULE ${ARGN})
  target_link_libraries(${target} PRIVATE Ingot::headers)
  target_link_options(${target} PRIVATE "LINKER:-z,defs" "LINKER:--exclude-libs,ALL")
  set_target_properties(${target} PROPERTIES PREFIX "" C_VISIBILITY_PRESET hidden)
  if(INGOT_PLUGIN_DIRECTORY)
    set_target_properties(${target} PROPERTIES LIBRARY_OUTPUT_DIRECTORY "${INGOT_PLUGIN_DIRECTORY}")
  endif()
endfunction()
