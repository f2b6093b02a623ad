add_subdirectory(kit)

# One folder, one shared object.
file(GLOB lists CONFIGURE_DEPENDS adapters/*/CMakeLists.txt materializations/*/CMakeLists.txt)
foreach(list IN LISTS lists)
  get_filename_component(folder "${list}" DIRECTORY)
  add_subdirectory("${folder}")
endforeach()
