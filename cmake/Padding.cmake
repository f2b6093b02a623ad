# Under AddressSanitizer, Ingot is built against a copy of its headers in which every struct that
# starts with `size` has one more field, as it may in the next release. Code that copies a plugin's
# struct with `=` then reads past its end, whether or not that struct has grown yet.

# Writes that copy of the headers in `source` to `destination`.
function(ingot_pad_headers source destination)
  file(GLOB headers CONFIGURE_DEPENDS RELATIVE "${source}" "${source}/ingot/*.h")
  file(MAKE_DIRECTORY "${destination}/ingot")
  foreach(header IN LISTS headers)
    file(READ "${source}/${header}" text)
    # The field shares the closing line, so that a report's line numbers fit the real header.
    string(REGEX REPLACE "(struct [a-z_]+ {\n    size_t size;[^\n]*(\n+ [^\n]*)*\n)}"
           "\\1    void *padding; }" text "${text}")
    string(REGEX MATCHALL "\n    size_t size" sized "${text}")
    string(REGEX MATCHALL "void \\*padding" padded "${text}")
    list(LENGTH sized sized_count)
    list(LENGTH padded padded_count)
    if(NOT sized_count EQUAL padded_count)
      message(FATAL_ERROR "${header}: padded only ${padded_count} of ${sized_count} structs")
    endif()
    # Only a header that has changed is written, so that nothing is rebuilt in vain.
    file(WRITE "${destination}/draft" "${text}")
    file(COPY_FILE "${destination}/draft" "${destination}/${header}" ONLY_IF_DIFFERENT)
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${source}/${header}")
  endforeach()
endfunction()
