pkg_check_modules(FFI REQUIRED IMPORTED_TARGET libffi)
ingot_add_layer(${CMAKE_DL_LIBS} PkgConfig::FFI m)
