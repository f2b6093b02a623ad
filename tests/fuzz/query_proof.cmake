# Each adapter includes its own headers by the same names, so each gets a library of its own.
foreach(adapter postgres duckdb)
  set(folder "${PROJECT_SOURCE_DIR}/plugins/adapters/${adapter}")
  file(GLOB syntax_sources CONFIGURE_DEPENDS "${folder}/syntax/*.c")
  add_library(fuzzed_${adapter}_syntax STATIC ${syntax_sources})
  target_include_directories(fuzzed_${adapter}_syntax PRIVATE "${folder}")
  target_link_libraries(fuzzed_${adapter}_syntax PRIVATE adapter_kit)
  target_link_libraries(fuzz_query_proof PRIVATE fuzzed_${adapter}_syntax)
endforeach()
target_sources(fuzzed_duckdb_syntax PRIVATE "${PROJECT_SOURCE_DIR}/plugins/adapters/duckdb/session/names.c")
target_include_directories(fuzzed_postgres_syntax SYSTEM PRIVATE
  "${PG_QUERY_INCLUDE_DIRECTORY}" ${LIBPQ_INCLUDE_DIRS})
target_link_libraries(fuzzed_postgres_syntax PRIVATE "${PG_QUERY_LIBRARY}" ${LIBPQ_LDFLAGS})
target_include_directories(fuzz_query_proof PRIVATE "${PROJECT_SOURCE_DIR}/plugins")
