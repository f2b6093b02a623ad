ingot_add_layer()

# The report's page is assembled from its sources, and compiled in as two arrays of bytes.
file(GLOB page_sources CONFIGURE_DEPENDS page/*)
add_custom_command(OUTPUT page_bytes.c DEPENDS ${page_sources} COMMENT "Embedding the report's page"
  COMMAND "${CMAKE_COMMAND}" "-DOUTPUT=${CMAKE_CURRENT_BINARY_DIR}/page_bytes.c"
          -P "${CMAKE_CURRENT_SOURCE_DIR}/page/embed.cmake")
target_sources(ingot_report PRIVATE "${CMAKE_CURRENT_BINARY_DIR}/page_bytes.c")
