# Lowest first: a layer uses only those before it.
foreach(layer IN ITEMS
    base sql graph plugin project seed formats compile connection state checks execute services
    tasks run conform report cli)
  add_subdirectory(${layer})
endforeach()
