# The programs and their configurations. Built on the private prefix of scripts/setup, they take its libraries along.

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
# All of them, since a library of the system may load any part of glibc, and the parts of two releases do not mix.
file(GLOB carried "${kokkos_libraries}/lib*.so.*")
install(FILES ${carried} DESTINATION "${runtime}")

file(GLOB loader "${kokkos_libraries}/ld-linux*.so.*")
if(loader)
  # A program names its loader by an absolute path, so only a script can start it with one that moves.
  cmake_path(GET loader FILENAME loader_name)
  configure_file("${CMAKE_CURRENT_LIST_DIR}/launcher.sh.in" "${PROJECT_BINARY_DIR}/installed/launcher.sh" @ONLY)
  install(PROGRAMS "${loader}" DESTINATION "${runtime}")
  install(TARGETS ${programs} DESTINATION "${runtime}")
  foreach(program IN LISTS programs)
    install(PROGRAMS "${PROJECT_BINARY_DIR}/installed/launcher.sh" TYPE BIN RENAME ${program})
    # The toolchain's path to the private prefix would be searched first.
    install(CODE "cmake_path(APPEND CMAKE_INSTALL_PREFIX [=[${runtime}/${program}]=] OUTPUT_VARIABLE program)
                  file(RPATH_REMOVE FILE \"\$ENV{DESTDIR}\${program}\")")
  endforeach()
else()
  set_target_properties(${programs} PROPERTIES INSTALL_RPATH "$ORIGIN/${runtime_from_bin}")
  install(TARGETS ${programs})
endif()

# The terms of what is carried or compiled in, and the licence texts to which they refer.
set(notices "${CMAKE_INSTALL_DOCDIR}/third-party")
set(packages libkokkos-dev libtrilinos-kokkos-kernels-dev libeigen3-dev libcli11-dev libfmt-dev nlohmann-json3-dev
             libxxhash-dev)
if(loader)
  list(APPEND packages libc6 libstdc++6)  # the second covers libgomp and libgcc too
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
