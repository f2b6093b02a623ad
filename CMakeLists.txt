cmake_minimum_required(VERSION 3.21)
project(Ingot VERSION 0.1.0 DESCRIPTION "A materialization runtime for SQL models" LANGUAGES C CXX)

option(INGOT_BUILD_TESTS "Build the unit tests and the tests' plugins" OFF)
option(INGOT_WERROR "Treat warnings as errors" OFF)
set(INGOT_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined")

list(APPEND CMAKE_MODULE_PATH "${PROJECT_SOURCE_DIR}/cmake")
include(Toolchain)
include(Layers)
include(IngotAddPlugin)

add_subdirectory(runtime)
add_subdirectory(plugins)
add_subdirectory(python)
include(Packaging)

if(INGOT_BUILD_TESTS)
  add_subdirectory(tests)
endif()
