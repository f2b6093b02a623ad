pkg_check_modules(YAML REQUIRED IMPORTED_TARGET yaml-0.1)
pkg_check_modules(TOML REQUIRED tomlplusplus)
pkg_check_modules(COMPRESSION REQUIRED IMPORTED_TARGET zlib libzstd)
pkg_check_modules(RAPIDJSON REQUIRED RapidJSON)
find_library(CSV_LIBRARY csv REQUIRED)
ingot_add_layer(PkgConfig::YAML PkgConfig::COMPRESSION "${CSV_LIBRARY}")
# toml++ and RapidJSON are headers alone, so that the program needs no shared C++ library.
target_include_directories(ingot_project SYSTEM PRIVATE ${TOML_INCLUDE_DIRS} ${RAPIDJSON_INCLUDE_DIRS})
