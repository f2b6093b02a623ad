# Only the headers are needed: the bridge takes Python's symbols from whichever library the host has
# loaded. The limited API makes any version's headers do for every later one.
file(GLOB header_folders /usr/include/python3.1[0-9] /usr/local/include/python3.1[0-9])
pkg_check_modules(PYTHON_HEADERS QUIET python3>=3.10)
find_path(INGOT_PYTHON_HEADERS Python.h
  HINTS ${header_folders} ${PYTHON_HEADERS_INCLUDE_DIRS}
  DOC "The folder that holds Python.h, of Python 3.10 or later")
if(NOT INGOT_PYTHON_HEADERS)
  message(WARNING "Python's headers (python3-dev) were not found, so this Ingot will not run "
                  "Python materializations, macros or loaders")
  return()
endif()

file(GLOB sources CONFIGURE_DEPENDS bridge/*.c)
add_library(python_bridge MODULE ${sources})
target_include_directories(python_bridge SYSTEM PRIVATE "${INGOT_PYTHON_HEADERS}")
target_compile_definitions(python_bridge PRIVATE Py_LIMITED_API=0x030A0000 PY_SSIZE_T_CLEAN)
target_link_libraries(python_bridge PRIVATE Ingot::headers Threads::Threads)
set_target_properties(python_bridge PROPERTIES
  PREFIX "" OUTPUT_NAME python-bridge LIBRARY_OUTPUT_DIRECTORY "${INGOT_PYTHON_DIRECTORY}")

file(GLOB_RECURSE modules CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}"
  ingot/*.py ingot/*.pyi ingot/py.typed)
foreach(module IN LISTS modules ITEMS pyproject.toml)
  set(copy "${INGOT_PYTHON_DIRECTORY}/${module}")
  add_custom_command(OUTPUT "${copy}" DEPENDS "${module}" COMMENT "Copying ${module}"
    COMMAND "${CMAKE_COMMAND}" -E copy "${CMAKE_CURRENT_SOURCE_DIR}/${module}" "${copy}")
  list(APPEND copies "${copy}")
  get_filename_component(folder "lib/ingot/python/${module}" DIRECTORY)
  install(FILES "${module}" DESTINATION "${folder}")
endforeach()
add_custom_target(python_package ALL DEPENDS ${copies})

install(TARGETS python_bridge LIBRARY DESTINATION lib/ingot/python)

# Users cannot write to an installation, so without this every run would compile the package anew.
find_program(INGOT_SYSTEM_PYTHON python3 HINTS /usr/bin)
if(INGOT_SYSTEM_PYTHON)
  install(CODE "execute_process(COMMAND \"${INGOT_SYSTEM_PYTHON}\" -m compileall -q -d ingot
    --invalidation-mode checked-hash
    \"\$ENV{DESTDIR}\${CMAKE_INSTALL_PREFIX}/lib/ingot/python/ingot\")")
endif()
