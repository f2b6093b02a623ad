# Lowest first: a layer uses only those before it.
foreach(layer IN ITEMS
    base sql graph host project formats compile connection warehouse context cursor changes
    run conform report cli)
  add_subdirectory(${layer})
endforeach()
