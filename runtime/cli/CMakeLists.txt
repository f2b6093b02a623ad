ingot_add_layer()

# commands/<name>.c defines <name>_command; this list is all that registers it.
file(GLOB commands CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}/commands" commands/*.c)
list(TRANSFORM commands REPLACE "(.*)\\.c" "COMMAND(\\1)")
list(JOIN commands "\n" commands)
file(CONFIGURE OUTPUT command_list.h CONTENT "${commands}\n")
target_include_directories(ingot_cli PRIVATE "${CMAKE_CURRENT_BINARY_DIR}")

add_executable(ingot main.c)
target_link_libraries(ingot PRIVATE ingot_cli)
# The TOML parser's C++ runtime stays private, so that plugins and Python bring their own.
target_link_options(ingot PRIVATE -static-libstdc++ "LINKER:--exclude-libs,ALL")
set_target_properties(ingot PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")
