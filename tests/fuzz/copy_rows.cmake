set(postgres "${PROJECT_SOURCE_DIR}/plugins/adapters/postgres")
target_sources(fuzz_copy_rows PRIVATE "${postgres}/arrow/decode.c" "${postgres}/arrow/encode.c")
target_include_directories(fuzz_copy_rows PRIVATE "${postgres}" ${LIBPQ_INCLUDE_DIRS})
target_link_libraries(fuzz_copy_rows PRIVATE adapter_kit)
