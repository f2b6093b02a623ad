# Writes page.html to OUTPUT as C: its style and scripts inlined, and split where the data goes.
cmake_minimum_required(VERSION 3.21)

file(READ "${CMAKE_CURRENT_LIST_DIR}/page.html" page)
file(READ "${CMAKE_CURRENT_LIST_DIR}/page.css" STYLE)
foreach(name IN ITEMS dom project layout graph timeline details main)
  file(READ "${CMAKE_CURRENT_LIST_DIR}/${name}.js" part)
  string(APPEND SCRIPT "${part}\n")
endforeach()

string(REGEX MATCH "^(.*)@DATA@(.*)$" page "${page}")
set(before_data "${CMAKE_MATCH_1}")
set(after_data "${CMAKE_MATCH_2}")

file(WRITE "${OUTPUT}" "")
foreach(half IN ITEMS before_data after_data)
  string(CONFIGURE "${${half}}" text @ONLY)
  string(HEX "${text}" bytes)
  string(REGEX REPLACE "(..)" "'\\\\x\\1'," bytes "${bytes}")
  file(APPEND "${OUTPUT}" "const char page_${half}[] = {${bytes}0};\n")
endforeach()
