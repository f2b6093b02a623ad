pkg_check_modules(CJSON REQUIRED IMPORTED_TARGET libcjson)
pkg_check_modules(XXHASH REQUIRED IMPORTED_TARGET libxxhash)
ingot_add_layer(PkgConfig::CJSON PkgConfig::XXHASH Threads::Threads m)
