pkg_check_modules(CJSON REQUIRED IMPORTED_TARGET libcjson)
# Hashes are stored, and the values of XXH3 are fixed only from 0.8 on.
pkg_check_modules(XXHASH REQUIRED IMPORTED_TARGET libxxhash>=0.8)
ingot_add_layer(PkgConfig::CJSON PkgConfig::XXHASH Threads::Threads m)
