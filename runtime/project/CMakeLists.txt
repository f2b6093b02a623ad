pkg_check_modules(YAML REQUIRED IMPORTED_TARGET yaml-0.1)
pkg_check_modules(TOML REQUIRED tomlplusplus)
ingot_add_layer(PkgConfig::YAML)
# toml++ is headers alone, so that the program needs no shared C++ library.
target_include_directories(ingot_project SYSTEM PRIVATE ${TOML_INCLUDE_DIRS})
