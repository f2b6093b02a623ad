# Runs at install time. The manual's commands and flags are the program's own help, so the two
# cannot differ.

function(ingot_help result)
  execute_process(COMMAND "${ingot_program}" ${ARGN} --help
    OUTPUT_VARIABLE text OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
  set(${result} "${text}" PARENT_SCOPE)
endfunction()

# Indented lines are kept as they are, a flag becomes an item, and the rest is left to flow.
function(ingot_to_roff result text)
  string(REPLACE "\\" "\\e" text "\n${text}\n")
  string(REGEX REPLACE "\n([.'])" "\n\\\\&\\1" text "${text}")
  string(REGEX REPLACE "\n +((-[a-z], )?--[a-z-]+( [^ \n]+)?)  +" "\n.TP\n.B \\1\n" text "${text}")
  string(REGEX REPLACE "\n  ([^ \n]+( [^ \n]+)*)  +" "\n.TP\n.B \\1\n" text "${text}")
  string(REGEX REPLACE "\n\n+" "\n.PP\n" text "${text}")
  string(REPLACE "\n.PP\n.TP" "\n.TP" text "${text}")
  string(REPLACE "-" "\\-" text "${text}")
  string(STRIP "${text}" text)
  set(${result} "${text}" PARENT_SCOPE)
endfunction()

function(ingot_install_manual)
  set(common "Flags of every command:")
  ingot_help(overview)
  string(REGEX REPLACE ".*${common}\n" "" flags "${overview}")
  ingot_to_roff(FLAGS "${flags}")

  string(REGEX MATCHALL "\n  [a-z]+ " commands "${overview}")
  foreach(command IN LISTS commands)
    string(STRIP "${command}" command)
    ingot_help(text "${command}")
    string(REGEX REPLACE "\n+${common}.*" "" text "${text}")
    string(REGEX REPLACE "^Usage: ([^\n]*)\n+" "" body "${text}")
    string(APPEND COMMANDS ".SS ${CMAKE_MATCH_1}\n")
    ingot_to_roff(body "${body}")
    string(APPEND COMMANDS "${body}\n")
  endforeach()

  set(page "${CMAKE_INSTALL_PREFIX}/share/man/man1/ingot.1")
  get_filename_component(staged "$ENV{DESTDIR}${page}" ABSOLUTE)
  message(STATUS "Installing: ${staged}")
  configure_file("${ingot_manual}" "${staged}" @ONLY NO_SOURCE_PERMISSIONS)
  set(CMAKE_INSTALL_MANIFEST_FILES ${CMAKE_INSTALL_MANIFEST_FILES} "${page}" PARENT_SCOPE)
endfunction()

ingot_install_manual()
