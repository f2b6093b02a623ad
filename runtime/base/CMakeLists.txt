pkg_check_modules(CJSON REQUIRED IMPORTED_TARGET libcjson)
pkg_check_modules(UTF8PROC REQUIRED IMPORTED_TARGET libutf8proc)
# Hashes are stored, and the values of XXH3 are fixed only from 0.8 on.
pkg_check_modules(XXHASH REQUIRED IMPORTED_TARGET libxxhash>=0.8)
ingot_add_layer(PkgConfig::CJSON PkgConfig::UTF8PROC PkgConfig::XXHASH Threads::Threads m)
