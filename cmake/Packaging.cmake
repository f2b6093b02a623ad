# `cmake --install` and `cpack`. Nothing installed names the prefix, so the whole of it may be moved.
# The folders are fixed, since the program finds lib/ingot from its own place in bin.

include(CMakePackageConfigHelpers)
set(templates "${CMAKE_CURRENT_LIST_DIR}/package")
set(generated "${PROJECT_BINARY_DIR}/package")

install(TARGETS ingot RUNTIME DESTINATION bin)
install(DIRECTORY runtime/include/ingot DESTINATION include)

get_directory_property(folders DIRECTORY plugins SUBDIRECTORIES)
foreach(folder IN LISTS folders)
  get_directory_property(targets DIRECTORY "${folder}" BUILDSYSTEM_TARGETS)
  foreach(target IN LISTS targets)
    get_target_property(type ${target} TYPE)
    if(type STREQUAL "MODULE_LIBRARY")
      install(TARGETS ${target} LIBRARY DESTINATION lib/ingot/plugins)
    endif()
  endforeach()
endforeach()

# They are there once cmake/fetch-duckdb has run.
install(FILES "${PROJECT_BINARY_DIR}/lib/ingot/libduckdb.so"
              "${PROJECT_BINARY_DIR}/lib/ingot/libduckdb.LICENSE"
        DESTINATION lib/ingot OPTIONAL)

# For plugin authors. The build folder serves them as a prefix too.
set(config "${PROJECT_BINARY_DIR}/lib/cmake/Ingot")
write_basic_package_version_file("${config}/IngotConfigVersion.cmake" COMPATIBILITY AnyNewerVersion)
configure_file("${templates}/IngotConfig.cmake" "${config}/" COPYONLY)
configure_file(cmake/IngotAddPlugin.cmake "${config}/" COPYONLY)
file(CREATE_LINK "${PROJECT_SOURCE_DIR}/runtime/include" "${PROJECT_BINARY_DIR}/include" SYMBOLIC)
install(DIRECTORY "${config}" DESTINATION lib/cmake)
configure_file("${templates}/ingot.pc.in" "${generated}/ingot.pc" @ONLY)
install(FILES "${generated}/ingot.pc" DESTINATION share/pkgconfig)

# For people
install(FILES "${templates}/completion.bash"
        DESTINATION share/bash-completion/completions RENAME ingot)
install(DIRECTORY docs/ DESTINATION share/doc/ingot OPTIONAL)
install(CODE "set(ingot_program \"$<TARGET_FILE:ingot>\")
              set(ingot_manual \"${templates}/ingot.1.in\")
              set(ingot_version \"${PROJECT_VERSION}\")")
install(SCRIPT "${templates}/InstallManual.cmake")

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_NAME ingot)
set(CPACK_PACKAGE_CONTACT "The Ingot project")
set(CPACK_PACKAGE_DIRECTORY "${PROJECT_BINARY_DIR}")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION database)
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION
  "Ingot builds a folder of SQL models into PostgreSQL or DuckDB. A model is
published whole, after its audits pass, or not at all.")
# Depends comes from what the binaries link to. The rest is found at run time, and only by a project
# that needs it: the private server, and Python with its shared library.
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS
  "postgresql (>= 15), python3 (>= 3.10), libpython3.11 | libpython3-dev")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "bash-completion, cmake, gcc | c-compiler")
include(CPack)
