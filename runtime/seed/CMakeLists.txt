pkg_check_modules(COMPRESSION REQUIRED IMPORTED_TARGET zlib libzstd)
pkg_check_modules(RAPIDJSON REQUIRED RapidJSON)
find_library(CSV_LIBRARY csv REQUIRED)
ingot_add_layer(PkgConfig::COMPRESSION "${CSV_LIBRARY}")
# RapidJSON is headers alone, so that the program needs no shared C++ library.
target_include_directories(ingot_seed SYSTEM PRIVATE ${RAPIDJSON_INCLUDE_DIRS})
