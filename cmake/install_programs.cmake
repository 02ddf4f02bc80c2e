# The programs and their configurations. Built on the private prefix of scripts/setup, they take its Kokkos along.

install(DIRECTORY configs DESTINATION "${CMAKE_INSTALL_DATADIR}/kreco")
get_target_property(programs programs MANUALLY_ADDED_DEPENDENCIES)

file(REAL_PATH "${PROJECT_SOURCE_DIR}/.deps/usr" private_prefix)
file(REAL_PATH "${Kokkos_DIR}/../.." kokkos_libraries)
cmake_path(IS_PREFIX private_prefix "${kokkos_libraries}" uses_private_prefix)
if(NOT uses_private_prefix)
  set_target_properties(${programs} PROPERTIES INSTALL_RPATH "${kokkos_libraries}" INSTALL_RPATH_USE_LINK_PATH ON)
  install(TARGETS ${programs})
  return()
endif()

set(runtime "${CMAKE_INSTALL_LIBEXECDIR}/kreco")
file(RELATIVE_PATH runtime_from_bin "${CMAKE_INSTALL_FULL_BINDIR}" "${CMAKE_INSTALL_FULL_LIBEXECDIR}/kreco")
file(GLOB carried "${kokkos_libraries}/libkokkos*.so.*")
install(FILES ${carried} DESTINATION "${runtime}")
set_target_properties(${programs} PROPERTIES INSTALL_RPATH "$ORIGIN/${runtime_from_bin}")
install(TARGETS ${programs})

# The terms of what is carried or compiled in, and the licence texts to which they refer.
set(notices "${CMAKE_INSTALL_DOCDIR}/third-party")
set(packages libkokkos-dev libtrilinos-kokkos-kernels-dev libeigen3-dev libcli11-dev libfmt-dev nlohmann-json3-dev
             libxxhash-dev)
if(KRECO_HDF5)
  list(APPEND packages libhdf5-dev)
endif()
foreach(package IN LISTS packages)
  unset(copyright)
  find_file(copyright ${package}/copyright PATHS "${private_prefix}/share/doc" /usr/share/doc NO_DEFAULT_PATH NO_CACHE)
  if(copyright)
    install(FILES "${copyright}" DESTINATION "${notices}" RENAME ${package}.copyright)
  else()
    install(CODE "message(WARNING \"This system has no copyright file for ${package}. Add it before passing this copy on.\")")
  endif()
endforeach()
install(DIRECTORY /usr/share/common-licenses DESTINATION "${notices}" OPTIONAL)
